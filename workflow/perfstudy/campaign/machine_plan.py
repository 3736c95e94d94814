"""One machine's plan and its missing runs. Nothing here writes."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from perfstudy import readers, strategies
from perfstudy.batch.schedulers import SUBMITTERS
from perfstudy.plan import manifests, review
from perfstudy.plan import plan as planning
from perfstudy.plan.choices import NOTHING_YET, Choices
from perfstudy.plan.manifests import manifest_of
from perfstudy.plan.plan import Plan
from perfstudy.plan.repository import CommitLists
from perfstudy.plan.steps import Run, Step, digest_of
from perfstudy.plan.work import Work
from perfstudy.preflight import stale
from perfstudy.preflight.stale import Present, Stale
from perfstudy.results.collect import collect
from perfstudy.results.outcomes import Results
from perfstudy.spec import settings
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.fields import Selector
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.request import Request
from perfstudy.spec.selector import selects
from perfstudy.store import reruns
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Store
from perfstudy.store.paths import plain_path
from perfstudy.store.reruns import Rerun
from perfstudy.strategies import Strategy, remaining


@dataclass(eq=False)
class MachinePlan:
    request: Request
    plan: Plan  # it grows from round to round
    only: Selector
    digests: Digests
    strategy: Strategy | None  # None for the study's own
    first: Choices

    @property
    def name(self) -> str:
        return str(self.plan.machine.name)

    @cached_property
    def selected(self) -> list[Run]:
        return [run for run in self.plan.runs if selects(self.only, run.case.attributes)]

    def advance(self) -> None:
        """Let the strategy add to the plan for as long as the store has all that it has asked for."""
        if self.plan.is_adaptive and self.request.rerun and self.plan.choices != self.first:
            self._plan_for(self.first)  # new results may lead another way
        # With --only, the other cases stay as far as they had come. A search cannot be narrowed.
        for only in ({}, self.only) if self.only and not self.plan.searches else ({},):
            while self.plan.is_adaptive:
                folder = self.request.results_folder / self.plan.study.name
                found = collect(folder, [manifests.updated(self.plan, folder.parent, [], {}, {})], only)
                if any(run.is_open or run.outcome.is_being_redone for run in found.runs):
                    break
                propose = self.strategy or strategies.of_study(self.plan)
                if (choices := propose(self.plan.choices, found)) == self.plan.choices:
                    break
                self._plan_for(choices)

    def at_most(self) -> "MachinePlan":
        """Return the costliest plan that this one could grow into."""
        most = replace(self)
        if self.plan.is_adaptive and self.missing_runs():
            most._plan_for(strategies.costliest(self.plan))
        return most

    def _plan_for(self, choices: Choices) -> None:
        plan, results = self.plan, self.request.results_folder
        self.plan = planning.make(plan.study, plan.reference, results, self.digests, choices, plan.commits)
        vars(self).pop("selected", None)

    def store(self) -> Store:
        """Read the store anew, under the path that scripts know it by."""
        return Store(plain_path(self.request.results_folder), self.name)

    @cached_property
    def present(self) -> Present:
        return Present(self.plan.machine)

    @cached_property
    def stale(self) -> Stale:
        return stale.find(self.selected, self.store(), self.present)

    @property
    def rerun_file(self) -> Path:
        return reruns.path_of(self.request.results_folder, self.plan.study.name, self.name)

    @cached_property
    def rerun(self) -> Rerun:
        """What --rerun asks for. If the same request was interrupted, this is that one."""
        request, store = self.request, self.store()
        key = digest_of(
            rerun=sorted(request.rerun), runs=[run.digest for run in self.selected] * bool(request.rerun)
        )
        if not request.rerun:
            return Rerun(request=key, steps={})
        if (earlier := reruns.read(self.rerun_file)) and earlier.request == key and earlier.remaining(store):
            return earlier
        wanted = remaining.to_redo(self._so_far(False, judged=True), request.rerun)
        steps = [
            *(self.stale.steps if "stale" in request.rerun else ()),
            *(r for r in self.selected if r.digest in wanted),
        ]
        standing = ((step, store.standing(step.kind, step.digest)) for step in steps)
        return Rerun(
            request=key, steps={s.digest: (s.kind, made.folder.name) for s, made in standing if made}
        )

    def missing_runs(self, locked: bool = False, again: Container[str] = ()) -> list[Run]:
        """Return the selected runs to start or wait for. With `locked`, none can be running here."""
        so_far = self._so_far(locked, judged=False)
        proposed = remaining.to_run(so_far, self.request.rerun) | self.rerun.remaining(self.store())
        runs = (run for run in self.selected if not run.case.unfit_reason)
        return [run for run in runs if run.digest in proposed or run.digest in again]

    def work(self, runs: Iterable[Run], again: Iterable[str] = ()) -> Work:
        wanted: Iterable[Step] = (n for run in runs for n in run.needs) if self.request.builds_only else runs
        store = self.store()
        if self.plan.choices.matches:  # a build of another day may be another compiler's
            again = [
                *again,
                *(
                    step.digest
                    for step in stale.find(self.selected, store, self.present).steps
                    if step.kind == "builds"
                ),
            ]
        return Work(store, wanted, {*again, *self.rerun.remaining(store)})

    def _so_far(self, locked: bool, judged: bool) -> Results:
        folder = self.request.results_folder / self.plan.study.name
        return collect(folder, [manifest_of(self.plan)], self.only, [self.name] * locked, judged)


def machine_plans(
    request: Request,
    study: Study,
    machines: Sequence[str],
    strategy: Strategy | None = None,
    first: Choices = NOTHING_YET,
) -> list[MachinePlan]:
    only, digests = settings.only(request.only), Digests(request.results_folder)
    commits = CommitLists(request.results_folder, request.refetch)
    plans = [
        planning.make(study, machine, request.results_folder, digests, first, commits) for machine in machines
    ]
    found = [MachinePlan(request, plan, only, digests, strategy, first) for plan in plans]
    for here in found:
        here.advance()
        plan = here.plan
        review.refuse_unknown("this", only, plan.variables)
        for reader in {tool.reader for runs in plan.repeats if (tool := runs[0].case.tool)} - {"none"}:
            if not readers.exists(reader):
                advice = suggestion(reader, [*readers.names(), "none"])
                raise InputError(f'there is no reader "{reader}". {advice}', reader.where)
    return found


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
