"""Choosing figures from the shape of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.baselines import Curve
from perfstudy.analysis.case_results import CaseResult, label_names
from perfstudy.analysis.roofline import Point, points_of
from perfstudy.formatting import as_numbers, assignments
from perfstudy.results.grouping import determined_by, grouped, varying
from perfstudy.spec.judging import WALL_TIME, Figure
from perfstudy.spec.names import COUNTS

MOST_HUES = 6
_MOST_CATEGORIES = 16
_MOST_CELLS = 20_000

Shape = Literal["lines", "points", "heat"]


@dataclass(frozen=True)
class Panel:
    kind: Shape
    axis: str  # the variable along which the cases lie
    second: list[str]  # the variables shown by colour, or a heat map's other axis
    fixed: dict[str, str]  # the values that tell this panel from its neighbours
    cases: list[CaseResult]
    peers: list[CaseResult]  # the cases of all neighbours, which share scales and colours
    wanted: Figure | None = None  # the study's own entry

    def hue(self, case: CaseResult) -> str:
        return assignments(
            {name: case.label_values.get(name, case.identity.get(name, "")) for name in self.second}
        )

    def titles(self, variables: str, better: str) -> tuple[str, str]:
        first, subtitle = self.cases[0], filter(None, [assignments(self.fixed), f"{better} is better"])
        return f"{first.application}: {first.merit} by {variables}", ", ".join(subtitle)


def panels_of(cases: Sequence[CaseResult], lone: bool = False) -> list[Panel]:
    """Return the panels. Applications and metrics take turns, since only the first few are drawn.

    `lone` asks for one even of a single variable, for which the page has the ranking's strips.
    """
    groups = grouped(
        (case for case in cases if case.plain and not case.rules.search and not case.rules.commits),
        lambda c: (c.application, c.merit, c.unit),
    )
    numbered = [entry for group in groups.values() for entry in enumerate(_panels(group, lone))]
    return [
        panel
        for _, panel in sorted(
            numbered, key=lambda entry: (not entry[1].cases[0].is_primary and entry[0] > 0, entry[0] // 4)
        )
    ]


def _panels(every: list[CaseResult], lone: bool) -> Iterator[Panel]:
    cases = [case for case in every if case.measured]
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
        fitting = [
            name
            for name in values
            if len(values[name]) <= _MOST_CATEGORIES * (1 + 3 * lone)
            and (name != "machine" or len(values) == 1)
        ]
        if axis := max(fitting, key=lambda name: len(values[name]), default=None):
            yield from _split("points", axis, _hue_names(axis, values, cases), values, cases)


def _axes(cases: list[CaseResult]) -> dict[str, list[str]]:
    """Return the variables that vary independently. Of two that vary together, a count is kept."""
    identities = [case.identity for case in cases]
    values = varying(identities)
    names = [name for name in label_names(cases) if all(name in one for one in identities)]
    for name in sorted(names, key=lambda name: name in (*COUNTS, "machine")):
        if any(determined_by(name, [other], identities) for other in names if other != name):
            names.remove(name)
    return {name: values[name] for name in names}


def _hue_names(axis: str, values: dict[str, list[str]], cases: list[CaseResult]) -> list[str]:
    """Choose as many variables as colours can tell apart: the machine first, and numbers last."""
    others = sorted(set(values) - {axis}, key=lambda n: (n != "machine", bool(as_numbers(values[n])), n))
    chosen: list[str] = []
    for name in others:
        if len({tuple(case.identity[n] for n in (*chosen, name)) for case in cases}) <= MOST_HUES:
            chosen.append(name)
    return [name for name in values if name in chosen]


def _split(
    kind: Shape, axis: str, second: list[str], values: dict[str, list[str]], cases: list[CaseResult]
) -> Iterator[Panel]:
    rest = [name for name in values if name != axis and name not in second]
    cases = [case for case in cases if all(name in case.identity for name in values)]
    for members in _by_values(rest, cases):
        if sum(case.measured for case in members) > 1:
            yield Panel(kind, axis, second, _shortened(rest, members[0]), members, cases)


def _by_values(names: Sequence[str], cases: Sequence[CaseResult]) -> list[list[CaseResult]]:
    return list(grouped(cases, lambda case: tuple(map(case.identity.get, names))).values())


def _shortened(names: Sequence[str], case: CaseResult) -> dict[str, str]:
    return {name: case.label_values.get(name, case.identity[name]) for name in names}


def wanted_panels(cases: Sequence[CaseResult]) -> Iterator[Panel]:
    """Yield the study's own figures over a variable. Any further variable gives a panel for each value."""
    entries = (
        (figure, case)
        for case in cases
        if case.plain
        for figure in case.rules.figures
        if figure.x in case.identity
    )
    for own in grouped(entries, lambda entry: (repr(entry[0]), entry[1].application)).values():
        figure = own[0][0]
        views = [
            case.by_metric(figure.y or case.merit)
            for _, case in own
            if figure.y in (None, WALL_TIME, *case.rules.metrics)
        ]
        named, rest = [figure.x, *figure.by], list[str]()
        for name in label_names(views):
            rest += [name] * (not determined_by(name, [*named, *rest], (case.identity for case in views)))
        kind: Shape = "lines" if as_numbers({case.identity[figure.x] for case in views}) else "points"
        for members in _by_values(rest, views):
            lines = _by_values(figure.by, members)
            for start in range(0, len(lines), MOST_HUES):
                shown = [case for line in lines[start : start + MOST_HUES] for case in line]
                if any(case.measured for case in shown):
                    fixed = _shortened([name for name in rest if name in shown[0].identity], shown[0])
                    yield Panel(kind, figure.x, [*figure.by], fixed, shown, shown, figure)


@dataclass(frozen=True)
class Curves:
    metric: str
    cases: list[CaseResult]


def series_groups(cases: Sequence[CaseResult]) -> list[Curves]:
    """Return as many cases at a time as there are colours. Metrics take turns, since only a few are drawn."""
    pairs = ((metric, case) for case in cases for metric in case.series)
    numbered = [
        (start, Curves(metric, [case for _, case in own[start : start + MOST_HUES]]))
        for (_, metric), own in grouped(pairs, lambda pair: (pair[1].application, pair[0])).items()
        for start in range(0, len(own), MOST_HUES)
    ]
    return [curves for _, curves in sorted(numbered, key=lambda entry: entry[0])]


def scaling_groups(analysis: Analysis) -> Iterator[list[Curve]]:
    """Yield the curves that share an ideal line, as many at a time as there are colours."""
    for group in grouped(analysis.curves, _ideal).values():
        yield from (group[start : start + MOST_HUES] for start in range(0, len(group), MOST_HUES))


def _ideal(curve: Curve) -> object:
    return curve[0].case.application, curve[0].case.rules.scaling, curve[0].resource, curve[0].base_size


def roofline_groups(analysis: Analysis) -> Iterator[list[Point]]:
    """Yield the longest regions of the best cases, for each machine, application and tool."""
    groups: dict[tuple[str, str, str], list[tuple[int, Point]]] = {}
    for profile in analysis.ranked_profiles:
        key = (profile.case.machine, profile.case.application, profile.tool)
        groups.setdefault(key, []).extend(enumerate(points_of(profile)))
    for points in filter(None, groups.values()):
        yield [point for _, point in sorted(points, key=lambda entry: entry[0])[:MOST_HUES]]
