"""Where the time goes, and which tools disturb it too much to say."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis import claims
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.roofline import points_of
from perfstudy.formatting import counted, listing, number, percent, shortened, span, times
from perfstudy.results.grouping import grouped
from perfstudy.spec.judging import WALL_TIME

IMBALANCED = 0.1  # the gap between the largest and the smallest MPI share of a rank
_SHORTEST = 0.2  # seconds of a rank, below which its shares are mostly its start
_NOTABLE_COPIES = 0.25


def find(analysis: Analysis) -> Iterator[Finding]:
    for application in dict.fromkeys(profile.case.application for profile in analysis.profiles):
        own = [profile for profile in analysis.ranked_profiles if profile.case.application == application]
        yield from _hotspot([profile for profile in own if profile.regions("cpu", "gpu")])
        yield from _roofline(own)
        parallel = [profile for profile in own if profile.case.identity["ranks"] != "1"]
        if with_mpi := [
            profile for profile in parallel if profile.mpi_share is not None and not profile.is_thin
        ]:
            # Only one tool is quoted, so that the two findings never rest on different runs of a case.
            tool = min(with_mpi, key=lambda p: (p.doubtful, not p.mpi_share_by_rank, p.has_stacks)).tool
            yield from _mpi([profile for profile in with_mpi if profile.tool == tool])
    for profiles in grouped(analysis.profiles, lambda profile: profile.tool).values():
        yield from _overhead(profiles)


def _hotspot(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    if not profiles:
        return
    first = profiles[0]
    region, share = first.hottest[0]
    if first.is_thin:
        text = (
            f"The profile of {first.case.label} by {first.tool} has {counted(first.samples or 0, 'sample')}"
        )
        yield Finding(Topic.THIN_PROFILE, f"{text}, too few to say where the time goes. Lengthen the run.")
        return
    profiles = [profile for profile in profiles if not profile.is_thin]
    views = [(other.tool, *other.hottest[0]) for other in profiles[1:] if other.case is first.case]
    agreeing = [f"{tool} says {percent(part)}" for tool, top, part in views if top.name == region.name]
    text = (
        f"`{shortened(region.name)}` takes {percent(share)} of the {'GPU ' * (region.kind == 'gpu')}time in "
        f"{first.case.label}, by {first.tool}{f' ({listing(agreeing)})' if agreeing else ''}."
    )
    tops = [other.hottest[0][0].name for other in profiles if other.tool == first.tool]
    if (leads := tops.count(region.name)) > 1:
        text += f" It leads in {leads:,} of {len(tops):,} profiled cases."
    if (copies := sum(part for _, part in first.regions("copy"))) >= _NOTABLE_COPIES:
        text += f" Copies take {percent(copies)}."
    yield Finding(Topic.HOTSPOT, text, claim=claims.stays_hottest(first))


def _roofline(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    point = next((points[0] for profile in profiles if (points := points_of(profile))), None)
    if point:
        text = (
            f"`{shortened(point.region)}` reaches {number(point.gflops)} GFLOP/s "
            f"at {number(point.intensity)} FLOP/byte in {point.profile.case.label}"
        )
        if point.roof and point.attained:
            text += (
                f": {percent(point.attained)} of the {point.roof.name} roof above it ({point.roof.rate_text})"
            )
        yield Finding(Topic.ROOFLINE, f"{text}.")


def _mpi(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    shares = {profile: profile.mpi_share or 0.0 for profile in profiles}
    top = max(shares, key=shares.__getitem__)
    calls = top.regions("mpi")
    most = calls and calls[0][0].seconds > sum(call.seconds for call, _ in calls) / 2
    text = f"MPI takes {percent(shares.pop(top))} of the time in {top.case.label}, by the tool {top.tool}"
    text += f", most of it in `{shortened(calls[0][0].name)}`." if most else "."
    if shares:
        others = counted(len(shares), "other parallel case")
        text += f" In {others} it takes {span(shares.values(), percent)}."
    yield Finding(Topic.MPI, text)

    top = max(profiles, key=lambda profile: profile.mpi_imbalance)
    plain = top.case.sample(WALL_TIME)
    # On a noisy machine, any one run has a rank that is held up.
    is_long = top.host_seconds >= _SHORTEST * len(top.mpi_share_by_rank)
    if is_long and top.mpi_imbalance >= max(IMBALANCED, 2 * plain.scatter if plain else 0):
        ranks = top.mpi_share_by_rank
        high, low = max(ranks), min(ranks)
        text = (
            f"In one run, the ranks of {top.case.label} are out of balance: rank {ranks.index(high)} "
            f"spends {percent(min(1, high))} of its time in MPI, and rank {ranks.index(low)} only "
            f"{percent(low)}."
        )
        yield Finding(Topic.IMBALANCE, text)


def _overhead(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    if doubtful := [profile.overhead for profile in profiles if profile.doubtful]:
        part = f" in {len(doubtful):,} of {len(profiles):,} cases" if len(doubtful) < len(profiles) else ""
        text = (
            f"Under {profiles[0].tool} a run takes {span(doubtful, times)} as long{part}, in one run of each"
        )
        yield Finding(Topic.OVERHEAD, f"{text}, so its picture may be distorted.")
