"""Conclusions as records. Each module looks for one kind, and claims only what the data supports."""

from dataclasses import replace

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import (
    adopted_files,
    crowding,
    failures,
    hotspots,
    leaders,
    outliers,
    predicted,
    reference_values,
    resources,
    roofs,
    scaling,
    series,
    side_by_side,
    trust,
    unlike_nodes,
    why_slow,
)
from perfstudy.analysis.findings.finding import Finding, Topic

__all__ = ["Finding", "Topic", "findings_of"]

_MODULES = (
    failures,
    adopted_files,
    leaders,
    series,
    outliers,
    reference_values,
    side_by_side,
    scaling,
    predicted,
    trust,
    crowding,
    unlike_nodes,
    resources,
    hotspots,
    why_slow,
    roofs,
)


def findings_of(analysis: Analysis) -> list[Finding]:
    """Return them all, the most important first."""
    found, order = (each for module in _MODULES for each in module.find(analysis)), list(Topic)
    labelled = (replace(each, labels=analysis.labels) for each in found)
    return sorted(labelled, key=lambda each: (order.index(each.topic), -each.weight))
