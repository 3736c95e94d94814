"""A campaign on this host's machines: it holds their locks, and makes one round after the other."""

import signal
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack

from perfstudy.batch import control
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign import ending, preparation, takeover
from perfstudy.campaign.ending import Standing
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.planning import Planned
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.round import MachineWork, Round
from perfstudy.campaign.view import View
from perfstudy.plan import manifests
from perfstudy.plan.steps import Run, with_dependencies
from perfstudy.preflight import environments
from perfstudy.preflight.readiness import refuse_unready
from perfstudy.results.outcomes import Results
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec.fields import Selector
from perfstudy.store import manifest
from perfstudy.store.lock import Lock
from perfstudy.store.manifest import Blocked
from perfstudy.store.ownership import OutputFolder
from perfstudy.store.paths import create_plain_path, share_with_group
from perfstudy.store.stock_jobs import StockJobs


class Campaign:
    """Making one takes the locks, and leaving its `with` block releases them."""

    def __init__(self, planned: Planned, progress: Lines, interrupts: Interrupts) -> None:
        self.request, self.progress, self.interrupts = planned.planning.request, progress, interrupts
        self.machines = planned.machines  # an adaptive study's plans grow from round to round
        self._planning, self._agendas, self._judge = planned.planning, planned.agendas, planned.view.judge
        self._folder = planned.planning.folder
        self._with_other_machines = planned.with_other_machines
        self._round: Round | None = None
        self._view: View | None = None  # None once steps may have changed the store
        self._tried: dict[str, set[str]] = {here.name: set() for here in self.machines}  # runs
        for here in self.machines:
            refuse_unready(here.plan)
        share_with_group(self._folder.parent)
        OutputFolder(self._folder).claim()
        create_plain_path(self._folder.parent)
        with ExitStack() as held:
            self._locks = {
                here.name: held.enter_context(Lock(here.store_folder, self._planning.study.name))
                for here in self.machines
            }
            self._held = held.pop_all()
        self._judge.saves_profiles = True
        interrupts.watch(lambda: any(lock.asked_to_stop for lock in self._locks.values()))

    def __enter__(self) -> "Campaign":
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def rounds(self, forced: Collection[str] = ()) -> Iterator[Round]:
        """Yield each round when it is ready, until nothing is left to try. The first may be empty."""
        while self.machines and not self.interrupts.received:
            view, due = self._current_view(), dict[str, list[Run]]()
            for here in self.machines:
                runs = self._agendas[here.name].runs(here, view, forced)
                due[here.name] = [run for run in runs if run.digest not in self._tried[here.name]]
                self._tried[here.name].update(run.digest for run in runs)
            if self._round and not any(due.values()):
                return
            self._round = Round(self._prepared(due, view, forced), self.progress, self.interrupts)
            if not any(due.values()):
                yield self._round
                return
            self._view = None
            yield self._round
            if not any(here.plan.is_adaptive for here in self.machines):
                return

    def make_environment(self, machine: str, digest: str, forced: Collection[str]) -> Mapping[str, Blocked]:
        """Create one ahead of the checks, which would otherwise do it. Return why it failed, if it did."""
        store = self._current_view().store(machine)
        (here,) = (each for each in self.machines if each.name == machine)
        steps = [step for step in with_dependencies(here.selected) if step.digest == digest]
        context = ScriptContext.of(here.plan.machine, store)
        return environments.create(
            steps, store, context, self.progress.tell, forced, self._locks[machine].steps
        )

    def stop(self) -> None:
        """Submit no more, and wait for local steps to end. After Ctrl-C, also cancel the jobs."""
        if self._round:
            self._round.close()
        self.interrupts.await_local_steps()
        self.progress.end()
        if self.interrupts.received:
            self._view = None
        if self.interrupts.cancels_jobs:
            self._cancel_jobs()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a further Ctrl-C may cut the report short

    def results(self, only: Selector | None = None) -> Results:
        """Judge all that is stored of the study, on any machine."""
        view, results, study = self._current_view(), self._folder.parent, self._planning.study.name
        own = [manifest.read(manifest.path_of(results, study, here.name)) for here in self.machines]
        return view.results(self._with_other_machines(own), only)

    def settle(self, runs_were_wanted: bool) -> Standing:
        """Bring the markers and the notes of a --rerun up to date, and return how the study stands."""
        is_interrupted = bool(self.interrupts.received)
        if not self._round:
            return Standing(None, [], is_interrupted, self.interrupts.error)
        results, view, shares = self.results(), self._current_view(), []
        for here in self.machines:
            agenda, tried = self._agendas[here.name], self._tried[here.name]
            shares.append(ending.settle(here, agenda, view, results, tried, runs_were_wanted, is_interrupted))
        if runs_were_wanted:
            shares = ending.with_why_nothing(shares, self.machines)
        return Standing(results, shares, is_interrupted, self.interrupts.error)

    def _current_view(self) -> View:
        """If steps have run, read the store anew, and plan what their results call for."""
        if self._view:
            return self._view
        if self._round:
            self._round.close()
        else:
            for here in self.machines:
                lock = self._locks[here.name]
                takeover.await_earlier_steps(here, lock, self.progress.tell, self.interrupts.sleep)
        view = View(self._folder, self._judge, self._idle_machines())
        self.machines = [self._planning.advanced(here, view) for here in self.machines]
        for here in self.machines:
            if self._round and here.plan.is_adaptive:  # so that its new runs show as pending
                results = self._folder.parent
                manifest.write(results, manifests.updated(here.plan, results, [], {}, {}))
        self._view = view
        return view

    def _idle_machines(self) -> Sequence[str]:
        """An interrupt may leave a stock executor's jobs running."""
        if not self.interrupts.received:
            return [*self._locks]
        return [here.name for here in self.machines if not StockJobs(here.store_folder).any_alive()]

    def _prepared(
        self, due: Mapping[str, list[Run]], view: View, forced: Collection[str]
    ) -> dict[str, MachineWork]:
        work = {}
        for here in self.machines:
            name, lock = here.name, self._locks[here.name].steps
            made = preparation.prepare(
                here, self._agendas[name], view, due[name], forced, lock, self.progress.tell
            )
            work[name] = MachineWork(here, made, lock)
        self._planning.save()
        self.progress.begin(sum(len(each.work.attempts) for each in work.values()))
        return work

    def _cancel_jobs(self) -> None:
        for here in self.machines:
            StockJobs(here.store_folder).ask_to_stop()
            if control.cancel(Ledger(here.store_folder), self._planning.study.name, self.progress.tell):
                self.progress.tell(
                    f"Some jobs may be alive. Try `perfstudy cancel {self.request.as_typed}` later."
                )
