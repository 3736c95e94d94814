"""What a run under a tool shows, without the call stacks, which can be large."""

from dataclasses import dataclass
from functools import cached_property

from perfstudy.analysis.cases import CaseResult
from perfstudy.formatting import assignments
from perfstudy.readers import Counter, Profile, Region
from perfstudy.results.outcomes import RunResult
from perfstudy.spec.judging import WALL_TIME

DOUBTFUL_OVERHEAD = 1.5


@dataclass(frozen=True, eq=False)
class Profiled:
    case: CaseResult
    run: RunResult
    tool: str  # with those of its variables that the study sweeps
    hotspots: list[tuple[Region, float]]
    counters: tuple[Counter, ...]
    host_seconds: float
    has_stacks: bool

    @classmethod
    def of(cls, case: CaseResult, run: RunResult, tool: str, profile: Profile) -> "Profiled":
        on_host = sum(region.seconds for region in profile.regions if region.kind in ("cpu", "mpi", "io"))
        seconds = profile.host_seconds or on_host
        return cls(case, run, tool, profile.hotspots(), profile.counters, seconds, bool(profile.stacks))

    @cached_property
    def overheads(self) -> list[float]:
        """Each pass's wall time over the median of the plain runs."""
        plain, attempt = self.case.sample(WALL_TIME), self.run.outcome.attempt
        if not (plain and plain.median > 0 and attempt):
            return []
        return [seconds / plain.median for seconds in attempt.record.wall_times]

    @property
    def overhead(self) -> float | None:
        """That of the lightest pass. A heavier one counts events, and does not supply the times."""
        return min(self.overheads, default=None)

    @property
    def doubtful(self) -> bool:
        """Whether the tool slowed the run by much, and by more than the plain runs differ."""
        plain = self.case.sample(WALL_TIME)
        if not (plain and self.overhead):
            return False
        return self.overhead >= DOUBTFUL_OVERHEAD and self.overhead * plain.median > plain.values[-1]

    @cached_property
    def mpi_share(self) -> float | None:
        return next((c.value for c in self.counters if c.name == "mpi_share" and not c.region), None)

    @cached_property
    def mpi_by_rank(self) -> list[float]:
        """The seconds that each rank spends in MPI. Empty if the tool does not tell ranks apart."""
        calls = [region.by_rank for region, _ in self.hotspots if region.kind == "mpi" and region.by_rank]
        by_rank = [sum(seconds) for seconds in zip(*calls, strict=False)]
        return by_rank if len(by_rank) == int(self.case.place["ranks"]) else []

    @cached_property
    def mpi_share_by_rank(self) -> list[float]:
        """The part of each rank's time that it spends in MPI. Empty where that is unknown."""
        if not self.host_seconds:
            return []
        return [seconds * len(self.mpi_by_rank) / self.host_seconds for seconds in self.mpi_by_rank]

    @property
    def mpi_gap(self) -> float:
        """Between the largest of those shares and the smallest."""
        return max(self.mpi_share_by_rank, default=0) - min(self.mpi_share_by_rank, default=0)

    def regions(self, *kinds: str) -> list[tuple[Region, float]]:
        return [(region, share) for region, share in self.hotspots if region.kind in kinds and region.seconds]


def tool_label(run: RunResult, swept: set[str]) -> str:
    """`swept` are the variables of tools that take several values."""
    values = {name: value for name, value in run.entry.tool_variables.items() if name in swept}
    return f"{run.entry.tool} {assignments(values)}".rstrip()
