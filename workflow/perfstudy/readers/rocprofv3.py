"""The CSV files of rocprofv3, named NAME_DOMAIN_stats.csv and so on, with one NAME for each rank."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from perfstudy.csv_rows import rows
from perfstudy.readers import _rocm
from perfstudy.readers._files import find, head, reading
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile, RegionKind, Unreadable

VERSION = 2

_WHAT = "a rocprofv3 table"
_MAIN: dict[str, RegionKind] = {"kernel": "gpu", "memory_copy": "copy", "hip_api": "api"}
_DOMAIN = re.compile(
    r"(kernel|memory_copy|memory_allocation|scratch_memory|(?:hip|hsa|marker|rccl)_api|domain)_(?:stats|trace)$"
    r"|counter_collection$|agent_info$"
)
_FORMS = ("TotalDurationNs", "Counter_Name", "Agent_Type", "Start_Timestamp")  # a column that marks each form


@dataclass(frozen=True)
class _CsvFile:
    file: Path
    rank: Path
    domain: str  # "" if it is not known
    form: str | None  # None without rows


def read(path: Path) -> Profile:
    tables = [_table(file) for file in find(path, "*.csv", "*_results.db") if path.is_file() or _wanted(file)]
    tally, timed = Tally(), _timed(tables)
    has_main = any(table.domain in _MAIN for table in timed)
    for table in timed:
        with reading(table.file, _WHAT):
            for name, seconds, calls in _times(table):
                if table.domain in _MAIN or not has_main:
                    kind = _MAIN.get(table.domain) or _rocm.kind_by_name(name)
                    tally.add(kind, name, seconds, calls, rank=table.rank)
                else:  # allocations, markers and the like overlap the calls
                    tally.count(name, "inclusive_seconds", seconds, "s")
    counted = [table.file for table in tables if table.form == "Counter_Name"]
    _rocm.add_counters(tally, counted, _WHAT, _readings)
    if path.is_dir() and not timed and not counted:
        raise Unreadable(f"{path}: rocprofv3 saw no kernel, copy or call")
    for table in tables:
        if table.form == "Agent_Type":
            with reading(table.file, _WHAT):
                agents = [row.get("Agent_Type") for row in rows(table.file, "Agent_Type")]
            tally.average("", "gpu_agents", agents.count("GPU"))
    return tally.profile()


def _wanted(file: Path) -> bool:
    """Skip a database that has CSV files beside it. A database alone is refused with advice."""
    return file.suffix == ".csv" or not any(file.parent.glob("*.csv"))


def _table(file: Path) -> _CsvFile:
    with reading(file, _WHAT):
        if head(file).startswith(b"SQLite"):
            raise ValueError(
                "this is a database; read the output of `rocpd convert --output-format csv -i FILE`"
            )
        first = next(rows(file, *_FORMS), None)
    named = _DOMAIN.search(file.stem)
    form = next((column for column in _FORMS if first and column in first), None)
    domain = (named[1] or "") if named else ""
    if first and "Kernel_Name" in first:
        domain = "kernel"
    if form == "Counter_Name" and first and "Start_Timestamp" not in first:
        domain = ""
    return _CsvFile(file, file.parent / file.stem[: named.start() if named else None], domain, form)


def _timed(tables: list[_CsvFile]) -> list[_CsvFile]:
    """Choose a table for each rank and domain: the sums, else the trace, else the counters."""
    chosen: dict[tuple[Path, str], _CsvFile] = {}
    for form in ("TotalDurationNs", "Start_Timestamp", "Counter_Name"):
        for table in tables:
            # Each further line of counters runs the program again, into pmc_2, pmc_3 and so on.
            is_again = any(re.fullmatch(r"pmc_(?!1$)\d+", part) for part in table.file.parts[-3:])
            if is_again and len(tables) > 1:
                continue
            if table.form == form and (form != "Counter_Name" or table.domain):
                chosen.setdefault((table.rank, table.domain), table)
    return list(chosen.values())


def _times(table: _CsvFile) -> Iterator[tuple[str, float, int]]:
    if table.form == "TotalDurationNs":
        yield from _rocm.statistics(table.file)
        return
    dispatches = set()
    for row in rows(table.file, "Start_Timestamp"):
        if "Counter_Name" in row:  # a row for each counter of a dispatch
            if row.text("Dispatch_Id") in dispatches:
                continue
            dispatches.add(row.text("Dispatch_Id"))
        nanoseconds = row.integer("End_Timestamp") - row.integer("Start_Timestamp")
        if nanoseconds < 0:
            raise ValueError(f"line {row.line} ends before it starts")
        yield row.text("Kernel_Name", "Direction", "Function", "Operation"), nanoseconds / 1e9, 1


def _readings(file: Path) -> _rocm.CounterValues:
    for row in rows(file, "Counter_Name"):
        yield row.text("Kernel_Name"), row.text("Counter_Name"), row.number("Counter_Value")
