"""Adding up a tool's records into a Profile."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from perfstudy.readers.profile import Counter, Kind, Profile, Region


def host_kind(name: str) -> Kind:
    return "mpi" if name.startswith(("MPI_", "PMPI_")) else "cpu"


@dataclass
class _Sum:
    seconds: dict[Hashable, float] = field(default_factory=lambda: defaultdict(float))  # by rank
    calls: int | None = None


class Tally:
    """Records of one region, counter or stack add up. Ranks are listed in the order first seen."""

    def __init__(self) -> None:
        self._regions: dict[tuple[Kind, str], _Sum] = defaultdict(_Sum)
        self._counters: dict[tuple[str, str, str], float] = defaultdict(float)
        self._stacks: dict[str, float] = defaultdict(float)
        self._ranks: dict[Hashable, None] = {}

    def add(
        self, kind: Kind, name: str, seconds: float, calls: int | None = None, rank: Hashable = None
    ) -> None:
        """`rank` is anything that tells ranks apart, or None where the tool has merged them."""
        total = self._regions[kind, name]
        total.seconds[rank] += seconds
        if calls is not None:
            total.calls = (total.calls or 0) + calls
        self._ranks[rank] = None

    def count(self, region: str, name: str, value: float, unit: str = "") -> None:
        self._counters[region, name, unit] += value

    def stack(self, frames: Iterable[str], seconds: float) -> None:
        """`frames` starts at the root."""
        if seconds > 0:
            self._stacks[";".join(frame.replace(";", ",") for frame in frames)] += seconds

    def seconds(self, *kinds: Kind) -> float:
        return sum(sum(total.seconds.values()) for (kind, _), total in self._regions.items() if kind in kinds)

    def count_mpi_share(self, host_seconds: float | None = None) -> None:
        """No figure, rather than zero, where the tool saw no MPI: it may not have been looking."""
        if mpi := self.seconds("mpi"):
            self.count("", "mpi_share", min(1.0, mpi / (host_seconds or self.seconds("cpu", "mpi", "io"))))

    def profile(self, host_seconds: float | None = None) -> Profile:
        regions = []
        for (kind, name), total in self._regions.items():
            by_rank = (
                () if None in self._ranks else tuple(total.seconds.get(rank, 0.0) for rank in self._ranks)
            )
            seconds = sum(total.seconds.values())
            regions.append(Region(kind, name, seconds, total.calls, max(by_rank, default=None), by_rank))
        counters = (
            Counter(region, name, value, unit) for (region, name, unit), value in self._counters.items()
        )
        return Profile(tuple(regions), tuple(counters), dict(self._stacks), host_seconds)
