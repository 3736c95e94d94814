"""Nodes that are slower than the others, and differences between cases that may be their nodes' doing."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.estimates import Estimate
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.nodes import NOTABLE, Allocation, Nodes
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.statistics import Sample, jointly, sample_of

_FAR = 10  # times the largest deviation of the other runs


def find(analysis: Analysis) -> Iterator[Finding]:
    for nodes in dict.fromkeys(case.nodes for case in analysis.cases):
        yield from _slow(nodes)
    rivals = [(ranking.first, each) for ranking in analysis.merit_rankings for each in ranking.ranked[1:]]
    rivals += [(base.merit, case.merit) for case, base in analysis.baselines.items()]
    if pairs := [(one, other) for one, other in rivals if one.is_confounded_with(other)]:
        one, other = pairs[0]
        cases = dict.fromkeys(each.case for pair in pairs for each in pair)
        yield Finding(Topic.NODES, [*cases], _facts(one, other), kind="other-nodes")
    elif ranking := next(filter(_has_a_doubtful_lead, analysis.merit_rankings), None):
        one, other = ranking.ranked[:2]
        yield Finding(Topic.NODES, [one.case, other.case], _facts(one, other), kind="apart")


def _facts(one: Estimate, other: Estimate) -> dict[str, object]:
    low, high = sorted([one.result.median, other.result.median])
    nodes = [each.case.nodes.usual(each.case) for each in (one, other)]
    return {"nodes": nodes, "factor": high / low, "allowed": one.doubt_by_nodes(other)}


def _has_a_doubtful_lead(ranking: Ranking) -> bool:
    """Whether its leader ran elsewhere than the next, and wins by under twice the allowance for that."""
    if not ranking.ranked[1:] or not ranking.first.beats(second := ranking.ranked[1]):
        return False
    gain, doubt = ranking.first.gain_over(second), ranking.first.doubt_by_nodes(second)
    is_assumed = doubt > 1 and ranking.first.case.nodes.is_assumed(ranking.first.case, second.case)
    return is_assumed and gain is not None and gain.size < 2 * doubt


def _slow(nodes: Nodes) -> Iterator[Finding]:
    """Compare each run with the median of its own case on the other nodes."""
    ratios: dict[Allocation, list[float]] = defaultdict(list)
    scatter: dict[Allocation, list[float]] = defaultdict(list)  # of those cases' other runs, in logarithms
    cases: dict[Allocation, list[CaseResult]] = defaultdict(list)
    for case, costs in nodes.costs.items():
        for here, own in costs.items():
            if others := [theirs for there, theirs in costs.items() if there != here]:
                usual = median(map(median, others))
                ratios[here] += [math.exp(min(cost - usual, 700)) for cost in own]
                scatter[here] += [abs(cost - usual) for theirs in others for cost in theirs if theirs[1:]]
                cases[here].append(case)
    for here, own in ratios.items():
        sample = sample_of(own)
        if _is_clearly_slower(sample, scatter[here], among=len(ratios)):
            facts = {"nodes": here, "factor": sample.median, "runs": sample.n}
            yield Finding(Topic.NODES, cases[here], facts, kind="slow-node", weight=sample.median)


def _is_clearly_slower(ratios: Sample, scatter: Sequence[float], among: int) -> bool:
    """Two runs have no interval, so both must lie far outside the scatter of the others."""
    if bounds := ratios.interval_at(jointly(among)):
        return bounds[0] > NOTABLE
    least = min(ratios.values)
    return ratios.n == 2 and len(scatter) >= 4 and least > NOTABLE and math.log(least) > _FAR * max(scatter)
