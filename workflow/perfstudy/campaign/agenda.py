"""Which of a machine's steps are due: those that are missing, and those that are to be done again."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.view import View
from perfstudy.plan.manifests import manifest_of
from perfstudy.plan.steps import Run, Step
from perfstudy.plan.work import Work
from perfstudy.preflight import outdated, stale
from perfstudy.preflight.stale import Present
from perfstudy.store import files, reruns
from perfstudy.store.conditions import Differences
from perfstudy.store.digests import Digests
from perfstudy.store.hashes import digest_of
from perfstudy.store.layout import Store
from perfstudy.store.reruns import Rerun
from perfstudy.strategies import remaining


class Agenda:
    """What --rerun means is decided once, by the plan and the store at the start. Nothing here writes."""

    def __init__(self, here: MachinePlan, view: View, digests: Digests) -> None:
        self._first, self._first_view, self._digests = here, view, digests
        self.present = Present(here.plan.machine)

    @property
    def _first_store(self) -> Store:
        return self._first_view.store(self._first.name)

    @cached_property
    def _stale(self) -> dict[Step, Differences]:
        return stale.find(self._first.selected, self._first_store, self.present)

    @cached_property
    def _outdated(self) -> dict[Step, list[str]]:
        return outdated.find(self._first.selected, self._first_store, self._digests, self.rerun.steps)

    def to_redo(self, store: Store) -> set[str]:
        """Return the steps that --rerun or a changed file calls for, and that have not been redone yet."""
        return self.rerun.remaining(store) | self._replacing("", self._outdated).remaining(store)

    @property
    def rerun_file(self) -> Path:
        here = self._first
        return reruns.path_of(here.request.results_folder, here.plan.study.name, here.name)

    @cached_property
    def rerun(self) -> Rerun:
        """What --rerun asks for. If the same request was interrupted, this is that one."""
        here, store, statuses = self._first, self._first_store, self._first.request.rerun
        if not statuses:
            return Rerun(request="", steps={})
        key = digest_of(rerun=sorted(statuses), runs=[run.digest for run in here.selected])
        earlier = files.read(reruns.Rerun, self.rerun_file)
        if earlier and earlier.request == key and earlier.remaining(store):
            return earlier
        wanted = remaining.to_redo(self._first_view.results([manifest_of(here.plan)], here.only), statuses)
        steps: list[Step] = [run for run in here.selected if run.digest in wanted]
        if "stale" in statuses:
            steps += self._stale
        return self._replacing(key, steps)

    def _replacing(self, key: str, steps: Iterable[Step]) -> Rerun:
        standing = ((step, self._first_store.standing(step.kind, step.digest)) for step in steps)
        return Rerun(
            request=key, steps={step.digest: (step.kind, made.folder.name) for step, made in standing if made}
        )

    def notices(self) -> Iterator[str]:
        """Yield what the user should know before anything starts."""
        here, steps = self._first, len(self.rerun.steps)
        for warning in here.plan.warnings:
            yield f"Warning: {warning}"
        if (left := len(self.rerun.remaining(self._first_store))) < steps:
            yield f"Going on with an interrupted --rerun: {left} of {steps} are left."
        if "stale" not in here.request.rerun and not here.plan.choices.matches:
            yield from stale.notice({s: each for s, each in self._stale.items() if s not in self._outdated})
        yield from outdated.notice(self._outdated)

    def runs(self, here: MachinePlan, view: View, forced: Collection[str] = ()) -> list[Run]:
        """Return the selected runs to start or wait for. `forced` holds the hashes of steps to redo."""
        so_far = view.results([manifest_of(here.plan)], here.only, judged=False)
        due = remaining.to_run(so_far, here.request.rerun)
        due.update(self.to_redo(view.store(here.name)), forced)
        return [run for run in here.selected if run.digest in due and not run.case.unfit_reason]

    def work(self, here: MachinePlan, view: View, runs: Iterable[Run], forced: Collection[str] = ()) -> Work:
        """Return the attempts that these runs take, or with --until build all but the runs themselves."""
        store = view.store(here.name)
        again = {*forced, *self.to_redo(store)}
        if here.plan.choices.matches:  # a build of another day may be another compiler's
            steps = stale.find(here.selected, store, self.present)
            again.update(step.digest for step in steps if step.kind == "builds")
        if here.request.builds_only:
            return Work(store, (need for run in runs for need in run.needs), again)
        return Work(store, runs, again)
