"""The text of pat_report, from a sampling or a tracing experiment, with its tables drawn or as CSV."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from perfstudy.readers._files import find_one, reading, text
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile, RegionKind

VERSION = 2

_GROUPS: dict[str, RegionKind] = {"MPI": "mpi", "MPI_SYNC": "mpi", "IO": "io", "STDIO": "io", "SYSIO": "io"}
# From the third level on, a digit gives the depth.
_DRAWN_ROW = re.compile(r"(\d++(?=\|))?(\|*+)( *+[\d.]++% *\|.*)")


@dataclass(frozen=True)
class _ReportRow:
    depth: int  # 0 is the total
    name: str
    cells: dict[str, str]

    def get(self, *columns: str) -> float | None:
        cell = next((self.cells[column] for column in columns if column in self.cells), "--")
        return None if cell in ("--", "") else float(cell.replace(",", ""))


@dataclass(frozen=True)
class _ReportTable:
    levels: list[str]  # what the rows at depth 1, 2 and so on are: Group, Function, PE
    rows: list[_ReportRow]


def read(path: Path) -> Profile:
    file = find_one(path, "report.txt", "*.rpt", "*.txt")
    with reading(file, "the output of pat_report"):
        report = text(file)
        tables = [table for table in _tables(report) if table.rows[0].name == "Total"]
        for level in ("Function", "Group"):
            for table in tables:
                if level in table.levels[:2]:
                    return _profile(table, table.levels.index(level) + 1, report)
        raise ValueError("it has no table of time or samples by function or group")


def _tables(report: str) -> Iterator[_ReportTable]:
    for section in re.split(r"^Table \d+:.*\n", report, flags=re.MULTILINE)[1:]:
        lines = section.lstrip().split("\n")
        if lines[0].startswith(("Level,Samp%", "Level,Time%")):
            yield _csv_table(lines)
        elif lines[0].startswith(("Samp%", "Time%")) and (table := _drawn_table(lines)).rows:
            yield table


def _drawn_table(lines: list[str]) -> _ReportTable:
    height = next((index for index, line in enumerate(lines) if "|" not in line or line[0] == "|"), 0)
    *columns, levels = (
        " ".join(words).split() for words in zip(*(line.split("|") for line in lines[:height]), strict=True)
    )
    rows: list[_ReportRow] = []
    for line in lines[height:]:
        if line.startswith("|="):
            return _ReportTable([level.partition("=")[0] for level in levels], rows)
        if row := _DRAWN_ROW.fullmatch(line):
            *cells, name = (cell.strip() for cell in row[3].split("|", len(columns)))
            by_column = dict(zip(map(" ".join, columns), cells, strict=True))
            rows.append(_ReportRow(int(row[1] or len(row[2])), name, by_column))
    raise ValueError("a table is cut short")


def _csv_table(lines: list[str]) -> _ReportTable:
    _, *columns, levels = lines[0].split(",")
    rows, path = list[_ReportRow](), list[str]()
    for line in lines[1:-1]:
        if not line[:1].isdigit():
            return _ReportTable([level.partition("=")[0] for level in levels.split("/")], rows)
        depth, *cells, name = line.split(",", len(columns) + 1)  # C++ names have commas, and no quotes
        path = [*path[: int(depth)], name]
        own_name = name.removeprefix(f"{path[-2]}/") if len(path) > 2 else name
        rows.append(_ReportRow(int(depth), own_name, dict(zip(columns, cells, strict=True))))
    raise ValueError("a table is cut short")


def _profile(table: _ReportTable, depth: int, report: str) -> Profile:
    """The figures are means over ranks, and the imbalance is how far the slowest is above the mean."""
    stated = re.search(r"Number of PEs \(MPI ranks\): *([\d,]+)", report)
    ranks = int(stated[1].replace(",", "")) if stated else 1
    scale = _sampling_interval(report) if "Samp" in table.rows[0].cells else 1.0
    tally, total, mpi = Tally(), 0.0, 0.0
    kind: RegionKind = "cpu"
    for row in table.rows:
        mean = (row.get("Time", "Samp") or 0) * scale
        if row.depth == 0:
            total = mean
        elif row.depth == 1:
            kind = _GROUPS.get(row.name, "mpi" if row.name.startswith("MPI_") else "cpu")
            mpi += mean if kind == "mpi" else 0
        if row.depth == depth:
            calls, imbalance = row.get("Calls"), row.get("Imb. Time", "Imb. Samp")
            slowest = None if imbalance is None else mean + imbalance * scale
            total_calls = None if calls is None else round(calls * ranks)
            tally.add(kind, row.name, mean * ranks, total_calls, slowest=slowest)
    if mpi:
        tally.count("", "mpi_share", mpi / total)
    return tally.profile(total * ranks, ranks)


def _sampling_interval(report: str) -> float:
    if interval := re.search(r"Sampling interval: *(\d+) microsecs", report):
        return int(interval[1]) / 1e6
    if "End of CrayPat-lite output" in report:  # which does not state its default
        return 0.01
    raise ValueError('it counts samples, and is cut short before the line "Sampling interval"')
