"""What the flags of plain `snakemake` mean for a study, and which of them cannot work."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from perfstudy.batch.schedulers import SUBMITTERS
from perfstudy.campaign.machine_plan import MachinePlan, by_local_rules, profile_of
from perfstudy.campaign.round import Round
from perfstudy.campaign.wiring import internals
from perfstudy.plan.steps import with_dependencies
from perfstudy.plan.work import rules_of
from perfstudy.preflight.readiness import refuse_unready
from perfstudy.spec.errors import InputError
from perfstudy.spec.request import Request
from perfstudy.store import markers
from perfstudy.store.layout import HASH_LENGTH


def is_stock(executor: str) -> bool:
    return executor not in ("", "local", "packed")


def forced_steps(workflow: Any, machines: Sequence[MachinePlan], folder: Path) -> set[str]:
    """Return the hashes of the steps that the user forces, and of all that need them."""
    if not (outputs := internals.forced_outputs(workflow)):
        return set()
    forced = {path[-HASH_LENGTH:] for path in outputs}
    steps = os.path.abspath(folder / markers.FOLDER)  # noqa: PTH100 - as Snakemake, which follows no link
    for step in with_dependencies(run for here in machines for run in here.selected):
        patterns = (f"{steps}/{{machine}}/{rule}/{{step}}" for rule in rules_of(step))
        if not outputs.isdisjoint(patterns) or any(need.digest in forced for need in step.needs):
            forced.add(step.digest)
    return forced


def refuse_request(request: Request, machines: Sequence[MachinePlan]) -> None:
    if len(by_local_rules(machines)) > 1:
        raise InputError(
            f"{_names(machines)} need different profiles. Choose one with --config machine=NAME."
        )
    if "{" in str(request.results):
        raise InputError(f"Snakemake takes the braces in {request.results} for a wildcard. Rename it.")


def refuse_executor(workflow: Any, executor: str, machines: Sequence[MachinePlan]) -> None:
    machine, names = machines[0].plan.machine, _names(machines)
    for reason in internals.refusals(workflow, runs_are_local=not machine.scheduler):
        raise InputError(f"{reason}. Leave it out.")
    if not machine.scheduler:
        if executor != "local":
            raise InputError(f"{names} has no scheduler. Use profiles/local, or add one to its file.")
    elif executor == "local" or (executor == "packed" and machine.scheduler.kind not in SUBMITTERS):
        raise InputError(f"{names} has a scheduler. Use profiles/{profile_of(machine)}.")
    for here in machines:
        refuse_unready(here.plan)


def refuse_to_pass_the_brake(round_: Round) -> None:
    for name, each in round_.machines.items():
        if not each.brake.covers_every_limit():
            raise InputError(
                f"a stock executor cannot stop at max_node_hours, and the time limits on {name} add up to "
                "more than is left. Raise it, choose fewer runs with --only, or leave out --executor."
            )


def adjust(workflow: Any, executor: str, machines: Sequence[MachinePlan]) -> None:
    most_threads = 1
    if is_stock(executor):
        runs = (run for here in machines for run in here.selected)
        most_threads = max((int(run.case.variables["threads"]) for run in runs), default=1)
    internals.adjust(workflow, is_stock(executor), most_threads)


def _names(machines: Sequence[MachinePlan]) -> str:
    return " and ".join(here.name for here in machines)
