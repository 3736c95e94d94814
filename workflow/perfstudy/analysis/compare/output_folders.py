"""Compares two output folders by their tables: the numbers, the hotspots and the conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from perfstudy.analysis.compare import comparison
from perfstudy.analysis.compare.comparison import Comparison
from perfstudy.analysis.context import Context, Difference, differing_settings
from perfstudy.grouping import gathered
from perfstudy.results.matching import same_cases
from perfstudy.results.measurements import Measurement, Measurements
from perfstudy.results.numbers import Place
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.names import PLAIN
from perfstudy.spec.rules import MetricNotes
from perfstudy.store import migrate

ALL = "all"  # as a metric's name: the first, and each whose direction is known
_LEAST_MOVE = 0.05  # the smallest change in a hotspot's share that is reported

_Row = dict[Any, Any]


@dataclass(frozen=True)
class OutputTables:
    """One output folder, or a copy of one."""

    tables: Mapping[str, pd.DataFrame]
    context: Context

    def rows(self, table: str, distinct: Sequence[str] = ()) -> list[tuple[CaseKey, _Row]]:
        """Return a table's rows, each with its case. Of those that agree in `distinct`, only the first."""
        if (frame := self.tables.get(table)) is None:
            return []
        frame = frame.drop_duplicates(distinct) if distinct else frame
        names = list(self.tables["runs"].loc[:, :"tool"].columns)
        columns = [f"{name}.variable" if f"{name}.variable" in frame else name for name in names]
        cells = frame.reindex(columns=columns).astype("string").fillna({"tool": PLAIN}).fillna("")
        cases = list(map(tuple, cells.to_numpy()))
        keys = {case: _key(dict(zip(names, case, strict=True))) for case in set(cases)}
        records = frame.drop(columns=columns, errors="ignore").astype(object).to_dict("records")
        return [(keys[case], row) for case, row in zip(cases, records, strict=True)]

    @cached_property
    def measurements(self) -> Measurements:
        metrics, columns = self.metrics, self.tables["runs"].loc[:, WALL_TIME:].columns
        points = gathered(((key, row["repeat"], row["metric"]), row) for key, row in self.rows("points"))
        rows = []
        for key, run in self.rows("runs"):
            status, repeat, reason = run["status"], run["repeat"], run["reason"]
            in_median = migrate.in_median(run)
            for metric in metrics[key.application]:
                cell = next((run[n] for n in (f"{metric.name}.metric", metric.name) if n in columns), None)
                series: dict[Place | None, float | None] = {None: None if pd.isna(cell) else cell}
                for row in points.get((key, repeat, metric.name), ()):
                    series[str(row["at"])] = row["value"]
                for place, value in series.items():
                    rows.append(Measurement(key, repeat, metric, place, value, status, in_median, reason))
        return Measurements(rows)

    @cached_property
    def metrics(self) -> dict[str, list[MetricNotes]]:
        """Those of each application, with `wall_time` last."""
        declared = self.context.metrics
        if older := self.context.model_extra:
            rows = (
                row for name in ("summary", "series") for row in self.rows(name, ["application", "metric"])
            )
            declared = migrate.metrics(older, {(key.application, row["metric"]): row for key, row in rows})
        applications = self.tables["runs"]["application"].unique()
        return {each: [*declared.get(each, ()), MetricNotes(WALL_TIME, "s")] for each in applications}


def _key(cells: dict[str, str]) -> CaseKey:
    """A table does not say which variables are a tool's, so all are taken as the case's."""
    machine, application, tool = (cells.pop(name) for name in ("machine", "application", "tool"))
    return CaseKey(machine, application, {name: value for name, value in cells.items() if value}, tool)


@dataclass(frozen=True)
class Move:
    case: str
    region: str
    shares: tuple[float, float]


@dataclass(frozen=True)
class FolderComparison:
    numbers: Comparison
    moves: list[Move]  # the largest first
    differences: list[Difference]
    apart: float  # the seconds between the end of one side's runs and the start of the other's


def compare_folders(old: OutputTables, new: OutputTables, threshold: float, metric: str) -> FolderComparison:
    """`metric` is the one whose worsening is a regression, or ALL. By default it is each case's first."""
    gated = {"": comparison.first, ALL: comparison.judged}.get(metric, comparison.named(metric))
    required = comparison.declared if metric in ("", ALL) else gated
    cases = old.measurements.cases, new.measurements.cases
    periods = sorted(side.context.period for side in (old, new))
    return FolderComparison(
        comparison.compare(
            old.measurements, new.measurements, (), threshold, gated, comparison.judged, required
        ),
        sorted(_moves(old, new, cases), key=lambda move: -abs(move.shares[1] - move.shares[0])),
        [*differing_settings(*cases), *old.context.differences(new.context)],
        max(0, periods[1][0] - periods[0][1]) if all(periods) else 0,
    )


def _moves(old: OutputTables, new: OutputTables, cases: Sequence[list[CaseKey]]) -> Iterator[Move]:
    label = comparison.labels_for(*cases)
    before, after = (gathered(side.rows("hotspots")) for side in (old, new))
    for key, old_key in same_cases(*cases).items():
        if old_key in before and key in after:
            # Of two regions with one name, the longer comes first and counts.
            then = {row["name"]: row["share"] for row in reversed(before[old_key])}
            now = {row["name"]: row["share"] for row in reversed(after[key])}
            for region in then | now:
                shares = then.get(region, 0.0), now.get(region, 0.0)
                if abs(shares[1] - shares[0]) >= _LEAST_MOVE:
                    yield Move(label(key), region, shares)
