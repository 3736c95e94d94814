"""Where a series starts and ends, which case leads along it, and whether one is shorter than the others."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis import statistics
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.formatting import counted, listing, quantity
from perfstudy.results.grouping import grouped
from perfstudy.results.numbers import Place, at_text
from perfstudy.spec.tree import Text

_MOST_COMPARED = 20_000  # numbers; beyond it a lead at some point says nothing


def find(analysis: Analysis) -> Iterator[Finding]:
    pairs = ((metric, case) for case in analysis.cases for metric in case.series)
    for (_, metric), own in grouped(pairs, lambda pair: (pair[1].application, pair[0])).items():
        cases = [case for _, case in own]
        yield from _shorter(metric, cases)
        yield Finding(Topic.SERIES, f"{_course(metric, cases[0])}{_leads(metric, cases)}")


def _shorter(metric: str, cases: Sequence[CaseResult]) -> Iterator[Finding]:
    longest = max(cases, key=lambda case: len(case.series[metric]))
    whole, spec = list(longest.series[metric]), longest.rules.metrics[Text(metric)]
    short = [
        case
        for case in cases
        if len(own := list(case.series[metric])) < len(whole) and own == whole[: len(own)]
    ]
    if short and not spec.count and not spec.expr:
        count = len(short[0].series[metric])
        more = f" So it does in {counted(len(short) - 1, 'more case')}." * (len(short) > 1)
        yield Finding(
            Topic.SHORT_SERIES,
            f"The {metric} of {short[0].label} ends{at_text(longest.rules.by(metric), whole[count - 1])}, "
            f"after {count:,} of the {len(whole):,} points of {longest.label}.{more} "
            "If it is cut off, `count` makes that a failure; if not, `count: any` says so.",
        )


def _course(metric: str, case: CaseResult) -> str:
    points, by, unit = case.series[metric], case.rules.by(metric), case.rules.unit(metric)
    low, high = (pick(points, key=lambda at: points[at].median) for pick in (min, max))
    ends = (f"{quantity(points[at].median, unit)}{at_text(by, at)}" for at in dict.fromkeys([low, high]))
    verb = "is" if low == high else "ranges from"
    return f"In {case.label}, {metric} {verb} {' to '.join(ends)}."


def _leads(metric: str, cases: Sequence[CaseResult]) -> str:
    places = [at for at in cases[0].series[metric] if all(at in case.series[metric] for case in cases)]
    rules = cases[0].rules
    same_problem = len({tuple(map(c.identity.get, ["machine", *rules.rank_within])) for c in cases}) == 1
    if (
        not cases[1:]
        or metric not in rules.judged
        or not same_problem
        or not 0 < len(places) * len(cases) <= _MOST_COMPARED
    ):
        return ""
    sign, confidence = -1 if rules.higher_is_better(metric) else 1, statistics.jointly(len(places))

    def leader(at: Place) -> CaseResult | None:
        best, *others = sorted(cases, key=lambda case: sign * case.series[metric][at].median)
        pairs = ((other.series[metric][at], best.series[metric][at])[::sign] for other in others)
        clear = all(statistics.exceeds(larger, smaller, confidence) for larger, smaller in pairs)
        return best if clear and not any(map(best.differences, others)) else None

    won = grouped(places, leader)
    leads = [f"{case.label} is the best at {len(own):,}" for case, own in won.items() if case]
    if not leads:
        return f" No case leads beyond noise at any of the {counted(len(places), 'point')}."
    return f" Of the {counted(len(places), 'point')}, {listing(leads)}."
