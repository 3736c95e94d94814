"""Putting tasks that need the same allocation into one."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

from perfstudy.batch.site import Queue, Request, Shape, Site
from perfstudy.batch.task import Task

_MARGIN = 60  # seconds for the job to start, and for the last task to be stopped and recorded


@dataclass(frozen=True)
class Pack:
    request: Request
    tasks: tuple[Task, ...]

    @property
    def node_hours(self) -> float:
        return self.request.shape.nodes * self.request.seconds / 3600


def packs(site: Site, tasks: Iterable[Task]) -> list[Pack]:
    """Every task must fit a queue. The packs that hold the earliest turns come first."""
    groups: list[tuple[Queue, list[Task]]] = []
    filling: dict[tuple[Queue, Shape], tuple[list[Task], float]] = {}
    for task in sorted(tasks, key=lambda task: task.turn):
        queue = site.queue_for(task.shape.nodes, task.seconds)
        assert queue is not None
        members, seconds = filling.get((queue, task.shape), ([], 0.0))
        if not members or seconds + task.seconds > min(site.pack_time, site.longest(queue)):
            members, seconds = [], 0.0
            groups.append((queue, members))
        members.append(task)
        filling[queue, task.shape] = members, seconds + task.seconds
    return [Pack(_request(site, queue, members), tuple(members)) for queue, members in groups]


def _request(site: Site, queue: Queue, tasks: list[Task]) -> Request:
    limits = sum(task.seconds for task in tasks)
    seconds: float = ceil((limits + _MARGIN) / 60) * 60
    # The margin must not push a request over a round figure, which is often a limit that we were not told of.
    seconds = min(seconds, site.longest(queue), site.pack_time if limits <= site.pack_time else seconds)
    return Request(site, queue, tasks[0].shape, ceil(max(seconds, queue.min_time)))
