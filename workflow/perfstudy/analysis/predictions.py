"""The figure of merit and the node-hours of cases that were not measured, or why they cannot be told."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, isclose

from perfstudy.analysis.case_results import CaseResult, label_along, mismatch
from perfstudy.analysis.extrapolation import Extrapolation
from perfstudy.formatting import as_numbers
from perfstudy.grouping import determined_by, gathered, grouped, varying
from perfstudy.results.matching import without
from perfstudy.spec import limits, units
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.names import PER_NODE, SETTABLE_COUNTS
from perfstudy.spec.rules import MetricNotes


@dataclass(frozen=True)
class Prediction:
    key: CaseKey  # a variable whose value cannot be told there is empty
    at: str
    value: float
    low: float  # of the 90 % interval
    high: float
    node_hours: float | None  # of one run


class PredictedCurve:
    """The cases that differ only in one variable, and in what follows from it."""

    def __init__(self, variable: str, cases: Sequence[CaseResult]) -> None:
        self.variable, self.cases = variable, sorted(cases, key=lambda case: float(case.values[variable]))
        self.measured = [case for case in self.cases if case.merit.correct]
        self.last = (self.measured or self.cases)[-1]
        self.metric = self.last.merit.metric
        wanted = dict.fromkeys(value for case in cases for value in case.rules.predict[variable])
        # A value that has been measured since needs no prediction.
        self.measured_at = {self.x_of(case) for case in self.measured}
        self.wanted = [at for at in sorted(wanted, key=float) if float(at) not in self.measured_at]

    def x_of(self, case: CaseResult) -> float:
        return float(case.values[self.variable])

    @property
    def label(self) -> str:
        return label_along(self.variable, self.cases)

    def refusal(self, at: str) -> str:
        """Return the kind of reason why there is no prediction at this value, or ""."""
        if len(self.measured_at) < limits.FEWEST_TO_PREDICT:
            return "too-few"
        if float(at) > limits.LONGEST_REACH * self.x_of(self.last):
            return "too-far"
        if float(at) < min(self.measured_at):
            return "below"
        return self._flaw

    @cached_property
    def predictions(self) -> list[Prediction]:
        return [self._prediction(at) for at in self.wanted if not self.refusal(at)]

    @cached_property
    def back_tests(self) -> list[tuple[float, float]]:
        """Each measured value that was predicted from earlier ones, with the predicted over the measured."""
        return [(each.at, each.ratio**self.metric.sign) for each in self._of_merit.back_tests]

    @cached_property
    def clock(self) -> MetricNotes | None:
        """What says how long a run takes. Logs have no wall time."""
        for metric in (self.last.rules.notes(WALL_TIME), self.last.longest_time()):
            if metric and self._is_positive(metric):
                return metric
        return None

    @cached_property
    def _flaw(self) -> str:
        if not self._is_positive(self.metric):
            return "not-positive"
        merits = {(case.merit.metric, case.merit.averaged) for case in self.measured}
        is_one_curve = len(merits) == 1 and len(self.measured_at) == len(self.measured)
        return "" if is_one_curve and not mismatch(self.measured) else "unlike"

    def _is_positive(self, metric: MetricNotes) -> bool:
        estimates = (case.estimate(metric) for case in self.measured)
        return all(each.correct and 1e-100 < each.result.median < 1e100 for each in estimates)

    @cached_property
    def _of_merit(self) -> Extrapolation:
        return self._extrapolation(self.metric)

    @cached_property
    def _of_time(self) -> Extrapolation | None:
        return self._extrapolation(self.clock) if self.clock else None

    def _extrapolation(self, metric: MetricNotes) -> Extrapolation:
        """A rate is turned into a cost."""
        medians = ((self.x_of(case), case.estimate(metric).result.median) for case in self.measured)
        return Extrapolation([(x, median**metric.sign) for x, median in medians])

    def _prediction(self, at: str) -> Prediction:
        found = self._of_merit.at(float(at))
        numbers = found.cost, found.low, found.high
        if self.metric.higher_is_better:
            numbers = 1 / found.cost, 1 / found.high, 1 / found.low
        key, node_hours = self._key_at(at), None
        if self.clock and self._of_time and key.variables["nodes"]:
            seconds = self._of_time.at(float(at)).cost * (units.factor(self.clock.unit, "s") or 1)
            node_hours = key.count("nodes") * seconds / 3600
        return Prediction(key, at, *numbers, node_hours)

    def _key_at(self, at: str) -> CaseKey:
        """Derived variables come from the study. Any other that varies along the curve is estimated."""
        moved = {**_moved(self.last, self.variable).get(at, {}), self.variable: at}
        derived = {name for case in self.cases for name in _followers(case, self.variable)}
        for name in varying(case.key.variables for case in self.cases).keys() - derived:
            moved[name] = self._in_proportion(name, float(at))
        key = CaseKey(self.last.machine, self.last.application, {**self.last.key.variables, **moved})
        return key if self._fits_its_nodes(key) else replace(key, variables={**key.variables, "nodes": ""})

    def _fits_its_nodes(self, key: CaseKey) -> bool:
        """Where nothing sets `nodes` it stays 1, whatever the ranks. For logs it may never have been true."""
        if not all(key.variables[name] for name in ("ranks", "threads", "nodes")):
            return True
        manifest = self.last.runs[0].manifest
        proven = (case.key for case in self.measured if not manifest.adopted or case.key.count("nodes") > 1)
        most = max([manifest.node.cores or 1, *(each.cores_per_node for each in proven)])
        return key.cores_per_node <= most

    def _in_proportion(self, name: str, at: float) -> str:
        """Return a count that has grown with the variable up to the last point, or else ""."""
        if name not in SETTABLE_COUNTS:
            return ""
        before, last = (case.key.count(name) / self.x_of(case) for case in self.measured[-2:])
        return str(ceil(round(last * at, 6))) if isclose(before, last) else ""


def predicted_curves(cases: Sequence[CaseResult]) -> list[PredictedCurve]:
    asked = ((name, case) for case in cases for name in case.rules.predict)
    usable = gathered(((name, case.experiment), case) for name, case in asked if has_a_number(case, name))
    curves = (PredictedCurve(name, own) for (name, _), alike in usable.items() for own in _along(name, alike))
    return [curve for curve in curves if curve.wanted]


def has_a_number(case: CaseResult, variable: str) -> bool:
    """Whether it can be a point of a curve along this variable."""
    text = case.values.get(variable, "")
    return bool(as_numbers([text])) and float(text) > 1e-100


def _along(variable: str, cases: Sequence[CaseResult]) -> Iterator[list[CaseResult]]:
    """Split an experiment's cases into curves."""
    followers = {name for case in cases for name in _followers(case, variable)}
    others = varying(without(case.values, followers) for case in cases)
    numeric = [name for name, values in others.items() if as_numbers(values)]
    ignored = {*followers, *numeric}
    for alike in grouped(cases, lambda case: tuple(without(case.values, ignored).items())).values():
        values = [case.values for case in alike]
        free = [name for name in numeric if not _goes_along(name, variable, values)]
        yield from gathered((tuple(map(case.values.get, free)), case) for case in alike).values()


def _goes_along(name: str, variable: str, cases: Sequence[Mapping[str, str]]) -> bool:
    """Whether the two are tied, as a size is by `cases` to the ranks. Several values may share a node."""
    if not determined_by(name, [variable], cases):
        return False
    return name in ("nodes", PER_NODE) or determined_by(variable, [name], cases)


def _moved(case: CaseResult, variable: str) -> Mapping[str, Mapping[str, str]]:
    return (case.plain or case.runs)[0].entry.predicted.get(variable, {})


def _followers(case: CaseResult, variable: str) -> set[str]:
    return {variable, *(name for moved in _moved(case, variable).values() for name in moved)}
