"""Adding up a tool's records into a Profile."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from perfstudy.readers.profile import Counter, Kind, Profile, Region

CallPath = tuple[str, ...]  # from the root


def host_kind(name: str) -> Kind:
    return "mpi" if name.startswith(("MPI_", "PMPI_")) else "cpu"


def counter_name(label: str) -> str:
    """One spelling for labels such as `Elapsed time` and `Elapsed Time`."""
    return re.sub(r"\W+", "_", label.lower()).strip("_")


def exclusive(inclusive: Mapping[CallPath, float]) -> dict[CallPath, float]:
    """Each path's time without its children's. Rounding can make them seem longer than it."""
    own = dict(inclusive)
    for path, seconds in inclusive.items():
        if path[:-1] in own:
            own[path[:-1]] -= seconds
    return {path: max(0.0, seconds) for path, seconds in own.items()}


@dataclass
class _Time:
    by_rank: dict[Hashable, float] = field(default_factory=lambda: defaultdict(float))
    calls: int | None = None
    slowest: float | None = None


@dataclass
class _Figure:
    total: float = 0.0
    weight: float = 0.0  # of a mean


class Tally:
    """Records of one region, counter or stack add up. Ranks are listed in the order first seen."""

    def __init__(self) -> None:
        self._regions: dict[tuple[Kind, str], _Time] = defaultdict(_Time)
        self._counters: dict[tuple[str, str, str], _Figure] = defaultdict(_Figure)
        self._stacks: dict[str, float] = defaultdict(float)
        self._ranks: dict[Hashable, None] = {}

    def add(
        self,
        kind: Kind,
        name: str,
        seconds: float,
        calls: int | None = None,
        *,
        rank: Hashable = None,
        slowest: float | None = None,
    ) -> None:
        """`rank` is anything that tells ranks apart. A tool that merges them may state the `slowest`."""
        time = self._regions[kind, name]
        time.slowest = None if time.by_rank else slowest  # maxima do not add up
        time.by_rank[rank] += seconds
        if calls is not None:
            time.calls = (time.calls or 0) + calls
        self._ranks[rank] = None

    def count(self, region: str, name: str, value: float, unit: str = "") -> None:
        self._counters[region, name, unit].total += value

    def average(self, region: str, name: str, value: float, unit: str = "", weight: float = 1.0) -> None:
        if weight > 0:
            self.count(region, name, value * weight, unit)
            self._counters[region, name, unit].weight += weight

    def roofline_point(self, region: str, flops: float, moved: float, seconds: float) -> None:
        """From a region's totals, so once for each. `moved` is in bytes, and 0 if unknown."""
        self.count(region, "flops", flops, "FLOP")
        if moved:
            self.count(region, "bytes", moved, "B")
            self.count(region, "intensity", flops / moved, "FLOP/B")
        if seconds:
            self.count(region, "gflops_per_s", flops / seconds / 1e9, "GFLOP/s")

    def stack(self, frames: Iterable[str], seconds: float) -> None:
        """`frames` starts at the root."""
        if seconds > 0:
            self._stacks[";".join(frame.replace(";", ",") for frame in frames)] += seconds

    def seconds(self, *kinds: Kind) -> float:
        return sum(sum(time.by_rank.values()) for (kind, _), time in self._regions.items() if kind in kinds)

    def count_mpi_share(self, host_seconds: float | None = None) -> None:
        """No figure, rather than zero, where the tool saw no MPI: it may not have been looking."""
        if mpi := self.seconds("mpi"):
            self.count("", "mpi_share", min(1.0, mpi / (host_seconds or self.seconds("cpu", "mpi", "io"))))

    def profile(self, host_seconds: float | None = None) -> Profile:
        ranks = {} if None in self._ranks else self._ranks
        regions = []
        for (kind, name), time in self._regions.items():
            by_rank = tuple(_tidy(time.by_rank.get(rank, 0.0)) for rank in ranks)
            slowest = max(by_rank, default=time.slowest)
            regions.append(
                Region(kind, name, _tidy(sum(time.by_rank.values())), time.calls, slowest, by_rank)
            )
        counters = (
            Counter(region, name, figure.total / (figure.weight or 1), unit)
            for (region, name, unit), figure in self._counters.items()
        )
        return Profile(tuple(regions), tuple(counters), dict(self._stacks), host_seconds)


def _tidy(seconds: float) -> float:
    """Sums leave noise in the last digits, which would show in every table."""
    return round(seconds, 12)
