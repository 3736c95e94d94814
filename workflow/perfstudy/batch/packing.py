"""Packing steps into jobs. A job is sized by what its steps are expected to take, plus one whole limit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import groupby
from math import ceil, floor, inf
from statistics import median
from string import Template

from perfstudy.spec.machine import Queue, Scheduler

_MARGIN = 60  # seconds for the job to start, and for its last step to be stopped and recorded
_RESERVE = 10  # seconds of the margin that no step may use
_SLACK = 1.25  # a step may take this much longer than expected
_SPARE = 0.7  # of the work: what further jobs may add to the time asked for, which so stays under twice it
_LONG = 1 / 3  # a step is long if it takes this share of its limit
_MOST_STEPS = 2000  # Slurm takes no script over 4 MB


@dataclass(frozen=True)
class Shape:
    """The size of an allocation."""

    nodes: int = 1
    ranks: int = 1
    threads: int = 1
    gpus: int = 0
    options: tuple[str, ...] = ()

    @property
    def ranks_per_node(self) -> int:
        return ceil(self.ranks / self.nodes)

    @property
    def gpus_per_node(self) -> int:
        return ceil(self.gpus / self.nodes)

    def filled_in(self, request: str) -> str:
        """Expand the counts in a machine's `request`."""
        derived = {"ranks_per_node": self.ranks_per_node, "gpus_per_node": self.gpus_per_node}
        return Template(request).safe_substitute(asdict(self) | derived)


@dataclass(frozen=True)
class BatchStep:
    """A step that is to run in a job."""

    record: str  # the path of its record, by which the next driver finds it in the ledger
    command: str
    shape: Shape
    seconds: float  # its time limit, which the step enforces itself
    position: tuple[int, str]  # steps run in this order
    case: object = None
    warmup_seconds: float = 0  # the part of `seconds` that only the first step of its case needs in a job
    turn: str = ""  # steps that share one go into the same job
    whole_nodes: object = None  # steps with the same can share a job, whatever their shapes
    expected: float | None = None  # seconds, by the runs of its case so far
    timeout_mark: str = ""  # names the files that tell all jobs whether its case has timed out or passed


Turn = Sequence[BatchStep]
Guesses = Mapping[object, float]  # seconds by case, where a step that still runs says more than `expected`


@dataclass(frozen=True, eq=False)
class JobRequest:
    """What one job asks of the scheduler, and the steps that it will run."""

    scheduler: Scheduler
    queue: Queue
    steps: Sequence[BatchStep]
    allowance: float = inf  # the seconds that `max_node_hours` leaves for its steps

    @cached_property
    def is_mixed(self) -> bool:
        return len({step.shape for step in self.steps}) > 1

    @cached_property
    def shape(self) -> Shape:
        """For steps of several shapes, the most ranks of any. `cores_per_node` then covers their threads."""
        first = self.steps[0].shape
        if not self.is_mixed:
            return first
        threads = first.threads if self.scheduler.request else 1  # where `request` has them, all are alike
        return replace(first, ranks=max(step.shape.ranks for step in self.steps), threads=threads)

    @property
    def cores_per_node(self) -> int:
        return max(step.shape.ranks_per_node * step.shape.threads for step in self.steps)

    @cached_property
    def limits(self) -> list[float]:
        """The most that each step can take in this job."""
        warm: set[object] = set()
        limits = []
        for step in self.steps:
            limits.append(step.seconds - step.warmup_seconds if step.case in warm else step.seconds)
            warm.add(step.case)
        return limits

    @cached_property
    def needs(self) -> list[float]:
        """The time that must be left for each step to start. The first of a turn needs that of all."""
        needs: list[float] = []
        for turn in turns_of(self.steps):
            limits = self.limits[len(needs) : len(needs) + len(turn)]
            needs += [sum(limits), *limits[1:]]
        return needs

    @cached_property
    def seconds(self) -> int:
        elapsed = latest_end = 0.0
        for step, limit, need in zip(self.steps, self.limits, self.needs, strict=True):
            latest_end = max(latest_end, elapsed + need)
            starts = limit / (step.seconds - step.warmup_seconds)
            elapsed += limit if step.expected is None else min(limit, _SLACK * step.expected * starts)
        margin = _MARGIN if any(step.expected is None for step in self.steps) else _RESERVE
        wanted = min(max(latest_end + margin, max(self.needs) + _MARGIN), self.allowance + _MARGIN)
        seconds = min(_whole_minutes(wanted), _longest_job(self.scheduler, self.queue, max(self.needs)))
        return ceil(max(seconds, self.queue.min_time))

    @property
    def node_seconds(self) -> float:
        """The most that its steps can spend."""
        return self.shape.nodes * min(self.seconds, self.allowance, sum(self.limits))

    def start_before(self) -> Iterator[int]:
        """Yield the second of the job from which each step no longer fits."""
        for need in self.needs:
            yield floor(min(self.seconds - min(_RESERVE, need / 10), self.allowance) - need)

    @property
    def walltime(self) -> str:
        return f"{self.seconds // 3600:02}:{self.seconds // 60 % 60:02}:{self.seconds % 60:02}"

    @property
    def own_size(self) -> str:
        """The machine's `request` with the counts filled in, or "" if it has none."""
        return self.shape.filled_in(self.scheduler.request)

    @property
    def own_options(self) -> list[str]:
        return [*self.scheduler.options, *self.shape.options]


