"""What a step asks of the machine's scheduler."""

import re

from perfstudy.batch.packing import Shape
from perfstudy.batch.schedulers import dialect, generic
from perfstudy.plan.cases import Case
from perfstudy.plan.steps import Build, PlannedCase, Run, Step
from perfstudy.spec.cores import host_cores
from perfstudy.spec.fields import duration
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import BIND, COUNTS, OF_A_NODE
from perfstudy.spec.shell import mentioned

BUILD_CORES = 8  # sites ask for modest parallel builds on login nodes
_OWN_BINDING = re.compile(r"--?(cpu[-_]bind|bind-to|depth)\b")


def is_submitted(machine: Machine, kind: str) -> bool:
    """Whether steps of this kind run in jobs."""
    scheduler = machine.scheduler
    return scheduler is not None and (
        kind == "runs" or (kind == "builds" and scheduler.build_on == "compute")
    )


def inherits_variables(machine: Machine, kind: str) -> bool:
    """Whether steps of this kind get the variables of the driver's shell."""
    scheduler = machine.scheduler
    if scheduler is None or not is_submitted(machine, kind):
        return True
    return dialect(scheduler.kind).exports_variables([scheduler.request, *scheduler.options])


def launcher_for(machine: Machine, case: Case) -> str:
    if machine.scheduler:
        known = dialect(machine.scheduler.kind)
        usual = known.WIDE_LAUNCHER if case.bind in ("none", "sockets") else known.LAUNCHER
    elif case.variables["ranks"] != "1" or case.bind in ("cores", "sockets"):
        usual = generic.LAUNCHER
    else:
        usual = ""
    return next(each for each in (case.toolchain.launcher, machine.launcher, usual) if each is not None)


def implied_variables(machine: Machine, case: Case) -> dict[str, str]:
    """Return the variables that a run has without the study naming them."""
    shape = _shape(case)
    counts = {name: str(getattr(shape, name)) for name in OF_A_NODE}
    if case.bind:
        counts[BIND] = case.bind
    return counts | _hardware(machine)


def variables_of(machine: Machine, step: Build | Run) -> dict[str, str]:
    """Return all that its bash sees, but for paths."""
    if isinstance(step, Build):
        return {**step.variables, **_hardware(machine)}
    return {**step.case.variables, **step.case.tool_variables, **implied_variables(machine, step.case)}


def _hardware(machine: Machine) -> dict[str, str]:
    return {"cpu": machine.node.cpu, "gpu": machine.node.gpu}


def own_cores(case: PlannedCase) -> int | None:
    """Return the cores that a run needs if it may share this host. One that binds or uses GPUs may not."""
    binds = (
        case.bind in ("cores", "sockets") or _OWN_BINDING.search(case.launcher) or "map-by" in case.launcher
    )
    if not case.concurrent or case.tool or binds or case.variables["gpus"] != "0":
        return None
    return min(len(host_cores()), case.key.cores)


def run_shape(machine: Machine, case: PlannedCase) -> Shape:
    options: tuple[str, ...] = tuple(case.tool.scheduler_options) if case.tool else ()
    if scheduler := machine.scheduler:
        settings = " ".join([scheduler.request, *scheduler.options, *options, case.launcher])
        options = (*dialect(scheduler.kind).whole_cores(settings), *options)
    return _shape(case, options)


def _shape(case: Case, options: tuple[str, ...] = ()) -> Shape:
    return Shape(**{name: int(case.variables[name]) for name in COUNTS}, options=options)


def whole_nodes(machine: Machine, case: PlannedCase) -> object:
    """Return what cases must have in common to share a job, or None if that is their whole shape."""
    scheduler = machine.scheduler
    if not scheduler or not scheduler.exclusive:
        return None
    shape = run_shape(machine, case)
    fixed = dialect(scheduler.kind).fixed_by_job(shape, scheduler.request, case.launcher)
    return shape.nodes, shape.gpus_per_node, shape.options, fixed


def size_of(machine: Machine, step: Step) -> tuple[Shape, float]:
    """Return the allocation that a run or build needs, and its time limit."""
    if isinstance(step, Run):
        return run_shape(machine, step.case), step.case.limit_with_warmup
    assert isinstance(step, Build)
    seconds = step.application.build_time_limit
    if (scheduler := machine.scheduler) and is_submitted(machine, step.kind):
        # A build's limit is seldom chosen with the queue in mind, so the queue's limit wins.
        limits = (scheduler.longest(queue) for queue in scheduler.queues if queue.min_nodes == 1)
        seconds = min(seconds, max(limits, default=0))
    return Shape(threads=min(machine.node.cores or 1, BUILD_CORES)), seconds


def unfit_reason(machine: Machine, case: PlannedCase) -> str:
    """Say why the launcher or the queues cannot take a case, or return "" if they can."""
    shape = run_shape(machine, case)
    for name, most in machine.launcher_limits:
        if case.toolchain.launcher is None and most and getattr(shape, name) > most:
            fix = "ask for more nodes" if name == "ranks_per_node" else "ask for fewer"
            return f"the binding of {machine.name} holds {name}={most} at most; {fix}, or set `launcher`"
    if case.bind in ("cores", "sockets") and not case.launcher:
        return (
            f"bind={case.bind} cannot act, as the launcher is empty; set `launcher`, or set bind to default"
        )
    own = _OWN_BINDING.search(case.launcher)
    if own and case.bind in ("none", "cores", "sockets") and BIND not in mentioned(case.launcher):
        fix = "take that out, or set bind to default"
        return f"bind={case.bind} cannot act beside the launcher's {own[0]}; {fix}"
    scheduler, nodes = machine.scheduler, shape.nodes
    if scheduler and not scheduler.queue_for(nodes, case.limit_with_warmup):
        limit = duration(case.time_limit)
        if case.warmup:
            limit += f", {1 + case.warmup} times with `warmup`"
        return f"too large: no queue of {machine.name} takes nodes={nodes} for the time_limit of {limit}"
    if scheduler and case.build and is_submitted(machine, "builds") and not scheduler.queue_for(1, 0):
        return f"no queue of {machine.name} takes one node for a build; set scheduler.build_on to login"
    return ""
