"""Choosing figures from the shape of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, label_names, with_each_series
from perfstudy.analysis.estimates import Estimate, are_equal
from perfstudy.analysis.predictions import PredictedCurve
from perfstudy.analysis.roofline import WHOLE_RUN, RooflinePoint
from perfstudy.analysis.speedups import Curve
from perfstudy.formatting import as_numbers, assignments
from perfstudy.grouping import determined_by, grouped, in_turns, varying
from perfstudy.spec.judging import WALL_TIME, Figure
from perfstudy.spec.names import COUNTS
from perfstudy.spec.rules import MetricNotes

MOST_HUES = 6
_MOST_CATEGORIES = 16
_MOST_CELLS = 20_000

T = TypeVar("T")
PanelKind = Literal["lines", "points", "heat"]


@dataclass(frozen=True)
class Panel:
    kind: PanelKind
    axis: str  # the variable along which the cases lie
    second: list[str]  # the variables shown by colour, or a heat map's other axis
    fixed: dict[str, str]  # the values that tell this panel from its neighbours
    estimates: list[Estimate]
    peers: list[Estimate]  # those of all neighbours, which share scales and colours
    wanted: Figure | None = None  # the study's own entry

    @property
    def metric(self) -> MetricNotes:
        return self.estimates[0].metric

    def hue(self, estimate: Estimate) -> str:
        case = estimate.case
        return case.labels.values({name: case.values.get(name, "") for name in self.second})

    def titles(self, variables: str) -> tuple[str, str]:
        application = self.estimates[0].case.application
        return f"{application}: {self.metric.title} by {variables}", assignments(self.fixed)


def panels_of(estimates: Sequence[Estimate], lone: bool = False) -> list[Panel]:
    """Return the panels. Applications and metrics take turns, since only the first few are drawn.

    `lone` asks for one even of a single variable, for which the page has the ranking's strips.
    """
    swept = (e for e in estimates if e.case.plain and not e.case.rules.search and not e.case.rules.commits)
    groups = grouped(swept, lambda each: (each.case.application, each.metric.name, each.metric.unit))
    numbered = [entry for group in groups.values() for entry in enumerate(_panels(group, lone))]
    numbered.sort(key=lambda entry: (entry[0] > 0 and not entry[1].estimates[0].is_merit, entry[0] // 4))
    return [panel for _, panel in numbered]


def _panels(every: list[Estimate], lone: bool) -> Iterator[Panel]:
    measured = [each for each in every if each.measured]
    if are_equal(measured):
        return
    cases = [each.case for each in measured]
    values = _axes(cases)
    numeric = sorted((n for n in values if as_numbers(values[n])), key=lambda name: -len(values[name]))
    ranged = [name for name in numeric if len(values[name]) > 2]
    if len(ranged) > 1 and len(values[ranged[0]]) * len(values[ranged[1]]) <= _MOST_CELLS:
        yield from _split("heat", ranged[0], ranged[1:2], values, every)
        if len(values[ranged[1]]) > MOST_HUES:
            return
    if along := ranged or [name for name in numeric if name in COUNTS]:
        yield from _split("lines", along[0], _hue_names(along[0], values, cases), values, every)
    elif len(values) > 1 or lone:
        most = 4 * _MOST_CATEGORIES if lone else _MOST_CATEGORIES
        fitting = [n for n in values if len(values[n]) <= most and (n != "machine" or len(values) == 1)]
        if axis := max(fitting, key=lambda name: len(values[name]), default=None):
            yield from _split("points", axis, _hue_names(axis, values, cases), values, measured)


def _axes(cases: list[CaseResult]) -> dict[str, list[str]]:
    """Return the variables that vary independently. Of two that vary together, a count is kept."""
    every = [case.values for case in cases]
    values = varying(every)
    names = [name for name in label_names(cases) if all(name in one for one in every)]
    for name in sorted(names, key=lambda name: name in (*COUNTS, "machine")):
        if any(determined_by(name, [other], every) for other in names if other != name):
            names.remove(name)
    return {name: values[name] for name in names}


def _hue_names(axis: str, values: dict[str, list[str]], cases: list[CaseResult]) -> list[str]:
    """Choose as many variables as colours can tell apart: the machine first, and numbers last."""
    others = sorted(set(values) - {axis}, key=lambda n: (n != "machine", bool(as_numbers(values[n])), n))
    chosen: list[str] = []
    for name in others:
        if len({tuple(case.values[n] for n in (*chosen, name)) for case in cases}) <= MOST_HUES:
            chosen.append(name)
    return [name for name in values if name in chosen]


def _split(
    kind: PanelKind, axis: str, second: list[str], values: dict[str, list[str]], estimates: list[Estimate]
) -> Iterator[Panel]:
    rest = [name for name in values if name != axis and name not in second]
    peers = [each for each in estimates if values.keys() <= each.case.values.keys()]
    for members in _by_values(rest, peers):
        if sum(each.measured for each in members) > 1:
            yield Panel(kind, axis, second, members[0].case.short_values(rest), members, peers)


def _by_values(names: Sequence[str], estimates: Sequence[Estimate]) -> list[list[Estimate]]:
    return list(grouped(estimates, lambda each: tuple(map(each.case.values.get, names))).values())


def wanted_panels(cases: Sequence[CaseResult]) -> Iterator[Panel]:
    """Yield the study's own figures over a variable. Any further variable gives a panel for each value."""
    entries = (
        (figure, case)
        for case in cases
        for figure in case.rules.figures
        if case.plain and figure.x in case.values and figure.y in (None, WALL_TIME, *case.rules.metrics)
    )
    for own in grouped(entries, lambda entry: (repr(entry[0]), entry[1].application)).values():
        yield from _wanted(own[0][0], [case for _, case in own])


