"""The figure of merit and the node-hours of cases that were not measured, or why they cannot be told."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, isclose

from perfstudy.analysis.case_results import CaseResult, mismatch
from perfstudy.analysis.extrapolation import Extrapolation
from perfstudy.formatting import as_numbers, assignments
from perfstudy.grouping import determined_by, grouped, varying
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

    @property
    def values(self) -> dict[str, str]:
        return self.key.values


class PredictedCurve:
    """The cases that differ only in one variable, and in what follows from it."""

    def __init__(self, variable: str, cases: Sequence[CaseResult]) -> None:
        self.variable, self.cases = variable, sorted(cases, key=lambda case: float(case.values[variable]))
        self.measured = [case for case in self.cases if case.merit.correct]
        self.last = (self.measured or self.cases)[-1]
        self.metric = self.last.merit.metric
        wanted = dict.fromkeys(value for case in cases for value in case.rules.predict[variable])
        # A value that has been measured since needs no prediction.
        self.wanted = [
            at for at in sorted(wanted, key=float) if float(at) not in map(self.x_of, self.measured)
        ]

    def x_of(self, case: CaseResult) -> float:
        return float(case.values[self.variable])

    @property
    def label(self) -> str:
        """The values that tell it from the other curves, if there are any."""
        changing = {self.variable, *varying(case.values for case in self.cases)}
        return assignments(without(self.last.label_values, changing))

    def refusal(self, at: str) -> str:
        """Return the kind of reason why there is no prediction at this value, or ""."""
        measured = self.measured
        if len({*map(self.x_of, measured)}) < limits.FEWEST_TO_PREDICT:
            return "too-few"
        if float(at) > limits.LONGEST_REACH * self.x_of(self.last):
            return "too-far"
        if float(at) < self.x_of(measured[0]):
            return "below"
        return self._flaw

    @cached_property
    def predictions(self) -> list[Prediction]:
        return [self._prediction(at) for at in self.wanted if not self.refusal(at)]

    @cached_property
    def back_tests(self) -> list[tuple[float, float, float]]:
        """Each value that was predicted from the points up to an earlier one, that one, and the ratio."""
        power = -1 if self.metric.higher_is_better else 1
        return [(each.at, each.known_up_to, each.ratio**power) for each in self._of_merit.back_tests]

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
        is_one_curve = len(merits) == 1 and len({*map(self.x_of, self.measured)}) == len(self.measured)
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
        power = -1 if metric.higher_is_better else 1
        return Extrapolation(
            [(self.x_of(c), c.estimate(metric).result.median ** power) for c in self.measured]
        )

    def _prediction(self, at: str) -> Prediction:
        found = self._of_merit.at(float(at))
        numbers = found.cost, found.low, found.high
        if self.metric.higher_is_better:
            numbers = 1 / found.cost, 1 / found.high, 1 / found.low
        variables, node_hours = self._variables_at(at), None
        if self.clock and self._of_time and variables["nodes"]:
            seconds = self._of_time.at(float(at)).cost * (units.factor(self.clock.unit, "s") or 1)
            node_hours = int(variables["nodes"]) * seconds / 3600
        return Prediction(
            CaseKey(self.last.machine, self.last.application, variables), at, *numbers, node_hours
        )

    def _variables_at(self, at: str) -> dict[str, str]:
        """The study says what follows from the value. It does not for a variable that only went along."""
        moved = {**_moved(self.last, self.variable).get(at, {}), self.variable: at}
        derived = {name for case in self.cases for name in _followers(case, self.variable)}
        for name in varying(case.key.variables for case in self.cases).keys() - derived:
            moved[name] = self._in_proportion(name, float(at))
        variables = {**self.last.key.variables, **moved}
        return variables if self._fits_its_nodes(variables) else variables | {"nodes": ""}

    def _fits_its_nodes(self, variables: Mapping[str, str]) -> bool:
        """Where nothing sets `nodes` it stays 1, whatever the ranks. For logs it may never have been true."""
        if not all(variables[name] for name in ("ranks", "threads", "nodes")):
            return True
        manifest = self.last.runs[0].manifest
        proven = [
            case.values for case in self.measured if not manifest.adopted or case.values["nodes"] != "1"
        ]
        return _per_node(variables) <= max([manifest.node.cores or 1, *map(_per_node, proven)])

    def _in_proportion(self, name: str, at: float) -> str:
        """Return a count that has grown with the variable up to the last point, or else ""."""
        if name not in SETTABLE_COUNTS:
            return ""
        before, last = (int(case.values[name]) / self.x_of(case) for case in self.measured[-2:])
        return str(ceil(round(last * at, 6))) if isclose(before, last) else ""


def predicted_curves(cases: Sequence[CaseResult]) -> list[PredictedCurve]:
    asked = ((name, case) for case in cases for name in case.rules.predict)
    usable = ((name, case) for name, case in asked if has_a_number(case, name))
    by_variable = grouped(usable, lambda pair: (pair[0], pair[1].experiment))
    curves = [
        PredictedCurve(variable, own)
        for (variable, _), pairs in by_variable.items()
        for own in _along(variable, [case for _, case in pairs])
    ]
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
    for alike in grouped(
        cases, lambda case: (*without(case.values, {*followers, *numeric}).items(),)
    ).values():
        values = [case.values for case in alike]
        free = [name for name in numeric if not _goes_along(name, variable, values)]
        yield from grouped(alike, lambda case: (*map(case.values.get, free),)).values()  # noqa: B023


def _goes_along(name: str, variable: str, cases: Sequence[Mapping[str, str]]) -> bool:
    """Whether the two are tied, as a size is by `cases` to the ranks. Several values may share a node."""
    is_a_node_count = name in ("nodes", PER_NODE)
    return determined_by(name, [variable], cases) and (
        is_a_node_count or determined_by(variable, [name], cases)
    )


def _per_node(values: Mapping[str, str]) -> float:
    return int(values["ranks"]) * int(values["threads"]) / int(values["nodes"])


def _moved(case: CaseResult, variable: str) -> Mapping[str, Mapping[str, str]]:
    return (case.plain or case.runs)[0].entry.predicted.get(variable, {})


def _followers(case: CaseResult, variable: str) -> set[str]:
    return {variable, *(name for moved in _moved(case, variable).values() for name in moved)}
