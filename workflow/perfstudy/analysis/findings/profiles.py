"""Where the time goes, and which tools disturb it too much to say."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.roofline import points_of
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import counted, listing, number, percent, shortened, span, times
from perfstudy.readers import Region

IMBALANCED = 0.1  # of a rank's time, between the ranks that spend the most and the least in MPI
_NOTABLE_COPIES = 0.25


def find(analysis: Analysis) -> Iterator[Finding]:
    for application in dict.fromkeys(profile.case.application for profile in analysis.profiles):
        own = [profile for profile in analysis.telling_profiles if profile.case.application == application]
        yield from _hotspot([profile for profile in own if profile.regions("cpu", "gpu")])
        yield from _roofline(own)
        parallel = [profile for profile in own if profile.case.place["ranks"] != "1"]
        witnesses = _of_the_best_mpi_tool([profile for profile in parallel if profile.mpi_share is not None])
        yield from _mpi(witnesses)
        yield from _imbalance(witnesses)
    for tool in dict.fromkeys(profile.tool for profile in analysis.profiles):
        yield from _overhead([profile for profile in analysis.profiles if profile.tool == tool])


def _top(profile: Profiled) -> tuple[Region, float]:
    return (profile.regions("gpu") or profile.regions("cpu", "mpi", "io"))[0]


def _hotspot(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    if not profiles:
        return
    first = profiles[0]
    region, share = _top(first)
    views = [(other.tool, *_top(other)) for other in profiles[1:] if other.case is first.case]
    agreeing = [f"{tool} says {percent(part)}" for tool, top, part in views if top.name == region.name]
    text = (
        f"`{shortened(region.name)}` takes {percent(share)} of the {'GPU ' * (region.kind == 'gpu')}time in "
        f"{first.case.label}, by {first.tool}{f' ({listing(agreeing)})' if agreeing else ''}."
    )
    tops = [_top(other)[0].name for other in profiles if other.tool == first.tool]
    if (leads := tops.count(region.name)) > 1:
        text += f" It leads in {leads:,} of {len(tops):,} profiled cases."
    if (copies := sum(part for _, part in first.regions("copy"))) >= _NOTABLE_COPIES:
        text += f" Copies take {percent(copies)}."
    yield Finding(Topic.HOTSPOT, text)


def _roofline(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    point = next((points[0] for profile in profiles if (points := points_of(profile))), None)
    if point:
        text = (
            f"`{shortened(point.region)}` reaches {number(point.gflops)} GFLOP/s "
            f"at {number(point.intensity)} FLOP/byte in {point.profile.case.label}"
        )
        if point.roof and point.attained:
            rate = f"{number(point.roof.rate)} {'GB/s' if point.roof.memory else 'GFLOP/s'}"
            text += f": {percent(point.attained)} of the {point.roof.name} roof above it ({rate})"
        yield Finding(Topic.ROOFLINE, f"{text}.")


def _of_the_best_mpi_tool(profiles: Sequence[Profiled]) -> list[Profiled]:
    """One tool speaks for MPI, so that two findings never quote different runs of a case."""
    ranked = sorted(profiles, key=lambda each: (each.doubtful, not each.mpi_by_rank, each.has_stacks))
    return [profile for profile in profiles if profile.tool == ranked[0].tool]


def _mpi(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    if not profiles:
        return
    shares = {profile: profile.mpi_share or 0.0 for profile in profiles}
    top = max(shares, key=shares.__getitem__)
    calls = top.regions("mpi")
    most = calls and calls[0][0].seconds > sum(call.seconds for call, _ in calls) / 2
    text = f"MPI takes {percent(shares.pop(top))} of the time in {top.case.label}, by the tool {top.tool}"
    text += f", most of it in `{shortened(calls[0][0].name)}`." if most else "."
    if shares:
        text += (
            f" In {counted(len(shares), 'other parallel case')} it takes {span(shares.values(), percent)}."
        )
    yield Finding(Topic.MPI, text)


def _imbalance(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    top = max(profiles, key=lambda profile: profile.mpi_gap, default=None)
    if top and top.mpi_gap >= IMBALANCED:
        shares = top.mpi_share_by_rank
        most, least = max(shares), min(shares)
        text = (
            f"The ranks of {top.case.label} are out of balance: rank {shares.index(most)} spends "
            f"{percent(min(1, most))} of its time in MPI, "
            f"and rank {shares.index(least)} only {percent(least)}."
        )
        yield Finding(Topic.IMBALANCE, text)


def _overhead(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    if doubtful := [profile.overhead for profile in profiles if profile.doubtful and profile.overhead]:
        part = f" in {len(doubtful):,} of {len(profiles):,} cases" if len(doubtful) < len(profiles) else ""
        text = f"Under {profiles[0].tool} a run takes {span(doubtful, times)} as long{part}"
        yield Finding(Topic.OVERHEAD, f"{text}, so its picture may be distorted.")
