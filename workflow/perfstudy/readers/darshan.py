"""Darshan logs, through Darshan's own library."""

import json
import struct
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from perfstudy.readers._files import find, head, reading
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile, Unreadable

VERSION = 2

_MAGIC = 6567223
_TIME_LIMIT = 600  # seconds
_OPERATIONS = {
    "read": ("F_READ_TIME", "READS"),
    "write": ("F_WRITE_TIME", "WRITES"),
    "metadata": ("F_META_TIME", ""),
}


def read(path: Path) -> Profile:
    tally, host_seconds, ranks = Tally(), 0.0, 0
    if not find_spec("darshan"):
        raise Unreadable(
            f"{path}: Darshan's Python package is not installed, as it has no build for this platform; "
            "export with --raw, and import on x86-64"
        )
    for file in find(path, "*.darshan"):
        with reading(file, "a Darshan log"):
            _check_length(file)
            log = _totals(file)
        ranks += log["ranks"]
        host_seconds += log["seconds"] * log["ranks"]
        tally.count("", "ranks", log["ranks"])
        tally.average("", "run_time", log["seconds"], "s")
        if log["partial"]:
            tally.count("", "logs_missing_files", 1)
        for module, sums in log["modules"].items():
            _add_module(module, sums, tally)
    if not tally.seconds("io"):
        raise ValueError("Darshan recorded no I/O")
    return tally.profile(max(host_seconds, tally.seconds("io")), ranks)


def _add_module(module: str, sums: dict[str, float], tally: Tally) -> None:
    passes_on = module == "MPI-IO"  # to POSIX, where the same bytes and time are counted again
    regions = [module] if passes_on else [module, ""]  # "" is the whole run
    for region in regions:
        tally.count(region, "bytes_read", sums["BYTES_READ"], "B")
        tally.count(region, "bytes_written", sums["BYTES_WRITTEN"], "B")
    for operation, (time, calls) in _OPERATIONS.items():
        if passes_on:
            tally.count(f"{module} {operation}", "inclusive_seconds", sums[time], "s")
        elif sums[time]:
            tally.add("io", f"{module} {operation}", sums[time], int(sums[calls]) if calls else None)


def _check_length(file: Path) -> None:
    """The header maps every part of the log. The library misses the loss of one that we do not read."""
    header = head(file, 2048)
    order = next((order for order in "<>" if header[8:16] == struct.pack(f"{order}q", _MAGIC)), None)
    if order is None:
        raise ValueError("it does not start like one")
    start, parts = (32, 65) if header[:4] >= b"3.41" else (24, 17)
    spans = struct.iter_unpack(f"{order}QQ", header[start : start + 16 * parts])
    if any(offset + length > file.stat().st_size for offset, length in spans):
        raise ValueError("it is cut short")


def _totals(file: Path) -> Any:
    # With -P, this folder's darshan.py does not shadow the library.
    command = [sys.executable, "-P", str(Path(__file__).with_name("_darshan_totals.py")), str(file)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_TIME_LIMIT)
    # The library reports a record that it cannot read only in words, and then as the end of the log.
    errors = [line for line in result.stderr.splitlines() if "Error" in line]
    if result.returncode or errors:
        raise ValueError(f"it is cut short or damaged ({errors[0] if errors else 'the library crashed'})")
    totals = json.loads(result.stdout)
    if "no_library" in totals:
        raise ImportError(totals["no_library"])
    return totals
