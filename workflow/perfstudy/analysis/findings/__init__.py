"""Conclusions in plain sentences. Each module looks for one kind, and says only what the data bears."""

from collections import Counter

from perfstudy.analysis.findings import baselines, failures, leaders, profiles, references, trust
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import printable

__all__ = ["Finding", "Topic", "findings_of"]

_MOST_OF_A_TOPIC = 4


def findings_of(analysis: Analysis) -> list[Finding]:
    """The most important first."""
    modules = (failures, leaders, references, baselines, trust, profiles)
    found = [finding for module in modules for finding in module.find(analysis)]
    totals = Counter(finding.topic for finding in found)
    chosen = []
    for topic in Topic:
        texts = [finding.text for finding in found if finding.topic is topic][:_MOST_OF_A_TOPIC]
        if more := totals[topic] - len(texts):
            texts[-1] += f" ({more:,} more like this left out.)"
        chosen += [Finding(topic, " ".join(printable(text).splitlines())) for text in texts]
    return chosen
