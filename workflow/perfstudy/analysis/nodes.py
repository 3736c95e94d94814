"""How much of a difference between two cases their nodes or their jobs could make."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import permutations
from statistics import median
from typing import TYPE_CHECKING

from perfstudy.analysis.statistics import FEWEST
from perfstudy.grouping import grouped
from perfstudy.store.placement import nodes_of

if TYPE_CHECKING:
    from perfstudy.analysis.case_results import CaseResult

Allocation = tuple[str, ...]  # the nodes of one run

UNKNOWN = 1.5  # how many times slower than another a node is allowed to be, while no case has run on both
BETWEEN_JOBS = 1.1  # the same for two jobs on the same nodes, whose neighbours and load differ
NOTABLE = 1.05  # a factor that is worth telling of


class Nodes:
    """Where the timed runs of one machine's cases ran. Outside of jobs they all ran in the same place."""

    def __init__(self, cases: Sequence["CaseResult"]) -> None:
        self._cases = cases

    @cached_property
    def costs(self) -> dict["CaseResult", dict[Allocation, list[float]]]:
        """The logarithms of each case's figures of merit, signed so that higher is worse."""
        found = {}
        for case in self._cases:
            records = {run.repeat: run.outcome.record for run in case.plain if run.pooled}
            if in_jobs := {n: nodes_of(record) for n, record in records.items() if record["job_id"]}:
                sign = case.merit.metric.sign
                values = {repeat: value for repeat, value in case.merit.by_repeat.items() if value > 0}
                repeats = grouped(in_jobs.keys() & values.keys(), in_jobs.__getitem__)
                found[case] = {at: [sign * math.log(values[n]) for n in own] for at, own in repeats.items()}
        return found

    def usual(self, case: "CaseResult") -> Allocation:
        """Return the nodes of most of its repeats, and so those of its median."""
        costs = self.costs.get(case, {})
        return max(sorted(costs), key=lambda nodes: len(costs[nodes]), default=())

    def doubt(self, one: "CaseResult", other: "CaseResult") -> float:
        """Return the factor by which their nodes alone could set two cases apart."""
        if not self.costs:
            return 1
        here, there = self.usual(one), self.usual(other)
        if len(here) != len(there):  # more nodes are always other nodes
            return 1
        if here == there:
            return BETWEEN_JOBS if self._ran_in_other_jobs(one, other) else 1
        if gaps := self._gaps.get((here, there)):
            return math.exp(abs(median(gaps)))
        is_in_the_scatter = min(len(self.costs[one]), len(self.costs[other])) >= FEWEST
        return 1 if is_in_the_scatter else UNKNOWN

    def is_assumed(self, one: "CaseResult", other: "CaseResult") -> bool:
        """Whether their doubt is only an allowance, since no run tells how far their places differ."""
        return self.doubt(one, other) > 1 and (self.usual(one), self.usual(other)) not in self._gaps

    def _ran_in_other_jobs(self, one: "CaseResult", other: "CaseResult") -> bool:
        """With several jobs on each side, the scatter has the jobs in it."""
        own, theirs = self._jobs.get(one, set()), self._jobs.get(other, set())
        return own.isdisjoint(theirs) and 0 < min(len(own), len(theirs)) < FEWEST

    @cached_property
    def _jobs(self) -> dict["CaseResult", set[str]]:
        return {
            case: {run.outcome.record["job_id"] for run in case.plain if run.pooled} for case in self.costs
        }

    @cached_property
    def _gaps(self) -> dict[tuple[Allocation, Allocation], list[float]]:
        """What each case that ran in two places says of them."""
        usual, gaps = set(map(self.usual, self.costs)), defaultdict(list)
        for costs in self.costs.values():
            for here, there in permutations(usual.intersection(costs), 2):
                gaps[here, there].append(median(costs[here]) - median(costs[there]))
        return gaps
