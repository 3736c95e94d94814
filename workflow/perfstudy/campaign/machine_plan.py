"""One machine's part of a study, held against its store. Nothing here writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from perfstudy import readers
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
from perfstudy.spec.request import Request
from perfstudy.spec.selector import selects
from perfstudy.store import jobs
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Store
from perfstudy.store.paths import plain_path


@dataclass(frozen=True, eq=False)
class MachinePlan:
    request: Request
    results: Path
    plan: Plan
    only: Selector
    digests: Digests

    @property
    def name(self) -> str:
        return str(self.plan.machine.name)

    @property
    def selected(self) -> list[Run]:
        return [run for run in self.plan.runs if selects(self.only, run.case.attributes)]

    def store(self) -> Store:
        """As it is now, under the path that scripts know it by."""
        return Store(plain_path(self.results), self.name)

    def missing(self, idle: bool = False) -> list[Run]:
        """The selected runs that this command should start or wait for."""
        rerun = set(self.request.rerun)
        stored = collect(
            self.results / self.plan.study.name,
            [manifest_of(self.plan, {}, {})],
            self.only,
            idle=[self.name] if idle else [],
            judged=bool(rerun & {"passed", "wrong", "unreadable"}),
        )
        kept = {
            run.digest
            for run in stored.runs
            if (run.status in ("passed", "wrong", "unreadable") or run.expected)
            and not rerun & {run.status, "all"}
        }
        return [run for run in self.selected if run.digest not in kept and not run.case.unfit_reason]

    def work(self, runs: Iterable[Run]) -> Work:
        store = self.store()
        wanted: Iterable[Step] = runs
        if self.request.builds_only:
            wanted = (need for run in runs for need in run.needs)
        return Work(store, jobs.by_step(store.folder), wanted)


def machine_plans(request: Request, study: Study, machines: Sequence[str]) -> list[MachinePlan]:
    results = request.results_folder
    only, digests = settings.only(request.only), Digests(results)
    plans = [planning.make(study, machine, results, digests) for machine in machines]
    for plan in plans:
        review.refuse_unknown("this", only, plan.variables)
        _refuse_unknown_readers(plan)
    return [MachinePlan(request, results, plan, only, digests) for plan in plans]


def _refuse_unknown_readers(plan: Plan) -> None:
    for reader in {tool.reader for runs in plan.repeats if (tool := runs[0].case.tool)} - {"none"}:
        if not readers.exists(reader):
            advice = suggestion(reader, [*readers.names(), "none"])
            raise InputError(f'there is no reader "{reader}". {advice}', reader.where)
