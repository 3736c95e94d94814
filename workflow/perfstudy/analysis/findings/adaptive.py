"""What a search found, which medians stayed vague, which variables matter, and where a trend has a step."""

from collections.abc import Iterator

from perfstudy.analysis import claims, statistics
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.formatting import assignments, counted, listing, margin, number, percent, quantity, span

_NOTABLE_SHARE = 0.05


def find(analysis: Analysis) -> Iterator[Finding]:
    yield from _searches(analysis)
    yield from _vague(analysis)
    yield from _variables(analysis)
    for trend in analysis.trends:
        for shift in trend.shifts if trend.is_by_commit else trend.shifts[-1:]:
            yield Finding(Topic.STEP_WORSE if shift.is_worse else Topic.STEP_BETTER, shift.text, shift.size)


def _searches(analysis: Analysis) -> Iterator[Finding]:
    for tried in analysis.searches:
        search = tried[0].rules.search
        assert search
        failed = sum(not case.correct and case.status != "pending" for case in tried)
        text = f"The search has tried {len(tried):,} of {counted(search.combinations, 'combination')}"
        text += f", of which {failed:,} did not pass." if failed else "."
        if again := [
            case for case in tried if case.correct and case.is_contender and case.values(search.repeats)
        ]:
            best = min(again, key=lambda case: case.cost)
            fresh = statistics.sample_of(best.values(search.repeats))
            bounds = f" (95 % interval {span(fresh.interval, number)})" if fresh.interval else ""
            text += (
                f" Its best is try {tried.index(best) + 1:,}, {best.label}. Measured again {fresh.n} times, "
                f"its {best.merit} is {quantity(fresh.median, best.unit)}{bounds}."
            )
        yield Finding(Topic.SEARCH, text)


def _vague(analysis: Analysis) -> Iterator[Finding]:
    vague = [
        (case, repeats)
        for case in analysis.cases
        if case.correct
        and (repeats := case.rules.repeats)
        and repeats.precision
        and len(case.plain) >= repeats.max
        and case.status == "passed"
        and not case.is_known_within(repeats.precision, len(repeats.looks))
    ]
    if vague:
        repeats, labels = vague[0][1], listing(case.label for case, _ in vague)
        yield Finding(
            Topic.GOAL_MISSED,
            f"After {repeats.max} repeats, the median of {labels} is not known to ±{repeats.until}.",
        )


def _variables(analysis: Analysis) -> Iterator[Finding]:
    for ranking, effects in analysis.effects.items():
        if notable := [effect for effect in effects if effect.share >= _NOTABLE_SHARE]:
            among = f"With {assignments(ranking.shared)}, " if ranking.shared else ""
            parts = (
                f"`{each.name}` ({margin(each.factor)}; {percent(each.share)} of the variation)"
                for each in notable
            )
            text = f"{among}{ranking.first.merit} depends on {listing(parts, 4)}."
            names = {effect.name for effect in notable}
            yield Finding(Topic.VARIABLES, text, claim=claims.depends_on(ranking, names, _NOTABLE_SHARE))
