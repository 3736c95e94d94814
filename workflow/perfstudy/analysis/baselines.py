"""Finding each case's baseline, for speed-up and parallel efficiency."""

from collections.abc import Iterable, Sequence

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.statistics import Ratio
from perfstudy.formatting import assignments
from perfstudy.results.grouping import grouped, varying
from perfstudy.results.matching import baselines_in
from perfstudy.spec.names import COUNTS


class BaselinePair:
    """A correct case and its correct baseline, which may be the case itself."""

    def __init__(self, case: CaseResult, baseline: CaseResult) -> None:
        self.case, self.baseline = case, baseline
        named = [name for name in ("nodes", "gpus", "ranks", "threads") if name in case.rules.baseline]
        # The resource is the count that a scaling study grows. It is empty if the baseline names none.
        self.resource = "cores" if {"ranks", "threads"} <= set(named) else next(iter(named), "")
        self.size, self.base_size = self._size(case), self._size(baseline)

    def _size(self, case: CaseResult) -> int:
        if self.resource == "cores":
            return int(case.identity["ranks"]) * int(case.identity["threads"])
        return int(case.identity.get(self.resource, 0))

    def speedup(self, metric: str = "") -> Ratio | None:
        """Only a time or a rate has one."""
        if not self.case.rules.is_speed(
            metric or self.case.merit, self.case.is_primary and metric in ("", self.case.merit)
        ):
            return None
        return Ratio(1.0, None) if self.case is self.baseline else self.case.gain_over(self.baseline, metric)

    def efficiency(self, metric: str = "") -> Ratio | None:
        """Divide the speed-up by the ideal. With weak scaling, a time should stay level and a rate grow."""
        speedup, rules = self.speedup(metric), self.case.rules
        if not (speedup and self.size and self.base_size):
            return None
        level = rules.scaling == "weak" and not rules.higher_is_better(metric or self.case.merit)
        return speedup if level else speedup.scaled(self.base_size / self.size)


Curve = list[BaselinePair]  # cases that differ only in a count, the smallest first


def scaling_curves(pairs: Iterable[BaselinePair]) -> list[Curve]:
    def key(pair: BaselinePair) -> object:
        named = (name for name in pair.case.rules.baseline if name not in COUNTS)
        return pair.baseline, pair.case.rules.scaling, *map(pair.case.attributes.get, named)

    return [
        sorted(curve, key=lambda pair: pair.size)
        for curve in grouped((pair for pair in pairs if pair.efficiency()), key).values()
        if any(pair.size != pair.base_size for pair in curve)
    ]


def curve_label(curve: Curve) -> str:
    """Name the values that tell a curve from the others, if there are any."""
    changing = {curve[0].resource, *varying(pair.case.identity for pair in curve)}
    return assignments({name: v for name, v in curve[0].case.label_values.items() if name not in changing})


def baselines_of(cases: Sequence[CaseResult]) -> dict[CaseResult, BaselinePair]:
    by_key = {case.key: case for case in cases}
    found = baselines_in((run.manifest, run.entry) for case in cases for run in case.runs if run.repeat == 1)
    return {
        case: BaselinePair(case, baseline)
        for case, baseline in ((by_key[key], by_key[base]) for key, base in found.items())
        if case.correct and baseline.correct and not case.differences(baseline)
    }
