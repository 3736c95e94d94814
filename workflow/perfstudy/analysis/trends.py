"""A number along commits or campaigns, and the steps in it. docs/adaptive.md gives the method."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from statistics import fmean, median

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.statistics import CONFIDENCE, critical_t
from perfstudy.grouping import grouped
from perfstudy.results.matching import without
from perfstudy.results.numbers import Place, at_text
from perfstudy.spec.rules import MetricNotes
from perfstudy.store import conditions
from perfstudy.store.conditions import Conditions

LOST = "missing"  # the status of a mark at which the case passed without this number
_SMALLEST_STEP = 0.05
_ENOUGH = 6  # points, from which their own scatter tells the noise
_PENALTY = 5  # variances for each step, times the logarithm of the number of points
_WINDOW = 600  # points that are searched at a time, since that takes time in the square of their number


@dataclass(frozen=True, slots=True)
class Mark:
    name: str  # a commit, or a time
    median: float | None  # None in a gap
    n: int = 0
    interval: tuple[float, float] | None = None
    note: str = ""  # a commit's subject, or a campaign's commit
    conditions: Conditions = field(default_factory=dict)
    status: str = "passed"  # the case's, or else why it lacks this number


@dataclass(frozen=True)
class Shift:
    trend: "Trend"
    index: int  # of the first mark at the new level
    previous_index: int  # of the last at the old one
    before: float
    after: float

    @property
    def mark(self) -> Mark:
        return self.trend.marks[self.index]

    @property
    def previous(self) -> Mark:
        return self.trend.marks[self.previous_index]

    @property
    def candidates(self) -> Sequence[Mark]:
        """Where the step may be: at its mark, or in a gap before that."""
        return self.trend.marks[self.previous_index + 1 : self.index + 1]

    @property
    def is_worse(self) -> bool:
        return (self.after < self.before) == self.trend.metric.higher_is_better

    @property
    def size(self) -> float | None:
        """How many times apart the levels are. A step from zero, or across it, has no such size."""
        low, high = sorted(map(abs, (self.before, self.after)))
        return high / low if self.before * self.after > 0 else None

    @property
    def new_conditions(self) -> conditions.Differences:
        return conditions.differences(self.previous.conditions, self.mark.conditions)


@dataclass(frozen=True)
class Trend:
    values: Mapping[str, str]  # of its case
    label: str
    metric: MetricNotes
    marks: Sequence[Mark]
    is_by_commit: bool
    place: Place | None = None
    telling: Mapping[str, str] = field(default_factory=dict)  # in a history, the values that its label shows

    @property
    def name(self) -> str:
        return self.metric.name + at_text(self.metric.by, self.place)

    @cached_property
    def medians(self) -> dict[int, float]:
        """By the index of their mark."""
        return {index: mark.median for index, mark in enumerate(self.marks) if mark.median is not None}

    @cached_property
    def shifts(self) -> list[Shift]:
        indices, values = list(self.medians), list(self.medians.values())
        if len(set(values)) < 2:
            return []
        largest = max(map(abs, values))
        scale = math.log if min(values) > 0 else lambda value: value / largest
        heights = [*map(scale, values)]
        ends = [0, *_breaks(heights, self._noise(heights, scale))]
        levels = [median(values[start:end]) for start, end in pairwise(ends)]
        steps = zip(ends[1:], pairwise(levels), strict=False)
        found = (Shift(self, indices[at], indices[at - 1], *pair) for at, pair in steps if pair[0] != pair[1])
        return [shift for shift in found if (shift.size or math.inf) > 1 + _SMALLEST_STEP]

    @property
    def is_too_short(self) -> bool:
        """Whether it may have a step, and has too few repeats and marks to tell its noise."""
        values = self.medians.values()
        if not 1 < len(values) < _ENOUGH or any(mark.interval for mark in self.marks):
            return False
        return max(values) - min(values) > _SMALLEST_STEP * min(map(abs, values))

    def _noise(self, heights: Sequence[float], scale: Callable[[float], float]) -> float:
        """Estimate a mark's standard error, from its repeats and from its neighbours."""
        bounded = [(each.n, each.interval) for each in self.marks if each.interval and each.n > 1]
        errors = [
            (scale(high) - scale(low)) / 2 / critical_t(CONFIDENCE, n - 1)
            for n, (low, high) in bounded
            if min(low, high) > 0 or scale is not math.log
        ]
        estimates = [math.sqrt(math.pi / 2 * fmean([error**2 for error in errors]))] if errors else []
        if len(heights) >= _ENOUGH:
            estimates.append(1.048 * median(abs(right - left) for left, right in pairwise(heights)))
        return max(0.005, *estimates) if estimates else math.inf


def _breaks(heights: Sequence[float], noise: float) -> list[int]:
    """Return the end of each level."""
    penalty, mean = _PENALTY * noise**2 * math.log(max(len(heights), _ENOUGH)), fmean(heights)
    if sum((each - mean) ** 2 for each in heights) <= penalty or max(heights) - min(heights) < _SMALLEST_STEP:
        return [len(heights)]  # no step can pay for itself, so the slow import is spared

    import numpy as np
    import ruptures

    def ends_from(start: int) -> list[int]:
        search = ruptures.KernelCPD(kernel="linear", min_size=1)  # PELT for a change of the mean, in C
        window = np.array(heights[start : start + _WINDOW]) - mean
        return [start + int(end) for end in search.fit(window).predict(pen=penalty)]

    ends, start = list[int](), 0
    while start + _WINDOW < len(heights):
        ends += (end for end in ends_from(start) if end <= start + 0.75 * _WINDOW)
        start = max([start + _WINDOW // 2, *ends[-1:]])
    return ends + ends_from(start)


def along_commits(cases: Sequence[CaseResult]) -> Iterator[Trend]:
    def without_commit(case: CaseResult) -> dict[str, str]:
        return without(case.values, [case.rules.commit_variable])

    swept = (case for case in cases if case.values.get(case.rules.commit_variable) in case.rules.commits)
    for own in grouped(swept, lambda case: tuple(without_commit(case).items())).values():
        first, name = own[0], own[0].rules.commit_variable
        by_commit, label = {case.values[name]: case for case in own}, first.label_without([name])
        for metric in filter(first.is_followed_by, first.metrics):
            for place in dict.fromkeys(at for case in own for at in case.followed(metric)):
                marks = [
                    replace(_mark_of(by_commit.get(commit), metric, place), name=commit, note=subject)
                    for commit, subject in first.rules.commits.items()
                ]
                trend = Trend(without_commit(first), label, metric, marks, is_by_commit=True, place=place)
                if len(trend.medians) > 1:
                    yield trend


def _mark_of(case: CaseResult | None, metric: MetricNotes, place: Place | None) -> Mark:
    if case is None:
        return Mark("", None, status="not run")
    if not (estimate := case.at(metric, place)) or not estimate.correct:
        return Mark("", None, status=LOST if case.status == "passed" else case.status)
    sample = estimate.result
    return Mark("", sample.median, sample.n, sample.interval, conditions=case.conditions, status=case.status)
