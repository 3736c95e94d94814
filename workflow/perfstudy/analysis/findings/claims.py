"""What a finding claims, as a test of other results of the same study."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple
from math import isclose
from typing import Protocol

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, RunGroup
from perfstudy.analysis.compare import Change, significance
from perfstudy.analysis.estimates import Estimate
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.references import ReferenceCheck
from perfstudy.analysis.roofline import Roof
from perfstudy.analysis.speedups import BaselinePair
from perfstudy.analysis.statistics import differ, jointly
from perfstudy.results.matching import same_cases, settings_of, without
from perfstudy.spec.names import PLAIN

Answer = bool | None  # None: the other results neither confirm nor contradict it
NEAR = 0.1  # how far a figure of a finding may move
_CLEAR_FALL = 0.2  # of a hotspot's share, in one profile of each


class Subject(Protocol):
    """A case, its runs under one tool, or its trend."""

    @property
    def values(self) -> Mapping[str, str]: ...
    @property
    def label(self) -> str: ...


class Twins:
    """Finds the cases of the earlier results again in the later ones."""

    def __init__(self, earlier: Analysis, later: Analysis) -> None:
        self.earlier, self.later = earlier, later
        keys = list(earlier.by_key), list(later.by_key)
        self._settings = settings_of(*keys)
        self._twins = {earlier.by_key[old]: later.by_key[new] for new, old in same_cases(*keys).items()}

    def of(self, case: CaseResult) -> CaseResult | None:
        return self._twins.get(case)

    def estimate(self, old: Estimate) -> Estimate | None:
        twin = self.of(old.case)
        return twin.estimate(old.metric) if twin else None

    def name_of(self, subject: Subject) -> object:
        """Return what is the same for a subject and its twin."""
        return frozenset(without(subject.values, self._settings).items())

    def agree(self, old: object, new: object) -> bool:
        """Whether a fact of a finding is the same again. A measured number need only be near."""
        if isinstance(old, CaseResult):
            return self.of(old) is new
        if isinstance(old, Roof) and isinstance(new, Roof):
            return self.agree(astuple(old), astuple(new))
        if isinstance(old, list | tuple) and isinstance(new, list | tuple):
            return len(old) == len(new) and all(map(self.agree, old, new))
        if isinstance(old, float) and isinstance(new, float):
            return isclose(old, new, rel_tol=NEAR)
        return old == new


Claim = Callable[[Twins], Answer]


def ends_alike(groups: Sequence[RunGroup]) -> Claim:
    def alike(group: RunGroup, twins: Twins) -> Answer:
        twin = twins.of(group.case)
        now = twin.groups.get(group.tool) if twin else None
        return now.status == group.status if now and _has_been_tried(now) else None

    return lambda twins: _all(alike(group, twins) for group in groups)


def leads(rankings: Sequence[Ranking]) -> Claim:
    """The test is the one that made the winner, so that the same numbers always confirm it."""

    def leading(ranking: Ranking, twins: Twins) -> Answer:
        now = _ranking_of(ranking, twins)
        if now and now.has_winner:
            rivals = [twins.of(each.case) for each in ranking.ranked]
            # A winner that was not among the earlier rivals decides nothing.
            return now.first.case is rivals[0] if now.first.case in rivals else None
        is_behind = any(_is_ahead(ranking.first, rival, twins) is False for rival in ranking.ranked[1:])
        return False if is_behind else None

    return lambda twins: _all(leading(ranking, twins) for ranking in rankings)


def ties(rankings: Sequence[Ranking]) -> Claim:
    """A tie says only that noise hid any winner, so a winner among the tied does not contradict it."""

    def tied(ranking: Ranking, twins: Twins) -> Answer:
        if not (now := _ranking_of(ranking, twins)) or not now.enough_repeats:
            return None
        again = {twins.of(each.case) for each in ranking.leaders} & {each.case for each in now.leaders}
        return None if len(again) == 1 else bool(again)

    return lambda twins: _all(tied(ranking, twins) for ranking in rankings)


def changes_end_alike(changes: Sequence[Change]) -> Claim:
    def alike(change: Change, twins: Twins) -> Answer:
        old, new = (twins.earlier.by_key[key].estimate(change.metric) for key in (change.old, change.new))
        if not change.is_level:
            return _is_ahead(new, old, twins) if change.verdict == "better" else _is_ahead(old, new, twins)
        first, second = twins.estimate(old), twins.estimate(new)
        if not (first and second and first.correct and second.correct):
            return None
        return (
            significance.independent(change, first.result, second.result, 0, change.confidence).is_level
            or None
        )

    return lambda twins: _all(alike(change, twins) for change in changes)


def scales_alike(pairs: Sequence[BaselinePair]) -> Claim:
    """An efficiency holds if it is near the old one, or if each lies in the other's interval."""

    def alike(pair: BaselinePair, twins: Twins) -> Answer:
        twin = twins.estimate(pair.estimate)
        found = twins.later.with_baseline(twin) if twin else None
        then, now = pair.efficiency, found and found.efficiency
        if not then or not found or not now:
            return None
        if isclose(then.value, now.value, rel_tol=NEAR):
            return True
        if not then.interval or not now.interval:
            return None
        (old_low, old_high), (low, high) = then.interval, now.interval
        if old_high < low or high < old_low:
            # Among many series, some have intervals that are apart by chance.
            gains = (each.estimate.gain_over(each.baseline, jointly(len(pairs))) for each in (pair, found))
            return False if differ(*gains) else None
        return (old_low <= now.value <= old_high and low <= then.value <= high) or None

    return lambda twins: _all(alike(pair, twins) for pair in pairs)