def _wanted(figure: Figure, cases: list[CaseResult]) -> Iterator[Panel]:
    estimates = [case.estimate(case.rules.notes(figure.y)) if figure.y else case.merit for case in cases]
    rest: list[str] = []
    for name in label_names(cases):
        if not determined_by(name, [figure.x, *figure.by, *rest], (case.values for case in cases)):
            rest.append(name)
    kind: PanelKind = "lines" if as_numbers({case.values[figure.x] for case in cases}) else "points"
    for members in _by_values(rest, estimates):
        for lines in _as_many_as_colours(_by_values(figure.by, members)):
            shown = [each for line in lines for each in line]
            if any(each.measured for each in shown):
                fixed = shown[0].case.short_values(rest)
                yield Panel(kind, figure.x, [*figure.by], fixed, shown, shown, figure)


def _as_many_as_colours(items: list[T]) -> list[list[T]]:
    return [items[start : start + MOST_HUES] for start in range(0, len(items), MOST_HUES)]


@dataclass(frozen=True)
class Curves:
    metric: MetricNotes
    cases: list[CaseResult]


def series_groups(cases: Sequence[CaseResult]) -> list[Curves]:
    """Metrics take turns, since only the first few are drawn."""
    return in_turns(
        [Curves(metric, some) for some in _as_many_as_colours(own)] for metric, own in with_each_series(cases)
    )


def scaling_groups(analysis: Analysis) -> Iterator[list[Curve]]:
    """Yield the curves that share an ideal line."""
    for group in grouped(analysis.curves, _ideal).values():
        yield from _as_many_as_colours(group)


def _ideal(curve: Curve) -> object:
    return curve[0].case.application, curve[0].case.rules.scaling, curve[0].resource, curve[0].base_size


def prediction_groups(analysis: Analysis) -> Iterator[list[PredictedCurve]]:
    """Yield the curves that share their axes."""
    curves = (curve for curve in analysis.predicted_curves if curve.predictions)
    for group in grouped(curves, lambda each: (each.last.application, each.variable, each.metric)).values():
        yield from _as_many_as_colours(group)


def roofline_groups(analysis: Analysis) -> Iterator[list[RooflinePoint]]:
    """Yield the points of each machine, application, source and set of roofs, longest and best first."""

    def figure(point: RooflinePoint) -> object:
        roofs = point.roofs if point.region == WHOLE_RUN else ()  # a tool measures them anew in each run
        return point.case.machine, point.case.application, point.source, roofs

    for points in grouped(analysis.roofline_points, figure).values():
        yield in_turns(grouped(points, lambda each: each.case).values())
