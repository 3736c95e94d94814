"""Ranking the correct cases that solve the same problem on the same machine, by one metric."""

from collections.abc import Iterable, Sequence

from perfstudy.analysis import statistics
from perfstudy.analysis.case_results import mismatch
from perfstudy.analysis.estimates import Estimate
from perfstudy.analysis.statistics import FEWEST, jointly
from perfstudy.formatting import digits_for, quantity
from perfstudy.grouping import grouped, varying

TIE = 0.02


class Ranking:
    def __init__(self, estimates: Sequence[Estimate], shared: dict[str, str], confidence: float) -> None:
        self.shared = shared  # the values that tell this ranking from the others
        best_first = sorted(estimates, key=lambda each: (not each.case.is_contender, each.cost))
        # A case that passes only sometimes is not ranked either.
        self.ranked = [each for each in best_first if each.correct and not each.case.is_flaky]
        self.wrong = [each for each in best_first if not each.correct or each.case.is_flaky]
        self.first = (self.ranked or self.wrong)[0]
        self.metric = self.first.metric
        self.contenders = [each for each in self.ranked if each.case.is_contender] or self.ranked
        # A study that stops once it has a winner has had a chance of a false one at each look.
        looks = max(len(repeats.looks) if (repeats := each.case.rules.repeats) else 1 for each in estimates)
        self.confidence = 1 - (1 - confidence) / looks
        self.is_mixed = bool(mismatch(each.case for each in estimates))  # then none beats another
        self.unbeaten = [
            each for each in self.contenders if self.is_mixed or not self.first.beats(each, self.confidence)
        ]
        self.enough_repeats = all(each.result.n >= FEWEST for each in self.unbeaten)
        # The leaders are the best case and all that are within noise of it.
        self.leaders = self._tied() if self.unbeaten[1:] and self.enough_repeats else self.unbeaten
        self.has_winner = len(self.leaders) == 1 and len(self.ranked) > 1 and self.enough_repeats
        self.digits = digits_for([each.result.median for each in self.ranked or self.wrong])

    def _tied(self) -> list[Estimate]:
        """The first of many equal cases beats some of them by chance, so allow for all pairs of cases."""
        total, first, unbeaten = len(self.contenders), self.first, set(self.unbeaten)
        sure = 1 - (1 - self.confidence) / (total * (total - 1) // 2)
        peers = statistics.PooledScatter.of([each.result for each in self.contenders])

        def has_lost(each: Estimate) -> bool:
            if first.doubt_by_nodes(each) > 1:
                return first.beats(each, sure)
            return statistics.stands_apart(first.result, each.result, peers, sure) or first.beats(each, sure)

        return [each for each in self.contenders if each in unbeaten or not has_lost(each)]

    def name_of(self, estimate: Estimate) -> str:
        return estimate.case.label_without(self.shared)

    def figure(self, estimate: Estimate) -> str:
        return quantity(estimate.result.median, self.metric.unit, self.digits)

    def is_tied(self, estimate: Estimate) -> bool:
        """Whether it is known to be within TIE of the first."""
        fraction = (1 + TIE) / estimate.doubt_by_nodes(self.first) - 1
        return statistics.is_within(estimate.result, self.first.result, fraction, self.confidence)


def rankings_of(estimates: Iterable[Estimate]) -> list[Ranking]:
    """Rank by the figures of merit, or by one other metric."""

    def contest(each: Estimate) -> object:
        metric = each.metric
        return metric.name, metric.unit, metric.higher_is_better, each.averaged, *each.case.problem.items()

    groups = grouped((each for each in estimates if each.measured), contest).values()
    differing = varying(group[0].case.problem for group in groups)
    # Among many rankings, one would otherwise have a winner by chance.
    confidence = jointly(sum(len(group) > 1 for group in groups))
    rankings = []
    for group in groups:
        case = group[0].case
        shared = case.short_values(name for name in case.problem if name in differing)
        rankings.append(Ranking(group, shared, confidence))
    return rankings
