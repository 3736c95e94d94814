"""One machine's plan, and what it needs of Snakemake."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from perfstudy.batch.schedulers import SUBMITTERS
from perfstudy.plan.plan import Plan
from perfstudy.plan.steps import Run, Step
from perfstudy.spec import settings
from perfstudy.spec.errors import InputError
from perfstudy.spec.fields import Selector
from perfstudy.spec.machine import Machine
from perfstudy.spec.request import Request
from perfstudy.spec.selector import selects


@dataclass(frozen=True, eq=False)
class MachinePlan:
    """A plan, with the request that selects among its runs."""

    request: Request
    plan: Plan

    @property
    def name(self) -> str:
        return str(self.plan.machine.name)

    @property
    def store_folder(self) -> Path:
        return self.request.results_folder / "store" / self.name

    @cached_property
    def only(self) -> Selector:
        return settings.only(self.request.only)

    @cached_property
    def selected(self) -> list[Run]:
        return [run for run in self.plan.runs if selects(self.only, run.case.attributes)]

    def may_fail(self, step: Step) -> bool:
        """A run that `expect` names never fails its Snakemake job. The rule `verdict` judges it."""
        if not isinstance(step, Run):
            return False
        return any(self.plan.rules[index].expectation(step.case.attributes) for index in step.case.rules)


def by_local_rules(machines: Iterable[MachinePlan]) -> list[list[MachinePlan]]:
    """Split the machines for Snakemake, where a rule is local for all or for none."""
    alike: dict[str, list[MachinePlan]] = {}
    for here in machines:
        scheduler = here.plan.machine.scheduler
        alike.setdefault(scheduler.build_on if scheduler else "", []).append(here)
    return list(alike.values())


def profile_of(machine: Machine) -> str:
    """Return the bundled profile that suits a machine. Raise if only a stock executor can reach it."""
    if machine.scheduler and machine.scheduler.kind not in SUBMITTERS:
        raise InputError(
            f"perfstudy cannot submit to the scheduler of {machine.name} by itself. Choose an executor, "
            "as in `perfstudy run STUDY -- --executor cluster-generic …`; see docs/snakemake.md."
        )
    return SUBMITTERS[machine.scheduler.kind].PROFILE if machine.scheduler else "local"
