"""Advisor's survey report (one for each rank) and its roofs, as CSV."""

from collections import defaultdict
from pathlib import Path

from perfstudy.csv_rows import Row, parse, rows
from perfstudy.readers._files import find, reading
from perfstudy.readers._tally import RooflineSums, Tally, host_kind
from perfstudy.readers.profile import Profile, Unreadable

VERSION = 2

_NAME = "Function Call Sites and Loops"


def read(path: Path) -> Profile:
    tally, loops = Tally(), defaultdict[str, RooflineSums](RooflineSums)
    files = find(path, "*.csv")
    for file in files:
        with reading(file, "an Advisor report"):
            parent_has_work = False
            for row in rows(file, _NAME, "Bandwidth"):
                if _NAME not in row:
                    _add_roof(row, tally)
                elif not (name := row.text(_NAME)).startswith("[child]-"):
                    calls = _number(row, "Call Count", "Trip Counts Call Count")
                    seconds = _number(row, "Self Time")
                    tally.add(host_kind(name), name, seconds, round(calls) or None, rank=file)
                    parent_has_work = _add_work(row, loops[name])
                elif not parent_has_work:  # the body, peel and remainder of the loop above
                    _add_work(row, loops[name.removeprefix("[child]-")])
    if not tally.seconds("cpu", "mpi") and any("survey" in file.name for file in files):
        raise Unreadable(f"{path}: the survey has no samples; the run may have been too short")
    for name, work in loops.items():
        if work.flops:
            tally.roofline_point(name, work)
    return tally.profile()


def _number(row: Row, *columns: str) -> float:
    """Parse a cell, taking the first of `7; 7; 2`. An empty cell, `n/a` and `< 0.001s` are zero."""
    cell = row.get(*columns).partition(";")[0]
    return 0.0 if cell in ("", "n/a") or cell[0] == "<" else parse(cell.removesuffix("s"), row.line)


def _add_work(row: Row, work: RooflineSums) -> bool:
    """Add the row's work, if it has any. Advisor's rate is over elapsed time, not over self time."""
    rate, intensity = _number(row, "Self GFLOPS", "GFLOPS") * 1e9, _number(row, "Self AI", "AI")
    if not rate or not intensity:
        return False
    flops = _number(row, "Self GFLOP", "GFLOP") * 1e9 or rate * _number(row, "Self Elapsed Time", "Self Time")
    work.flops += flops
    work.moved += flops / intensity
    work.seconds += flops / rate
    return True


def _add_roof(row: Row, tally: Tally) -> None:
    name, rate = row.text("Name"), row.number("Bandwidth") / 1e9
    if row.text("Type").lower() == "memory":
        if rate:  # a roof that was not measured is 0
            tally.average(name, "roof_gbytes_per_s", rate, "GB/s")
    elif rate and not name.startswith("Int"):
        tally.average(name, "roof_gflops_per_s", rate, "GFLOP/s")
