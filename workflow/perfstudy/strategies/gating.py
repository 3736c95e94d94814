"""Measures two revisions in pairs, until each case has a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from perfstudy.analysis import matches
from perfstudy.analysis.matches import Judged
from perfstudy.plan.choices import Choices, Match
from perfstudy.results.grouping import grouped
from perfstudy.results.outcomes import Results
from perfstudy.spec import adaptive

FIRST_PAIRS = 6


@dataclass(frozen=True)
class Gate:
    threshold: float
    most_pairs: int

    @property
    def looks(self) -> list[int]:
        return adaptive.looks(FIRST_PAIRS, self.most_pairs)

    def first(self, name: str, old: str, new: str) -> Match:
        return Match(name, (old, new), self.looks[0])

    def judged(self, match: Match, results: Results) -> list[Judged]:
        return matches.judged(matches.rivals_in(results, match), self.looks, self.threshold)

    def propose(self, choices: Choices, results: Results) -> Choices:
        (match,) = choices.matches
        found = self.judged(match, results)
        slower = frozenset(each.rivals.key for each in found if each.verdict == "slower")
        return Choices(matches=(replace(self.extended(match, found), profiled=slower),))

    def extended(self, match: Match, found: Sequence[Judged]) -> Match:
        """Give more pairs to each case that is neither slower nor decided in all its metrics."""
        turns = dict(match.turns)
        for case, own in grouped(found, lambda each: each.rivals).items():
            if any(each.verdict == "undecided" and not each.reason for each in own) and all(
                each.verdict != "slower" for each in own
            ):
                turns[case.key] = next((count for count in self.looks if count > case.count), case.count)
        return replace(match, turns=turns)
