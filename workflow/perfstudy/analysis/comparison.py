"""Comparing two studies' tables, case by case. docs/report.md gives the method."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from perfstudy.analysis import statistics
from perfstudy.analysis.case_results import WORST_FIRST
from perfstudy.analysis.context import Context
from perfstudy.analysis.statistics import FEWEST, Ratio, Sample
from perfstudy.formatting import labeller, listing
from perfstudy.results.grouping import varying
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.names import PLAIN

ALL = "all"  # the metrics that state `better`
EVERY = "every metric"  # also those that do not, such as an error norm
_LEAST_MOVE = 0.05  # the smallest change in a hotspot's share that is reported

Values = tuple[str, ...]  # a row's values of the matched variables, and then its tool
Rows = list[dict[Any, Any]]


@dataclass(frozen=True)
class Side:
    """One of the two output folders."""

    tables: Mapping[str, pd.DataFrame]
    context: Context

    def variables(self) -> dict[str, set[str]]:
        columns = self.tables["runs"].loc[:, :"tool"].drop(columns="tool")
        return {name: set(columns[name].dropna().astype(str)) - {""} for name in columns.columns}

    def rows(self, table: str, names: Sequence[str]) -> dict[Values, Rows]:
        if (frame := self.tables.get(table)) is None:
            return {}
        groups = defaultdict(list)
        keys = frame.reindex(
            columns=[*(f"{n}.variable" if f"{n}.variable" in frame else n for n in names), "tool"]
        )
        keys = keys.astype("string").fillna({"tool": PLAIN}).fillna("")
        for key, row in zip(keys.itertuples(index=False, name=None), frame.to_dict("records"), strict=True):
            groups[key].append(row)
        return dict(groups)


Verdict = Literal["worse", "better", "same", "untested", "broken", "lost", "mended", "failing", "unfinished"]


@dataclass(frozen=True)
class Change:
    case: str
    verdict: Verdict
    statuses: tuple[str, str]
    metric: str = ""
    point: str = ""  # its place, if it is of a series
    is_gated: bool = True  # whether it can be a regression
    samples: tuple[Sample, Sample] | None = None
    ratio: Ratio | None = None  # the second over the first

    @property
    def is_worse(self) -> bool:
        return self.verdict in ("worse", "broken", "lost")

    @property
    def is_regression(self) -> bool:
        return self.is_worse and self.is_gated


@dataclass(frozen=True)
class Move:
    case: str
    region: str
    shares: tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]
    moves: list[Move]  # the largest first
    differences: list[tuple[str, str, str]]  # a name, and its values on each side
    unmatched: tuple[list[str], list[str]]
    apart: float  # the seconds between the end of one side's runs and the start of the other's

    @property
    def regressions(self) -> int:
        """A series counts once, however many of its points are worse."""
        return len({(change.case, change.metric) for change in self.changes if change.is_regression})


def compare(first: Side, second: Side, threshold: float, gate: str = "") -> Comparison:
    """`gate` is the metric whose worsening is a regression, or ALL. By default it is each case's first."""
    # A variable with one value on each side, such as a commit or the machine, is what is being compared.
    names, settings = [], []
    mine, theirs = first.variables(), second.variables()
    for name in {**mine, **theirs}:
        here, there = mine.get(name, set()), theirs.get(name, set())
        if max(len(here), len(there)) > 1:
            names.append(name)
        elif here != there:
            settings.append((name, listing(here), listing(there)))
    before, after = (side.rows("runs", names) for side in (first, second))
    named = labeller(varying(dict(zip(names, key, strict=False)) for key in (*before, *after)))

    def label(key: Values) -> str:
        case = named(dict(zip(names, key, strict=False))) or (before.get(key) or after[key])[0]["application"]
        return case if key[-1] == PLAIN else f"{case} under {key[-1]}"

    points = [side.rows("points", names) for side in (first, second)]
    found = [
        change
        for key in before
        if key in after
        for change in _changes(
            label(key),
            (before[key], after[key]),
            [side.get(key, []) for side in points],
            second.context,
            first.context,
            gate,
        )
    ]
    # Among many numbers one would otherwise look changed by chance.
    numbers = [change.is_gated for change, _ in found if change.samples]
    confidence = {True: statistics.jointly(sum(numbers)), False: statistics.jointly(len(numbers))}
    changes = [_tested(change, higher, threshold, confidence[change.is_gated]) for change, higher in found]
    periods = sorted(side.context.period for side in (first, second))
    old, new = (side.rows("hotspots", names) for side in (first, second))
    moves = (move for key in old if key in new for move in _moves(label(key), old[key], new[key]))
    return Comparison(
        changes,
        sorted(moves, key=lambda move: -abs(move.shares[1] - move.shares[0])),
        [*settings, *first.context.differences(second.context)],
        ([label(k) for k in before if k not in after], [label(k) for k in after if k not in before]),
        max(0, periods[1][0] - periods[0][1]) if all(periods) else 0,
    )


