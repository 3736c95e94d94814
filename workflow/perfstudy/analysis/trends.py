"""A metric along commits or campaigns, and the steps in it. docs/adaptive.md gives the method."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import fmean, median

import pandas as pd

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.statistics import CONFIDENCE
from perfstudy.analysis.student import critical_t
from perfstudy.formatting import better, labeller, margin, number, quantity, shortened
from perfstudy.results.grouping import grouped, varying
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
        return (self.after < self.before) == self.trend.higher_is_better

    @property
    def size(self) -> float:
        return max(self.after, self.before) / min(self.after, self.before)

    @property
    def new_conditions(self) -> conditions.Differences:
        return conditions.differences(self.trend.marks[self.index - 1].conditions, self.mark.conditions)

    @property
    def text(self) -> str:
        trend, mark, earlier = self.trend, self.mark, self.trend.marks[self.index - 1]
        word = better(trend.unit)
        word = word if not self.is_worse else "slower" if word == "faster" else "worse"
        place = f"At {mark.name} ({shortened(mark.note, 60)})" if trend.is_by_commit else f"From {mark.name}"
        text = (
            f"{place}, {trend.label} is {margin(self.size)} {word}: its {trend.metric} goes from "
            f"{number(self.before)} to {quantity(self.after, trend.unit)}."
        )
        if not trend.is_by_commit and mark.note != earlier.note:
            text += f" The commit changed from {earlier.note[:12] or 'none'} to {mark.note[:12] or 'none'}."
        if self.new_conditions:
            changed = conditions.described(self.new_conditions.items(), "{} to {}")
            text += f" That coincides with new conditions: {changed}."
        return text


@dataclass(frozen=True)
class Trend:
    label: str
    metric: str
    unit: str
    higher_is_better: bool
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
    swept = (
        case
        for case in cases
        if case.correct and case.identity.get(case.rules.commit_variable) in case.rules.commits
    )

    def others(case: CaseResult) -> object:
        return tuple(pair for pair in case.identity.items() if pair[0] != case.rules.commit_variable)

    for own in grouped(swept, others).values():
        rules, name = own[0].rules, own[0].rules.commit_variable
        by_commit = {case.identity[name]: case for case in own}
        for metric in dict.fromkeys([own[0].merit, *rules.judged]):
            marks = [
                Mark(commit, sample.median, sample.n, sample.interval, subject, by_commit[commit].conditions)
                for commit, subject in rules.commits.items()
                if commit in by_commit and (sample := by_commit[commit].sample(metric))
            ]
            if marks[1:]:
                yield Trend(
                    own[0].label_without([name]),
                    metric,
                    rules.unit(metric),
                    rules.higher_is_better(metric),
                    marks,
                    True,
                )


def over_time(history: pd.DataFrame, conditions_in: Mapping[str, Conditions]) -> Iterator[Trend]:
    """`conditions_in` has the meaning of each text in the column `conditions`."""
    names = list(history.columns[: list(history.columns).index("metric")])
    rows = (
        history[history["better"] != ""]
        .astype(dict.fromkeys(names, "string"))
        .fillna(dict.fromkeys(names, ""))
        .to_dict("records")
    )
    named = labeller(varying({name: row[name] for name in names if row[name]} for row in rows))
    for own in grouped(
        rows, lambda row: (*(row[name] for name in names), row["metric"], row["unit"])
    ).values():
        # A campaign that did not run a case again adds no new point for it.
        marks = {
            row["measured"]: Mark(
                row["measured"][:19].replace("T", " "),
                row["median"],
                int(row["n"]),
                None if pd.isna(row["low"]) else (row["low"], row["high"]),
                row["commit"],
                conditions_in[row["conditions"]],
            )
            for row in own
            if pd.notna(row["median"]) and pd.notna(row["n"])
        }
        if len(marks) > 1:
            last = own[-1]
            label = named({name: last[name] for name in names}) or last["application"]
            yield Trend(
                label,
                last["metric"],
                last["unit"],
                last["better"] == "higher",
                [marks[key] for key in sorted(marks)],
                False,
            )
