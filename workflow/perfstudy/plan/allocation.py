"""What a step asks of the machine's scheduler."""

from perfstudy.batch.packing import Shape
from perfstudy.batch.schedulers import dialect, generic
from perfstudy.plan.steps import Build, PlannedCase, Run, Step
from perfstudy.spec.fields import duration
from perfstudy.spec.machine import Machine, Toolchain
from perfstudy.spec.names import COUNTS

BUILD_CORES = 8  # sites ask for modest parallel builds on login nodes


def is_submitted(machine: Machine, kind: str) -> bool:
    """Whether steps of this kind run in jobs."""
    scheduler = machine.scheduler
    return scheduler is not None and (
        kind == "runs" or (kind == "builds" and scheduler.build_on == "compute")
    )


def launcher_for(machine: Machine, toolchain: Toolchain, ranks: int) -> str:
    usual = dialect(machine.scheduler.kind).LAUNCHER if machine.scheduler else generic.LAUNCHER * (ranks > 1)
    return next(
        launcher for launcher in (toolchain.launcher, machine.launcher, usual) if launcher is not None
    )


def run_shape(case: PlannedCase) -> Shape:
    count = {name: int(case.variables[name]) for name in COUNTS}
    return Shape(**count, options=tuple(case.tool.scheduler_options) if case.tool else ())


def size_of(machine: Machine, step: Step) -> tuple[Shape, float]:
    """Return the allocation that a run or build needs, and its time limit."""
    if isinstance(step, Run):
        return run_shape(step.case), step.case.time_limit
    assert isinstance(step, Build)
    seconds = step.application.build_time_limit
    if (scheduler := machine.scheduler) and is_submitted(machine, step.kind):
        # A build's limit is seldom chosen with the queue in mind, so the queue's limit wins.
        limits = (scheduler.longest(queue) for queue in scheduler.queues if queue.min_nodes == 1)
        seconds = min(seconds, max(limits, default=0))
    return Shape(threads=min(machine.node.cores or 1, BUILD_CORES)), seconds


def unfit_reason(machine: Machine, case: PlannedCase) -> str:
    """Say why no queue takes a case, or return "" if one does."""
    scheduler, nodes = machine.scheduler, int(case.variables["nodes"])
    if scheduler and not scheduler.queue_for(nodes, case.time_limit):
        limit = duration(case.time_limit)
        return f"too large: no queue of {machine.name} takes nodes={nodes} for the time_limit of {limit}"
    if scheduler and case.build and is_submitted(machine, "builds") and not scheduler.queue_for(1, 0):
        return f"no queue of {machine.name} takes one node for a build; set scheduler.build_on to login"
    return ""
