"""Nodes that are slower than the others, and differences between cases that may be their nodes' doing."""

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.nodes import NOTABLE, Allocation, Nodes
from perfstudy.analysis.statistics import Sample, jointly, sample_of


def find(analysis: Analysis) -> Iterator[Finding]:
    for nodes in dict.fromkeys(case.nodes for case in analysis.cases):
        yield from _slow(nodes)
    rivals = [(ranking.first, each) for ranking in analysis.merit_rankings for each in ranking.ranked[1:]]
    rivals += [(base.merit, case.merit) for case, base in analysis.baselines.items()]
    if pairs := [(one, other) for one, other in rivals if one.is_confounded_with(other)]:
        one, other = pairs[0]
        cases = dict.fromkeys(each.case for pair in pairs for each in pair)
        medians = sorted([one.result.median, other.result.median])
        facts = {"nodes": [each.case.nodes.usual(each.case) for each in (one, other)]}
        yield Finding(Topic.NODES, [*cases], facts | {"factor": medians[1] / medians[0]}, kind="other-nodes")


def _slow(nodes: Nodes) -> Iterator[Finding]:
    """Hold each run against the median of its own case on the other nodes."""
    ratios: dict[Allocation, list[float]] = defaultdict(list)
    cases: dict[Allocation, list[CaseResult]] = defaultdict(list)
    for case, costs in nodes.costs.items():
        for here, own in costs.items():
            if others := [median(theirs) for there, theirs in costs.items() if there != here]:
                ratios[here] += [math.exp(min(cost - median(others), 700)) for cost in own]
                cases[here].append(case)
    for here, sample in ((here, sample_of(own)) for here, own in ratios.items()):
        if _is_clearly_slower(sample, among=len(ratios)):
            facts = {"nodes": here, "factor": sample.median, "runs": sample.n}
            yield Finding(Topic.NODES, cases[here], facts, kind="slow-node", weight=sample.median)


def _is_clearly_slower(ratios: Sample, among: int) -> bool:
    bounds = ratios.interval_at(jointly(among))
    return bounds is not None and bounds[0] > NOTABLE
