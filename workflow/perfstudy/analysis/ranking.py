"""Ranking the correct cases that solve the same problem on the same machine."""

from collections.abc import Sequence

from perfstudy.analysis import statistics
from perfstudy.analysis.case_results import CaseResult, mismatch
from perfstudy.analysis.statistics import FEWEST, jointly
from perfstudy.formatting import digits_for, quantity
from perfstudy.results.grouping import grouped, varying

TIE = 0.02


class Ranking:
    def __init__(self, cases: Sequence[CaseResult], shared: dict[str, str], confidence: float) -> None:
        self.shared = shared  # the values that tell this ranking from the others
        best_first = sorted(cases, key=lambda case: (not case.is_contender, case.cost))
        self.ranked = [case for case in best_first if case.correct and not case.is_flaky]
        self.wrong = [case for case in best_first if not case.correct or case.is_flaky]
        self.first = (self.ranked or self.wrong)[0]
        self.contenders = [case for case in self.ranked if case.is_contender] or self.ranked
        # A study that stops once it has a winner has had a chance of a false one at each look.
        looks = max(len(case.rules.repeats.looks) if case.rules.repeats else 1 for case in cases)
        self.confidence = 1 - (1 - confidence) / looks
        # The leaders are the best case and all that are within noise of it.
        self.is_mixed = bool(mismatch(cases))  # then none beats another
        self.unbeaten = [
            case for case in self.contenders if self.is_mixed or not self.first.beats(case, self.confidence)
        ]
        self.enough_repeats = all(case.result.n >= FEWEST for case in self.unbeaten)
        self.leaders = self._tied() if self.unbeaten[1:] and self.enough_repeats else self.unbeaten
        self.digits = digits_for([case.result.median for case in self.ranked or self.wrong])

    def _tied(self) -> list[CaseResult]:
        """The first of many equal cases beats some of them by chance, so a loss must hold for any pair."""
        total, first, unbeaten = len(self.contenders), self.first, set(self.unbeaten)
        sure = 1 - (1 - self.confidence) / (total * (total - 1) // 2)
        peers = statistics.Pool.of([case.result for case in self.contenders])
        return [
            case
            for case in self.contenders
            if case in unbeaten
            or not (
                statistics.stands_apart(first.result, case.result, peers, sure) or first.beats(case, sure)
            )
        ]

    def name_of(self, case: CaseResult) -> str:
        return case.label_without(self.shared)

    def figure(self, case: CaseResult) -> str:
        return quantity(case.result.median, case.unit, self.digits)

    def is_tied(self, case: CaseResult) -> bool:
        """Whether the case is known to be within TIE of the first."""
        quotient = statistics.ratio(case.result, self.first.result, self.confidence)
        if quotient is None or quotient.interval is None:
            return case.result.n >= FEWEST and len({*case.result.values, *self.first.result.values}) == 1
        return quotient.interval[0] >= 1 / (1 + TIE) and quotient.interval[1] <= 1 + TIE


def rankings_of(cases: Sequence[CaseResult]) -> list[Ranking]:
    measured = (case for case in cases if case.measured)
    groups = grouped(measured, lambda c: (c.merit, c.unit, c.higher_is_better, *_problem(c).items())).values()
    differing = varying(_problem(group[0]) for group in groups)
    # Among many rankings, one would otherwise have a winner by chance.
    confidence = jointly(sum(len(group) > 1 for group in groups))
    return [
        Ranking(
            group,
            {
                name: group[0].label_values.get(name, value)
                for name, value in _problem(group[0]).items()
                if name in differing
            },
            confidence,
        )
        for group in groups
    ]


def _problem(case: CaseResult) -> dict[str, str]:
    """Return the values that define the case's problem. With weak scaling, its counts are among them."""
    counts = case.rules.baseline if case.rules.scaling == "weak" else ()
    names = ["machine", "application", *case.rules.rank_within, *counts]
    return {str(name): case.identity[name] for name in names if name in case.identity}
