"""Advisor's survey report (one for each rank) and its roofs, as CSV."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from perfstudy.readers._csv import Row, parse, rows
from perfstudy.readers._files import find, reading
from perfstudy.readers._tally import Tally, host_kind
from perfstudy.readers.profile import Profile, Unreadable

VERSION = 1

_NAME = "Function Call Sites and Loops"


@dataclass
class _Work:
    flops: float = 0.0
    moved: float = 0.0
    seconds: float = 0.0


def read(path: Path) -> Profile:
    tally, loops = Tally(), defaultdict[str, _Work](_Work)
    files = find(path, "*.csv")
    for file in files:
        with reading(file, "an Advisor report"):
            parent_has_work = False
            for row in rows(file, _NAME, "Bandwidth"):
                if _NAME not in row:
                    _add_roof(row, tally)
                elif not (name := row.text(_NAME)).startswith("[child]-"):
                    calls = _figure(row, "Call Count", "Trip Counts Call Count")
                    tally.add(
                        host_kind(name), name, _figure(row, "Self Time"), round(calls) or None, rank=file
                    )
                    parent_has_work = _add_work(row, loops[name])
                elif not parent_has_work:  # the body, peel and remainder of the loop above
                    _add_work(row, loops[name.removeprefix("[child]-")])
    if not tally.seconds("cpu", "mpi") and any("survey" in file.name for file in files):
        raise Unreadable(f"{path}: the survey has no samples; the run may have been too short")
    for name, work in loops.items():
        if work.flops:
            tally.roofline_point(name, work.flops, work.moved, work.seconds)
    return tally.profile()


def _figure(row: Row, *columns: str) -> float:
    """Zero for `n/a`, `< 0.001s` and an empty cell. A loop's parts may each have a value: `7; 7; 2`."""
    cell = row.get(*columns).partition(";")[0]
    return 0.0 if cell in ("", "n/a") or cell[0] == "<" else parse(cell.removesuffix("s"), row.line)


def _add_work(row: Row, work: _Work) -> bool:
    """Advisor's rate is over elapsed time, which with threads is less than the self time."""
    rate, intensity = _figure(row, "Self GFLOPS", "GFLOPS") * 1e9, _figure(row, "Self AI", "AI")
    if not rate or not intensity:
        return False
    flops = _figure(row, "Self GFLOP", "GFLOP") * 1e9 or rate * _figure(row, "Self Elapsed Time", "Self Time")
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
