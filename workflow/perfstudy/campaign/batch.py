"""Steps as the tasks of the packed executor."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from perfstudy.batch.site import Shape
from perfstudy.batch.task import Destination, Progress, Task
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.turns import position
from perfstudy.plan import allocation
from perfstudy.plan.steps import Build, Run
from perfstudy.plan.work import PlannedAttempt
from perfstudy.spec.machine import Machine
from perfstudy.store import jobs, record


@dataclass(frozen=True)
class Records:
    """The executor's client. A task's key is the path of its record."""

    tell: Callable[[str], None] = print
    abort: Callable[[str], None] = print

    def progress(self, key: str) -> Progress:
        if not key:
            return Progress.SUCCEEDED
        found = record.read(Path(key))
        if found is None:
            return Progress.NOT_STARTED
        return {"": Progress.STARTED, "ok": Progress.SUCCEEDED}.get(found.ending, Progress.FAILED)

    def lost(self, key: str, reason: str) -> None:
        record.end(Path(key), "interrupted", reason)

    def refused(self, key: str, reason: str) -> None:
        record.end(Path(key), "blocked", reason)


def destination_of(part: MachinePlan, client: Records) -> Destination | None:
    scheduler = part.plan.machine.scheduler
    if scheduler is None:
        return None
    ledger = jobs.ledger_of(part.results / "store" / part.name)
    return Destination(allocation.site_of(scheduler), ledger.folder, part.plan.study.name, client)


def task_of(job: PlannedAttempt, machine: Machine, destination: Destination) -> Task:
    if isinstance(job.step, Run):
        shape, seconds = allocation.run_shape(job.step.case), job.step.case.time_limit
    else:
        assert isinstance(job.step, Build)
        shape, seconds = allocation.build_shape(machine), allocation.build_seconds(destination.site, job.step)
    return Task(str(job.record), shape, seconds, position(job), destination)


def idle_task(destination: Destination) -> Task:
    """For a job that the checks have held back, or that has ended since Snakemake heard of it."""
    return Task("", Shape(), 0, (0, ""), destination)
