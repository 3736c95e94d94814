"""What a scheduler offers, and what is asked of it."""

from dataclasses import dataclass
from math import ceil, inf


@dataclass(frozen=True)
class Queue:
    name: str | None = None  # None: the site's default
    min_nodes: int = 1
    max_nodes: int | None = None
    min_time: float = 0
    max_time: float | None = None
    max_jobs: int | None = None


@dataclass(frozen=True)
class Shape:
    """The size of an allocation. Tasks of one shape can share one."""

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
class Site:
    kind: str
    account: str | None = None
    queues: tuple[Queue, ...] = (Queue(),)
    request: str = ""  # replaces the size options; the fields of a shape expand as $names
    options: tuple[str, ...] = ()
    exclusive: bool = True
    max_jobs: int = 20
    max_time: float | None = None
    pack_time: float = 3600
    poll: float = 30
    record_wait: float = 30

    def longest(self, queue: Queue) -> float:
        return min(self.max_time or inf, queue.max_time or inf)

    def queue_for(self, nodes: int, seconds: float) -> Queue | None:
        """The first that fits."""
        for queue in self.queues:
            if queue.min_nodes <= nodes <= (queue.max_nodes or inf) and seconds <= self.longest(queue):
                return queue
        return None


@dataclass(frozen=True)
class Request:
    site: Site
    queue: Queue
    shape: Shape
    seconds: int

    @property
    def walltime(self) -> str:
        return f"{self.seconds // 3600:02}:{self.seconds // 60 % 60:02}:{self.seconds % 60:02}"
