"""A campaign: one invocation of a study, from taking its locks to its exit code."""

import os
import signal
from collections.abc import Collection

from perfstudy.analysis import success
from perfstudy.batch import control, watch
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign import exits, graph
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.machine_plan import MachinePlan, machine_plans
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.round import Round, prepare
from perfstudy.formatting import counted, listing
from perfstudy.plan import manifests
from perfstudy.plan.choices import NOTHING_YET, Choices
from perfstudy.plan.refetch import move_to_new_commits
from perfstudy.preflight.readiness import refuse_unready
from perfstudy.report import history, terminal
from perfstudy.results.collect import collect
from perfstudy.results.loading import manifests_of
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.spec import parcel
from perfstudy.spec.fields import Selector
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request
from perfstudy.spec.selector import described
from perfstudy.store import manifest, placement
from perfstudy.store.lock import Lock
from perfstudy.store.ownership import OutputFolder
from perfstudy.store.paths import create_plain_path, share_with_group
from perfstudy.store.stock_jobs import StockJobs
from perfstudy.strategies import Strategy


class Campaign:
    """The constructor writes nothing; `start()` does."""

    def __init__(
        self,
        request: Request,
        progress: Lines,
        strategy: Strategy | None = None,
        first: Choices = NOTHING_YET,
        is_part: bool = False,
    ) -> None:
        """If it `is_part` of a command that covers more machines, that command writes the report."""
        self.request, self.progress, self._is_part = request, progress, is_part
        self.study = Study(request.study, request.settings)
        self.chosen = request.machines_here(self.study)
        self.machines = machine_plans(request, self.study, self.chosen, strategy, first)
        self.folder = request.results_folder / self.study.name
        OutputFolder(self.folder).refuse_taken()
        self.interrupts = Interrupts()
        self.round: Round | None = None
        self._has_told = False
        self._locks: list[Lock] = []
        self._tried: set[tuple[str, str]] = set()  # machines and runs
        self._names = {here.name for here in self.machines}
        self._other_machines = manifests_of(self.folder, request, leave_out=self._names)

    @classmethod
    def of_run(cls, request: Request, progress: Lines, is_part: bool = False) -> "Campaign":
        """Return the campaign of `perfstudy run`. With --refetch, this first pins the new commits."""
        campaign = cls(request, progress, is_part=is_part)
        for here in campaign.machines if request.refetch else ():
            move_to_new_commits(here.selected, here.store(), progress.tell)
            here.plan.commits.save()
        return cls(request, progress, is_part=is_part) if request.refetch else campaign

    @property
    def has_run(self) -> bool:
        return bool(self._tried)

    def start(self) -> None:
        """Take the locks, and wait for what a killed driver left running. A second call does nothing."""
        if self._locks:
            return
        for here in self.machines:
            refuse_unready(here.plan)
        share_with_group(self.folder.parent)
        OutputFolder(self.folder).claim()
        create_plain_path(self.folder.parent)
        stores = [self.folder.parent / "store" / here.name for here in self.machines]
        self._locks = [Lock(store, self.study.name) for store in stores]
        self.interrupts.watch(lambda: any(lock.asked_to_stop for lock in self._locks))
        for lock in self._locks:
            if not lock.take_steps():
                self.progress.tell("Waiting for the steps of a killed driver to end.")
            while not lock.take_steps():
                self.interrupts.sleep(0.1)
            lock.share_steps_with(self._locks[0])
        os.dup2(self._locks[0].steps, 0)  # every process that we start inherits the lock as standard input
        for here, store in zip(self.machines, stores, strict=True):
            self._await_stock_jobs(StockJobs(store))
            if scheduler := here.plan.machine.scheduler:
                watch.close_ended_jobs(Ledger(store), scheduler.record_wait)
            if not Ledger(store).jobs():  # the records have all that these files say
                placement.forget_answers(store)
            for warning in here.plan.warnings:
                self.progress.tell(f"Warning: {warning}")
        self.tell_what_is_stale()

    def _await_stock_jobs(self, jobs: StockJobs) -> None:
        jobs.revoke()
        if jobs.any_started():
            self.progress.tell("Waiting for the runs in the jobs of an earlier driver to end.")
            jobs.wait(self.interrupts.sleep)

    def tell_what_is_stale(self) -> None:
        for here in self.machines if not self._has_told else ():
            if (left := len(here.rerun.remaining(here.store()))) < len(here.rerun.steps):
                self.progress.tell(
                    f"Going on with an interrupted --rerun: {left} of {len(here.rerun.steps)} are left."
                )
            if "stale" not in self.request.rerun and not here.plan.choices.matches:
                for line in here.stale.notice():
                    self.progress.tell(line)
        self._has_told = True

    def next_round(self, again: Collection[str] = ()) -> Round | None:
        """Make the next round ready, or return None if nothing is left to try. `again` forces steps."""
        if self.round and not self._tried:
            return None
        if self.round:
            self.round.close()
            self.advance()
        proposed = {
            here: [
                run for run in here.missing_runs(True, again) if (here.name, run.digest) not in self._tried
            ]
            for here in self.machines
        }
        if self.round and not any(proposed.values()):
            return None
        self._tried.update((here.name, run.digest) for here, runs in proposed.items() for run in runs)
        work = {here: prepare(here, runs, again, self.progress.tell) for here, runs in proposed.items()}
        self.round = Round(work, self.progress, self.interrupts)
        self.progress.begin(sum(len(each.attempts) for each in work.values()))
        return self.round

    def advance(self) -> None:
        """Plan what the results so far call for, and store that plan, so that its runs show as pending."""
        for here in (here for here in self.machines if here.plan.is_adaptive):
            here.advance()
            manifest.write(self.folder.parent, manifests.updated(here.plan, self.folder.parent, [], {}, {}))

    def results(self, only: Selector | None = None) -> Results:
        """Judge all that is stored. Before the first round, go by the manifests that it would write."""
        root = self.folder.parent
        own = [
            manifest.read(manifest.path_of(root, self.study.name, here.name))
            if self.round
            else manifests.updated(here.plan, root, here.selected, {}, {})
            for here in self.machines
        ]
        ordered = sorted([*own, *self._other_machines], key=lambda found: found.machine)
        idle = {here.name for here in self.machines if self.round and not self._has_left_jobs(here)}
        return collect(self.folder, ordered, only, idle=idle)

    def _has_left_jobs(self, here: MachinePlan) -> bool:
        return bool(self.interrupts.received) and StockJobs(here.store().folder).any_alive()

    def selected(self, results: Results) -> list[RunResult]:
        chosen = {(here.name, run.digest) for here in self.machines for run in here.selected}
        return [run for run in results.runs if (run.manifest.machine, run.digest) in chosen]

    def conclude(self, runs_were_wanted: bool = True) -> int:
        """Write the report and the markers, say how the study stands, and return the exit code."""
        results = self.results()
        if runs_were_wanted and not self._is_part:
            history.extend(results, self.has_run)
        runs = [run for run in self.selected(results) if runs_were_wanted or run.status == "blocked"]
        if runs and not self._tried and not self.interrupts.received:
            is_relayed = parcel.index_of(self.study.files[0]).is_sent  # with the machine's name in front
            place = f" on {listing(sorted(self._names))}" * (self._is_part and not is_relayed)
            print(f"Nothing to do{place}: the store has every run. `--rerun all` measures them again.")
        if not self._is_part:
            terminal.publish(results, runs, self.request.as_typed, quiet=bool(self.interrupts.received))
        for here in self.machines:
            graph.rebuild_markers(here, results)
        if runs_were_wanted and not runs:
            print(f"Nothing could run: {'; '.join(map(_why_nothing, self.machines))}.")
        untried = (
            run
            for run in runs
            if run.status == "pending" and (run.manifest.machine, run.digest) not in self._tried
        )
        if (
            any(here.plan.is_adaptive for here in self.machines)
            and any(untried)
            and not self.interrupts.received
        ):
            print("Another round remains. The same command goes on with it.")
        passed = success.passed(runs) if runs_were_wanted else all(run.acceptable for run in runs)
        for here in self.machines if runs_were_wanted else ():
            if left := here.rerun.remaining(here.store()):
                passed = False
                print(f"--rerun has not redone {counted(len(left), 'step')}, whose earlier results stand.")
            elif not self.interrupts.received:
                here.rerun_file.unlink(missing_ok=True)
        verdict = self.folder / graph.VERDICT
        verdict.parent.mkdir(exist_ok=True)
        verdict.touch() if passed and runs_were_wanted else verdict.unlink(missing_ok=True)
        return exits.PASSED if passed else exits.NOT_PASSED

    def stop(self) -> None:
        """Wait for local steps to end. After Ctrl-C, also cancel the jobs."""
        if self.round:
            self.round.close()
        self.interrupts.await_local_steps()
        self.progress.end()
        for here in self.machines if self.interrupts.cancels_jobs and self._locks else ():
            StockJobs(here.store().folder).ask_to_stop()
            if control.cancel(Ledger(here.store().folder), self.study.name, self.progress.tell):
                self.progress.tell(
                    f"Some jobs may be alive. Try `perfstudy cancel {self.request.as_typed}` later."
                )
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a further Ctrl-C may cut the report short

    def finish(self, runs_were_wanted: bool = True, code: int | None = None) -> int:
        """Stop, conclude unless `code` says that this was done, and release the locks."""
        self.stop()
        if code is None:
            code = self.conclude(runs_were_wanted) if self.round else exits.PASSED
        while self._locks:
            self._locks.pop().release()
        if self.interrupts.error:
            raise self.interrupts.error
        if self.interrupts.received and not self._is_part:
            self.progress.tell("Interrupted. The same command goes on from here.")
        return exits.INTERRUPTED if self.interrupts.received else code


def _why_nothing(here: MachinePlan) -> str:
    if here.plan.repeats:
        return f"--only {described(here.only)} matches no case on {here.name}"
    if (left_out := here.plan.left_out).by_exclude or left_out.by_where:
        return f"every case on {here.name} is excluded by `{'exclude' if left_out.by_exclude else 'where'}`"
    return f"the study has no toolchain on {here.name}, or neither repeats nor a tool that applies"
