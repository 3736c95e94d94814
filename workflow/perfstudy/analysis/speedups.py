"""Speed-up and parallel efficiency against a baseline."""

from collections.abc import Iterable
from functools import cached_property

from perfstudy.analysis.case_results import CaseResult, label_along
from perfstudy.analysis.estimates import Estimate
from perfstudy.analysis.statistics import Ratio
from perfstudy.grouping import grouped
from perfstudy.spec import units
from perfstudy.spec.names import COUNTS


class BaselinePair:
    """A correct estimate and that of its baseline, which may be the same."""

    def __init__(self, estimate: Estimate, baseline: Estimate) -> None:
        self.estimate, self.baseline, self.case = estimate, baseline, estimate.case
        named = [name for name in ("nodes", "gpus", "ranks", "threads") if name in self.case.rules.baseline]
        # The resource is the count that a scaling study grows. It is empty if the baseline names none.
        self.resource = "cores" if {"ranks", "threads"} <= set(named) else next(iter(named), "")
        self.size, self.base_size = self.size_of(self.case), self.size_of(baseline.case)

    def size_of(self, case: CaseResult) -> int:
        if self.resource == "cores":
            return case.key.cores
        return int(case.values.get(self.resource, 0))

    @cached_property
    def speedup(self) -> Ratio | None:
        """A time or a rate has one, and so has a figure of merit of which nothing says otherwise."""
        is_speed = self.estimate.metric.is_speed
        if not (self.estimate.is_merit if is_speed is None else is_speed):
            return None
        return Ratio(1.0, None) if self.estimate is self.baseline else self.estimate.gain_over(self.baseline)

    @cached_property
    def efficiency(self) -> Ratio | None:
        """The speed-up over the ideal one. With weak scaling, the unit says if that is to stay level."""
        if not (self.speedup and self.size and self.base_size):
            return None
        metric, is_weak = self.estimate.metric, self.case.rules.scaling == "weak"
        if is_weak and not units.improves_with_weak_scaling(metric.unit, metric.higher_is_better):
            return self.speedup
        return self.speedup.scaled(self.base_size / self.size)


Curve = list[BaselinePair]  # cases that differ only in a count, the smallest first


def scaling_curves(pairs: Iterable[BaselinePair]) -> list[Curve]:
    def key(pair: BaselinePair) -> object:
        named = (name for name in pair.case.rules.baseline if name not in COUNTS)
        return pair.baseline, pair.case.rules.scaling, *map(pair.case.attributes.get, named)

    return [
        sorted(curve, key=lambda pair: pair.size)
        for curve in grouped((pair for pair in pairs if pair.efficiency), key).values()
        if any(pair.size != pair.base_size for pair in curve)
    ]


def curve_label(curve: Curve) -> str:
    return label_along(curve[0].resource, [pair.case for pair in curve])
