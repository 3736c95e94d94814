"""VTune's hotspots and summary reports as CSV, one of each for each node."""

import csv
from pathlib import Path

from perfstudy.csv_rows import Row, is_number, parse, rows
from perfstudy.readers._files import find, reading, text
from perfstudy.readers._tally import Tally, counter_name, host_kind
from perfstudy.readers.profile import Profile, Unreadable

VERSION = 1

_TIME = ("CPU Time", "CPU Time:Self")
_NAMES = ("Function", "Source Function", "Function Stack")
_WHAT = "a VTune report"
_WORTH_A_COUNTER = 0.01  # of the first row's time; ratios from fewer samples are noise


def read(path: Path) -> Profile:
    tally, summaries, hotspots = Tally(), list[Path](), list[Path]()
    for file in find(path, "*.csv"):
        with reading(file, _WHAT):
            is_summary = "hierarchy level" in text(file)[:1000].lower()
            (summaries if is_summary else hotspots).append(file)
            if not is_summary:
                _read_hotspots(file, tally)
    if hotspots and not tally.seconds("cpu", "mpi"):
        raise Unreadable(f"{hotspots[0]}: VTune collected no samples; the run may have been too short")
    for file in summaries:
        with reading(file, _WHAT):
            _read_summary(file, tally, file.stem.removeprefix("summary.") if len(summaries) > 1 else "")
    tally.count_mpi_share()
    return tally.profile()


def _read_hotspots(file: Path, tally: Tally) -> None:
    longest = 0.0
    for row in rows(file, *_TIME):
        name = _name(row)
        seconds = parse((row.get(*_TIME) or "0").removesuffix("s"), row.line)
        in_mpi = row.get("Module").startswith("libmpi")
        tally.add("mpi" if in_mpi else host_kind(name), name, seconds)
        longest = max(longest, seconds)
        if seconds >= longest * _WORTH_A_COUNTER:
            _add_ratios(row, name, seconds, tally)


def _name(row: Row) -> str:
    """Return the function's name, or the first cell in a report by module or thread."""
    if row.header[0].lower().startswith("cpu time") and not any(column in row for column in _NAMES):
        raise ValueError("it has no column of names before the times")
    return row.get(*_NAMES) or row.cells[0].strip() or "[Unknown]"


def _add_ratios(row: Row, name: str, seconds: float, tally: Tally) -> None:
    for column in row.header:
        percent = column.endswith("(%)") and ":" not in column
        if (percent or column.lower() == "cpi rate") and is_number(row.get(column)):
            tally.average(name, counter_name(column), row.number(column), "%" if percent else "", seconds)


def _read_summary(file: Path, tally: Tally, node: str) -> None:
    """Parse each line alone, since the summary has nested tables and free text with stray quotes."""
    lines = text(file).splitlines()
    heading = next(line.lower() for line in lines if "hierarchy level" in line.lower())
    delimiter = heading.partition("hierarchy level")[2].lstrip('" ')[0]
    seen = set()
    for number, line in enumerate(lines, 1):
        if "Collection and Platform Info" in line:
            return
        cells = [*map(str.strip, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))]
        if len(cells) < 3 or any(cells[3:]) or not is_number(cells[2]) or cells[1] in seen:
            continue
        seen.add(cells[1])
        unit = "s" if cells[1].endswith("Time") else "%" if cells[1].endswith("Bound") else ""
        tally.count(node, counter_name(cells[1]), parse(cells[2], number), unit)
    raise ValueError("the summary is cut short")
