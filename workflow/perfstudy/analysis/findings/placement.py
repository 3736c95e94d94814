"""Threads or ranks that share a core or a GPU, although the case has enough of them."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.formatting import counted, listing
from perfstudy.results.grouping import grouped
from perfstudy.store.placement import Rank


def find(analysis: Analysis) -> Iterator[Finding]:
    for describe in (_shared_cores, _shared_gpus):
        found = [
            (case, text)
            for case in analysis.cases
            for ranks in grouped(case.placement, lambda rank: rank.host).values()
            if (text := describe(case, ranks))
        ]
        if found:
            others = len({case for case, _ in found}) - 1
            more = f" So it is in {counted(others, 'more case')}." * bool(others)
            yield Finding(Topic.PLACEMENT, f"In {found[0][0].label}, {found[0][1]}{more}")


def _shared_cores(case: CaseResult, ranks: Sequence[Rank]) -> str:
    threads = int(case.identity["threads"])
    for cores in sorted({rank.cores for rank in ranks}, key=len):
        confined = [rank for rank in ranks if rank.cores <= cores]
        if len(confined) * threads > len(cores):
            who = (
                f"the {len(confined) * threads} threads of {_named(confined)}"
                if threads > 1
                else _named(confined)
            )
            is_bound = case.identity.get("bind") == "cores"
            fix = "The node has too few cores" if is_bound else "If the node has enough, set `bind: cores`"
            return f"{who} share {counted(len(cores), 'core')} of {ranks[0].host}. {fix}."
    return ""


def _shared_gpus(case: CaseResult, ranks: Sequence[Rank]) -> str:
    if int(case.identity["gpus"]) >= int(case.identity["ranks"]):
        for gpus, users in grouped(ranks, lambda rank: rank.gpus).items():
            if gpus and len(users) > gpus.count(",") + 1:
                return (
                    f"{_named(users)} share GPU {gpus} of {ranks[0].host}. Check the launcher's GPU binding."
                )
    return ""


def _named(ranks: Sequence[Rank]) -> str:
    return f"rank{'s' * (len(ranks) > 1)} {listing(str(rank.number) for rank in ranks)}"
