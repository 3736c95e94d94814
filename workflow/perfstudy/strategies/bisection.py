"""Finds the commit that made a study slower, from matches of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from perfstudy.analysis import statistics
from perfstudy.analysis.compare import Change
from perfstudy.analysis.compare.revisions import Rivals, rivals_in
from perfstudy.analysis.compare.significance import costs_of
from perfstudy.plan.choices import Choices, Match
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import BASELINE
from perfstudy.strategies.gating import Gate

_SURE = 0.98  # of each step, at each look

_Ending = Literal["found", "no slower", "broken", "untestable", "unconfirmed"]


@dataclass
class Trail:
    """The matches so far, and what follows from them."""

    matches: list[Match] = field(default_factory=list)
    ending: _Ending | None = None  # None while it goes on
    candidates: Sequence[str] = ()
    skipped: dict[str, RunResult] = field(default_factory=dict)  # each commit with the run that went wrong
    evidence: Change | None = None  # of the culprit against its parent, or else of the ends
    rivals: Rivals | None = None  # the culprit and its parent

    @property
    def has_answer(self) -> bool:
        return self.ending in ("found", "no slower")


@dataclass(frozen=True)
class Bisection:
    name: str
    commits: Sequence[str]  # from the good one to the bad one
    gate: Gate
    metric: str = ""

    def first(self) -> Match:
        return self.gate.first(f"{self.name}-ends", self.commits[0], self.commits[-1])

    def propose(self, choices: Choices, results: Results) -> Choices:
        return Choices(matches=tuple(self.trail(choices, results).matches))

    def trail(self, choices: Choices, results: Results) -> Trail:
        """Follow the matches that were played, and end with the one that is to be played or extended."""
        trail, played = Trail(), {match.name: match for match in choices.matches}

        def entered(match: Match) -> dict[CaseKey, Rivals]:
            trail.matches.append(played.get(match.name, match))
            return rivals_in(results, trail.matches[-1]) if match.name in played else {}

        if not (cases := entered(self.first())) or not (worst := self._worst_of_the_ends(trail, cases)):
            return trail
        good, bad = 0, len(self.commits) - 1
        # A check against the baseline needs one run of each other case.
        others = int(any(check.near == BASELINE for check in cases[worst.new].rules.checks))

        def of_worst(*indices: int) -> Rivals | None:
            name, revisions = f"{self.name}-{len(trail.matches)}", tuple(self.commits[n] for n in indices)
            return entered(Match(name, revisions, others, {worst.new: self.gate.looks[0]})).get(worst.new)

        while between := [n for n in range(good + 1, bad) if self.commits[n] not in trail.skipped]:
            middle = _middle(between, good, bad)
            if not (case := of_worst(good, middle, bad)):
                return trail
            if trouble := case.trouble(self.commits[middle]):
                trail.skipped[self.commits[middle]] = trouble
            elif not case.turns(worst.metric.name, worst.place):
                return replace(trail, ending="untestable", candidates=self.commits[good + 1 : bad + 1])
            elif (is_bad := self._is_nearer_bad(case, worst)) is None:
                self._extend(trail, case)
                return trail
            else:
                good, bad = (good, middle) if is_bad else (middle, bad)
        trail.candidates = self.commits[good + 1 : bad + 1]
        if case := of_worst(good, bad):
            self._confirm(trail, case, worst)
        return trail

    def _worst_of_the_ends(self, trail: Trail, cases: Mapping[CaseKey, Rivals]) -> Change | None:
        """Return what is most clearly worse. If nothing is, ask for more pairs or end the trail."""
        changes = self.gate.changes(cases, self.metric)
        if slower := [change for change in changes if change.verdict == "worse"]:
            trail.evidence = max(slower, key=lambda change: _bounds_of_loss(change)[0])
            return trail.evidence
        more = self.gate.extended(trail.matches[0], cases, changes)
        if any(more.turns.get(key, 0) > case.count for key, case in cases.items()):
            trail.matches[0] = more
        else:
            trail.evidence = max(
                changes, key=lambda each: (each.pairs > 0, _bounds_of_loss(each)[1]), default=None
            )
            trail.ending = "no slower" if trail.evidence and trail.evidence.pairs else "broken"
        return None

    def _is_nearer_bad(self, case: Rivals, worst: Change) -> bool | None:
        """Return None if that takes more turns. Both ends are measured with it, so drift does not matter."""
        costs = costs_of(case.turns(worst.metric.name, worst.place), worst.metric.higher_is_better)
        mean, low, high = statistics.paired([middle - (good + bad) / 2 for good, middle, bad in costs], _SURE)
        is_settled = low > 0 or high < 0 or low == high or case.count >= self.gate.most_pairs
        return mean > 0 if is_settled else None

    def _extend(self, trail: Trail, case: Rivals) -> None:
        trail.matches[-1] = replace(trail.matches[-1], turns={case.key: self.gate.look_after(case.count)})

    def _confirm(self, trail: Trail, case: Rivals, worst: Change) -> None:
        changes = self.gate.changes({case.key: case}, worst.metric.name)
        change = next((each for each in changes if each.place == worst.place), changes[0])
        trail.evidence, trail.rivals = replace(change, label=worst.label), case
        if change.verdict == "worse":
            trail.matches[-1] = replace(trail.matches[-1], profiled=frozenset([case.key]))
            trail.ending = "found" if len(trail.candidates) == 1 else "untestable"
        elif change.verdict in ("undecided", "untested") and case.count < self.gate.most_pairs:
            self._extend(trail, case)
        else:
            trail.ending = "unconfirmed"


def _bounds_of_loss(change: Change) -> tuple[float, float]:
    return (change.loss and change.loss.interval) or (1, 0)


def _middle(between: list[int], good: int, bad: int) -> int:
    """Broken commits come in stretches, so after one the longest stretch without any is halved."""
    walls = [index for index in range(good, bad + 1) if index not in between]
    left, right = max(pairwise(walls), key=lambda pair: pair[1] - pair[0])
    return (left + right) // 2
