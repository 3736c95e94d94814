"""Finds the commit that made a study slower, from matches of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from perfstudy.analysis import matches, statistics
from perfstudy.analysis.matches import Judged, Rivals
from perfstudy.plan.choices import Choices, Match
from perfstudy.results.outcomes import Results
from perfstudy.spec.judging import BASELINE
from perfstudy.strategies.gating import Gate

_SURE = 0.98  # of each step, at each look


@dataclass
class Path:
    """The matches so far, and what follows from them."""

    matches: list[Match] = field(default_factory=list)
    ending: Literal["", "found", "no slower", "broken", "untestable", "unconfirmed"] = (
        ""  # "" while it goes on
    )
    candidates: Sequence[str] = ()
    skipped: dict[str, str] = field(default_factory=dict)  # each commit with its trouble
    evidence: Judged | None = None  # of the culprit against its parent, or else of the ends


@dataclass(frozen=True)
class Bisection:
    name: str
    commits: Sequence[str]  # from the good one to the bad one
    gate: Gate
    metric: str = ""

    def propose(self, choices: Choices, results: Results) -> Choices:
        return Choices(
            matches=tuple(self.path(choices.matches, lambda match: matches.rivals_in(results, match)).matches)
        )

    def path(self, played: Sequence[Match], rivals_in: Callable[[Match], list[Rivals]]) -> Path:
        """Follow the matches that were played, and end with the one that is to be played or extended."""
        path, known = Path(), {match.name: match for match in played}

        def entered(match: Match) -> list[Rivals]:
            path.matches.append(known.get(match.name, match))
            return rivals_in(path.matches[-1]) if match.name in known else []

        if not (cases := entered(self.first())) or not self._ends_differ(path, cases):
            return path
        assert path.evidence
        worst, good, bad = path.evidence, 0, len(self.commits) - 1
        # A check against the baseline needs the other cases' answers.
        others = int(any(check.near == BASELINE for check in worst.rivals.rules.checks))

        def of_worst(*indices: int) -> Rivals | None:
            revisions = tuple(self.commits[index] for index in indices)
            match = Match(
                f"{self.name}-{len(path.matches)}", revisions, others, {worst.rivals.key: self.gate.looks[0]}
            )
            return next((case for case in entered(match) if case.key == worst.rivals.key), None)

        while between := [index for index in range(good + 1, bad) if self.commits[index] not in path.skipped]:
            middle = _middle(between, good, bad)
            if not (case := of_worst(good, middle, bad)):
                return path
            if trouble := case.trouble(self.commits[middle]):
                path.skipped[self.commits[middle]] = trouble
            elif not case.turns(worst.subject):
                return replace(path, ending="untestable", candidates=self.commits[good + 1 : bad + 1])
            elif (is_bad := self._is_nearer_bad(case, worst)) is None:
                path.matches[-1] = self._with_more(path.matches[-1], case)
                return path
            else:
                good, bad = (good, middle) if is_bad else (middle, bad)
        path.candidates = self.commits[good + 1 : bad + 1]
        if case := of_worst(good, bad):
            self._confirm(path, case, worst)
        return path

    def first(self) -> Match:
        return self.gate.first(f"{self.name}-ends", self.commits[0], self.commits[-1])

    def _ends_differ(self, path: Path, cases: list[Rivals]) -> bool:
        found = matches.judged(cases, self.gate.looks, self.gate.threshold, self.metric)
        if slower := [each for each in found if each.verdict == "slower"]:
            path.evidence = max(slower, key=lambda each: each.low or 1)
        elif any(
            (more := self.gate.extended(path.matches[0], found)).turns.get(c.key, 0) > c.count for c in cases
        ):
            path.matches[0] = more
        else:
            path.evidence = max(found, key=lambda each: (not each.reason, each.high or 0), default=None)
            path.ending = "no slower" if path.evidence and not path.evidence.reason else "broken"
        return bool(slower)

    def _is_nearer_bad(self, case: Rivals, worst: Judged) -> bool | None:
        """Return None if that takes more turns. Both ends are measured with it, so drift does not matter."""
        leads = [middle - (good + bad) / 2 for good, middle, bad in case.costs(worst.subject)]
        mean, low, high = statistics.paired(leads, _SURE)
        return mean > 0 if low > 0 or high < 0 or low == high or case.count >= self.gate.most_pairs else None

    def _with_more(self, match: Match, case: Rivals) -> Match:
        return replace(
            match, turns={case.key: next(count for count in self.gate.looks if count > case.count)}
        )

    def _confirm(self, path: Path, case: Rivals, worst: Judged) -> None:
        found = matches.judged([case], self.gate.looks, self.gate.threshold, worst.subject[0])
        path.evidence = next((each for each in found if each.subject == worst.subject), found[0])
        if path.evidence.verdict == "slower":
            path.matches[-1] = replace(path.matches[-1], profiled=frozenset([case.key]))
            path.ending = "found" if len(path.candidates) == 1 else "untestable"
        elif (
            path.evidence.verdict == "undecided"
            and not path.evidence.reason
            and case.count < self.gate.most_pairs
        ):
            path.matches[-1] = self._with_more(path.matches[-1], case)
        else:
            path.ending = "unconfirmed"


def _middle(between: list[int], good: int, bad: int) -> int:
    """Broken commits come in stretches, so after one the longest stretch without any is halved."""
    walls = [index for index in range(good, bad + 1) if index not in between]
    left, right = max(pairwise(walls), key=lambda pair: pair[1] - pair[0])
    return (left + right) // 2
