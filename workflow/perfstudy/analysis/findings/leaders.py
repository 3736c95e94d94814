"""Which correct case is the best and by how much, which wrong one would have been, and what decides it."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis import statistics
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.estimates import Estimate, are_equal
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.ranking import TIE, Ranking
from perfstudy.analysis.statistics import Sample
from perfstudy.grouping import grouped
from perfstudy.results.outcomes import worst
from perfstudy.spec.names import PLAIN

_MOST_LISTED = 3  # more rankings than this are summed up


def find(analysis: Analysis) -> Iterator[Finding]:
    by_merit = analysis.merit_rankings
    contested = [ranking for ranking in by_merit if len(ranking.ranked) > 1 and not ranking.is_mixed]
    yield from _summed_up(contested) if len(contested) > _MOST_LISTED else map(_outcome, contested)
    alone = [ranking.first for ranking in by_merit if len(ranking.ranked) == 1]
    if len(alone) <= _MOST_LISTED:
        yield from (Finding(Topic.RESULT, [each.case], _figures(each, each.result)) for each in alone)
    for ranking in by_merit:
        yield from _fast_but_wrong(ranking)
    leading = {each.case for ranking in by_merit for each in ranking.leaders}
    for ranking in analysis.rankings:
        if ranking.has_winner and ranking.first.case not in leading:
            yield _best(Topic.OTHER_METRIC, ranking)
    yield from map(_search, analysis.searches)
    for ranking, effects in analysis.effects.items():
        if notable := [effect for effect in effects if effect.is_notable]:
            facts = {"ranking": ranking, "metric": ranking.metric, "effects": notable}
            yield Finding(Topic.VARIABLES, [each.case for each in ranking.ranked], facts, evidence=[ranking])


def _about(ranking: Ranking) -> dict[str, object]:
    median = ranking.first.result.median
    return {"ranking": ranking, "metric": ranking.metric, "median": median, "total": len(ranking.ranked)}


def _gain(ranking: Ranking, other: Estimate | None) -> float | None:
    gain = ranking.first.gain_over(other) if other else None
    return gain.value if gain else None


def _best(topic: Topic, ranking: Ranking) -> Finding:
    facts = _about(ranking) | {"gain": _gain(ranking, ranking.ranked[1])}
    return Finding(topic, [ranking.first.case], facts, evidence=[ranking])


def _outcome(ranking: Ranking) -> Finding:
    best, leaders, facts = ranking.first, ranking.leaders, _about(ranking)
    cases = [each.case for each in leaders]
    if are_equal(ranking.ranked):
        return Finding(Topic.NO_WINNER, cases, facts, kind="equal")
    if not ranking.enough_repeats:
        facts["repeats"] = min(each.result.n for each in leaders)
        return Finding(Topic.NO_WINNER, cases, facts, kind="too-few-repeats")
    if ranking.has_winner:
        return _best(Topic.BEST, ranking)
    if best.case.rules.repeats and all(map(ranking.is_tied, leaders[1:])):
        return Finding(Topic.NO_WINNER, cases, facts | {"within": TIE}, evidence=[ranking], kind="tie")
    tied = set(leaders)
    behind = next((each for each in ranking.contenders if each not in tied), None)
    facts |= {
        "medians": [each.result.median for each in leaders],
        "behind": behind,
        "gain": _gain(ranking, behind),
        "repeats_needed": statistics.repeats_to_separate(best.result, ranking.unbeaten[1].result),
        "is_for_nodes": best.is_confounded_with(ranking.unbeaten[1]),
    }
    return Finding(Topic.NO_WINNER, cases, facts, evidence=[ranking])


def _summed_up(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    def about(some: Sequence[Ranking]) -> tuple[list[CaseResult], dict[str, object]]:
        cases = [each.case for ranking in some for each in ranking.leaders]
        return cases, {"rankings": some, "count": len(some), "total": len(rankings)}

    decided = (ranking for ranking in rankings if ranking.has_winner)
    for wins in grouped(decided, lambda ranking: ranking.name_of(ranking.first)).values():
        cases, facts = about(wins)
        gains = [_gain(ranking, ranking.ranked[1]) for ranking in wins]
        facts["gains"] = None if None in gains else gains
        yield Finding(Topic.BEST, cases, facts, evidence=wins, kind="best-in-groups", weight=len(wins))
    if tied := [ranking for ranking in rankings if len(ranking.leaders) > 1 and ranking.enough_repeats]:
        yield Finding(Topic.NO_WINNER, *about(tied), evidence=tied, kind="ties-in-groups")
    if untested := [ranking for ranking in rankings if not ranking.enough_repeats]:
        yield Finding(Topic.NO_WINNER, *about(untested), kind="too-few-in-groups")


def _figures(estimate: Estimate, sample: Sample) -> dict[str, object]:
    return {
        "metric": estimate.metric,
        "median": sample.median,
        "repeats": sample.n,
        "interval": sample.interval,
    }


def _fast_but_wrong(ranking: Ranking) -> Iterator[Finding]:
    ahead = [each for each in ranking.wrong if each.cost < ranking.first.cost]
    if ahead and not ranking.is_mixed:
        fastest, runs = ahead[0], ahead[0].case.plain
        facts = _about(ranking) | {
            "wrong_median": fastest.result.median,
            "is_wrong": not fastest.correct,  # or else it passes only sometimes
            "repeats": len(runs),
            "repeats_hit": sum(run.status != "passed" for run in runs),
            "reason": worst(run for run in runs if run.status == "wrong" or fastest.correct).outcome.reason,
        }
        cases = [each.case for each in ahead]
        yield Finding(Topic.FAST_BUT_WRONG, cases, facts, evidence=[fastest.case.groups[PLAIN]])


def _search(tried: Sequence[CaseResult]) -> Finding:
    search = tried[0].rules.search
    assert search
    failed = sum(not case.merit.correct and case.status != "pending" for case in tried)
    facts: dict[str, object] = {"tried": len(tried), "combinations": search.combinations, "failed": failed}
    facts["allowed"] = search.allowed
    again = {
        case: sample for case in tried if case.merit.correct and (sample := case.merit.after(search.repeats))
    }
    if not again:
        return Finding(Topic.SEARCH, [], facts)
    best = min(again, key=lambda case: case.merit.cost)
    facts |= {"best_try": tried.index(best) + 1, **_figures(best.merit, again[best])}
    return Finding(Topic.SEARCH, [best], facts)
