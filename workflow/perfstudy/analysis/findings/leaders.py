"""Which correct case is the best and by how much, and which wrong case would have been."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis import claims, statistics
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, worst
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.ranking import TIE, Ranking
from perfstudy.analysis.statistics import FEWEST, MOST_ADVISED
from perfstudy.formatting import assignments, better, counted, listing, margin, number, quantity, span
from perfstudy.results.grouping import grouped
from perfstudy.spec.names import PLAIN

_MOST_LISTED = 3  # more rankings than this are summed up


def find(analysis: Analysis) -> Iterator[Finding]:
    rankings = [ranking for ranking in analysis.rankings if len(ranking.ranked) > 1 and not ranking.is_mixed]
    if len(rankings) > _MOST_LISTED:
        yield from _summed_up(rankings)
    else:
        yield from map(_outcome, rankings)
    alone = [ranking.ranked[0] for ranking in analysis.rankings if len(ranking.ranked) == 1]
    if len(alone) <= _MOST_LISTED:
        yield from map(_result, alone)
    for ranking in analysis.rankings:
        yield from _fast_but_wrong(ranking)
    leading = {(case.machine, case.key) for ranking in analysis.rankings for case in ranking.leaders}
    for ranking in analysis.other_rankings:
        has_winner = len(ranking.leaders) == 1 < len(ranking.ranked) and ranking.enough_repeats
        if has_winner and (ranking.first.machine, ranking.first.key) not in leading:
            yield Finding(
                Topic.OTHER_METRIC,
                _outcome(ranking).text.replace(
                    " is the best of", f" is by {ranking.first.merit} the best of", 1
                ),
                claim=claims.leads([ranking]),
            )


def _outcome(ranking: Ranking) -> Finding:
    best, leaders, total = ranking.first, ranking.leaders, len(ranking.ranked)
    among = f"With {assignments(ranking.shared)}, " if ranking.shared else ""
    name, figure = best.label_without(ranking.shared), ranking.figure(best)
    if not ranking.enough_repeats:
        repeats = counted(min(case.result.n for case in leaders), "repeat")
        extreme = "highest" if best.higher_is_better else "lowest"
        text = (
            f"{among}{name} has the {extreme} {best.merit} of {total:,} correct cases, {figure}, "
            f"but {repeats} cannot tell that from noise. A claim needs `repeats: {FEWEST}` or more."
        )
        return Finding(Topic.NO_WINNER, text)
    if len(leaders) == 1:
        text = f"{among}{name} is the best of {total:,} correct cases: its {best.merit} is {figure}"
        second = ranking.ranked[1]
        if gain := best.gain_over(second):
            text += f", {margin(gain.value)} {better(best.unit)} than"
        else:
            text += f", against {ranking.figure(second)} for"
        return Finding(
            Topic.BEST,
            f"{text} the next, {second.label_without(ranking.shared)}.",
            claim=claims.leads([ranking]),
        )
    if len(leaders) > 1 and all(map(ranking.is_tied, leaders[1:])) and best.rules.repeats:
        names = listing((case.label_without(ranking.shared) for case in leaders), 3)
        return Finding(
            Topic.NO_WINNER,
            f"{among}{names} are tied within {100 * TIE:.0f} %, at a {best.merit} of {figure}.",
            claim=claims.ties([ranking]),
        )
    figures = span((case.result.median for case in leaders), lambda value: number(value, ranking.digits))
    names = listing((case.label_without(ranking.shared) for case in leaders), 3)
    text = f"{among}{names} cannot be told apart: their {best.merit} is {figures} {best.unit}".rstrip()
    tied = set(leaders)
    behind = next((case for case in ranking.contenders if case not in tied), None)
    if behind and (gain := best.gain_over(behind)):
        other = behind.label_without(ranking.shared)
        text += f". The first is {margin(gain.value)} {better(best.unit)} than {other}"
    return Finding(
        Topic.NO_WINNER, f"{text}. {_advice(best, ranking.unbeaten[1])}", claim=claims.ties([ranking])
    )


def _advice(best: CaseResult, rival: CaseResult) -> str:
    if repeats := statistics.repeats_to_separate(best.result, rival.result):
        return f"About {repeats} repeats would settle the lead."
    return f"Even {max(MOST_ADVISED, best.result.n)} repeats are unlikely to settle the lead."


def _summed_up(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    decided = (ranking for ranking in rankings if len(ranking.leaders) == 1)
    won = grouped(decided, lambda ranking: ranking.first.label_without(ranking.shared))
    for name, wins in sorted(won.items(), key=lambda entry: -len(entry[1])):
        gains = [gain.value for win in wins if (gain := win.ranked[0].gain_over(win.ranked[1]))]
        by = f", by {span(gains, margin)}" if len(gains) == len(wins) else ""
        yield Finding(
            Topic.BEST,
            f"{name} is the best in {_groups(wins, rankings)}{by}.",
            len(wins),
            claim=claims.leads(wins),
        )
    if tied := [ranking for ranking in rankings if len(ranking.leaders) > 1 and ranking.enough_repeats]:
        yield Finding(
            Topic.NO_WINNER,
            f"The leaders cannot be told apart in {_groups(tied, rankings)}.",
            claim=claims.ties(tied),
        )
    if untested := [ranking for ranking in rankings if not ranking.enough_repeats]:
        text = f"A ranking needs `repeats: {FEWEST}` or more, which is lacking in"
        yield Finding(Topic.NO_WINNER, f"{text} {_groups(untested, rankings)}.")


def _groups(some: Sequence[Ranking], rankings: Sequence[Ranking]) -> str:
    if len(some) == len(rankings):
        return f"all {len(rankings):,} groups, one for each {listing(rankings[0].shared) or 'metric'}"
    names = listing((assignments(ranking.shared) or ranking.first.merit for ranking in some), 2)
    return f"{len(some):,} of {len(rankings):,} groups ({names})"


def _result(case: CaseResult) -> Finding:
    result = case.result
    bounds = f"; 95 % interval {span(result.interval, number)}" if result.interval else ""
    source = f"the median of {result.n} repeats" if result.n > 1 else "one run"
    text = f"The {case.merit} of {case.label} is {quantity(result.median, case.unit)} ({source}{bounds})."
    return Finding(Topic.RESULT, text)


def _fast_but_wrong(ranking: Ranking) -> Iterator[Finding]:
    best = ranking.first
    if ahead := [case for case in ranking.wrong if case.cost < best.cost and not ranking.is_mixed]:
        case = ahead[0]
        run = worst(run for run in case.plain if run.status == "wrong" or case.correct)
        failed = sum(each.status != "passed" for each in case.plain)
        fault = f"{failed} of its {len(case.plain)} repeats did not pass" if case.correct else "it is wrong"
        more = f" So would {counted(len(ahead) - 1, 'more such case')}." if len(ahead) > 1 else ""
        text = (
            f"{case.label} would have won, with a {best.merit} of {ranking.figure(case)} "
            f"against {ranking.figure(best)}, but {fault}: {run.outcome.reason}.{more}"
        )
        yield Finding(Topic.FAST_BUT_WRONG, text, claim=claims.ends_alike([case.groups[PLAIN]]))
