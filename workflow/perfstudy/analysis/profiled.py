"""What a passed run under a tool shows. The call stacks are not kept, since they can be large."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from perfstudy.analysis import statistics
from perfstudy.analysis.case_results import CaseResult, RunGroup
from perfstudy.analysis.diagnosis import losses
from perfstudy.analysis.diagnosis.loops import placed
from perfstudy.analysis.ranking import Ranking
from perfstudy.readers import Profile, Region, Unreadable
from perfstudy.results.outcomes import BuildResult, RunResult
from perfstudy.spec.judging import WALL_TIME
from perfstudy.store import conditions

DOUBTFUL_OVERHEAD = 1.5
_FEWEST_SAMPLES = 100  # with these, a share is known to about 10 points
_NOTABLE_PART = 0.1  # of the busiest thread's work, which a library's helper thread does not reach


class Profiled:
    def __init__(self, group: RunGroup, run: RunResult, profile: Profile, builds: Mapping[str, Path]) -> None:
        """`builds` has the folders of the study's builds, by name."""
        assert run.outcome.attempt is not None
        self.case, self.tool, self.run, self.attempt = group.case, group.tool, run, run.outcome.attempt
        self.hotspots, self.left_out = profile.hotspots(), profile.left_out
        self.has_stacks, self.samples = bool(profile.stacks), profile.samples
        self.ranks, self.threads = self.case.key.count("ranks"), self.case.key.count("threads")
        on_host = sum(region.seconds for region in profile.regions if region.kind in losses.ON_HOST)
        self.host_seconds = profile.host_seconds or on_host
        self.counters = (*profile.counters, *losses.efficiencies(profile, self.threads))

        self.rank_times = losses.rank_times_of(profile, self.threads)
        self.works = [time.work for time in self.rank_times if time.work]
        # Samples miss the time that a rank sleeps, and a few of them tell nothing.
        has_enough = not self.is_thin or bool(profile.cpu_vector_bits)
        is_telling = has_enough and not self.is_unlike_its_case
        self.rank_losses = losses.rank_losses(self.rank_times) if is_telling else None
        period = on_host / (self.samples or 1)
        self.thread_losses = losses.thread_losses(self.rank_times, self.threads, period)
        self.loops = [placed(loop, self.host_seconds, builds) for loop in profile.loops]
        self.cpu_vector_bits = profile.cpu_vector_bits

        self.overheads: list[float] = []  # each pass's wall time over the median of the plain runs
        self.doubtful = False  # whether the tool slowed the run by much, and by more than noise
        shared = (conditions.only(each.conditions, [*conditions.NODE, "env"]) for each in (run, self.case))
        self.plain_times = plain = self.case.estimate(self.case.rules.notes(WALL_TIME)).passed
        if plain and plain.median > 0 and not conditions.differences(*shared):
            self.overheads = [seconds / plain.median for seconds in self.attempt.record.wall_times]
            seconds = self.overhead * plain.median
            self.doubtful = self.overhead >= DOUBTFUL_OVERHEAD and statistics.is_above(seconds, plain)

        of_the_run = (each for each in self.counters if not each.region)
        self.mpi_share = next((each.value for each in of_the_run if each.name == "mpi_share"), None)
        calls = [region.by_rank for region, _ in self.hotspots if region.kind == "mpi" and region.by_rank]
        by_rank = [sum(seconds) for seconds in zip(*calls, strict=False)]
        self.mpi_share_by_rank = []
        if self.host_seconds and len(by_rank) == self.ranks:
            self.mpi_share_by_rank = [seconds * self.ranks / self.host_seconds for seconds in by_rank]
        self.mpi_imbalance = max(self.mpi_share_by_rank, default=0) - min(self.mpi_share_by_rank, default=0)

    @property
    def overhead(self) -> float:
        """The overhead of the lightest pass, which supplies the times. Heavier passes count events."""
        return min(self.overheads, default=0)

    @property
    def seen_threads(self) -> int:
        """The most threads of a rank that had a notable part in a parallel region."""
        regions = (own for work in self.works for own in work.parallel.values())
        longest = max(regions, key=sum, default=(1.0,))
        return sum(seconds >= _NOTABLE_PART * max(longest) for seconds in longest)

    @property
    def is_unlike_its_case(self) -> bool:
        """Whether it shows other counts than its case. That of an adopted file may only have the defaults."""
        if not self.rank_times:
            return False
        has_too_few = self.threads < self.seen_threads or self.ranks < self.case.key.count("nodes")
        if self.run.adopted and has_too_few:
            return True
        return len(self.rank_times) != self.ranks

    @property
    def is_thin(self) -> bool:
        """Whether it has too few samples for its shares to mean much."""
        return self.samples is not None and self.samples < _FEWEST_SAMPLES

    @property
    def hottest(self) -> list[tuple[Region, float]]:
        """The regions of the GPU, or without one those of the host, each with its share."""
        return self.regions("gpu") or self.regions(*losses.ON_HOST)

    @property
    def busy_cores(self) -> float:
        """How many cores a rank kept busy on average."""
        elapsed = self.counter("elapsed") * self.ranks
        return self.counter("cpu_time") / elapsed if elapsed else 0

    def stacks(self) -> Mapping[str, float]:
        """Read the call stacks again."""
        profile = self.run.profile() if self.has_stacks else None
        return profile.stacks if profile else {}

    def regions(self, *kinds: str) -> list[tuple[Region, float]]:
        return [(region, share) for region, share in self.hotspots if region.kind in kinds and region.seconds]

    def counter(self, name: str) -> float:
        """Return a counter of the whole run, or 0 if there is none."""
        return next((each.value for each in self.counters if each.name == name and not each.region), 0)


def profiles_of(cases: Iterable[CaseResult], builds: Iterable[BuildResult]) -> Iterator[Profiled]:
    folders = {attempt.folder.name: attempt.folder for each in builds if (attempt := each.outcome.attempt)}
    for group in (group for case in cases for group in case.groups.values()):
        for run in group.runs:
            if not run.plain and run.status == "passed":
                try:
                    profile = run.profile() or Profile()  # an empty one still shows the overhead
                except Unreadable:  # its normal form is damaged, and the raw data is elsewhere
                    profile = Profile()
                yield Profiled(group, run, profile, folders)


def best_first(profiles: Iterable[Profiled], rankings: Sequence[Ranking]) -> list[Profiled]:
    """Put the best cases first, and of a case's profiles the most informative."""
    rank = {each.case: index for ranking in rankings for index, each in enumerate(ranking.ranked)}

    def order(each: Profiled) -> tuple[int, ...]:
        flaws = not each.regions("gpu"), each.is_thin, not each.has_stacks, each.doubtful
        return rank.get(each.case, len(rank)), *flaws

    return sorted(profiles, key=order)
