"""Measures two revisions in pairs, until each case has a verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from perfstudy.analysis.compare import Change
from perfstudy.analysis.compare.revisions import Rivals, compare_revisions, rivals_in
from perfstudy.grouping import grouped
from perfstudy.plan.choices import Choices, Match
from perfstudy.results.outcomes import Results
from perfstudy.spec import adaptive
from perfstudy.spec.case_key import CaseKey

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

    def changes(self, cases: Mapping[CaseKey, Rivals], metric: str = "") -> list[Change]:
        return compare_revisions(list(cases.values()), self.looks, self.threshold, metric)

    def propose(self, choices: Choices, results: Results) -> Choices:
        (match,) = choices.matches
        cases = rivals_in(results, match)
        changes = self.changes(cases)
        slower = frozenset(change.new for change in changes if change.verdict == "worse" and change.is_gated)
        return Choices(matches=(replace(self.extended(match, cases, changes), profiled=slower),))

    def extended(self, match: Match, cases: Mapping[CaseKey, Rivals], changes: Sequence[Change]) -> Match:
        """Give more pairs to each case that has a number which they should decide."""
        turns = dict(match.turns)
        for key, own in grouped(changes, lambda change: change.new).items():
            case = cases[key]
            wanted = self.turns_for(case, _has_open_question([change for change in own if change.is_gated]))
            if wanted > case.count and not case.trouble(case.revisions[-1]):
                turns[key] = wanted
        return replace(match, turns=turns)

    def turns_for(self, case: Rivals, goes_on: bool = True) -> int:
        """Return the turns that complete this look, or if the case `goes_on` the next.

        A turn that a failed run has spoilt is made up for, unless none is whole or that happens too often.
        """
        whole, spoilt = case.whole_count, case.count - case.whole_count
        if not whole or spoilt > self.most_pairs:
            return case.count
        least = whole + 1 if goes_on else whole
        return spoilt + next((look for look in self.looks if look >= least), whole)


def _has_open_question(changes: Sequence[Change]) -> bool:
    """Once a number is worse, only those are left to decide that seem to be at least half as bad.

    A mean that is worse does not yet say which points are.
    """
    worse = [change.size for change in changes if change.verdict == "worse" and not change.averaged]
    if not worse:
        return any(change.is_open for change in changes)
    suspects = (change.loss for change in changes if change.is_open and not change.averaged)
    return any(loss and loss.value > math.sqrt(min(worse)) for loss in suspects)


def fails(change: Change, strict: bool = False) -> bool:
    """What was not measured has not passed. With `strict`, neither has what is undecided."""
    if change.is_regression or change.verdict in ("failing", "mended", "unfinished"):
        return True
    return strict and change.is_open and change.is_gated


def passes(changes: Sequence[Change], strict: bool) -> bool:
    return any(change.pairs for change in changes) and not any(fails(change, strict) for change in changes)
