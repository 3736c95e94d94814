"""The summaries that `nsys stats --format csv` writes, named BASE_REPORT.csv, with one BASE for each rank."""

import re
from pathlib import Path

from perfstudy.csv_rows import Row, rows
from perfstudy.readers._files import find, reading, refuse_raw, require_whole
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile, RegionKind, Unreadable

VERSION = 2

_SCALE = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0}
_BYTES = {"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
_TIMES = [f"Total Time ({unit})" for unit in _SCALE]
_SIZES = [f"Total ({unit})" for unit in _BYTES]
# Report names, without their underscores so that the older spellings match too.
_MAIN = re.compile(
    r"(cudagpukern|gpukern|cudagpumemtime|gpumemtime|cudagpumemsize|gpumemsize|cudaapi|mpievent)sum"
)
_RANGES = re.compile(r"(nvtx|nvtxpushpop|nvtxpp|nvtxstartend|osrt|openacc|openmp)sum")


def read(path: Path) -> Profile:
    files = find(path, "*.csv")
    if path.is_dir():  # a report without data is an empty file
        files = [file for file in files if file.stat().st_size and "trace" not in _report(file)[-9:]]
    if not files:
        raise Unreadable(f"{path}: every report is empty; nsys saw no kernel, copy or call")
    main = [file for file in files if _MAIN.search(_report(file))]
    ranges = [file for file in files if main and _RANGES.search(_report(file))]

    tally = Tally()
    for file in (main or files) + ranges:
        with reading(file, "an nsys summary"):
            refuse_raw(file, (b"NVIDIA Tegra", b"SQLite"), "nsys stats --format csv")
            _read_report(file, tally, overlaps=file in ranges)
    return tally.profile()


def _report(file: Path) -> str:
    return file.stem.lower().replace("_", "")


def _read_report(file: Path, tally: Tally, overlaps: bool) -> None:
    rank = file.parent / _MAIN.split(_report(file))[0]
    percentages = []
    for row in rows(file, *_TIMES, *_SIZES):
        name = row.text("Name", "Operation", "Range", "Kernel Name")
        if unit := next((unit for unit in _BYTES if f"Total ({unit})" in row), None):
            tally.count(name, "bytes", row.number(f"Total ({unit})") * _BYTES[unit], "B")
            continue
        percentages.append(row.number("Time (%)", "Time(%)"))
        scale = next(scale for unit, scale in _SCALE.items() if f"Total Time ({unit})" in row)
        seconds = row.number(*_TIMES) * scale
        calls = row.integer("Instances", "Num Calls", "Count", "Operations")
        # A call with a partner is listed twice: as a send that takes no time, and as a receive.
        if name.startswith("MPI_Sendrecv") and row.get("Source") != "other":
            calls //= 2
        if overlaps:
            tally.count(name, "inclusive_seconds", seconds, "s")
        else:
            tally.add(_kind(row, name), name, seconds, calls, rank=rank)
    require_whole(percentages, rounding=0.05)


def _kind(row: Row, name: str) -> RegionKind:
    if name.startswith("[CUDA "):
        return "copy"
    if name.startswith("MPI_"):
        return "mpi"
    if "Range" in row:
        return "cpu"
    return "api" if "Num Calls" in row or row.get("Category") == "CUDA_API" else "gpu"
