"""Choosing figures from the shape of a sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from perfstudy.analysis.cases import CaseResult, follows, telling, varying
from perfstudy.formatting import as_numbers, assignments
from perfstudy.spec.names import COUNTS

MOST_SERIES = 6
_MOST_CATEGORIES = 16
_MOST_CELLS = 20_000


@dataclass(frozen=True)
class Panel:
    kind: Literal["lines", "points", "heat"]
    axis: str  # the variable along which the cases lie
    second: list[str]  # those that tell the series apart, or a heat map's other axis
    fixed: dict[str, str]  # the values that its cases share, unlike those of the panel beside it
    cases: list[CaseResult]
    peers: list[CaseResult]  # those of all such panels, which share their scales and colours

    def series(self, case: CaseResult) -> str:
        return assignments({name: case.place.get(name, "") for name in self.second})


def panels_of(cases: Sequence[CaseResult]) -> list[Panel]:
    """The first of each application and metric come first, since only so many are drawn."""
    groups: dict[tuple[str, str, str], list[CaseResult]] = {}
    for case in cases:
        if case.plain:
            groups.setdefault((case.application, case.merit, case.unit), []).append(case)
    numbered = [entry for group in groups.values() for entry in enumerate(_panels(group))]
    return [panel for _, panel in sorted(numbered, key=lambda entry: entry[0] // 4)]


def measured(case: CaseResult) -> bool:
    return bool(case.correct or case.wrong_result)


def _panels(every: list[CaseResult]) -> Iterator[Panel]:
    cases = [case for case in every if measured(case)]
    values = _axes(cases)
    if not values:
        return
    numeric = sorted(
        (name for name in values if as_numbers(values[name])), key=lambda name: -len(values[name])
    )
    ranged = [name for name in numeric if len(values[name]) > 2]
    if len(ranged) > 1 and len(values[ranged[0]]) * len(values[ranged[1]]) <= _MOST_CELLS:
        yield from _split("heat", ranged[0], ranged[1:2], values, every)
        if len(values[ranged[1]]) > MOST_SERIES:
            return
    if along := ranged or [name for name in numeric if name in COUNTS]:
        yield from _split("lines", along[0], _series(along[0], values, cases), values, cases)
    elif len(values) > 1:  # for a single variable, the ranking's strips are the figure
        fitting = [name for name in values if len(values[name]) <= _MOST_CATEGORIES and name != "machine"]
        if axis := max(fitting, key=lambda name: len(values[name]), default=None):
            yield from _split("points", axis, _series(axis, values, cases), values, cases)


def _axes(cases: list[CaseResult]) -> dict[str, list[str]]:
    """The variables that vary by themselves. Of two that move together, a count stays."""
    places = [case.place for case in cases]
    values = varying(places)
    names = [name for name in telling(places) if all(name in place for place in places)]
    for name in sorted(names, key=lambda name: name in (*COUNTS, "machine")):
        if any(follows(name, [other], places) for other in names if other != name):
            names.remove(name)
    return {name: values[name] for name in names}


def _series(axis: str, values: dict[str, list[str]], cases: list[CaseResult]) -> list[str]:
    """As many variables as colours can tell apart: machines first, then those that are no numbers."""
    others = sorted(set(values) - {axis}, key=lambda n: (n != "machine", bool(as_numbers(values[n])), n))
    chosen: list[str] = []
    for name in others:
        if len({tuple(case.place[n] for n in (*chosen, name)) for case in cases}) <= MOST_SERIES:
            chosen.append(name)
    return [name for name in values if name in chosen]


def _split(
    kind: Literal["lines", "points", "heat"],
    axis: str,
    second: list[str],
    values: dict[str, list[str]],
    cases: list[CaseResult],
) -> Iterator[Panel]:
    rest = [name for name in values if name != axis and name not in second]
    cases = [case for case in cases if all(name in case.place for name in values)]
    facets: dict[tuple[str, ...], list[CaseResult]] = {}
    for case in cases:
        facets.setdefault(tuple(case.place[name] for name in rest), []).append(case)
    for fixed, members in facets.items():
        if sum(map(measured, members)) > 1:
            yield Panel(kind, axis, second, dict(zip(rest, fixed, strict=True)), members, cases)
