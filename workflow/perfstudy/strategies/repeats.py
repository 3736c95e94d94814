"""Repeats cases until their medians are known well enough, or until one has won."""

from collections.abc import Iterator
from dataclasses import replace

from perfstudy.analysis import statistics
from perfstudy.analysis.case_results import CaseResult, cases_of
from perfstudy.analysis.ranking import Ranking, rankings_of
from perfstudy.plan.choices import Choices
from perfstudy.plan.plan import Plan
from perfstudy.results.outcomes import Results

_MANY_RIVALS = 4
_LOSES_ALONGSIDE = 0.8  # a confidence. This is a guard, and the claim rests on the ranking's own test


def propose(choices: Choices, results: Results) -> Choices:
    cases = cases_of(results.runs)
    wanted = [case for case in cases if _may_go_on(case) and case.is_contender and _is_too_vague(case)]
    counts = {case.key: _look_after(case, len(case.plain)) for case in wanted}
    counts |= {case.key: count for ranking in rankings_of(cases) for case, count in _race(ranking)}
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
    return bool(case.rules.repeats and case.plain and case.correct and case.status == "passed")


def _look_after(case: CaseResult, repeats: int) -> int:
    assert case.rules.repeats
    return next((count for count in case.rules.repeats.looks if count > repeats), case.rules.repeats.max)


def _is_too_vague(case: CaseResult) -> bool:
    repeats = case.rules.repeats
    return bool(
        repeats and repeats.precision and not case.is_known_within(repeats.precision, len(repeats.looks))
    )


def _race(ranking: Ranking) -> Iterator[tuple[CaseResult, int]]:
    """Yield the leader and its rivals with their next counts. Those with the fewest repeats catch up."""
    leader = ranking.first
    racing = [
        case
        for case in ranking.contenders
        if _may_go_on(case) and case.rules.repeats and not case.rules.repeats.precision
    ]
    rivals = [
        case
        for case in racing
        if case is not leader and not ranking.is_tied(case) and not _is_beaten(case, ranking)
    ]
    if rivals and not ranking.is_mixed:
        field = [case for case in racing if case is leader or case in rivals]
        fewest = min(len(case.plain) for case in field)
        for case in field:
            count = _look_after(case, fewest)
            # A repeat of the leader sharpens every comparison, so against many it stays a look ahead.
            yield case, _look_after(case, count) if case is leader and len(rivals) >= _MANY_RIVALS else count


def _is_beaten(case: CaseResult, ranking: Ranking) -> bool:
    """It must lose also against the repeats that were interleaved with its own, since machines drift."""
    if case in ranking.unbeaten:
        return False
    shared = min(len(case.plain), len(ranking.first.plain))
    best, own = (each.values(last=shared) for each in (ranking.first, case))
    if not best or not own:  # they were set apart, for their conditions
        return True
    larger, smaller = map(statistics.sample_of, (best, own) if case.higher_is_better else (own, best))
    return statistics.exceeds(larger, smaller, _LOSES_ALONGSIDE)
