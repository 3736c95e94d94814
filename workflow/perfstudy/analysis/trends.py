"""A metric along commits or campaigns, and the steps in it. docs/adaptive.md gives the method."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import fmean, median
from typing import Any

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.statistics import CONFIDENCE, critical_t
from perfstudy.formatting import labeller
from perfstudy.results.grouping import grouped, varying
from perfstudy.results.matching import without
from perfstudy.spec import units
from perfstudy.spec.judging import MetricNotes
from perfstudy.store import conditions
from perfstudy.store.conditions import Conditions

_SMALLEST_STEP = 0.05
_ENOUGH = 6  # points, from which their own scatter tells the noise
_PENALTY = 5  # variances for each step, times the logarithm of the number of points


@dataclass(frozen=True)
class Mark:
    name: str  # a commit, or a time
    median: float
    n: int
    interval: tuple[float, float] | None
    note: str = ""  # a commit's subject, or a campaign's commit
    conditions: Conditions = field(default_factory=dict)


@dataclass(frozen=True)
class Shift:
    trend: "Trend"
    index: int  # of the first mark at the new level
    before: float
    after: float

    @property
    def mark(self) -> Mark:
        return self.trend.marks[self.index]

    @property
    def is_worse(self) -> bool:
        return (self.after < self.before) == self.trend.metric.higher_is_better

    @property
    def size(self) -> float:
        return max(self.after, self.before) / min(self.after, self.before)

    @property
    def new_conditions(self) -> conditions.Differences:
        return conditions.differences(self.trend.marks[self.index - 1].conditions, self.mark.conditions)


@dataclass(frozen=True)
class Trend:
    values: Mapping[str, str]  # of its case
    label: str
    metric: MetricNotes
    marks: Sequence[Mark]
    is_by_commit: bool

    @cached_property
    def shifts(self) -> list[Shift]:
        if min(mark.median for mark in self.marks) <= 0:
            return []
        logs = [math.log(mark.median) for mark in self.marks]
        ends = [0, *_breaks(logs, self._noise(logs))]
        levels = [median(mark.median for mark in self.marks[start:end]) for start, end in pairwise(ends)]
        found = (Shift(self, index, *pair) for index, pair in zip(ends[1:], pairwise(levels), strict=False))
        return [shift for shift in found if shift.size > 1 + _SMALLEST_STEP]

    def _noise(self, logs: Sequence[float]) -> float:
        """Estimate a mark's standard error, from its repeats and from its neighbours."""
        bounded = [(each.n, each.interval) for each in self.marks if each.interval and each.interval[0] > 0]
        errors = [math.log(high / low) / 2 / critical_t(CONFIDENCE, n - 1) for n, (low, high) in bounded]
        estimates = [math.sqrt(math.pi / 2 * fmean(error**2 for error in errors))] if errors else []
        if len(logs) >= _ENOUGH:
            estimates.append(1.048 * median(abs(right - left) for left, right in pairwise(logs)))
        return max(0.005, *estimates) if estimates else math.inf


def _breaks(logs: Sequence[float], noise: float) -> list[int]:
    """Return the end of each level."""
    penalty, mean = _PENALTY * noise**2 * math.log(max(len(logs), _ENOUGH)), fmean(logs)
    if sum((each - mean) ** 2 for each in logs) <= penalty or max(logs) - min(logs) < _SMALLEST_STEP:
        return [len(logs)]  # no step can pay for itself, so the slow import is spared

    import numpy as np
    import ruptures

    return list(ruptures.Pelt(model="l2", min_size=1, jump=1).fit(np.array(logs)).predict(pen=penalty))


def along_commits(cases: Sequence[CaseResult]) -> Iterator[Trend]:
    def without_commit(case: CaseResult) -> dict[str, str]:
        return without(case.values, [case.rules.commit_variable])

    swept = (c for c in cases if c.merit.correct and c.values.get(c.rules.commit_variable) in c.rules.commits)
    for own in grouped(swept, lambda case: tuple(without_commit(case).items())).values():
        first, name = own[0], own[0].rules.commit_variable
        by_commit = {case.values[name]: case for case in own}
        for metric in dict.fromkeys(
            [first.merit.metric, *(each for each in first.metrics if each.states_better)]
        ):
            marks = [
                Mark(commit, sample.median, sample.n, sample.interval, subject, case.conditions)
                for commit, subject in first.rules.commits.items()
                if (case := by_commit.get(commit)) and (sample := case.estimate(metric).passed)
            ]
            if len(marks) > 1:
                yield Trend(
                    without_commit(first), first.label_without([name]), metric, marks, is_by_commit=True
                )


def over_time(history: Sequence[Mapping[str, Any]], variables: Sequence[str]) -> Iterator[Trend]:
    """Take the rows of history.csv, with their `conditions` as mappings."""

    def values_of(row: Mapping[str, Any]) -> dict[str, str]:
        return {name: row[name] for name in variables if row[name]}

    rows = [row for row in history if row["better"] and row["n"] is not None]
    named = labeller(varying(map(values_of, rows)))
    for own in grouped(rows, lambda row: (*values_of(row).items(), row["metric"], row["unit"])).values():
        # A campaign that did not run a case again adds no new point for it.
        by_time = {row["measured"]: row for row in own}
        if len(by_time) > 1:
            last, values = own[-1], values_of(own[-1])
            is_higher = last["better"] == "higher"
            is_speed = units.is_speed(last["unit"], is_higher)
            metric = MetricNotes(last["metric"], last["unit"], higher_is_better=is_higher, is_speed=is_speed)
            marks = [_mark_of(by_time[time]) for time in sorted(by_time)]
            yield Trend(values, named(values) or last["application"], metric, marks, is_by_commit=False)


def _mark_of(row: Mapping[str, Any]) -> Mark:
    interval = None if None in (row["low"], row["high"]) else (row["low"], row["high"])
    time = row["measured"][:19].replace("T", " ")
    return Mark(time, row["median"], int(row["n"]), interval, row["commit"], row["conditions"])
