"""Finding each case's baseline, for speed-up and parallel efficiency."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from perfstudy.analysis.cases import CaseResult, follows, varying
from perfstudy.analysis.statistics import Ratio
from perfstudy.formatting import assignments
from perfstudy.spec.names import COUNTS
from perfstudy.spec.selector import selects

_WHERE = {"machine", "cpu", "cpu_model", "application"}


@dataclass(frozen=True, slots=True)
class Sibling:
    """A correct case and the correct baseline that it is measured against, which may be itself."""

    case: CaseResult
    baseline: CaseResult

    @property
    def resource(self) -> str:
        """The count that a scaling study grows. Empty if the baseline names none."""
        named = self.case.rules.baseline
        if "ranks" in named and "threads" in named:
            return "cores"
        return next((name for name in ("nodes", "gpus", "ranks", "threads") if name in named), "")

    def size(self, case: CaseResult) -> int:
        if self.resource == "cores":
            return int(case.place["ranks"]) * int(case.place["threads"])
        return int(case.place[self.resource]) if self.resource else 0

    def speedup(self, metric: str = "") -> Ratio | None:
        if self.case is self.baseline:
            return Ratio(1.0, None)
        return self.case.gain_over(self.baseline, metric)

    def efficiency(self, metric: str = "") -> Ratio | None:
        """The speed-up over the ideal one. With weak scaling, a time should stay level and a rate grow."""
        speedup, rules = self.speedup(metric), self.case.rules
        if not (speedup and self.size(self.case) and self.size(self.baseline)):
            return None
        level = rules.scaling == "weak" and not rules.higher_is_better(metric or self.case.merit)
        return speedup if level else speedup.scaled(self.size(self.baseline) / self.size(self.case))


def scaling_series(siblings: Iterable[Sibling]) -> list[list[Sibling]]:
    """The cases that differ only in a count, the smallest first."""
    series: dict[object, list[Sibling]] = {}
    for sibling in siblings:
        if sibling.efficiency():
            named = (name for name in sibling.case.rules.baseline if name not in COUNTS)
            key = (sibling.baseline, sibling.case.rules.scaling, *map(sibling.case.attributes.get, named))
            series.setdefault(key, []).append(sibling)
    return [
        sorted(members, key=lambda member: member.size(member.case))
        for members in series.values()
        if any(member.size(member.case) != member.size(member.baseline) for member in members)
    ]


def series_label(series: Sequence[Sibling]) -> str:
    """What tells a scaling series from the others. Empty if it is the only one."""
    cases = [member.case for member in series]
    changing = {series[0].resource, *varying(case.place for case in cases)}
    return assignments({name: value for name, value in cases[0].distinction.items() if name not in changing})


def siblings_of(cases: Sequence[CaseResult]) -> dict[CaseResult, Sibling]:
    experiments: dict[object, list[CaseResult]] = {}
    for case in cases:
        if case.rules.baseline:
            # A baseline that names a machine or an application reaches across them.
            across = _WHERE & set(case.rules.baseline)
            experiments.setdefault(repr(case.rules.baseline) if across else id(case.rules), []).append(case)
    return {
        case: Sibling(case, baseline)
        for members in experiments.values()
        for case, baseline in _match(members, cases).items()
        if case.correct and baseline.correct
    }


def _match(members: Sequence[CaseResult], everyone: Sequence[CaseResult]) -> dict[CaseResult, CaseResult]:
    """A baseline has the case's values, except those that the selector names and their followers."""
    selector = members[0].rules.baseline
    found: dict[CaseResult, CaseResult] = {}
    for pool in (members, everyone):  # a case that two experiments share is a member of only one
        candidates = [case for case in pool if selects(selector, case.attributes)]
        for free in _freedoms(members):
            by_key: dict[object, list[CaseResult]] = {}
            for candidate in candidates:
                by_key.setdefault(_key(candidate.place, free), []).append(candidate)
            for case in members:
                matches = [] if case in found else by_key.get(_key(case.place, free), [])
                if len(matches) == 1:
                    found[case] = matches[0]
    return found


def _freedoms(members: Sequence[CaseResult]) -> Iterator[set[str]]:
    """The names in which a baseline may differ, the strictest choice first."""
    named, attributes = (
        [str(name) for name in members[0].rules.baseline],
        [case.attributes for case in members],
    )
    yield set(named)
    followers = {name for name in varying(case.place for case in members) if follows(name, named, attributes)}
    yield {*named, *followers}
    yield {*named, *followers, "nodes", "gpus", *(["ranks"] if {"nodes", "gpus"} & set(named) else [])}


def _key(place: Mapping[str, str], free: set[str]) -> frozenset[tuple[str, str]]:
    return frozenset(item for item in place.items() if item[0] not in free)
