"""A case's result by one metric: what is ranked, drawn and set against a baseline."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from perfstudy.analysis import statistics
from perfstudy.analysis.nodes import NOTABLE
from perfstudy.analysis.statistics import CONFIDENCE, Ratio, Sample
from perfstudy.results.measurements import Measurement, counted_values
from perfstudy.results.numbers import Place
from perfstudy.spec.rules import MetricNotes

if TYPE_CHECKING:
    from perfstudy.analysis.case_results import CaseResult


class Estimate:
    """The repeats of a single number, of one point of a series, or of a series' geometric mean."""

    def __init__(
        self,
        case: "CaseResult",
        metric: MetricNotes,
        place: Place | None,
        rows: Sequence[Measurement],
        averaged: tuple[Place, ...] = (),
    ) -> None:
        self.case, self.metric, self.place = case, metric, place
        self.averaged = averaged  # the points of a mean
        self.by_repeat = counted_values(rows)
        self._wrong = [row.value for row in rows if row.status == "wrong" and row.value is not None]
        # One wrong repeat casts doubt on the others.
        self.correct = bool(self.by_repeat) and not case.has_wrong_run
        self.measured = self.correct or bool(self._wrong)

    @cached_property
    def passed(self) -> Sample | None:
        """The repeats that count for the median, even if another one was wrong."""
        return statistics.sample_of(self.by_repeat.values()) if self.by_repeat else None

    @cached_property
    def result(self) -> Sample:
        """Only a measured estimate has one. If it is not correct, this is of its wrong runs."""
        return self.passed if self.passed and self.correct else statistics.sample_of(self._wrong)

    @property
    def cost(self) -> float:
        """The median, signed so that lower is better."""
        return self.metric.sign * self.result.median

    @property
    def is_merit(self) -> bool:
        return self is self.case.merit

    @property
    def targets(self) -> list[float]:
        """The values of the references that apply."""
        own = (check for check in self.case.checks if check.metric.name == self.metric.name)
        return [check.reference.value for check in own if check.at == self.place]

    def up_to(self, repeat: int) -> Sample | None:
        """Summarise the repeats up to this one."""
        values = [value for number, value in self.by_repeat.items() if number <= repeat]
        return statistics.sample_of(values) if values else None

    def after(self, repeat: int) -> Sample | None:
        values = [value for number, value in self.by_repeat.items() if number > repeat]
        return statistics.sample_of(values) if values else None

    def is_known_within(self, fraction: float, looks: int) -> bool:
        """Whether the median's interval is within ±`fraction`, corrected for testing it `looks` times.

        A series is known if each of its points is.
        """
        if self.place is None and not self.metric.is_single:
            points = self.case.series.get(self.metric, {}).values()
            return all(point.is_known_within(fraction, looks) for point in points)
        bounds = self.result.interval_at(statistics.jointly(looks))
        middle = self.result.median
        return bounds is not None and all(abs(bound - middle) <= fraction * abs(middle) for bound in bounds)

    def beats(self, other: "Estimate", confidence: float = CONFIDENCE) -> bool:
        """Whether it is better than the other by more than noise, under the same conditions."""
        if not self._is_like(other):
            return False
        if self.doubt_by_nodes(other) > 1 and min(self.result.values[0], other.result.values[0]) > 0:
            gain = self.gain_over(other, confidence)
            return bool(gain and gain.interval and gain.interval[0] > 1)
        return statistics.exceeds(*self._larger_if_better(other), confidence)

    def gain_over(self, other: "Estimate", confidence: float = CONFIDENCE) -> Ratio | None:
        """Return how many times better it is than the other."""
        if not self._is_like(other) or self.is_confounded_with(other):
            return None
        gain = statistics.ratio(*self._larger_if_better(other), confidence)
        return gain.widened(self.doubt_by_nodes(other)) if gain else None

    def doubt_by_nodes(self, other: "Estimate") -> float:
        """Return the factor by which the two could differ only because they ran on different nodes."""
        if self.metric.is_speed is False or self.case.nodes is not other.case.nodes:
            return 1
        return self.case.nodes.doubt(self.case, other.case)

    def is_confounded_with(self, other: "Estimate") -> bool:
        """Whether their nodes could explain all of a difference that would otherwise be told."""
        if (doubt := self.doubt_by_nodes(other)) < NOTABLE or not (self.measured and other.measured):
            return False
        gain = statistics.ratio(self.result, other.result)
        return gain is not None and NOTABLE < gain.size < doubt * NOTABLE

    def _is_like(self, other: "Estimate") -> bool:
        return self.averaged == other.averaged and not self.case.differences(other.case)

    def _larger_if_better(self, other: "Estimate") -> tuple[Sample, Sample]:
        return (self.result, other.result) if self.metric.higher_is_better else (other.result, self.result)


def are_equal(estimates: Iterable[Estimate]) -> bool:
    """Whether several were measured, and every repeat of each gave the same value."""
    measured = [each for each in estimates if each.measured]
    return len(measured) > 1 and len({value for each in measured for value in each.result.values}) == 1
