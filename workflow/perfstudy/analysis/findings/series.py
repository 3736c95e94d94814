"""Where a series starts and ends, which case leads along it, and whether one is shorter than the others."""

from collections import Counter
from collections.abc import Iterator, Sequence

from perfstudy.analysis import statistics
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, with_each_series
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.spec.judging import MetricNotes
from perfstudy.spec.tree import Text

_MOST_COMPARED = 20_000  # numbers; beyond it a lead at some point says nothing


def find(analysis: Analysis) -> Iterator[Finding]:
    for metric, cases in with_each_series(analysis.cases):
        yield from _shorter(metric, cases)
        points = cases[0].series[metric].values()
        ends = dict.fromkeys(pick(points, key=lambda point: point.result.median) for pick in (min, max))
        facts = {
            "metric": metric,
            "extremes": [point.result.median for point in ends],
            "places": [point.place for point in ends],
            **_leads(metric, cases),
        }
        yield Finding(Topic.SERIES, cases[:1], facts)


def _shorter(metric: MetricNotes, cases: Sequence[CaseResult]) -> Iterator[Finding]:
    places = {case: list(case.series[metric]) for case in cases}
    longest = max(cases, key=lambda case: len(places[case]))
    whole, written = places[longest], longest.rules.metrics[Text(metric.name)]
    short = [case for case, own in places.items() if len(own) < len(whole) and own == whole[: len(own)]]
    if short and not written.count and not written.expr:
        own = places[short[0]]
        facts = {
            "metric": metric,
            "place": own[-1],
            "count": len(own),
            "total": len(whole),
            "longest": longest,
        }
        yield Finding(Topic.SHORT_SERIES, short, facts)


def _leads(metric: MetricNotes, cases: Sequence[CaseResult]) -> dict[str, object]:
    """Count the points that were compared, and those at which each case beats all others."""
    places = [at for at in cases[0].series[metric] if all(at in case.series[metric] for case in cases)]
    problems = {tuple(map(case.values.get, ["machine", *cases[0].rules.rank_within])) for case in cases}
    are_rivals = len(cases) > 1 and len(problems) == 1 and metric.states_better
    if not are_rivals or len(places) * len(cases) > _MOST_COMPARED:
        places = []
    leads, confidence = Counter[CaseResult](), statistics.jointly(len(places))
    for at in places:
        best, *others = sorted((case.series[metric][at] for case in cases), key=lambda point: point.cost)
        if all(best.beats(other, confidence) for other in others):
            leads[best.case] += 1
    return {"compared": len(places), "leads": list(leads.items())}