class Pool:
    """The steps that could all run in one job, if it were long enough."""

    def __init__(self, scheduler: Scheduler, queue: Queue, turns: list[Turn], guesses: Guesses) -> None:
        self._scheduler, self.queue, self.turns, self._guesses = scheduler, queue, turns, guesses
        self.steps = [step for turn in turns for step in turn]
        known = {step.case: step.expected for step in self.steps if step.expected is not None}
        known |= {step.case: guesses[step.case] for step in self.steps if step.case in guesses}
        self._typical = median(known.values()) if known else 0.0

    def work(self, turn: Turn) -> float:
        """Guess the seconds that these steps take. One of an unknown case is like the others."""
        is_risky = 2 * _limit(turn) >= self._scheduler.pack_time  # a wrong guess costs a second wait
        total = 0.0
        for step in turn:
            guess = self._guesses.get(step.case, step.expected)
            if guess is None:
                guess = step.seconds if is_risky else self._typical
            total += min(guess, step.seconds)
        return total

    def jobs(self, side_by_side: int = 0) -> list[JobRequest]:
        """Cut the steps in their order, so that the repeats of a case are spread over the jobs."""
        works = [self.work(turn) for turn in self.turns]
        share = sum(works) / (side_by_side or self._side_by_side(works))
        cut: list[list[BatchStep]] = []
        done = work = limits = longest = 0.0  # all but the first are of the last job
        for turn, own in zip(self.turns, works, strict=True):
            limit = _limit(turn)
            room = _longest_job(self._scheduler, self.queue, max(longest, limit))
            is_full = min(limits, _SLACK * work + _RESERVE) + limit > room or not self._scheduler.pack_time
            has_its_share = done + own / 2 > share * len(cut)
            if not cut or is_full or has_its_share or len(cut[-1]) >= _MOST_STEPS:
                cut.append([])
                work = limits = longest = 0.0
            cut[-1] += turn
            done, work, limits, longest = done + own, work + own, limits + limit, max(longest, limit)
        return [JobRequest(self._scheduler, self.queue, steps) for steps in cut]

    def _side_by_side(self, works: Sequence[float]) -> int:
        """Each further job asks for one more limit, which only enough work or long steps make up for."""
        affordable = 1 + floor(_SPARE * sum(works) / (max(map(_limit, self.turns)) + _MARGIN))
        long = [turn for turn, work in zip(self.turns, works, strict=True) if work >= _LONG * _limit(turn)]
        wanted = max(self._by_limits(long), min(affordable, self._by_limits(self.turns)))
        return min(wanted, self._scheduler.max_jobs, self.queue.max_jobs or wanted)

    def _by_limits(self, turns: Iterable[Turn]) -> int:
        """Count the jobs that it takes if each has one shape, and room for every limit."""
        room = min(self._scheduler.pack_time, self._scheduler.longest(self.queue))
        counts = Counter((turn[0].shape, max(1, room // _limit(turn))) for turn in turns)
        return sum(ceil(count / in_one_job) for (_, in_one_job), count in counts.items())


def turns_of(steps: Iterable[BatchStep]) -> list[Turn]:
    """Group steps that are in order. One that is in no turn is a turn by itself."""
    return [list(turn) for _, turn in groupby(steps, lambda step: step.turn or id(step))]


def pools(scheduler: Scheduler, steps: Iterable[BatchStep], guesses: Guesses) -> list[Pool]:
    """Every step must fit a queue."""
    alike: dict[tuple[Queue, object], list[Turn]] = {}
    for turn in turns_of(sorted(steps, key=lambda step: step.position)):
        first = turn[0]
        queue = scheduler.queue_for(first.shape.nodes, _limit(turn))
        queue = queue or scheduler.queue_for(first.shape.nodes, first.seconds)
        assert queue is not None
        alike.setdefault((queue, first.whole_nodes or first.shape), []).append(turn)
    return [Pool(scheduler, queue, turns, guesses) for (queue, _), turns in alike.items()]


def pack(
    scheduler: Scheduler, steps: Iterable[BatchStep], guesses: Guesses | None = None
) -> list[JobRequest]:
    """Return the jobs for these steps, the earliest first."""
    jobs = (job for pool in pools(scheduler, steps, guesses or {}) for job in pool.jobs())
    return sorted(jobs, key=lambda job: job.steps[0].position)


def guess_while_running(step: BatchStep, elapsed: float) -> float:
    """The first run of a case that has used a fifth of its limit is taken to need all of it."""
    if step.expected is not None:
        return max(step.expected, elapsed)
    return step.seconds if elapsed >= step.seconds / 5 else elapsed


def _longest_job(scheduler: Scheduler, queue: Queue, limit: float) -> float:
    """`pack_time` is often a limit of the site's too. A job passes it only as far as is known to be safe."""
    longest, half = scheduler.longest(queue), scheduler.pack_time / 2
    if longest < inf and limit > half:
        return min(_whole_minutes(limit + max(half, _MARGIN)), longest)
    if limit > scheduler.pack_time:
        return _whole_minutes(limit + _MARGIN)
    return min(scheduler.pack_time, longest)


def _limit(turn: Turn) -> float:
    return sum(step.seconds for step in turn)


def _whole_minutes(seconds: float) -> int:
    return ceil(seconds / 60) * 60
