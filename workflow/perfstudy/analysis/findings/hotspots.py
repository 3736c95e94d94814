"""Where the time goes, and which tools disturb it too much to say."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.profiled import Profiled
from perfstudy.grouping import grouped

_NOTABLE_COPIES = 0.25


def find(analysis: Analysis) -> Iterator[Finding]:
    for application in dict.fromkeys(profile.case.application for profile in analysis.profiles):
        own = [profile for profile in analysis.ranked_profiles if profile.case.application == application]
        if timed := [profile for profile in own if profile.regions("cpu", "gpu")]:
            yield _hotspot(timed)
        parallel = (profile for profile in own if profile.ranks > 1 and profile.mpi_share is not None)
        if with_mpi := [profile for profile in parallel if profile.rank_losses or not profile.is_thin]:
            # Only one tool is quoted, since each measures the share in its own way.
            tool = min(with_mpi, key=lambda p: (p.doubtful, not p.mpi_share_by_rank, p.has_stacks)).tool
            yield _mpi([profile for profile in with_mpi if profile.tool == tool])
    for tool, profiles in grouped(analysis.profiles, lambda profile: profile.tool).items():
        if doubtful := [profile for profile in profiles if profile.doubtful]:
            facts = {"tool": tool, "overheads": [each.overhead for each in doubtful], "total": len(profiles)}
            yield Finding(Topic.OVERHEAD, [each.case for each in doubtful], facts)


def _hotspot(profiles: Sequence[Profiled]) -> Finding:
    first = profiles[0]
    if first.is_thin:
        return Finding(Topic.THIN_PROFILE, [first.case], {"tool": first.tool, "samples": first.samples})
    region, share = first.hottest[0]
    profiles = [profile for profile in profiles if not profile.is_thin]
    agreeing = [profile for profile in profiles if profile.hottest[0][0].name == region.name]
    copies = sum(part for _, part in first.regions("copy"))
    facts = {
        "tool": first.tool,
        "region": region.name,
        "share": share,
        "is_on_gpu": region.kind == "gpu",
        "other_tools": {each.tool: each.hottest[0][1] for each in agreeing[1:] if each.case is first.case},
        "count": sum(each.tool == first.tool for each in agreeing),
        "total": sum(each.tool == first.tool for each in profiles),
        "copy_share": copies if copies >= _NOTABLE_COPIES else None,
    }
    return Finding(Topic.HOTSPOT, [first.case], facts, evidence=[first])


def _mpi(profiles: Sequence[Profiled]) -> Finding:
    top, *others = sorted(profiles, key=lambda profile: -(profile.mpi_share or 0))
    calls = [call for call, _ in top.regions("mpi")]
    is_mostly_one = bool(calls) and calls[0].seconds > sum(call.seconds for call in calls) / 2
    facts = {
        "tool": top.tool,
        "share": top.mpi_share,
        "region": calls[0].name if is_mostly_one else None,
        "waiting_share": top.rank_losses.imbalance if top.rank_losses else None,
        "other_shares": sorted(each.mpi_share or 0.0 for each in others),
    }
    return Finding(Topic.MPI, [top.case], facts)
