"""Conclusions in plain sentences. Each module looks for one kind, and claims only what the data supports."""

from perfstudy.analysis.findings import (
    adaptive,
    baselines,
    failures,
    leaders,
    placement,
    profiles,
    references,
    series,
    trust,
    usage,
)
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import printable
from perfstudy.results.grouping import grouped

__all__ = ["Finding", "Topic", "findings_of"]

_MOST_OF_A_TOPIC = 4


def findings_of(analysis: Analysis) -> list[Finding]:
    """Return the findings, the most important first."""
    modules = (failures, adaptive, leaders, series, references, baselines, trust, placement, usage, profiles)
    found = grouped((each for module in modules for each in module.find(analysis)), lambda each: each.topic)
    chosen = []
    for topic in filter(found.get, Topic):
        texts = [finding.text for finding in found[topic][:_MOST_OF_A_TOPIC]]
        if more := len(found[topic]) - len(texts):
            texts[-1] += f" ({more:,} more like this left out.)"
        chosen += [Finding(topic, " ".join(printable(text).splitlines())) for text in texts]
    return chosen
