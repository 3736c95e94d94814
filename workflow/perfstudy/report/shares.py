"""Profiles as stacked bars: hotspots across tools and cases, and MPI time by call and rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import pandas as pd

from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.study import Analysis

_COLOURS = 7
_MOST_CASES = 12  # for each tool
_MOST_RANKS = 16
_MOST_BY_RANK = 4  # charts


@dataclass(frozen=True)
class Bar:
    group: str
    label: str
    shares: dict[str, float]  # by region
    total: float | None = None  # a figure to print beside it

    def rest(self, regions: Sequence[str]) -> float:
        """The share of all other regions."""
        whole = 1 if self.total is None else self.total
        return max(0, whole - sum(self.shares.get(name, 0) for name in regions))


@dataclass(frozen=True)
class Chart:
    title: str
    regions: list[str]  # those with a colour of their own
    bars: list[Bar]
    note: str = ""


@dataclass(frozen=True)
class Overhead:
    tool: str
    ratios: list[float]  # one for each profiled case
    doubtful: int
    passes: int

    @property
    def typical(self) -> float:
        return median(self.ratios)


def hotspot_charts(analysis: Analysis) -> list[Chart]:
    charts = []
    for application, profiles in _by_application(analysis).items():
        for title, needed, kinds in (
            ("GPU kernels and copies", ("gpu", "copy"), ("gpu", "copy")),
            ("time on the CPU", ("cpu", "io"), ("cpu", "mpi", "io")),
            ("calls to the GPU's runtime", ("api",), ("api",)),
        ):
            fitting = [profile for profile in profiles if profile.regions(*needed)]
            bars = [Bar(p.tool, _label(p), _shares(p, *kinds)) for p in _few(analysis, fitting)]
            charts += _chart(f"{application}: {title}", bars, len(fitting), "profiles")
    return charts


def mpi_charts(analysis: Analysis) -> list[Chart]:
    charts = []
    for application, profiles in _by_application(analysis).items():
        fitting = [profile for profile in profiles if profile.mpi_share is not None]
        if any(profile.case.place["ranks"] != "1" for profile in fitting):
            # A sampling tool's MPI regions leave out the library's inner functions, so they do not add up.
            bars = [
                Bar(p.tool, _label(p), _between_start_and_end(p), p.mpi_share)
                for p in _few(analysis, fitting)
            ]
            charts += _chart(f"{application}: share of the time in MPI", bars, len(fitting), "profiles")
    by_rank: dict[object, Profiled] = {}
    for profile in sorted(analysis.telling_profiles, key=lambda profile: profile.has_stacks):
        if len(profile.mpi_share_by_rank) > 1:
            by_rank.setdefault(profile.case, profile)
    if chosen := sorted(by_rank.values(), key=lambda profile: profile.mpi_gap, reverse=True)[:_MOST_BY_RANK]:
        bars = [bar for profile in chosen for bar in _ranks(profile)]
        charts += _chart("By rank", bars, sum(len(profile.mpi_by_rank) for profile in chosen), "ranks")
    return charts


def overheads_of(analysis: Analysis) -> list[Overhead]:
    tools: dict[str, list[Profiled]] = {}
    for profile in analysis.profiles:
        if profile.overhead is not None:
            tools.setdefault(profile.tool, []).append(profile)
    return [
        Overhead(tool, [p.overhead or 0 for p in own], sum(p.doubtful for p in own), len(own[0].overheads))
        for tool, own in tools.items()
    ]


def _by_application(analysis: Analysis) -> dict[str, list[Profiled]]:
    grouped: dict[str, list[Profiled]] = {}
    for profile in analysis.profiles:
        grouped.setdefault(profile.case.application, []).append(profile)
    return grouped


def _label(profile: Profiled) -> str:
    return profile.case.label_without(["application"])


def _few(analysis: Analysis, profiles: Sequence[Profiled]) -> list[Profiled]:
    """Tool by tool, those of the best cases, in the study's order."""
    rank = {profile: index for index, profile in enumerate(analysis.telling_profiles)}
    chosen = []
    for tool in dict.fromkeys(profile.tool for profile in profiles):
        own = [profile for profile in profiles if profile.tool == tool]
        best = set(sorted(own, key=rank.__getitem__)[:_MOST_CASES])
        chosen += [profile for profile in own if profile in best]
    return chosen


def _shares(profile: Profiled, *kinds: str) -> dict[str, float]:
    return {region.name: share for region, share in reversed(profile.regions(*kinds)[:30])}


def _between_start_and_end(profile: Profiled) -> dict[str, float]:
    """The MPI share leaves out MPI's own start and end, so its bar does too."""
    calls = _shares(profile, "mpi").items()
    return {name: share for name, share in calls if not name.startswith(("MPI_Init", "MPI_Finalize"))}


def _ranks(profile: Profiled) -> list[Bar]:
    """Of many ranks, those that spend the least and the most in MPI."""
    seconds = profile.mpi_by_rank
    ranks = sorted(range(len(seconds)), key=seconds.__getitem__)
    del ranks[_MOST_RANKS // 2 : max(_MOST_RANKS // 2, len(ranks) - _MOST_RANKS // 2)]
    whole = profile.host_seconds / len(seconds)
    calls = [region for region, _ in profile.regions("mpi") if len(region.by_rank) == len(seconds)]
    return [
        Bar(
            f"{profile.tool}: {profile.case.label}",
            f"rank {rank}",
            {call.name: call.by_rank[rank] / whole for call in calls},
            min(1, profile.mpi_share_by_rank[rank]),
        )
        for rank in sorted(ranks)
    ]


def _chart(title: str, bars: list[Bar], of: int, noun: str) -> list[Chart]:
    if not bars:
        return []
    shares = pd.DataFrame([bar.shares for bar in bars], dtype=float)
    visible = shares.loc[:, shares.max() >= 0.005]
    regions = list((visible.max() + visible.sum() / len(bars)).nlargest(_COLOURS).index)
    return [Chart(title, regions, bars, f"{len(bars):,} of {of:,} {noun}" if len(bars) < of else "")]
