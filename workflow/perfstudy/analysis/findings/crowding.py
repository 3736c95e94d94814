"""Threads or ranks that share a core, or a GPU although the case has enough of them."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.grouping import grouped
from perfstudy.store.placement import Rank, crowded


def find(analysis: Analysis) -> Iterator[Finding]:
    for kind, facts_of in (("shared-cores", _shared_cores), ("shared-gpus", _shared_gpus)):
        found: dict[CaseResult, dict[str, object]] = {}
        for case in analysis.cases:
            for host, ranks in grouped(case.placement, lambda rank: rank.host).items():
                if facts := facts_of(case, ranks):
                    found.setdefault(case, facts | {"host": host})
        if found:
            facts = next(iter(found.values()))
            yield Finding(Topic.PLACEMENT, [*found], facts, kind=kind, cause="oversubscribed")


def _shared_cores(case: CaseResult, ranks: Sequence[Rank]) -> dict[str, object] | None:
    threads = case.key.count("threads")
    if not (found := crowded(ranks, threads)):
        return None
    confined, cores = found
    was_checked = any(run.outcome.record["bound"] for run in case.runs)
    counts = {"threads": len(confined) * threads, "cores": len(cores)}
    return {"ranks": [rank.number for rank in confined], **counts, "was_checked": was_checked}


def _shared_gpus(case: CaseResult, ranks: Sequence[Rank]) -> dict[str, object] | None:
    if case.key.count("gpus") >= case.key.count("ranks"):
        for gpus, users in grouped(ranks, lambda rank: rank.gpus).items():
            if gpus and len(users) > gpus.count(",") + 1:
                return {"ranks": [rank.number for rank in users], "gpus": gpus}
    return None
