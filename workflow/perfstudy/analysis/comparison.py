"""Two studies' tables, case by case. docs/report.md gives the method."""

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

_MOVED = 0.05  # of a profile's time

Key = tuple[str, ...]
Row = Mapping[Any, Any]
Verdict = Literal["worse", "better", "same", "untested", "broken", "mended", "failing", "unfinished"]


@dataclass(frozen=True)
class Side:
    tables: Mapping[str, pd.DataFrame]
    context: Context

    def places(self) -> pd.DataFrame:
        runs = self.tables["runs"]
        return _as_text(runs.iloc[:, : list(runs.columns).index("tool")])

    def grouped(self, table: str, names: Sequence[str]) -> dict[Key, list[Row]]:
        frame = self.tables[table]
        keys = _as_text(frame.reindex(columns=[*names, "tool"])).itertuples(index=False, name=None)
        groups: dict[Key, list[Row]] = {}
        for key, row in zip(keys, frame.to_dict("records"), strict=True):
            groups.setdefault(key, []).append(row)
        return groups


@dataclass(frozen=True)
class Change:
    case: str
    verdict: Verdict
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
    differences: list[tuple[str, str, str]]  # what, and how it is on each side
    unmatched: tuple[list[str], list[str]]


def compare(first: Side, second: Side, threshold: float) -> Comparison:
    names, settings = _matching_names(first.places(), second.places())
    before, after = (side.grouped("runs", names) for side in (first, second))
    telling = varying(dict(zip(names, key, strict=False)) for key in (*before, *after))

    def label(key: Key) -> str:
        values = {name: value for name, value in zip(names, key, strict=False) if name in telling and value}
        case = assignments(values) or (before.get(key) or after[key])[0]["application"]
        return case if key[-1] == PLAIN else f"{case} under {key[-1]}"

    shared = [key for key in before if key in after]
    # Among many cases one would otherwise look changed by chance.
    judge = _Judge(second.context, threshold, statistics.jointly(sum(key[-1] == PLAIN for key in shared)))
    changes = (judge.change(label(key), before[key], after[key]) for key in shared)
    old, new = (side.grouped("hotspots", names) for side in (first, second))
    moves = (move for key in old if key in new for move in _moves(label(key), old[key], new[key]))
    return Comparison(
        [change for change in changes if change],
        sorted(moves, key=lambda move: -abs(move.shares[1] - move.shares[0])),
        [*settings, *first.context.differences(second.context)],
        (
            [label(key) for key in before if key not in after],
            [label(key) for key in after if key not in before],
        ),
    )


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype("string").fillna("")


def _matching_names(
    first: pd.DataFrame, second: pd.DataFrame
) -> tuple[list[str], list[tuple[str, str, str]]]:
    """A variable with one value on each side, such as a commit or the machine, is what is being compared."""
    names, settings = [], []
    for name in dict.fromkeys([*first.columns, *second.columns]):
        old, new = (set(side[name]) - {""} if name in side else set() for side in (first, second))
        if max(len(old), len(new)) > 1:
            names.append(name)
        elif old != new:
            settings.append((name, listing(old), listing(new)))
    return names, settings


@dataclass(frozen=True)
class _Judge:
    context: Context
    threshold: float
    confidence: float

    def change(self, case: str, before: list[Row], after: list[Row]) -> Change | None:
        """Nothing for a run under a tool that still passes: its time is partly the tool's."""
        statuses = old, new = _status(before), _status(after)
        if {old, new} & {"pending", "skipped"}:
            return None if old == new == "skipped" else Change(case, "unfinished", statuses)
        if statuses != ("passed", "passed"):
            return Change(
                case, "broken" if old == "passed" else "mended" if new == "passed" else "failing", statuses
            )
        if after[0]["tool"] != PLAIN:
            return None
        directions = self.context.higher_is_better.get(after[0]["application"], {})
        metric = next(
            m for m in (*directions, WALL_TIME) if all(pd.notna(r.get(m)) for r in (*before, *after))
        )
        first, second = (statistics.sample_of(row[metric] for row in rows) for rows in (before, after))
        verdict = self._verdict(first, second, directions.get(metric, False))
        return Change(
            case, verdict, statuses, metric, (first, second), statistics.ratio(second, first, self.confidence)
        )

    def _verdict(self, first: Sample, second: Sample, higher_is_better: bool) -> Verdict:
        if min(first.n, second.n) < FEWEST:
            return "untested"
        if abs(second.median - first.median) > self.threshold * abs(first.median):
            if statistics.exceeds(second, first, self.confidence):
                return "better" if higher_is_better else "worse"
            if statistics.exceeds(first, second, self.confidence):
                return "worse" if higher_is_better else "better"
        return "same"


def _status(runs: list[Row]) -> str:
    return next((status for status in WORST_FIRST if any(run["status"] == status for run in runs)), "pending")


def _moves(case: str, before: list[Row], after: list[Row]) -> Iterator[Move]:
    old, new = ({row["name"]: row["share"] for row in reversed(rows)} for rows in (before, after))
    for region in {**old, **new}:
        shares = old.get(region, 0.0), new.get(region, 0.0)
        if abs(shares[1] - shares[0]) >= _MOVED:
            yield Move(case, region, shares)