def depends_on(ranking: Ranking, names: set[str], least_share: float) -> Claim:
    def depends(twins: Twins) -> Answer:
        effects = twins.later.effects.get(now, []) if (now := _ranking_of(ranking, twins)) else []
        return {effect.name for effect in effects if effect.share >= least_share} == names or None

    return depends


def checks_end_alike(checks: Sequence[tuple[CaseResult, ReferenceCheck]]) -> Claim:
    def alike(case: CaseResult, check: ReferenceCheck, twins: Twins) -> Answer:
        now = twin.checks if (twin := twins.of(case)) else []
        return next((each.met == check.met for each in now if each.reference == check.reference), None)

    return lambda twins: _all(alike(*pair, twins) for pair in checks)


def stays_hottest(profile: Profiled) -> Claim:
    def hottest(twins: Twins) -> Answer:
        region, share = profile.hottest[0]
        for now in twins.later.profiles:
            if (
                now.tool == profile.tool
                and now.case is twins.of(profile.case)
                and now.hottest
                and not now.is_thin
            ):
                if now.hottest[0][0].name == region.name:
                    return True
                left = sum(part for each, part in now.hottest if each.name == region.name)
                return False if share - left > _CLEAR_FALL else None
        return None

    return hottest


def _has_been_tried(group: RunGroup) -> bool:
    return not group.worst.is_open and group.status != "skipped"


def _is_ahead(winner: Estimate, loser: Estimate, twins: Twins) -> Answer:
    first, second = twins.estimate(winner), twins.estimate(loser)
    if first and not first.correct and first.case.plain and _has_been_tried(first.case.groups[PLAIN]):
        return False
    if not first or not second or not first.correct or not second.correct:
        return None
    if first.beats(second) or second.beats(first):
        return first.beats(second)
    # Without a lead now, the old one is contradicted only if noise could not have hidden it.
    then, now = (gain and gain.interval for gain in (winner.gain_over(loser), first.gain_over(second)))
    return False if then and now and now[1] < then[0] else None


def _ranking_of(ranking: Ranking, twins: Twins) -> Ranking | None:
    """Return the later ranking that holds the twin of this one's first."""
    twin = twins.of(ranking.first.case)
    alike = (
        each for each in twins.later.rankings if each.metric.name == ranking.metric.name and not each.is_mixed
    )
    return next((each for each in alike if any(ranked.case is twin for ranked in each.ranked)), None)


def _all(answers: Iterable[Answer]) -> Answer:
    found = set(answers)
    if False in found:
        return False
    return None if None in found else True
