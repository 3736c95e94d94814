"""Measures two revisions in pairs, until each case has a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from perfstudy.analysis.compare import Change
from perfstudy.analysis.compare.revisions import Rivals, compare_revisions, rivals_in
from perfstudy.plan.choices import Choices, Match
from perfstudy.results.grouping import grouped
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
        slower = frozenset(change.new for change in changes if change.verdict == "worse")
        return Choices(matches=(replace(self.extended(match, cases, changes), profiled=slower),))

    def extended(self, match: Match, cases: Mapping[CaseKey, Rivals], changes: Sequence[Change]) -> Match:
        """Give more pairs to each case that is neither worse nor decided in all its metrics."""
        turns = dict(match.turns)
        for key, own in grouped(changes, lambda change: change.new).items():
            verdicts = {change.verdict for change in own}
            if verdicts & {"undecided", "untested"} and "worse" not in verdicts:
                turns[key] = self.look_after(cases[key].count)
        return replace(match, turns=turns)

    def look_after(self, pairs: int) -> int:
        """Return the pairs of the next look. After the last one, that is no more than there are."""
        return next((count for count in self.looks if count > pairs), pairs)


def passes(changes: Sequence[Change], strict: bool) -> bool:
    """Whether anything was measured, and nothing is worse or broken. With `strict`, all must be decided."""
    if not any(change.pairs for change in changes):
        return False
    if strict:
        return all(change.verdict in ("same", "better") for change in changes)
    return not any(change.verdict in ("worse", "broken", "failing") for change in changes)
