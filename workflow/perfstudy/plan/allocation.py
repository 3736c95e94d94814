"""What a step asks of the machine's scheduler."""

from perfstudy.batch.site import Queue, Shape, Site
from perfstudy.plan.steps import Build, PlannedCase, Run, Step
from perfstudy.spec.fields import duration
from perfstudy.spec.machine import Machine, Scheduler
from perfstudy.spec.names import COUNTS

BUILD_CORES = 8  # sites ask for modest parallel builds on login nodes


def site_of(scheduler: Scheduler) -> Site:
    queues = tuple(Queue(**dict(queue)) for queue in scheduler.queue) or (Queue(),)
    given = {key: value for key, value in scheduler if key not in ("queue", "options", "build_on")}
    return Site(**given, queues=queues, options=tuple(scheduler.options))


def is_submitted(machine: Machine, step: Step) -> bool:
    scheduler = machine.scheduler
    return scheduler is not None and (
        isinstance(step, Run) or (isinstance(step, Build) and scheduler.build_on == "compute")
    )


def run_shape(case: PlannedCase) -> Shape:
    count = {name: int(case.variables[name]) for name in COUNTS}
    return Shape(**count, options=tuple(case.tool.scheduler_options) if case.tool else ())


def build_shape(machine: Machine) -> Shape:
    return Shape(threads=min(machine.node.cores or 1, BUILD_CORES))


def build_seconds(site: Site, build: Build) -> float:
    """A build's limit is seldom chosen with the queue in mind, so it gives way."""
    longest = max((site.longest(queue) for queue in site.queues if queue.min_nodes == 1), default=0)
    return min(build.application.build_time_limit, longest)


def unfit_reason(machine: Machine, case: PlannedCase) -> str:
    """Why no queue takes a run, or nothing."""
    if machine.scheduler is None:
        return ""
    site, nodes = site_of(machine.scheduler), run_shape(case).nodes
    if site.queue_for(nodes, case.time_limit) is None:
        limit = duration(case.time_limit)
        return f"too large: no queue of {machine.name} takes nodes={nodes} for the time_limit of {limit}"
    if case.build and is_submitted(machine, case.build) and site.queue_for(1, 0) is None:
        return f"no queue of {machine.name} takes one node for a build; set scheduler.build_on to login"
    return ""
