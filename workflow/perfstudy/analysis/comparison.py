"""Comparing two studies' tables, case by case. docs/report.md gives the method."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from perfstudy.analysis import statistics
from perfstudy.analysis.cases import WORST_FIRST, varying
from perfstudy.analysis.context import Context
from perfstudy.analysis.statistics import FEWEST, Ratio, Sample
from perfstudy.formatting import assignments, listing
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.names import PLAIN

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
        frame, groups = self.tables[table], defaultdict(list)
        keys = frame.reindex(columns=[*names, "tool"]).astype("string").fillna("")
        for key, row in zip(keys.itertuples(index=False, name=None), frame.to_dict("records"), strict=True):
            groups[key].append(row)
        return dict(groups)


@dataclass(frozen=True)
class Change:
    case: str
    verdict: Literal["worse", "better", "same", "untested", "broken", "mended", "failing", "unfinished"]
    statuses: tuple[str, str]
    metric: str = ""
    samples: tuple[Sample, Sample] | None = None
    ratio: Ratio | None = None  # the second over the first

    @property
    def is_regression(self) -> bool:
        return self.verdict in ("worse", "broken")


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


def compare(first: Side, second: Side, threshold: float) -> Comparison:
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
    varied = varying(dict(zip(names, key, strict=False)) for key in (*before, *after))

    def label(key: Values) -> str:
        values = {name: value for name, value in zip(names, key, strict=False) if name in varied and value}
        case = assignments(values) or (before.get(key) or after[key])[0]["application"]
        return case if key[-1] == PLAIN else f"{case} under {key[-1]}"

    shared = [key for key in before if key in after]
    # Among many cases one would otherwise look changed by chance.
    confidence = statistics.jointly(sum(key[-1] == PLAIN for key in shared))
    changes = (_change(label(k), before[k], after[k], second.context, threshold, confidence) for k in shared)
    old, new = (side.rows("hotspots", names) for side in (first, second))
    moves = (move for key in old if key in new for move in _moves(label(key), old[key], new[key]))
    return Comparison(
        [change for change in changes if change],
        sorted(moves, key=lambda move: -abs(move.shares[1] - move.shares[0])),
        [*settings, *first.context.differences(second.context)],
        ([label(k) for k in before if k not in after], [label(k) for k in after if k not in before]),
    )


def _change(
    case: str, before: Rows, after: Rows, context: Context, threshold: float, confidence: float
) -> Change | None:
    statuses = old, new = _status(before), _status(after)
    if {old, new} & {"pending", "skipped"}:
        return None if old == new == "skipped" else Change(case, "unfinished", statuses)
    if old != "passed":
        return Change(case, "mended" if new == "passed" else "failing", statuses)
    if new != "passed":
        return Change(case, "broken", statuses)
    if after[0]["tool"] != PLAIN:
        return None  # a profiled run's time is partly the tool's
    # A passed run has a reason only if it was made under older conditions than the others.
    before, after = (
        [row for row in rows if pd.isna(row.get("reason")) or not row["reason"]] for rows in (before, after)
    )
    directions = context.higher_is_better.get(after[0]["application"], {})
    metric = next(m for m in (*directions, WALL_TIME) if all(pd.notna(r.get(m)) for r in (*before, *after)))
    first, second = (statistics.sample_of(row[metric] for row in rows) for rows in (before, after))
    figures = statuses, metric, (first, second), statistics.ratio(second, first, confidence)
    if min(first.n, second.n) < FEWEST:
        return Change(case, "untested", *figures)
    rose, fell = statistics.exceeds(second, first, confidence), statistics.exceeds(first, second, confidence)
    if (rose or fell) and abs(second.median - first.median) > threshold * abs(first.median):
        return Change(case, "better" if rose == directions.get(metric, False) else "worse", *figures)
    return Change(case, "same", *figures)


def _status(runs: Rows) -> str:
    return next((status for status in WORST_FIRST if any(run["status"] == status for run in runs)), "pending")


def _moves(case: str, before: Rows, after: Rows) -> Iterator[Move]:
    old, new = ({row["name"]: row["share"] for row in reversed(rows)} for rows in (before, after))
    for region in {**old, **new}:
        shares = old.get(region, 0.0), new.get(region, 0.0)
        if abs(shares[1] - shares[0]) >= _LEAST_MOVE:
            yield Move(case, region, shares)
