"""Finds the commit that made a study slower, from matches of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from perfstudy.analysis import statistics
from perfstudy.analysis.compare import Change
from perfstudy.analysis.compare.revisions import Rivals, rivals_in
from perfstudy.analysis.compare.significance import Turn, costs_of
from perfstudy.grouping import grouped
from perfstudy.plan.choices import Choices, Match
from perfstudy.results.outcomes import Results
from perfstudy.spec.case_key import CaseKey
from perfstudy.strategies.gating import Gate, fails

_SURE = 0.98  # of each step, at each look

_Ending = Literal["found", "no slower", "broken", "untestable", "unconfirmed"]


@dataclass
class Trail:
    """The matches so far, and what follows from them."""

    matches: list[Match] = field(default_factory=list)
    ending: _Ending | None = None  # None while it goes on
    candidates: Sequence[str] = ()
    skipped: dict[str, str] = field(default_factory=dict)  # each commit with what went wrong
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
        others = 1 if cases[worst.new].rules.checks_need_baseline else 0

        def of_worst(*indices: int) -> Rivals | None:
            name, revisions = f"{self.name}-{len(trail.matches)}", tuple(self.commits[n] for n in indices)
            return entered(Match(name, revisions, others, {worst.new: self.gate.looks[0]})).get(worst.new)

        while between := [n for n in range(good + 1, bad) if self.commits[n] not in trail.skipped]:
            middle = _middle(between, good, bad)
            # A timeout or a lost number shows without the bad commit beside it.
            if not (case := of_worst(good, middle, bad) if worst.samples else of_worst(good, middle)):
                return trail
            trouble, turns = case.trouble(self.commits[middle]), case.turns(worst)
            if not worst.samples and self._again(case, worst).verdict == worst.verdict:
                bad = middle
            elif trouble:
                trail.skipped[self.commits[middle]] = f"{trouble.status}: {trouble.outcome.reason}"
            elif not case.whole_count:
                return replace(trail, ending="untestable", candidates=self.commits[good + 1 : bad + 1])
            elif not turns:
                trail.skipped[self.commits[middle]] = f"without {worst.name}"
            elif not worst.samples:
                good = middle
            elif (is_bad := self._is_nearer_bad(case, turns, worst)) is None:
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
        failed = grouped(filter(fails, changes), lambda change: change.verdict)
        if slower := failed.get("timeout") or failed.get("worse"):
            trail.evidence = max(slower, key=lambda change: _bounds_of_loss(change)[0])
            return trail.evidence
        if (more := self.gate.extended(trail.matches[0], cases, changes)) != trail.matches[0]:
            trail.matches[0] = more
        elif "lost" in failed:
            trail.evidence = failed["lost"][0]
            return trail.evidence
        elif failed or not changes:
            trail.evidence, trail.ending = next(filter(fails, changes), None), "broken"
        else:
            trail.evidence = max(changes, key=lambda each: (each.pairs > 0, _bounds_of_loss(each)[1]))
            trail.ending = "no slower"
        return None

    def _is_nearer_bad(self, case: Rivals, turns: Sequence[Turn], worst: Change) -> bool | None:
        """Return None if that takes more turns. Both ends are measured with it, so drift does not matter."""
        costs = costs_of(turns, worst.metric.higher_is_better)
        mean, low, high = statistics.paired([middle - (good + bad) / 2 for good, middle, bad in costs], _SURE)
        is_settled = low > 0 or high < 0 or low == high or self.gate.turns_for(case) == case.count
        return mean > 0 if is_settled else None

    def _extend(self, trail: Trail, case: Rivals) -> None:
        trail.matches[-1] = replace(trail.matches[-1], turns={case.key: self.gate.turns_for(case)})

    def _again(self, case: Rivals, worst: Change) -> Change:
        """Return the change of the same number between other commits, or else the one that says why not."""
        changes = self.gate.changes({case.key: case}, worst.metric.name)
        alike = (each for each in changes if each.name == worst.name)
        return replace(next(alike, changes[0] if changes else _unmeasured(worst)), label=worst.label)

    def _confirm(self, trail: Trail, case: Rivals, worst: Change) -> None:
        trail.evidence = change = self._again(case, worst)
        if change.verdict == worst.verdict:
            trail.ending = "found" if len(trail.candidates) == 1 else "untestable"
            if change.samples:
                trail.matches[-1] = replace(trail.matches[-1], profiled=frozenset([case.key]))
                trail.rivals = case
        elif change.is_open and self.gate.turns_for(case) > case.count:
            self._extend(trail, case)
        else:
            trail.ending = "unconfirmed"


def _unmeasured(change: Change) -> Change:
    return Change(
        change.old, change.new, change.label, change.statuses, "unfinished", "it is expected to fail"
    )


def _bounds_of_loss(change: Change) -> tuple[float, float]:
    return change.loss.interval if change.loss and change.loss.interval else (1, 0)


def _middle(between: list[int], good: int, bad: int) -> int:
    """Halve the longest stretch that has no skipped commit, since broken commits come in a row."""
    walls = [index for index in range(good, bad + 1) if index not in between]
    left, right = max(pairwise(walls), key=lambda pair: pair[1] - pair[0])
    return (left + right) // 2
