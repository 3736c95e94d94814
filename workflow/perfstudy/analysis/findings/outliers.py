"""The few points that differ in a series whose others are alike, such as the slow ones among 200 nodes."""

from collections.abc import Iterator, Mapping
from statistics import median

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.results.numbers import Place, place_text

_FEWEST = 8  # points
_ALIKE = 0.05  # the most that like points scatter, and the least by which an outlier differs
_DEVIATIONS = 5
_LARGEST_SHARE = 0.25


def find(analysis: Analysis) -> Iterator[Finding]:
    for case in analysis.cases:
        for metric, points in case.measured_series.items():
            values = {at: point.result.median for at, point in points.items()}
            if len(values) >= _FEWEST and (places := _outliers(values)):
                places.sort(key=lambda at: -points[at].cost)
                facts = {
                    "metric": metric,
                    "median": median(values.values()),
                    "outliers": [(at, values[at]) for at in places],
                    "points": [*map(place_text, places)],
                    "values": [values[at] for at in places],
                    "count": len(places),
                    "total": len(values),
                }
                yield Finding(Topic.OUTLIERS, [case], facts, weight=len(places))


def _outliers(values: Mapping[Place, float]) -> list[Place]:
    middle = median(values.values())
    scatter = 1.4826 * median(abs(value - middle) for value in values.values())  # a robust deviation
    if scatter > _ALIKE * abs(middle):
        return []
    reach = max(_DEVIATIONS * scatter, _ALIKE * abs(middle))
    found = [at for at, value in values.items() if abs(value - middle) > reach]
    return [] if len(found) > _LARGEST_SHARE * len(values) or _is_a_bend(found, values) else found


def _is_a_bend(found: list[Place], values: Mapping[Place, float]) -> bool:
    """A curve along numbers may be level and then rise, which several points at its end show."""
    if len(found) < 2 or not all(isinstance(at, float) for at in values):
        return False
    ordered = sorted(values, key=float)
    return set(found) in (set(ordered[: len(found)]), set(ordered[-len(found) :]))
