"""Where a series starts and ends, which case leads along it, and whether one is shorter than the others."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from perfstudy.analysis import statistics
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, with_each_series
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.grouping import grouped, varying
from perfstudy.results.numbers import Place
from perfstudy.spec.rules import MetricNotes
from perfstudy.spec.tree import Text

_MOST_COMPARED = 20_000  # numbers; beyond it a lead at some point says nothing


class Stretch(NamedTuple):
    """Points at which one case beats all others."""

    case: CaseResult
    places: list[Place]
    is_range: bool  # they are numbers, and no other case leads between them


def find(analysis: Analysis) -> Iterator[Finding]:
    for metric, cases in with_each_series(analysis.cases):
        yield from _shorter(metric, cases)
        points = cases[0].series[metric].values()
        ends = dict.fromkeys(pick(points, key=lambda point: point.result.median) for pick in (min, max))
        facts: dict[str, object] = {
            "metric": metric,
            "extremes": [point.result.median for point in ends],
            "places": [point.place for point in ends],
        }
        problems = list(grouped(cases, lambda case: case.peers).values())
        leaders = [_leaders(metric, rivals) for rivals in problems]
        # Counts over several problems would mean nothing.
        counted = leaders[0] if len(problems) == 1 else {}
        facts |= {"compared": len(counted), "leads": list(Counter(filter(None, counted.values())).items())}
        yield Finding(Topic.SERIES, cases[:1], facts, weight=1)
        telling = varying(rivals[0].problem for rivals in problems)
        for rivals, own in zip(problems, leaders, strict=True):
            if len(stretches := _stretches(own)) > 1:
                shared = {name: value for name, value in rivals[0].problem.items() if name in telling}
                facts = {"metric": metric, "stretches": stretches, "shared": shared}
                leading = list(dict.fromkeys(each.case for each in stretches))
                yield Finding(Topic.SERIES, leading, facts, kind="lead-changes", weight=2)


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


def _leaders(metric: MetricNotes, cases: Sequence[CaseResult]) -> dict[Place, CaseResult | None]:
    """Return for each point that all have the case that beats all others there, if one does."""
    places = [at for at in cases[0].series[metric] if all(at in case.series[metric] for case in cases)]
    if len(cases) < 2 or not cases[0].is_ranked_by(metric) or len(places) * len(cases) > _MOST_COMPARED:
        return {}
    leaders, confidence = dict[Place, CaseResult | None](), statistics.jointly(len(places))
    for at in places:
        best, *others = sorted((case.series[metric][at] for case in cases), key=lambda point: point.cost)
        leaders[at] = best.case if all(best.beats(other, confidence) for other in others) else None
    return leaders


def _stretches(leaders: Mapping[Place, CaseResult | None]) -> list[Stretch]:
    led = {at: case for at, case in leaders.items() if case}
    if not all(isinstance(at, float) for at in led):
        return [Stretch(case, places, False) for case, places in grouped(led, led.__getitem__).items()]
    runs = ((case, list(places)) for case, places in groupby(sorted(led, key=float), led.__getitem__))
    return [Stretch(case, places, len(places) > 1) for case, places in runs]
