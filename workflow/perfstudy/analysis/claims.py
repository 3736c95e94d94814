"""What a finding claims, as a test of other results of the same study."""

from collections.abc import Callable, Iterable, Sequence
from math import isclose

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.baselines import BaselinePair
from perfstudy.analysis.case_results import CaseResult, RunGroup
from perfstudy.analysis.duels import Duel
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.references import ReferenceCheck
from perfstudy.analysis.statistics import differ, jointly
from perfstudy.results.grouping import varying

Answer = bool | None  # None: the other results neither confirm nor contradict it
NEAR = 0.1  # how far the figure of a finding may move
_CLEAR_FALL = 0.2  # of a hotspot's share, in one profile of each
_OPEN = ("pending", "skipped", "interrupted")


class Twins:
    """Finds a case again in other results. A variable with one value on each side may differ."""

    def __init__(self, first: Analysis, other: Analysis) -> None:
        self.other = other
        self._names = {name for side in (first, other) for name in varying(c.identity for c in side.cases)}
        self._cases = {self._key(case): case for case in other.cases}

    def of(self, case: CaseResult) -> CaseResult | None:
        twin = self._cases.get(self._key(case))
        return twin and twin.by_metric(case.merit)

    def are(self, case: CaseResult, other: CaseResult) -> bool:
        return self._key(case) == self._key(other)

    def _key(self, case: CaseResult) -> frozenset[tuple[str, str]]:
        return frozenset(item for item in case.identity.items() if item[0] in self._names)


Claim = Callable[[Twins], Answer]


def ends_alike(groups: Sequence[RunGroup]) -> Claim:
    def alike(group: RunGroup, twins: Twins) -> Answer:
        now = (twin := twins.of(group.case)) and twin.groups.get(group.tool)
        return now.status == group.status if now and now.status not in _OPEN else None

    return lambda twins: _all(alike(group, twins) for group in groups)


def leads(rankings: Sequence[Ranking]) -> Claim:
    """The test is the one that made the winner, so that the same numbers always confirm it."""

    def leading(ranking: Ranking, twins: Twins) -> Answer:
        now = _ranking_of(ranking, twins)
        if now and len(now.leaders) == 1 < len(now.ranked) and now.enough_repeats:
            return twins.are(ranking.first, now.first) or (
                None if _is_new(now.first, ranking, twins) else False
            )
        return (
            False
            if False in (_is_ahead(ranking.first, rival, twins) for rival in ranking.ranked[1:])
            else None
        )

    return lambda twins: _all(leading(ranking, twins) for ranking in rankings)


def ties(rankings: Sequence[Ranking]) -> Claim:
    """A tie says only that noise hid any winner, so a winner among the tied does not contradict it."""

    def tied(ranking: Ranking, twins: Twins) -> Answer:
        if not (now := _ranking_of(ranking, twins)) or not now.enough_repeats:
            return None
        shared = sum(twins.are(old, new) for old in ranking.leaders[:100] for new in now.leaders)
        return shared > 1 or (None if shared or ranking.leaders[100:] else False)

    return lambda twins: _all(tied(ranking, twins) for ranking in rankings)


def duels_end_alike(duels: Sequence[Duel]) -> Claim:
    def alike(duel: Duel, twins: Twins) -> Answer:
        if duel.verdict != "same":
            winner, loser = (duel.case, duel.other) if duel.verdict == "better" else (duel.other, duel.case)
            return _is_ahead(winner, loser, twins)
        case, other = twins.of(duel.case), twins.of(duel.other)
        is_measured = case and other and case.correct and other.correct
        return (
            case and other and is_measured and Duel(case, other, duel.confidence).verdict == "same"
        ) or None

    return lambda twins: _all(alike(duel, twins) for duel in duels)


def scales_alike(pairs: Sequence[BaselinePair]) -> Claim:
    """An efficiency holds if it is near the old one, or if each lies in the other's interval."""

    def alike(pair: BaselinePair, twins: Twins) -> Answer:
        twin = twins.of(pair.case)
        found = twins.other.baselines.get(twin) if twin else None
        then, now = pair.efficiency(), found and found.efficiency()
        if not then or not found or not now:
            return None
        if isclose(then.value, now.value, rel_tol=NEAR):
            return True
        if not then.interval or not now.interval:
            return None
        if then.interval[1] < now.interval[0] or now.interval[1] < then.interval[0]:
            # Among many series, some have intervals that are apart by chance.
            confidence = jointly(len(pairs))
            gains = (each.case.gain_over(each.baseline, confidence=confidence) for each in (pair, found))
            return False if differ(*gains) else None
        return (
            then.interval[0] <= now.value <= then.interval[1]
            and now.interval[0] <= then.value <= now.interval[1]
        ) or None

    return lambda twins: _all(alike(pair, twins) for pair in pairs)


def depends_on(ranking: Ranking, names: set[str], least_share: float) -> Claim:
    def depends(twins: Twins) -> Answer:
        effects = twins.other.effects.get(now, []) if (now := _ranking_of(ranking, twins)) else []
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
        for now in twins.other.profiles:
            if (
                now.tool == profile.tool
                and twins.are(profile.case, now.case)
                and now.hottest
                and not now.is_thin
            ):
                left = sum(part for each, part in now.hottest if each.name == region.name)
                return now.hottest[0][0].name == region.name or (
                    False if share - left > _CLEAR_FALL else None
                )
        return None

    return hottest


def _is_ahead(case: CaseResult, rival: CaseResult, twins: Twins) -> Answer:
    first, second = twins.of(case), twins.of(rival)
    if first and not first.correct and first.status not in _OPEN:
        return False
    if not first or not second or not first.correct or not second.correct:
        return None
    if first.beats(second) or second.beats(first):
        return first.beats(second)
    # Without a lead now, the old one is contradicted only if noise could not have hidden it.
    then, now = (gain and gain.interval for gain in (case.gain_over(rival), first.gain_over(second)))
    return False if then and now and now[1] < then[0] else None


def _ranking_of(ranking: Ranking, twins: Twins) -> Ranking | None:
    alike = (
        each
        for each in (*twins.other.rankings, *twins.other.other_rankings)
        if each.first.merit == ranking.first.merit
    )
    return next(
        (
            each
            for each in alike
            if not each.is_mixed and any(twins.are(ranking.first, case) for case in each.ranked)
        ),
        None,
    )


def _is_new(case: CaseResult, ranking: Ranking, twins: Twins) -> bool:
    return not any(twins.are(old, case) for old in ranking.ranked)


def _all(answers: Iterable[Answer]) -> Answer:
    found = set(answers)
    return False if False in found else None if None in found else True
