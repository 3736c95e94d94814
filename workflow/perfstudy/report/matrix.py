"""The status of every case under every tool, and what there is to know about each failure."""

import glob
import shlex
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from perfstudy.analysis.cases import WORST_FIRST, CaseResult, worst
from perfstudy.analysis.study import Analysis
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.spec.errors import shown
from perfstudy.spec.names import PLAIN

_MOST_CELLS = 10_000
_MOST_FIGURES = 12_000
_MOST_METRICS = 5


@dataclass(frozen=True)
class Cell:
    """The runs of one case under one tool, or its plain repeats."""

    case: CaseResult
    tool: str
    runs: list[RunResult]

    @cached_property
    def run(self) -> RunResult:
        return worst(self.runs)

    @property
    def count(self) -> int:
        """Of the runs that ended like the worst."""
        return sum(run.status == self.run.status for run in self.runs)

    @property
    def troubled(self) -> bool:
        return self.run.status not in ("passed", "pending")

    @property
    def folder(self) -> str:
        attempt = self.run.outcome.cause or self.run.outcome.attempt
        return shown(attempt.folder) if attempt else ""

    def command(self, results: Results) -> str:
        """What runs this case again."""
        run, file = self.run, Path(self.run.manifest.study_file)
        by_name = file.parts[-3:-1] in (("config", "studies"), ("perfstudy", "studies"))
        words = ["perfstudy", "run", file.stem if by_name else shown(file), "--machine", self.case.machine]
        if (folder := shown(results.folder.parent)) != "results":
            words += ["--results", folder]
        for setting in run.manifest.settings:
            words += ["--set", setting]
        only = {**self.case.distinction, **({"tool": run.entry.tool} if run.manifest.tools else {})}
        for name, value in only.items():
            words += ["--only", f"{name}={glob.escape(value)}"] if name != "machine" else []
        if run.expected or run.status in ("wrong", "unreadable"):  # else the stored run would be kept
            words += ["--rerun", run.status]
        return shlex.join(words)


@dataclass(frozen=True)
class Row:
    case: CaseResult
    cells: list[Cell | None]  # one for each of the table's tools
    troubles: list[Cell]

    @property
    def statuses(self) -> str:
        return " ".join(dict.fromkeys(run.status for run in self.case.runs))


@dataclass(frozen=True)
class Table:
    application: str
    names: list[str]  # of the variables that tell its cases apart
    tools: list[str]
    metrics: dict[str, str]  # with their units
    rows: list[Row]
    left_out: int


def tables_of(analysis: Analysis) -> list[Table]:
    """One for each application. Failures come first in a long one."""
    applications: dict[str, list[CaseResult]] = {}
    for case in analysis.cases:
        applications.setdefault(case.application, []).append(case)
    tables = []
    for application, cases in applications.items():
        tools = sorted(dict.fromkeys(t for case in cases for t in analysis.series[case]), key=PLAIN.__ne__)
        rows = [_row(case, analysis.series[case], tools) for case in cases]
        if len(rows) > 40:
            rows.sort(key=lambda row: (all(run.acceptable for run in row.case.runs), not row.troubles))
        most = max(1, _MOST_CELLS // len(applications) // len(tools))
        names = list(dict.fromkeys(n for case in cases for n in case.distinction if n != "application"))
        metrics = {
            str(name): case.rules.unit(name)
            for case in cases
            for name in (case.merit, *case.rules.metrics)
            if case.sample(name)
        }
        room = min(_MOST_METRICS, max(1, _MOST_FIGURES // len(analysis.cases)))
        shown_metrics = dict(list(metrics.items())[:room])
        tables.append(Table(application, names, tools, shown_metrics, rows[:most], max(0, len(rows) - most)))
    return tables


def counts_of(results: Results) -> list[tuple[str, int, int]]:
    """Each status that occurs, with its number of runs and how many of those were expected."""
    runs = Counter(run.status for run in results.runs)
    expected = Counter(run.status for run in results.runs if run.expected)
    return [
        (status, runs[status], expected[status]) for status in ("passed", *WORST_FIRST[:-1]) if runs[status]
    ]


def _row(case: CaseResult, series: dict[str, list[RunResult]], tools: list[str]) -> Row:
    cells = [Cell(case, tool, series[tool]) if tool in series else None for tool in tools]
    causes = {(cell.run.status, cell.run.outcome.reason): cell for cell in reversed(cells) if cell}
    return Row(case, cells, [cell for cell in cells if cell and cell.troubled and cell in causes.values()])
