"""One machine's plan and its missing runs. Nothing here writes."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from perfstudy import readers
from perfstudy.batch.schedulers import SUBMITTERS
from perfstudy.plan import plan as planning
from perfstudy.plan import review
from perfstudy.plan.manifests import manifest_of
from perfstudy.plan.plan import Plan
from perfstudy.plan.steps import Run, Step
from perfstudy.plan.work import Work
from perfstudy.results.collect import collect
from perfstudy.spec import settings
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.fields import Selector
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.request import Request
from perfstudy.spec.selector import selects
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Store
from perfstudy.store.paths import plain_path
from perfstudy.strategies import fixed


@dataclass(frozen=True, eq=False)
class MachinePlan:
    request: Request
    plan: Plan
    only: Selector
    digests: Digests

    @property
    def name(self) -> str:
        return str(self.plan.machine.name)

    @cached_property
    def selected(self) -> list[Run]:
        return [run for run in self.plan.runs if selects(self.only, run.case.attributes)]

    def store(self) -> Store:
        """Read the store anew, under the path that scripts know it by."""
        return Store(plain_path(self.request.results_folder), self.name)

    def missing_runs(self, locked: bool = False, again: Container[str] = ()) -> list[Run]:
        """Return the selected runs to start or wait for. With `locked`, none can be running here."""
        so_far = collect(
            self.request.results_folder / self.plan.study.name,
            [manifest_of(self.plan)],
            self.only,
            idle=[self.name] * locked,
            judged=not fixed.JUDGED.isdisjoint(self.request.rerun),
        )
        proposed = fixed.propose(so_far, self.request.rerun)
        runs = (run for run in self.selected if not run.case.unfit_reason)
        return [run for run in runs if run.digest in proposed or run.digest in again]

    def work(self, runs: Iterable[Run], again: Container[str] = ()) -> Work:
        wanted: Iterable[Step] = (n for run in runs for n in run.needs) if self.request.builds_only else runs
        return Work(self.store(), wanted, again)


def machine_plans(request: Request, study: Study, machines: Sequence[str]) -> list[MachinePlan]:
    only, digests = settings.only(request.only), Digests(request.results_folder)
    plans = [planning.make(study, machine, request.results_folder, digests) for machine in machines]
    for plan in plans:
        review.refuse_unknown("this", only, plan.variables)
        for reader in {tool.reader for runs in plan.repeats if (tool := runs[0].case.tool)} - {"none"}:
            if not readers.exists(reader):
                advice = suggestion(reader, [*readers.names(), "none"])
                raise InputError(f'there is no reader "{reader}". {advice}', reader.where)
    return [MachinePlan(request, plan, only, digests) for plan in plans]


def by_local_rules(machines: Sequence[MachinePlan]) -> list[list[MachinePlan]]:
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
