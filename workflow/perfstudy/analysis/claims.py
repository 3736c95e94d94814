"""Whether a finding holds again, on other results of the same study. docs/bundles.md gives the rules."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from math import isclose
from typing import Any

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, RunGroup
from perfstudy.analysis.compare import Change, significance
from perfstudy.analysis.estimates import Estimate
from perfstudy.analysis.findings import Finding, Topic
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.references import ReferenceCheck
from perfstudy.analysis.roofline import Roof
from perfstudy.analysis.speedups import BaselinePair
from perfstudy.analysis.statistics import differ, jointly
from perfstudy.results.matching import same_cases, settings_of, without
from perfstudy.spec.names import PLAIN

Answer = bool | None  # None: the later results neither confirm nor contradict it
_NEAR = 0.1  # how far a figure of a finding may move
_CLEAR_FALL = 0.2  # of a hotspot's share, in one profile of each
_OF_THE_NOISE = ("repeats", "interval")  # facts that vary with the noise alone


class Retester:
    """Tests earlier findings on later results, in which each case has its twin."""

    def __init__(self, earlier: Analysis, later: Analysis, later_findings: Sequence[Finding]) -> None:
        self._earlier, self._later, self._later_findings = earlier, later, later_findings
        keys = list(earlier.by_key), list(later.by_key)
        self._settings = settings_of(*keys)
        self._twins = {earlier.by_key[old]: later.by_key[new] for new, old in same_cases(*keys).items()}

    def holds(self, finding: Finding) -> Answer:
        """Test each piece of its evidence. A finding without any holds if it is found again."""
        if not finding.evidence:
            return any(self._is_alike(finding, other) for other in self._later_findings) or None
        answers = set(map(self._test_for(finding), finding.evidence))
        if False in answers:
            return False
        return None if None in answers else True

    def nearest(self, finding: Finding) -> Finding | None:
        """Return the later finding of its section that is most like it."""
        cases = set(self._names(finding))

        def likeness(other: Finding) -> tuple[bool, bool]:
            return not cases.isdisjoint(self._names(other)), other.topic is finding.topic

        related = (other for other in self._later_findings if other.topic.section == finding.topic.section)
        return max((other for other in related if any(likeness(other))), key=likeness, default=None)

    def _test_for(self, finding: Finding) -> Callable[[Any], Answer]:
        match finding.evidence[0]:
            case RunGroup():
                return self._ends_alike
            case Change():
                return self._changes_alike
            case BaselinePair():
                return lambda pair: self._scales_alike(pair, among=len(finding.evidence))
            case ReferenceCheck():
                return self._meets_alike
            case Profiled():
                return self._stays_hottest
        by_topic = {Topic.NO_WINNER: self._stays_tied, Topic.VARIABLES: self._depends_alike}
        return by_topic.get(finding.topic, self._leads)

    def _is_alike(self, old: Finding, new: Finding) -> bool:
        if (old.topic, old.kind, self._names(old)) != (new.topic, new.kind, self._names(new)):
            return False
        return all(self._agree(old.facts[n], new.facts[n]) for n in old.facts if n not in _OF_THE_NOISE)

    def _names(self, finding: Finding) -> list[object]:
        """Name its cases so that a twin has the same name."""
        return [frozenset(without(case.values, self._settings).items()) for case in finding.cases]

    def _agree(self, old: object, new: object) -> bool:
        if isinstance(old, CaseResult):
            return self._twins.get(old) is new
        if isinstance(old, Roof) and isinstance(new, Roof):
            return self._agree(astuple(old), astuple(new))
        if isinstance(old, list | tuple) and isinstance(new, list | tuple):
            return len(old) == len(new) and all(map(self._agree, old, new))
        if isinstance(old, float) and isinstance(new, float):
            return isclose(old, new, rel_tol=_NEAR)
        return old == new

    def _ends_alike(self, group: RunGroup) -> Answer:
        now = self._tried_again(group.case, group.tool)
        if not now:
            return None
        return group.status in (now.status, *(run.status for run in now.failed_runs))

    def _leads(self, ranking: Ranking) -> Answer:
        """The test is the one that made the winner, so that the same numbers always confirm it."""
        now = self._ranking_now(ranking)
        if now and now.has_winner:
            rivals = [self._twins.get(each.case) for each in ranking.ranked]
            # A winner that was not among the earlier rivals decides nothing.
            return now.first.case is rivals[0] if now.first.case in rivals else None
        is_behind = any(self._is_ahead(ranking.first, rival) is False for rival in ranking.ranked[1:])
        return False if is_behind else None

    def _stays_tied(self, ranking: Ranking) -> Answer:
        """A tie says only that noise hid any winner, so a winner among the tied does not contradict it."""
        if not (now := self._ranking_now(ranking)) or not now.enough_repeats:
            return None
        again = {self._twins.get(each.case) for each in ranking.leaders} & {each.case for each in now.leaders}
        return None if len(again) == 1 else bool(again)

    def _depends_alike(self, ranking: Ranking) -> Answer:
        now = self._ranking_now(ranking)
        sides = self._earlier.effects[ranking], self._later.effects.get(now, []) if now else []
        old, new = ({effect.names for effect in effects if effect.is_notable} for effects in sides)
        return old == new or None

    def _changes_alike(self, change: Change) -> Answer:
        old, new = (
            self._earlier.by_key[key].at(change.metric, change.place) for key in (change.old, change.new)
        )
        if not old or not new:
            return None
        if not change.is_level:
            return self._is_ahead(new, old) if change.verdict == "better" else self._is_ahead(old, new)
        first, second = self._correct_now(old), self._correct_now(new)
        if not first or not second:
            return None
        now = significance.independent(change, first.result, second.result, 0, change.confidence)
        return now.is_level or None

    def _scales_alike(self, pair: BaselinePair, among: int) -> Answer:
        """An efficiency holds if it is near the old one, or if each lies in the other's interval."""
        twin = self._correct_now(pair.estimate)
        found = self._later.with_baseline(twin) if twin else None
        if not found or not (now := found.efficiency) or not (then := pair.efficiency):
            return None
        if isclose(then.value, now.value, rel_tol=_NEAR):
            return True
        if not then.interval or not now.interval:
            return None
        (old_low, old_high), (low, high) = then.interval, now.interval
        if old_high < low or high < old_low:
            # Among many series, some have intervals that are apart by chance.
            gains = (each.estimate.gain_over(each.baseline, jointly(among)) for each in (pair, found))
            return False if differ(*gains) else None
        return (old_low <= now.value <= old_high and low <= then.value <= high) or None

    def _meets_alike(self, check: ReferenceCheck) -> Answer:
        twin = self._twins.get(self._earlier.by_key[check.run.key])
        now = twin.checks if twin else []
        return next((each.met == check.met for each in now if each.reference == check.reference), None)

    def _stays_hottest(self, profile: Profiled) -> Answer:
        (region, share), twin = profile.hottest[0], self._twins.get(profile.case)
        for now in self._later.profiles:
            if now.case is twin and now.tool == profile.tool and now.hottest and not now.is_thin:
                if now.hottest[0][0].name == region.name:
                    return True
                left = sum(part for each, part in now.hottest if each.name == region.name)
                return False if share - left > _CLEAR_FALL else None
        return None

    def _is_ahead(self, winner: Estimate, loser: Estimate) -> Answer:
        first, second = self._correct_now(winner), self._correct_now(loser)
        if not first and self._tried_again(winner.case, PLAIN):
            return False
        if not first or not second:
            return None
        if first.beats(second) or second.beats(first):
            return first.beats(second)
        # Without a lead now, the old one is contradicted only if noise could not have hidden it.
        then, now = winner.gain_over(loser), first.gain_over(second)
        if then and then.interval and now and now.interval and now.interval[1] < then.interval[0]:
            return False
        return None

    def _tried_again(self, case: CaseResult, tool: str) -> RunGroup | None:
        twin = self._twins.get(case)
        group = twin.groups.get(tool) if twin else None
        return group if group and not group.worst.is_open and group.status != "skipped" else None

    def _correct_now(self, old: Estimate) -> Estimate | None:
        twin = self._twins.get(old.case)
        now = twin.at(old.metric, old.place) if twin else None
        return now if now and now.correct else None

    def _ranking_now(self, ranking: Ranking) -> Ranking | None:
        """Return the later ranking that holds the twin of this one's first."""
        twin = self._twins.get(ranking.first.case)
        for now in self._later.rankings:
            if now.metric.name == ranking.metric.name and any(each.case is twin for each in now.ranked):
                return None if now.is_mixed else now
        return None
