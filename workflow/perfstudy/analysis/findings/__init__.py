"""Conclusions in plain sentences. Each module looks for one kind, and claims only what the data supports."""

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import (
    adaptive,
    baselines,
    failures,
    leaders,
    placement,
    profiles,
    references,
    scaling,
    series,
    trust,
    usage,
)
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.formatting import printable, shortened
from perfstudy.results.grouping import grouped

__all__ = ["Finding", "Topic", "every_finding", "findings_of"]

_MOST_LINES = {"bad": 8}  # of one topic, by its tone
_USUAL_LINES = 4


def every_finding(analysis: Analysis) -> list[Finding]:
    """Return them all, the most important first."""
    modules = (
        failures,
        adaptive,
        leaders,
        series,
        references,
        baselines,
        scaling,
        trust,
        placement,
        usage,
        profiles,
    )
    found, order = (each for module in modules for each in module.find(analysis)), list(Topic)
    return sorted(found, key=lambda each: (order.index(each.topic), -each.weight))


def findings_of(analysis: Analysis) -> list[Finding]:
    """Return the findings of a report. A topic with many folds the lighter ones into a line."""
    chosen = []
    for topic, own in grouped(every_finding(analysis), lambda each: each.topic).items():
        texts, most = [finding.text for finding in own], _MOST_LINES.get(topic.tone, _USUAL_LINES)
        if len(own) > most:
            briefs = [
                each.brief or shortened(each.text.partition(": ")[0].rstrip("."), 90)
                for each in own[most - 1 :]
            ]
            # Bad news is never left out, however much there is.
            named = briefs if topic.tone == "bad" else [*briefs[:3], *["…"] * bool(briefs[3:])]
            texts[most - 1 :] = [f"{len(briefs):,} more like this: {'; '.join(named)}."]
        chosen += [Finding(topic, " ".join(printable(text).splitlines())) for text in texts]
    return chosen
