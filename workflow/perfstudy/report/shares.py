"""Profiles as stacked bars: hotspots across tools and cases, and MPI time by call and rank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import pandas as pd

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.diagnosis.losses import MPI_ITSELF, ON_HOST
from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import Phrase, counted
from perfstudy.grouping import grouped, summed
from perfstudy.report.details import from_both_ends

_COLOURS = 7
_MOST_CASES = 12  # for each tool
_MOST_RANKS = 16
_MOST_BY_RANK = 4  # profiles that are shown rank by rank
# A chart's title, the kinds of region that a profile needs to appear in it, and the kinds that it shows.
_HOTSPOT_CHARTS = (
    ("GPU kernels and copies", ("gpu", "copy"), ("gpu", "copy")),
    ("time on the CPU", ("cpu", "io"), ON_HOST),
    ("calls to the GPU's runtime", ("api",), ("api",)),
)

Chart = dict[str, object]


@dataclass(frozen=True)
class ShareBar:
    group: str
    label: str
    shares: dict[str, float]  # by region
    total: float | None = None  # a figure to print beside it

    def rest(self, regions: Sequence[str]) -> float:
        """Return the share of all other regions."""
        whole = 1 if self.total is None else self.total
        return max(0, whole - sum(self.shares.get(name, 0) for name in regions))


def hotspot_charts(analysis: Analysis) -> Iterator[Chart]:
    for application, profiles in grouped(analysis.profiles, lambda p: p.case.application).items():
        for title, needed, kinds in _HOTSPOT_CHARTS:
            if fitting := [profile for profile in profiles if profile.regions(*needed)]:
                bars = [ShareBar(p.tool, _label(p), _shares(p, *kinds)) for p in _best(analysis, fitting)]
                yield _chart(f"{application}: {title}", bars, _note(bars, fitting))


def mpi_charts(analysis: Analysis) -> Iterator[Chart]:
    for application, profiles in grouped(analysis.profiles, lambda p: p.case.application).items():
        fitting = [profile for profile in profiles if profile.mpi_share is not None]
        if any(profile.ranks > 1 for profile in fitting):
            # A sampling tool's MPI regions leave out the library's inner functions, so they do not add up.
            bars = [ShareBar(p.tool, _label(p), _mpi_calls(p), p.mpi_share) for p in _best(analysis, fitting)]
            yield _chart(f"{application}: share of the time in MPI", bars, _note(bars, fitting))
    by_rank = [profile for profile in analysis.ranked_profiles if len(profile.mpi_share_by_rank) > 1]
    by_rank.sort(key=lambda profile: profile.has_stacks)
    one_per_case = (own[0] for own in grouped(by_rank, lambda profile: profile.case).values())
    uneven_first = sorted(one_per_case, key=lambda profile: -profile.mpi_imbalance)
    if chosen := uneven_first[:_MOST_BY_RANK]:
        note = f"the {len(chosen)} most uneven of {len(uneven_first):,} cases"
        bars = [bar for profile in chosen for bar in _ranks(profile)]
        yield _chart("Time in MPI, by rank", bars, note if len(chosen) < len(uneven_first) else "")


def overheads_of(analysis: Analysis) -> list[object]:
    rows = [(p.tool, p.overhead, p.doubtful, len(p.overheads)) for p in analysis.profiles if p.overheads]
    tools = pd.DataFrame(rows, columns=["tool", "ratio", "doubtful", "passes"]).groupby("tool", sort=False)
    ratios = tools["ratio"].agg(typical="median", ratios=list)
    return list(ratios.join(tools.agg({"doubtful": "any", "passes": "first"})).reset_index().itertuples())


def _label(profile: Profiled) -> str:
    return profile.case.label_without(["application"])


def _best(analysis: Analysis, profiles: Sequence[Profiled]) -> Iterator[Profiled]:
    """Yield each tool's profiles of the best and the slowest cases, in the study's order."""
    for own in grouped(profiles, lambda profile: profile.tool).values():
        best = from_both_ends(analysis, own, _MOST_CASES)
        yield from (profile for profile in own if profile in best)


def _shares(profile: Profiled, *kinds: str) -> dict[str, float]:
    return summed((region.name, share) for region, share in profile.regions(*kinds))


def _mpi_calls(profile: Profiled) -> dict[str, float]:
    """Return the shares without MPI's own start and end, which `mpi_share` leaves out too."""
    return {name: share for name, share in _shares(profile, "mpi").items() if not name.startswith(MPI_ITSELF)}


def _ranks(profile: Profiled) -> Iterator[ShareBar]:
    """Yield a bar for each rank. Of many, those between the least and the most MPI time share one."""
    totals = profile.mpi_share_by_rank
    whole, group = profile.host_seconds / len(totals), Phrase(profile.tool, ": ", profile.case.label)
    calls = [region for region, _ in profile.regions("mpi") if len(region.by_rank) == len(totals)]

    def bar(label: str, ranks: Sequence[int]) -> ShareBar:
        shares = {call.name: fmean(call.by_rank[rank] for rank in ranks) / whole for call in calls}
        return ShareBar(group, label, shares, min(1, fmean(totals[rank] for rank in ranks)))

    between = sorted(range(len(totals)), key=totals.__getitem__)[_MOST_RANKS // 2 : -_MOST_RANKS // 2]
    for rank in sorted(set(range(len(totals))).difference(between)):
        yield bar(f"rank {rank}", [rank])
    if between:
        yield bar(f"{counted(len(between), 'more rank')}, on average", between)


def _note(bars: Sequence[ShareBar], profiles: Sequence[Profiled]) -> str:
    if len(bars) == len(profiles):
        return ""
    return f"the best and the slowest cases: {len(bars):,} of {len(profiles):,} profiles in hotspots.csv"


def _chart(title: str, bars: list[ShareBar], note: str) -> Chart:
    visible = {name: None for bar in bars for name, share in bar.shares.items() if share >= 0.005}
    shares = pd.DataFrame([bar.shares for bar in bars], columns=[*visible], dtype=float)
    coloured = list((shares.max() + shares.sum() / len(bars)).nlargest(_COLOURS).index)
    return {"title": title, "regions": coloured, "bars": bars, "note": note}
