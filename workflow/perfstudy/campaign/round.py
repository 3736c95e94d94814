"""A round: the attempts that can be planned now, run here or in batch jobs."""

import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from perfstudy.batch.dispatcher import Dispatcher
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign.brake import Brake
from perfstudy.campaign.core_pool import CorePool
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.local_steps import AHEAD, LocalSteps
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.progress import Lines
from perfstudy.plan import allocation
from perfstudy.plan.work import PlannedAttempt, Work
from perfstudy.spec.judging import Status
from perfstudy.store.endings import ending_of
from perfstudy.store.spending import Outlook

_TICK, _IDLE_TICK = 0.1, 0.5  # seconds between two looks at the records, while they change and after
_QUIET = 2  # seconds without a local step or an arrival, after which Snakemake has no more for us
_LONGEST_WAIT = 60  # for local builds, whose runs could share a job with those that are ready
_ATTEMPTS_A_SECOND = 2000  # whose expected costs are added up


class MachineWork(NamedTuple):
    here: MachinePlan
    work: Work
    lock: int  # each step holds this descriptor, so that the next driver waits for it if we are killed
    brake: Brake


class Round:
    """Snakemake's threads call `run` and `submit`. One thread of our own talks to the schedulers."""

    def __init__(self, machines: Mapping[str, MachineWork], progress: Lines, interrupts: Interrupts) -> None:
        self.machines, self._progress, self._interrupts = machines, progress, interrupts
        self.endings: dict[PlannedAttempt, tuple[Status, str]] = {}  # each with its reason
        self.has_failures = False
        self._cores = CorePool()
        self._running: set[PlannedAttempt] = set()
        self._to_come = sum(
            allocation.is_submitted(here.plan.machine, attempt.step.kind)
            for here, work, *_ in machines.values()
            for attempt in work.attempts
        )
        self._arrivals = queue.SimpleQueue[tuple[str, Sequence[PlannedAttempt], Callable[[], None]]]()
        self._last_change = time.monotonic()
        self._closed = threading.Event()
        self._dispatchers: dict[str, Dispatcher] = {}
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._reporter = threading.Thread(target=self._report, daemon=True)
        if any(each.work.attempts for each in machines.values()):
            self._reporter.start()

    def run(self, machine: str, attempts: Sequence[PlannedAttempt], cores: int) -> None:
        """Run the attempts on this host, one after the other."""
        _, _, lock, brake = self.machines[machine]
        with closing(LocalSteps(lock, cores)) as steps:
            for done, attempt in enumerate(attempts, 1):
                with brake.permission(attempt) as is_allowed:
                    if self._interrupts.received:
                        return
                    if is_allowed:
                        self._running.add(attempt)
                        self._progress.started(attempt)
                        with self._cores.confined(attempt.own_cores):
                            steps.run(attempt, attempts[done : done + AHEAD])
                    self._ended(brake, attempt, is_allowed)
                    self._running.discard(attempt)

    def submit(self, machine: str, attempts: Sequence[PlannedAttempt], on_end: Callable[[], None]) -> None:
        """Hand the attempts to the scheduler. `on_end` is called once all of them have ended."""
        self._arrivals.put((machine, attempts, on_end))
        if not self._thread.ident:
            self._thread.start()

    def close(self) -> None:
        """Stop submitting. Jobs that were submitted go on."""
        self._closed.set()
        for thread in (self._thread, self._reporter):
            if thread.ident:
                thread.join()

    def _ended(self, brake: Brake, attempt: PlannedAttempt, has_started: bool) -> None:
        self._last_change = time.monotonic()
        if not has_started:
            brake.note_held_back(attempt)
        stored = attempt.stored()
        status, reason = self.endings[attempt] = (
            ending_of(stored) if stored.record.notes else attempt.ending()
        )
        self.has_failures |= status != "passed"
        if stored.record.notes:
            brake.note_end(attempt, stored.record)
        if stored.record.notes or has_started:  # the ending speaks of all that `max_node_hours` has stopped
            self._progress.ended(attempt, status, reason, stored.record.seconds or 0)

    def _report(self) -> None:
        """Show what runs and what it costs. A large round does so less often, as that disturbs local runs."""
        attempts = sum(len(each.work.attempts) for each in self.machines.values())
        while not self._closed.wait(max(self._progress.INTERVAL, attempts / _ATTEMPTS_A_SECOND)):
            running = [str(attempt.record) for attempt in list(self._running)]
            running += [path for each in list(self._dispatchers.values()) for path in each.running()]
            self._progress.foresee(
                Outlook.of_all(each.brake.outlook(running) for each in self.machines.values())
            )

    def _serve(self) -> None:
        dispatchers, waiting_since = self._dispatchers, 0.0
        with self._interrupts.on_error():
            while not self._closed.wait(_TICK if time.monotonic() - self._last_change < 5 else _IDLE_TICK):
                while not self._arrivals.empty():
                    self._accept(*self._arrivals.get())
                    waiting_since = waiting_since or time.monotonic()
                quiet = not self._running and time.monotonic() - self._last_change > _QUIET
                if not self._to_come or quiet or time.monotonic() - waiting_since > _LONGEST_WAIT:
                    waiting_since = 0.0
                for dispatcher in dispatchers.values():
                    dispatcher.poll(submit=not waiting_since and not self._interrupts.received)
            for dispatcher in dispatchers.values():
                dispatcher.close()

    def _accept(self, name: str, attempts: Sequence[PlannedAttempt], on_end: Callable[[], None]) -> None:
        here, _, lock, brake = self.machines[name]
        machine, unfinished, dispatchers = here.plan.machine, set(attempts), self._dispatchers
        if machine.scheduler and name not in dispatchers:
            ledger, study = Ledger(here.store_folder), here.plan.study.name
            dispatchers[name] = Dispatcher(machine.scheduler, ledger, study, self._progress.tell, lock, brake)

        def ended(attempt: PlannedAttempt) -> None:
            self._ended(brake, attempt, has_started=attempt.record.exists())
            unfinished.remove(attempt)
            if not unfinished:
                on_end()

        for attempt in attempts:
            dispatchers[name].add(attempt.batch_step(machine), partial(ended, attempt))
        self._to_come -= len(attempts)
        self._last_change = time.monotonic()