def _changes(
    case: str, runs: tuple[Rows, Rows], points: Sequence[Rows], context: Context, earlier: Context, gate: str
) -> Iterator[tuple[Change, bool]]:
    """Yield a change of status, or else each pair of samples, untested, with whether higher is better."""
    statuses = old, new = _status(runs[0]), _status(runs[1])
    if {old, new} & {"pending", "skipped"}:
        yield from [(Change(case, "unfinished", statuses), False)] * ((old, new) != ("skipped", "skipped"))
    elif old != "passed":
        yield Change(case, "mended" if new == "passed" else "failing", statuses), False
    elif new != "passed":
        yield Change(case, "broken", statuses), False
    elif runs[1][0]["tool"] == PLAIN:  # a profiled run's time is partly the tool's
        application = runs[1][0]["application"]
        directions = context.higher_is_better.get(application, {})
        before, after = (_values([*directions, WALL_TIME], *side) for side in zip(runs, points, strict=True))
        shared = [metric for metric in after if metric in before]
        wanted = {
            *shared[:1],
            *(directions if gate == EVERY else [gate]),
            *(name for each in (earlier, context) for name in each.judged.get(application, ())),
        }
        for metric in (metric for metric in shared if metric in wanted):
            gated = gate in (ALL, EVERY) or metric == (gate or shared[0])
            for point, values in before[metric].items():
                change = Change(case, "untested", statuses, metric, point, gated)
                if point in after[metric]:
                    samples = statistics.sample_of(values), statistics.sample_of(after[metric][point])
                    yield replace(change, samples=samples), directions.get(metric, False)
                elif point and metric not in context.ragged.get(application, ()):
                    yield replace(change, verdict="lost"), False


def _values(metrics: Sequence[str], runs: Rows, points: Rows) -> dict[str, dict[str, list[float]]]:
    """Return the repeats of each metric by point. A single number has the point ""."""
    # A passed run has a reason only if it was made under older conditions than the others.
    pooled = [row for row in runs if pd.isna(row.get("reason")) or not row["reason"]]
    values: dict[str, dict[str, list[float]]] = {metric: {} for metric in metrics}
    for metric in metrics:
        column = f"{metric}.metric" if f"{metric}.metric" in runs[0] else metric
        if pooled and all(pd.notna(row.get(column)) for row in pooled):
            values[metric][""] = [row[column] for row in pooled]
    for row in points:
        values.setdefault(row["metric"], {}).setdefault(str(row["at"]), []).append(row["value"])
    return {metric: own for metric, own in values.items() if own}


def _tested(change: Change, higher_is_better: bool, threshold: float, confidence: float) -> Change:
    if not change.samples:
        return change
    first, second = change.samples
    verdict: Verdict = "untested" if min(first.n, second.n) < FEWEST else "same"
    if verdict == "same" and abs(second.median - first.median) > threshold * abs(first.median):
        rose = second.median > first.median
        if statistics.exceeds(*(second, first) if rose else (first, second), confidence):
            verdict = "better" if rose == higher_is_better else "worse"
    return replace(change, verdict=verdict, ratio=statistics.ratio(second, first, confidence))


def _status(runs: Rows) -> str:
    return next((status for status in WORST_FIRST if any(run["status"] == status for run in runs)), "pending")


def _moves(case: str, before: Rows, after: Rows) -> Iterator[Move]:
    old, new = ({row["name"]: row["share"] for row in reversed(rows)} for rows in (before, after))
    for region in {**old, **new}:
        shares = old.get(region, 0.0), new.get(region, 0.0)
        if abs(shares[1] - shares[0]) >= _LEAST_MOVE:
            yield Move(case, region, shares)
