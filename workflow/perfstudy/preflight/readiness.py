"""Finding out which runs may start: environments first, then the checks."""

import shutil
from collections.abc import Callable, Sequence
from subprocess import DEVNULL

from perfstudy.batch.schedulers import SUBMITTERS
from perfstudy.plan import reuse
from perfstudy.plan.plan import Plan
from perfstudy.plan.steps import Build, Run, with_dependencies
from perfstudy.preflight import environments
from perfstudy.preflight.check import CheckResults, check
from perfstudy.preflight.verdicts import Remark
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec.cores import is_linux
from perfstudy.spec.errors import InputError
from perfstudy.spec.machine import REQUIRED, Machine
from perfstudy.store.layout import Store


def refuse_other_systems(machine: str) -> None:
    if not is_linux():
        raise InputError(
            f"steps run only on Linux, so {machine} cannot be this computer. "
            "Choose a machine that has an `ssh` block, with --machine."
        )


def refuse_missing_account(machine: Machine) -> None:
    if machine.scheduler and machine.scheduler.account == REQUIRED:
        name = machine.name
        raise InputError(
            f"{name} needs your account. Pass --set scheduler.account=NAME, or write these lines into "
            f"~/.config/perfstudy/machines/{name}.yaml:\n  extends: {name}\n  scheduler: {{account: NAME}}"
        )


def refuse_unready(plan: Plan) -> None:
    """Raise if an input, the account or the submit command is missing."""
    name, scheduler = plan.machine.name, plan.machine.scheduler
    refuse_other_systems(name)
    if plan.missing:
        raise plan.missing[0]
    refuse_missing_account(plan.machine)
    if scheduler and (known := SUBMITTERS.get(scheduler.kind)) and not shutil.which(known.SUBMIT[0]):
        raise InputError(
            f"{name} submits with {known.SUBMIT[0]}, which is not on PATH. Run this on its login node."
        )


def check_runs(
    runs: Sequence[Run], machine: Machine, store: Store, tell: Callable[[str], None], lock: int = DEVNULL
) -> CheckResults:
    """`lock` is a descriptor for the steps that write into the store to hold."""
    context = ScriptContext.of(machine, store)
    blocked = environments.create(runs, store, context, tell, lock=lock)
    usable = [run for run in runs if run.digest not in blocked and not run.case.unfit_reason]
    builds = (step for step in with_dependencies(usable) if isinstance(step, Build))
    unmade = [build for build in builds if not reuse.usable(store, build)]
    checked = check(usable, unmade, context)
    checked.blocked |= blocked
    for run in runs:
        if run.digest in blocked or run.case.unfit_reason:
            checked.remark(run, [Remark("error", run.case.unfit_reason or blocked[run.digest].reason)])
    return checked
