"""What the page shows of a diagnosis: each case's lost efficiency, and the longest loops."""

from collections.abc import Iterator
from textwrap import dedent

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.diagnosis.efficiency import Diagnosis
from perfstudy.analysis.diagnosis.loops import PlacedLoop
from perfstudy.analysis.profiled import Profiled
from perfstudy.grouping import grouped
from perfstudy.report.details import from_both_ends

_MOST_CASES, _MOST_PROFILES, _MOST_LOOPS = 48, 12, 5
_LEAST_SHARE = 0.02
COLOURS = {  # of the parts, as classes of charts.css
    "efficiency": "other",
    "rank imbalance": "c2",
    "communication": "c1",
    "serial": "c4",
    "thread imbalance": "c6",
    "I/O": "c3",
    "growth of the work": "c5",
}
_COUNTERS = {
    "load_balance": "Load balance",
    "communication_efficiency": "Communi\u00adcation",
    "parallel_efficiency": "Parallel efficiency",
    "thread_balance": "Thread balance",
    "serial_share": "Serial share",
    "vector_share": "Vector share",
}


def losses_of(analysis: Analysis) -> Iterator[dict[str, object]]:
    """Yield a chart for each application that runs in parallel or waits for files."""
    for application, own in grouped(analysis.diagnoses, lambda each: each.case.application).items():
        if any(each.parts["efficiency"] < 0.99 for each in own):
            chosen = from_both_ends(analysis, (each.timed for each in own), _MOST_CASES)
            rows = [(each, _counters(each)) for each in own if each.timed in chosen]
            columns = {name: title for name, title in _COUNTERS.items() if any(name in r for _, r in rows)}
            seen = {name for each, _ in rows for name, share in each.parts.items() if share >= 0.002}
            yield {
                "application": application,
                "rows": rows,
                "legend": {name: colour for name, colour in COLOURS.items() if name in seen},
                "columns": columns,
                "more": len(own) - len(rows),
            }


def loops_of(analysis: Analysis) -> dict[str, object]:
    with_loops = (profile for profile in analysis.ranked_profiles if profile.loops)
    one_per_case = [own[0] for own in grouped(with_loops, lambda profile: profile.case).values()]
    chosen = from_both_ends(analysis, one_per_case, _MOST_PROFILES)
    return {"cases": [*map(_loops, chosen)], "more": len(one_per_case) - len(chosen)}


def _loops(profile: Profiled) -> dict[str, object]:
    shown = [each for each in profile.loops[:_MOST_LOOPS] if each.share >= _LEAST_SHARE] or profile.loops[:1]
    rest = profile.loops[len(shown) :]
    return {
        "profile": profile,
        "loops": [(each, *_listing(each)) for each in shown],
        "rest": len(rest),
        "rest_share": sum(each.share for each in rest),
        "outside": 1 - sum(each.share for each in profile.loops),
    }


def _counters(diagnosis: Diagnosis) -> dict[str, float]:
    profiles = filter(None, (diagnosis.sampled, diagnosis.timed))
    return {
        each.name: each.value for profile in profiles for each in profile.counters if each.name in _COUNTERS
    }


def _listing(loop: PlacedLoop) -> tuple[str, int]:
    lines, more = loop.source_lines()
    texts = dedent("\n".join(lines.values())).split("\n")
    width = len(str(max(lines, default=0)))
    return "\n".join(f"{number:>{width}}  {text}" for number, text in zip(lines, texts, strict=False)), more
