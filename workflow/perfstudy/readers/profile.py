"""The form that every profile takes, whichever tool collected it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

RegionKind = Literal["cpu", "mpi", "gpu", "copy", "api", "io"]

# Kernels, API calls and host code overlap in time, so a share is taken within one timeline.
TIMELINE = {"cpu": "host", "mpi": "host", "io": "host", "gpu": "device", "copy": "device", "api": "api"}


class Unreadable(Exception):
    """A profile cannot be read. The message names the file and the cause, in one line."""


@dataclass(frozen=True)
class Region:
    """A function, loop, timer, kernel, copy or call, with the time spent in it alone."""

    kind: RegionKind
    name: str
    seconds: float  # exclusive, summed over ranks and threads
    calls: int | None = None
    max_seconds: float | None = None  # the slowest rank's
    by_rank: tuple[float, ...] = ()  # seconds of each rank, where the tool tells them apart


@dataclass(frozen=True)
class Counter:
    """A number other than a region's time. An empty region means the whole run.

    The report knows these names, whichever reader gives them: `mpi_share` (0 to 1), `bytes_read` and
    `bytes_written`; `gflops_per_s` and `intensity` (FLOP/byte) for a point of a roofline; and
    `roof_gflops_per_s` and `roof_gbytes_per_s` for a roof, whose name is the region.
    """

    region: str
    name: str
    value: float
    unit: str = ""


@dataclass(frozen=True)
class Work:
    """The seconds that a rank's threads computed, without their waiting."""

    functions: Mapping[str, float]
    serial: Mapping[str, float]  # by function, outside all parallel regions
    parallel: Mapping[str, tuple[float, ...]]  # by region: the seconds of each thread that took part
    locked: float = 0.0  # of the parallel seconds, those spent asking for locks


@dataclass(frozen=True)
class RankTime:
    """Where one rank's wall time went. With MPI, it runs from MPI_Init to MPI_Finalize."""

    elapsed: float
    in_mpi: float = 0.0  # without MPI's I/O
    in_io: float = 0.0
    io_calls: int = 0
    queued: float = 0.0  # the largest share of the time for which one of its threads had no core
    crowding: tuple[float, int] | None = None  # the case's threads that wanted its CPUs, and those CPUs
    work: Work | None = None


@dataclass(frozen=True)
class SourceLine:
    function: str
    file: str
    line: int
    body: tuple[int, ...] = ()  # the lines of this function that the loop's instructions come from


@dataclass(frozen=True)
class Loop:
    function: str  # whose machine code holds it
    seconds: float  # without its inner loops, summed over ranks and threads
    vector_bits: int | None  # 0 if it is scalar, and None if that is not known
    element_bits: int = 0  # of its floating-point numbers, or 0 if it computes with none
    walks_memory: bool = False
    places: tuple[SourceLine, ...] = ()  # its line, then those that it was inlined from
    flags: tuple[str, ...] = ()  # that shaped its code, with the level of optimisation first
    remark: str = ""  # the compiler's reason why it is scalar


@dataclass(frozen=True)
class Profile:
    regions: tuple[Region, ...] = ()
    counters: tuple[Counter, ...] = ()
    stacks: Mapping[str, float] = field(default_factory=dict)  # "main;solve;step": exclusive seconds
    host_seconds: float | None = None  # all host time, where the regions cover only part of it or overlap
    ranks: int | None = None  # how many it covers, where the tool tells
    samples: int | None = None  # how many its times rest on, for a sampling tool
    rank_times: tuple[RankTime, ...] = ()
    loops: tuple[Loop, ...] = ()  # the longest first
    cpu_vector_bits: int | None = None  # the widest that its processor has
    left_out: tuple[str, ...] = ()  # what the tool could not see, as keys of the report's sentences

    def hotspots(self) -> list[tuple[Region, float]]:
        """Return each region with its share (0 to 1) of its timeline, the longest first."""
        totals = dict.fromkeys(TIMELINE.values(), 0.0)
        for region in self.regions:
            totals[TIMELINE[region.kind]] += region.seconds
        totals["host"] = self.host_seconds or totals["host"]
        ranked = sorted(self.regions, key=lambda region: (-region.seconds, region.name))
        return [(each, min(1.0, each.seconds / (totals[TIMELINE[each.kind]] or 1.0))) for each in ranked]
