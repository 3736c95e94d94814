"""The timers in a Trilinos program's output: the stacked report, or else the flat table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from perfstudy.readers._files import find_one, reading, text
from perfstudy.readers._tally import CallPath, Tally, exclusive, host_kind
from perfstudy.readers.profile import Profile

VERSION = 2

_NUMBER = r"-?\d[\d.]*+(?:e[-+]\d++)?"
_STACKED = re.compile(
    rf"(?P<bars>(?:\|   )*+)(?P<name>\S.*): ++(?P<mean>{_NUMBER})"
    r"(?: ++- ++\S+%)? ++\[(?P<calls>\d++)\](?P<rest>.*)"
)
_FLAT_TITLE = re.compile(r"TimeMonitor results over (\d+) processor")
_FLAT_CELL = re.compile(rf"{_NUMBER} \({_NUMBER}\)")


@dataclass(frozen=True)
class _Timer:
    mean: float  # inclusive, over the ranks that ran it
    calls: int
    ranks: int
    slowest: float | None


def read(path: Path) -> Profile:
    file = find_one(path, "timers.log", "*.log", "*.out", "*.txt")
    with reading(file, "a log with Teuchos timers"):
        lines = text(file).splitlines()
        titles = [(index, title) for index, line in enumerate(lines) if (title := _FLAT_TITLE.search(line))]
        ranks = int(titles[-1][1][1]) if titles else 1
        # A report that is printed again includes the earlier one.
        if timers := {path: timer for report in _stacked(lines, ranks) for path, timer in report.items()}:
            return _from_stacked(timers)
        if titles:
            return _from_flat(lines[titles[-1][0] + 1 :], ranks)
        raise ValueError("it has neither a stacked timer report nor a TimeMonitor table")


def _stacked(lines: list[str], ranks: int) -> Iterator[dict[CallPath, _Timer]]:
    report: dict[CallPath, _Timer] = {}
    path: CallPath = ()
    for number, line in enumerate(lines, 1):
        if line.startswith("|   Remainder:") and report:
            yield report
            report, path = {}, ()
        elif "[" in line and (row := _STACKED.fullmatch(line)):
            depth = len(row["bars"]) // 4
            if depth > len(path) or (depth == 0 and len(report) > 1):
                raise ValueError(f"lines of the stacked report are missing before line {number}")
            if depth == 0:  # this may be other output that looks like a root; then no child follows
                report = {}
            path = (*path[:depth], row["name"].strip())
            report[path] = _timer(row, ranks)
    if len(report) > 1:
        raise ValueError("the stacked report is cut short")


def _timer(row: re.Match[str], ranks: int) -> _Timer:
    """Only the histogram tells how many ranks ran a timer. One that a single rank ran has no statistics."""
    slowest = re.search(rf" max=({_NUMBER})", row["rest"])
    if histogram := re.search(r"<([\d, ]++)>", row["rest"]):
        ranks = sum(map(int, histogram[1].split(",")))
    ranks = ranks if slowest or histogram else 1
    return _Timer(float(row["mean"]), int(row["calls"]), ranks, float(slowest[1]) if slowest else None)


def _from_stacked(timers: dict[CallPath, _Timer]) -> Profile:
    tally, parents = Tally(), {path[:-1] for path in timers}
    inclusive = {path: timer.mean * timer.ranks for path, timer in timers.items()}
    for path, seconds in exclusive(inclusive).items():
        name, timer = path[-1], timers[path]
        slowest = None if path in parents else timer.slowest
        tally.add(host_kind(name), name, seconds, timer.calls * timer.ranks, slowest=slowest)
        tally.stack(path, seconds)
        if name not in path[:-1]:
            tally.count(name, "mean_inclusive_seconds", timer.mean, "s")
    return tally.profile()


def _from_flat(lines: list[str], ranks: int) -> Profile:
    """The flat table has no nesting, so times stay inclusive and shares are of the longest timer."""
    tally, longest = Tally(), 0.0
    columns: list[str] = []
    for line in lines:
        if line.startswith("====="):
            return tally.profile(longest)
        name, *cells = re.split(r"  ++", line.strip())
        if name == "Timer Name":
            columns = cells
        elif columns and len(cells) >= len(columns) and _FLAT_CELL.fullmatch(cells[-1]):
            name = "  ".join([name, *cells[: -len(columns)]])
            figures = dict(zip(columns, map(_figures, cells[-len(columns) :]), strict=True))
            mean, calls = figures.get("MeanOverProcs") or figures["Global time (num calls)"]
            slowest, _ = figures.get("MaxOverProcs", (mean, calls))
            tally.add(host_kind(name), name, mean * ranks, round(calls * ranks), slowest=slowest)
            tally.count(name, "mean_inclusive_seconds", mean, "s")
            longest = max(longest, mean * ranks)
    raise ValueError("the TimeMonitor table is cut short")


def _figures(cell: str) -> tuple[float, float]:
    seconds, calls = cell.removesuffix(")").split(" (")
    return float(seconds), float(calls)
