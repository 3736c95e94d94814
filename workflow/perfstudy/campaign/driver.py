"""A campaign: one invocation of a study, from taking its locks to its exit code."""

import os
import shutil
import signal

from perfstudy.batch import control, recovery
from perfstudy.batch.dialect import dialect
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign import batch, exits, summary
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.machine_plan import MachinePlan, machine_plans
from perfstudy.campaign.preparation import prepare
from perfstudy.campaign.progress import Lines
from perfstudy.plan.work import PlannedAttempt
from perfstudy.results.loading import manifests_of
from perfstudy.spec.errors import InputError
from perfstudy.spec.load import Study
from perfstudy.spec.machine import REQUIRED
from perfstudy.spec.request import Request
from perfstudy.store import layout
from perfstudy.store.lock import Lock
from perfstudy.store.paths import create_plain_path


class Campaign:
    """Making one only reads, so that a dry run can."""

    def __init__(self, request: Request, progress: Lines) -> None:
        self.request, self.progress = request, progress
        self.study = Study(request.study, request.settings)
        self.parts = machine_plans(request, self.study, request.machines_here(self.study))
        self.results = request.results_folder
        self.interrupts = Interrupts()
        client = batch.Records(progress.tell, self._abort)
        self.destinations = {
            part.name: destination
            for part in self.parts
            if (destination := batch.destination_of(part, client))
        }
        self.started = False
        self.jobs: dict[str, list[PlannedAttempt]] = {}  # by machine, once it is ready
        self._locks: list[Lock] = []
        self._refusal = ""
        names = {part.name for part in self.parts}
        self._other_machines = manifests_of(self.results / self.study.name, request, leave_out=names)

    def start(self) -> None:
        """Take the locks, check, and write the manifests and scripts."""
        for part in self.parts:
            _refuse_unready(part)
        layout.create(self.results)
        create_plain_path(self.results)
        for part in self.parts:
            self._locks.append(Lock(self.results / "store" / part.name, self.study.name))
        self.started = True
        self.interrupts.arm()
        self.interrupts.watch(lambda: any(lock.asked_to_stop for lock in self._locks))
        for lock in self._locks:
            lock.await_steps(lambda: self.progress.tell("Waiting for the steps of a killed driver to end."))
            lock.share_steps_with(self._locks[0])
        os.dup2(self._locks[0].steps, 0)  # standard input is all that Snakemake lets its jobs inherit
        for destination in self.destinations.values():
            recovery.settle(destination)
        for part in self.parts:
            for warning in part.plan.warnings:
                self.progress.tell(f"Warning: {warning}")
            self.jobs[part.name] = prepare(part, self.progress.tell)
        self.progress.begin(sum(map(len, self.jobs.values())))

    def finish(self) -> int:
        """Stop what must stop, write the report, and give the exit code."""
        self.interrupts.await_local_steps()
        self.progress.end()
        if self.interrupts.cancels_jobs:
            self._cancel_jobs()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a further Ctrl-C may cut the report short
        code = exits.INTERRUPTED
        if len(self.jobs) == len(self.parts):
            code = summary.conclude(self.parts, self._other_machines, quiet=bool(self.interrupts.received))
        for lock in self._locks:
            lock.release()
        if self._refusal:
            raise InputError(self._refusal)
        if self.interrupts.received:
            print("Interrupted. The same command goes on from here.")
        return exits.INTERRUPTED if self.interrupts.received else code

    def _abort(self, reason: str) -> None:
        self._refusal = f"The scheduler refuses the job: {reason}"
        self.interrupts.stop()

    def _cancel_jobs(self) -> None:
        for destination in self.destinations.values():
            if control.cancel(Ledger(destination.ledger), destination.owner, self.progress.tell):
                self.progress.tell(
                    f"Some jobs may be alive. Try `perfstudy cancel {self.request.study}` later."
                )


def _refuse_unready(part: MachinePlan) -> None:
    """What a plan can do without, and a run cannot."""
    if part.plan.missing:
        raise part.plan.missing[0]
    scheduler = part.plan.machine.scheduler
    if scheduler and scheduler.account == REQUIRED:
        raise InputError(
            f"{part.name} needs your account. Pass --set scheduler.account=NAME, or write these lines into "
            f"~/.config/perfstudy/machines/{part.name}.yaml:\n  extends: {part.name}\n"
            "  scheduler: {account: NAME}"
        )
    if scheduler and not shutil.which(submit := dialect(scheduler.kind).SUBMIT[0]):
        raise InputError(
            f"{part.name} submits with {submit}, which is not on PATH. Run this on its login node."
        )
