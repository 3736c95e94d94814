"""Adding up a tool's records into a Profile."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from perfstudy.readers.profile import Counter, Profile, Region, RegionKind

CallPath = tuple[str, ...]  # from the root


def host_kind(name: str) -> RegionKind:
    return "mpi" if name.startswith(("MPI_", "PMPI_")) else "cpu"


def counter_name(label: str) -> str:
    """Give one spelling to labels such as `Elapsed time` and `Elapsed Time`."""
    return re.sub(r"\W+", "_", label.lower()).strip("_")


def exclusive(inclusive: Mapping[CallPath, float]) -> dict[CallPath, float]:
    """Subtract from each path's time that of its children, but not below zero, as rounding could."""
    own = dict(inclusive)
    for path, seconds in inclusive.items():
        if path[:-1] in own:
            own[path[:-1]] -= seconds
    return {path: max(0.0, seconds) for path, seconds in own.items()}


@dataclass
class RooflineSums:
    flops: float = 0.0
    moved: float = 0.0  # bytes; 0 if unknown
    seconds: float = 0.0


@dataclass
class _Time:
    by_rank: dict[Hashable, float] = field(default_factory=lambda: defaultdict(float))
    calls: int | None = None
    slowest: float | None = None


class Tally:
    """Records of one region, counter or stack add up. Ranks are listed in the order first seen."""

    def __init__(self) -> None:
        self._regions: dict[tuple[RegionKind, str], _Time] = defaultdict(_Time)
        self._counters: dict[tuple[str, str, str], float] = defaultdict(float)
        self._weights: dict[tuple[str, str, str], float] = defaultdict(float)  # of those that are means
        self._stacks: dict[str, float] = defaultdict(float)
        self._ranks: dict[Hashable, None] = {}
        self.samples = 0

    def add(
        self,
        kind: RegionKind,
        name: str,
        seconds: float,
        calls: int | None = None,
        *,
        rank: Hashable = None,
        slowest: float | None = None,
    ) -> None:
        """Add a region's time. `rank` is any key for a rank; a tool that merges ranks gives `slowest`."""
        time = self._regions[kind, name]
        time.slowest = None if time.by_rank else slowest  # maxima do not add up
        time.by_rank[rank] += seconds
        if calls is not None:
            time.calls = (time.calls or 0) + calls
        self._ranks[rank] = None

    def add_rank(self, rank: Hashable) -> None:
        """Note a rank that has no time in any region."""
        self._ranks[rank] = None

    def add_tree(self, records: Iterable[tuple[CallPath, float, int]], rank: Hashable = None) -> None:
        """Add the regions and stacks of a call tree, given as (path, inclusive seconds, calls)."""
        inclusive, calls = defaultdict[CallPath, float](float), defaultdict[CallPath, int](int)
        for path, seconds, count in records:
            inclusive[path] += seconds
            calls[path] += count
        for path, seconds in exclusive(inclusive).items():
            self.add("cpu", path[-1], seconds, calls[path], rank=rank)
            self.stack(path, seconds)

    def count(self, region: str, name: str, value: float, unit: str = "") -> None:
        self._counters[region, name, unit] += value

    def average(self, region: str, name: str, value: float, unit: str = "", weight: float = 1.0) -> None:
        if weight > 0:
            self.count(region, name, value * weight, unit)
            self._weights[region, name, unit] += weight

    def roofline_point(self, region: str, sums: RooflineSums) -> None:
        """Add a region's rate and intensity. Call it once for each region, with its totals."""
        self.count(region, "flops", sums.flops, "FLOP")
        if sums.moved:
            self.count(region, "bytes", sums.moved, "B")
            self.count(region, "intensity", sums.flops / sums.moved, "FLOP/B")
        if sums.seconds:
            self.count(region, "gflops_per_s", sums.flops / sums.seconds / 1e9, "GFLOP/s")

    def stack(self, from_root: Iterable[str], seconds: float) -> None:
        if seconds > 0:
            self._stacks[";".join(frame.replace(";", ",") for frame in from_root)] += seconds

    def seconds(self, *kinds: RegionKind) -> float:
        return sum(sum(time.by_rank.values()) for (kind, _), time in self._regions.items() if kind in kinds)

    def count_mpi_share(self, host_seconds: float | None = None) -> None:
        """Add `mpi_share`, unless the tool saw no MPI: it may not have been looking."""
        if mpi := self.seconds("mpi"):
            self.count("", "mpi_share", min(1.0, mpi / (host_seconds or self.seconds("cpu", "mpi", "io"))))

    def profile(self, host_seconds: float | None = None, covered: int | None = None) -> Profile:
        """`covered` is the number of ranks, where the keys given to `add` do not tell it."""
        ranks = {} if None in self._ranks else self._ranks
        regions = []
        for (kind, name), time in self._regions.items():
            by_rank = tuple(_tidy(time.by_rank.get(rank, 0.0)) for rank in ranks)
            slowest = max(by_rank, default=time.slowest)
            seconds = _tidy(sum(time.by_rank.values()))
            regions.append(Region(kind, name, seconds, time.calls, slowest, by_rank))
        counters = (
            Counter(region, name, total / self._weights.get((region, name, unit), 1), unit)
            for (region, name, unit), total in self._counters.items()
        )
        return Profile(
            tuple(regions),
            tuple(counters),
            dict(self._stacks),
            host_seconds,
            covered or len(ranks) or None,
            self.samples or None,
        )


def _tidy(seconds: float) -> float:
    """Round off the noise that sums leave in the last digits, which would show in every table."""
    return round(seconds, 12)
