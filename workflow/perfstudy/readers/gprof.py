"""The flat profile that `gprof` prints, one file for each rank."""

import re
from pathlib import Path

from perfstudy.readers._files import find, quoted, reading, refuse_raw, require_whole, text
from perfstudy.readers._names import source_name
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile

VERSION = 5

_HEADER = re.compile(r"^ *time +seconds +seconds +calls .*name *\n", re.MULTILINE)
# Percent, cumulative seconds, own seconds; calls and two times per call, if built with -pg; name.
_ROW = re.compile(r" *([\d.]+) +[\d.]+ +([\d.]+) +(?:(\d+) +[\d.]+ +[\d.]+ +)?([^\d\s].*)")


def read(path: Path) -> Profile:
    if (path / "threaded").exists():
        return Profile(left_out=("threaded",))
    tally = Tally()
    for file in find(path, "*.txt", "*.gprof"):
        with reading(file, "gprof's flat profile"):
            refuse_raw(file, b"gmon", "gprof -b -p PROGRAM FILE")
            listing = text(file)
            period = re.search(r"Each sample counts as (0\.\d*[1-9]\d*) seconds", listing)
            for _, seconds, calls, name in _rows(listing):
                tally.samples += round(float(seconds) / float(period[1] if period else 0.01))
                tally.add(
                    "cpu", source_name(name.strip()), float(seconds), int(calls) if calls else None, rank=file
                )
    return tally.profile()


def _rows(listing: str) -> list[tuple[str, ...]]:
    header = _HEADER.search(listing)
    if not header:
        raise ValueError('it has no table headed "time seconds seconds calls"')
    rows = []
    for line in listing[header.end() :].split("\n"):
        if not line.strip():
            break
        if not (row := _ROW.fullmatch(line)):
            raise ValueError(f"this row is damaged: {quoted(line)}")
        rows.append(row.groups(""))
    require_whole([float(row[0]) for row in rows], rounding=0.005)
    return rows
