"""Repeats cases until their medians are known well enough, or until one has won."""

from collections.abc import Iterator
from dataclasses import replace

from perfstudy.analysis import statistics
from perfstudy.analysis.case_results import CaseResult, cases_of
from perfstudy.analysis.estimates import Estimate
from perfstudy.analysis.ranking import Ranking, rankings_of
from perfstudy.plan.choices import Choices
from perfstudy.plan.plan import Plan
from perfstudy.results.outcomes import Results

_MANY_RIVALS = 4
_LOSES_ALONGSIDE = 0.8  # a confidence. This is a guard, and the claim rests on the ranking's own test


def propose(choices: Choices, results: Results) -> Choices:
    cases = cases_of(results)
    wanted = [case for case in cases if _may_go_on(case) and case.is_contender and _is_too_vague(case)]
    counts = {case.key: _look_after(case, len(case.plain)) for case in wanted}
    for ranking in rankings_of(case.merit for case in cases):
        counts |= {case.key: count for case, count in _race(ranking)}
    more = {case.key: counts[case.key] for case in cases if counts.get(case.key, 0) > len(case.plain)}
    return replace(choices, repeats={**choices.repeats, **more})


def costliest(plan: Plan) -> Choices:
    counts = dict(plan.choices.repeats)
    for first, *_ in plan.repeats:
        rules = plan.rules[first.case.rules[0]]
        if rules.repeats and not rules.search:
            counts[first.case.key] = rules.repeats.max
    return replace(plan.choices, repeats=counts)


def _may_go_on(case: CaseResult) -> bool:
    """More repeats cannot mend a case that failed or was wrong."""
    return bool(case.rules.repeats and case.plain and case.merit.correct and case.status == "passed")


def _look_after(case: CaseResult, repeats: int) -> int:
    assert case.rules.repeats
    return next((count for count in case.rules.repeats.looks if count > repeats), case.rules.repeats.max)


def _is_too_vague(case: CaseResult) -> bool:
    repeats = case.rules.repeats
    if not repeats or not repeats.precision:
        return False
    return not case.merit.is_known_within(repeats.precision, len(repeats.looks))


def _race(ranking: Ranking) -> Iterator[tuple[CaseResult, int]]:
    """Yield the leader and its rivals with their next counts. Those with the fewest repeats catch up."""
    leader = ranking.first.case
    racing = [each.case for each in ranking.contenders if _is_racing(each.case)]
    rivals = [case for case in racing if case is not leader and _is_rival(case.merit, ranking)]
    if rivals and not ranking.is_mixed:
        field = [case for case in racing if case is leader or case in rivals]
        fewest = min(len(case.plain) for case in field)
        for case in field:
            count = _look_after(case, fewest)
            # A repeat of the leader sharpens every comparison, so against many it stays a look ahead.
            yield case, _look_after(case, count) if case is leader and len(rivals) >= _MANY_RIVALS else count


def _is_racing(case: CaseResult) -> bool:
    return _may_go_on(case) and bool(case.rules.repeats and not case.rules.repeats.precision)


def _is_rival(estimate: Estimate, ranking: Ranking) -> bool:
    """To drop out, it must lose also against the repeats that ran between its own, since machines drift."""
    if ranking.is_tied(estimate):
        return False
    if estimate in ranking.unbeaten:
        return True
    shared = min(len(estimate.case.plain), len(ranking.first.case.plain))
    best, own = ranking.first.up_to(shared), estimate.up_to(shared)
    if not best or not own:  # they were left out, for their conditions
        return False
    larger, smaller = (best, own) if ranking.metric.higher_is_better else (own, best)
    return not statistics.exceeds(larger, smaller, _LOSES_ALONGSIDE)
