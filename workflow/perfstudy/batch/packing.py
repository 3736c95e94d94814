"""Packing the steps that need the same allocation into one job."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from math import ceil
from string import Template

from perfstudy.spec.machine import Queue, Scheduler

_MARGIN = 60  # seconds for the job to start, and for its last step to be stopped and recorded


@dataclass(frozen=True)
class Shape:
    """The size of an allocation. Steps of one shape can share a job."""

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


@dataclass(frozen=True, eq=False)
class JobRequest:
    """What one job asks of the scheduler, and the steps that it will run."""

    scheduler: Scheduler
    queue: Queue
    steps: Sequence[BatchStep]

    @property
    def shape(self) -> Shape:
        return self.steps[0].shape

    @property
    def seconds(self) -> int:
        warmups = {step.case: step.warmup_seconds for step in self.steps}
        limits = sum(step.seconds - step.warmup_seconds for step in self.steps) + sum(warmups.values())
        pack_time = self.scheduler.pack_time
        seconds = min(ceil((limits + _MARGIN) / 60) * 60, self.scheduler.longest(self.queue))
        # The margin must not push the job past pack_time, which is often a limit of the site's too.
        return ceil(max(min(seconds, pack_time) if limits <= pack_time else seconds, self.queue.min_time))

    @property
    def walltime(self) -> str:
        return f"{self.seconds // 3600:02}:{self.seconds // 60 % 60:02}:{self.seconds % 60:02}"

    @property
    def own_size(self) -> str:
        """The machine's `request` with the counts filled in, or "" if it has none."""
        derived = {"ranks_per_node": self.shape.ranks_per_node, "gpus_per_node": self.shape.gpus_per_node}
        return Template(self.scheduler.request).safe_substitute(asdict(self.shape) | derived)

    @property
    def own_options(self) -> list[str]:
        return [*self.scheduler.options, *self.shape.options]


def pack(scheduler: Scheduler, steps: Iterable[BatchStep]) -> list[JobRequest]:
    """Return the jobs for these steps, the earliest first. Every step must fit a queue."""
    jobs = []
    filling: dict[tuple[Queue, Shape], tuple[list[BatchStep], set[object], float]] = {}
    ordered = sorted(steps, key=lambda step: step.position)
    for first, *others in (group for _, group in groupby(ordered, lambda step: step.turn or id(step))):
        together = [first, *others]
        queue = scheduler.queue_for(first.shape.nodes, sum(step.seconds for step in together))
        queue = queue or scheduler.queue_for(first.shape.nodes, first.seconds)
        assert queue is not None
        members, warm, seconds = filling.get((queue, first.shape), ([], set(), 0.0))
        seconds += sum(step.seconds for step in together)
        seconds -= sum(step.warmup_seconds for step in together if step.case in warm)
        if not members or seconds > min(scheduler.pack_time, scheduler.longest(queue)):
            members, warm, seconds = [], set(), sum(step.seconds for step in together)
            jobs.append(JobRequest(scheduler, queue, members))
        members += together
        warm.update(step.case for step in together)
        filling[queue, first.shape] = members, warm, seconds
    return jobs
