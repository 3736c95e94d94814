"""Ranking the correct cases that solve the same problem on the same machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from perfstudy.analysis.cases import CaseResult, varying
from perfstudy.analysis.statistics import FEWEST, jointly


@dataclass(frozen=True, eq=False)
class Ranking:
    shared: dict[str, str]  # the values that tell it from other rankings
    ranked: list[CaseResult]  # the correct cases, the best first
    wrong: list[CaseResult]  # those with a figure that does not count, the best first
    confidence: float  # higher where a study has many rankings, lest one have a winner by chance

    @property
    def first(self) -> CaseResult:
        """Any case of it, for the metric and its unit."""
        return (self.ranked or self.wrong)[0]

    @cached_property
    def leaders(self) -> list[CaseResult]:
        """The best case, and those that noise does not let us tell from it."""
        return [case for case in self.ranked if not self.ranked[0].beats(case, self.confidence)]

    @property
    def testable(self) -> bool:
        """Whether the leaders have the repeats that any claim needs."""
        return all(case.result.n >= FEWEST for case in self.leaders)


def rankings_of(cases: Sequence[CaseResult]) -> list[Ranking]:
    groups: dict[tuple[object, ...], list[CaseResult]] = {}
    for case in cases:
        if case.correct or case.wrong_result:
            key = (case.merit, case.unit, case.higher_is_better, *_problem(case).items())
            groups.setdefault(key, []).append(case)
    differing = varying(_problem(members[0]) for members in groups.values())
    confidence = jointly(sum(len(members) > 1 for members in groups.values()))
    return [
        Ranking(
            {name: value for name, value in _problem(members[0]).items() if name in differing},
            sorted((case for case in members if case.correct), key=_order),
            sorted((case for case in members if not case.correct), key=_order),
            confidence,
        )
        for members in groups.values()
    ]


def _problem(case: CaseResult) -> dict[str, str]:
    """Weak scaling changes the problem with the count that its baseline names."""
    rules = case.rules
    names = [
        "machine",
        "application",
        *rules.rank_within,
        *(rules.baseline if rules.scaling == "weak" else ()),
    ]
    return {str(name): case.place[name] for name in names if name in case.place}


def _order(case: CaseResult) -> float:
    median = (case.result if case.correct else case.wrong_result or case.result).median
    return -median if case.higher_is_better else median
