"""A campaign on this host's machines: it holds their locks, and makes one round after the other."""

import signal
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from perfstudy import exits
from perfstudy.batch import control
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign import ending, preparation
from perfstudy.campaign.brake import Brake
from perfstudy.campaign.ending import Standing
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.planning import Planned
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.round import MachineWork, Round
from perfstudy.campaign.tenancy import Taken, Tenancy
from perfstudy.campaign.view import View
from perfstudy.plan import cost, manifests
from perfstudy.plan.steps import Run, with_dependencies
from perfstudy.preflight import environments
from perfstudy.preflight.readiness import refuse_unready
from perfstudy.results.outcomes import Results
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec.fields import Selector
from perfstudy.store import manifest
from perfstudy.store.manifest import Blocked
from perfstudy.store.ownership import OutputFolder
from perfstudy.store.paths import create_plain_path, share_with_group
from perfstudy.store.stock_jobs import StockJobs

TakenSteps = Mapping[str, Mapping[str, Taken]]  # by machine and hash


class Campaign:
    """Making one takes the study's locks, and leaving its `with` block releases them."""

    def __init__(
        self, planned: Planned, progress: Lines, interrupts: Interrupts, alone: bool = False
    ) -> None:
        """If it is `alone`, no other study may start a round on its machines until it has ended."""
        self.request, self.progress, self.interrupts = planned.planning.request, progress, interrupts
        self.machines = planned.machines  # an adaptive study's plans grow from round to round
        self._planning, self._agendas, self._judge = planned.planning, planned.agendas, planned.view.judge
        self._folder = planned.planning.folder
        self._with_other_machines = planned.with_other_machines
        self._round: Round | None = None
        self._is_round_open = False
        self._view: View | None = None  # None once steps may have changed the store
        self._tried: dict[str, set[str]] = {here.name: set() for here in self.machines}  # runs
        self._brakes: dict[str, Brake] = {}  # the last that has stopped a step, by machine
        for here in self.machines:
            refuse_unready(here.plan)
        share_with_group(self._folder.parent)
        OutputFolder(self._folder).claim()
        create_plain_path(self._folder.parent)
        self._tenancies: dict[str, Tenancy] = {}
        with ExitStack() as held:
            # All campaigns take their turns in this order, so no two wait for each other.
            for here in sorted(
                self.machines, key=lambda here: (bool(here.plan.machine.scheduler), here.name)
            ):
                tenancy = Tenancy(here, alone, progress.tell, interrupts.sleep)
                self._tenancies[here.name] = held.enter_context(closing(tenancy))
            self._held = held.pop_all()
        self._judge.saves_profiles = True
        interrupts.watch(lambda: any(each.lock.asked_to_stop for each in self._tenancies.values()))

    def __enter__(self) -> "Campaign":
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def rounds(self, forced: Collection[str] = (), only_one: bool = False) -> Iterator[Round]:
        """Yield each round when it is ready, until nothing is left to try. The first may be empty.

        Runs that another study is at work on are left to it, and looked at again after our own.
        """
        while self.machines and not self.interrupts.received:
            self._end_round()
            with self._turns():
                # What ends after this look is left out, and what has ended before it is in the view.
                taken = {name: tenancy.taken() for name, tenancy in self._tenancies.items()}
                self._view = None
                view = self._current_view()
                due, shared, needed = self._sorted_out(view, forced, taken)
                has_work = any(due.values())
                if only_one and any(shared.values()):
                    needed = shared
                is_ready = not any(needed.values()) and (has_work or not self._round)
                if is_ready:
                    self._round = Round(self._prepared(due, view, forced), self.progress, self.interrupts)
            if any(needed.values()):
                self._wait_for(needed)
                continue
            if self._round and is_ready:
                if has_work:
                    self._view = None
                yield self._round
            if any(shared.values()):
                self._wait_for(shared)
            elif not has_work or not any(here.plan.is_adaptive for here in self.machines):
                return

    def make_environment(self, machine: str, digest: str, forced: Collection[str]) -> Mapping[str, Blocked]:
        """Create one ahead of the checks, which would otherwise do it. Return why it failed, if it did."""
        with self._turns():
            store = self._current_view().store(machine)
            (here,) = (each for each in self.machines if each.name == machine)
            steps = [step for step in with_dependencies(here.selected) if step.digest == digest]
            context, lock = ScriptContext.of(here.plan.machine, store), self._tenancies[machine].lock.steps
            return environments.create(steps, store, context, self.progress.tell, forced, lock)

    def stop(self) -> None:
        """Submit no more, and wait for local steps to end. After Ctrl-C, also cancel the jobs."""
        if self._round:
            self._round.close()
        self.interrupts.await_local_steps()
        self._end_round()
        self.progress.end()
        if self.interrupts.received:
            self._view = None
        if self.interrupts.cancels_jobs:
            self._cancel_jobs()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a further Ctrl-C may cut the report short

    def results(self, only: Selector | None = None) -> Results:
        """Judge all that is stored of the study, on any machine."""
        view, results, study = self._current_view(), self._folder.parent, self._planning.study.name
        for here in self.machines:
            self._planning.refuse_todays_files(here, view)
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
            share = ending.settle(here, agenda, view, results, tried, runs_were_wanted, is_interrupted)
            if (brake := self._brakes.get(here.name)) and not is_interrupted:
                share = replace(share, code=exits.NOT_PASSED, remarks=[*share.remarks, brake.remark()])
            shares.append(share)
        if runs_were_wanted:
            shares = ending.with_why_nothing(shares, self.machines)
        return Standing(results, shares, is_interrupted, self.interrupts.error)

    def stopped_by_brakes(self) -> list[str]:
        """Say for each machine that has run out of node-hours what finishing would cost."""
        return [brake.remark() for brake in self._brakes.values()]

    def _current_view(self) -> View:
        """If steps have run, read the store anew, and plan what their results call for."""
        if self._view:
            return self._view
        self._end_round()
        view = View(self._folder, self._judge, self._idle_machines())
        self.machines = [self._planning.advanced(here, view) for here in self.machines]
        for here in self.machines:
            if self._round and here.plan.is_adaptive:  # so that its new runs show as pending
                results = self._folder.parent
                manifest.write(results, manifests.updated(here.plan, results, [], {}, {}))
        self._view = view
        return view

    def _idle_machines(self) -> Sequence[str]:
        """Other studies may be running steps, and an interrupt may leave a stock executor's jobs running."""
        idle = [here for here in self.machines if not self._tenancies[here.name].has_neighbours()]
        if self.interrupts.received:
            idle = [here for here in idle if not StockJobs(here.store_folder).any_alive()]
        return [here.name for here in idle]

    @contextmanager
    def _turns(self) -> Iterator[None]:
        """Keep other studies from preparing a round on any of our machines."""
        for tenancy in self._tenancies.values():
            tenancy.move_in()
        with ExitStack() as turns:
            for tenancy in self._tenancies.values():
                turns.enter_context(tenancy.turn())
            yield

    def _sorted_out(
        self, view: View, forced: Collection[str], taken: TakenSteps
    ) -> tuple[dict[str, list[Run]], TakenSteps, TakenSteps]:
        """Return the runs that are due, those that others have taken, and the taken steps that ours need."""
        due, shared, needed = {}, {}, {}
        for here in self.machines:
            name, theirs = here.name, taken[here.name]
            runs = [
                run
                for run in self._agendas[name].runs(here, view, forced)
                if run.digest not in self._tried[name]
            ]
            due[name] = [run for run in runs if run.digest not in theirs]
            shared[name] = {run.digest: theirs[run.digest] for run in runs if run.digest in theirs}
            needs = with_dependencies(due[name]) if theirs else []
            needed[name] = {step.digest: theirs[step.digest] for step in needs if step.digest in theirs}
        return due, shared, needed

    def _wait_for(self, taken: TakenSteps) -> None:
        self._end_round()
        for here in self.machines:
            if steps := taken[here.name]:
                self._tenancies[here.name].wait_for(steps)
                for run in here.selected:
                    if run.digest in steps and steps[run.digest].settles(run.case.time_limit):
                        self._tried[here.name].add(run.digest)

    def _prepared(
        self, due: Mapping[str, list[Run]], view: View, forced: Collection[str]
    ) -> dict[str, MachineWork]:
        work = {}
        for here in self.machines:
            name, tenancy = here.name, self._tenancies[here.name]
            self._tried[name].update(run.digest for run in due[name])
            tenancy.note_environments(environments.missing(due[name], view.store(name)))
            made = preparation.prepare(
                here, self._agendas[name], view, due[name], forced, tenancy.lock.steps, self.progress.tell
            )
            most = cost.max_node_hours(here.plan)
            work[name] = MachineWork(
                here, made, tenancy.lock.steps, Brake(here, made, tenancy.spending, most)
            )
            tenancy.begin_round()
        self._is_round_open = True
        self._planning.save()
        self.progress.begin(sum(len(each.work.attempts) for each in work.values()))
        return work

    def _end_round(self) -> None:
        if self._round and self._is_round_open:
            self._round.close()
            self._is_round_open = False
            for name, each in self._round.machines.items():
                self._tenancies[name].end_round()
                if each.brake.stopped:
                    self._brakes[name] = each.brake

    def _cancel_jobs(self) -> None:
        for here in self.machines:
            if self._tenancies[here.name].owns_stock_jobs():
                StockJobs(here.store_folder).ask_to_stop()
            if control.cancel(Ledger(here.store_folder), self._planning.study.name, self.progress.tell):
                self.progress.tell(
                    f"Some jobs may be alive. Try `perfstudy cancel {self.request.as_typed}` later."
                )
