"""What a passed run under a tool shows. The call stacks are not kept, since they can be large."""

from perfstudy.analysis import statistics
from perfstudy.analysis.case_results import RunGroup
from perfstudy.readers import Profile, Region
from perfstudy.results.outcomes import RunResult
from perfstudy.spec.judging import WALL_TIME
from perfstudy.store import conditions

DOUBTFUL_OVERHEAD = 1.5
_FEWEST_SAMPLES = 100  # with these, a share is known to about 10 points


class Profiled:
    def __init__(self, group: RunGroup, run: RunResult, profile: Profile) -> None:
        assert run.outcome.attempt is not None
        self.case, self.tool, self.run, self.attempt = group.case, group.tool, run, run.outcome.attempt
        self.hotspots, self.counters, self.has_stacks = (
            profile.hotspots(),
            profile.counters,
            bool(profile.stacks),
        )
        self.samples = profile.samples
        on_host = sum(region.seconds for region in profile.regions if region.kind in ("cpu", "mpi", "io"))
        self.host_seconds = profile.host_seconds or on_host

        self.overheads: list[float] = []  # each pass's wall time over the median of the plain runs
        self.doubtful = False  # whether the tool slowed the run by much, and by more than noise
        shared = (conditions.only(each.conditions, [*conditions.NODE, "env"]) for each in (run, self.case))
        if (
            (plain := self.case.sample(WALL_TIME))
            and plain.median > 0
            and not conditions.differences(*shared)
        ):
            self.overheads = [seconds / plain.median for seconds in self.attempt.record.wall_times]
            seconds = self.overhead * plain.median
            self.doubtful = self.overhead >= DOUBTFUL_OVERHEAD and statistics.is_above(seconds, plain)

        self.mpi_share = next(
            (c.value for c in self.counters if c.name == "mpi_share" and not c.region), None
        )
        calls = [region.by_rank for region, _ in self.hotspots if region.kind == "mpi" and region.by_rank]
        by_rank = [sum(seconds) for seconds in zip(*calls, strict=False)]
        known = self.host_seconds and len(by_rank) == int(self.case.identity["ranks"])
        self.mpi_share_by_rank = [seconds * len(by_rank) / self.host_seconds for seconds in by_rank if known]
        self.mpi_imbalance = max(self.mpi_share_by_rank, default=0) - min(self.mpi_share_by_rank, default=0)

    @property
    def overhead(self) -> float:
        """The overhead of the lightest pass, which supplies the times. Heavier passes count events."""
        return min(self.overheads, default=0)

    @property
    def is_thin(self) -> bool:
        """Whether it has too few samples for its shares to mean much."""
        return self.samples is not None and self.samples < _FEWEST_SAMPLES

    @property
    def hottest(self) -> list[tuple[Region, float]]:
        """The regions of the GPU, or without one those of the host, each with its share."""
        return self.regions("gpu") or self.regions("cpu", "mpi", "io")

    def regions(self, *kinds: str) -> list[tuple[Region, float]]:
        return [(region, share) for region, share in self.hotspots if region.kind in kinds and region.seconds]

    def counter(self, name: str) -> float:
        """Return a counter of the whole run, or 0 if there is none."""
        return next((each.value for each in self.counters if each.name == name and not each.region), 0)
