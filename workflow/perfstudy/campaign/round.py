"""A round: the attempts that can be planned now, run here or in batch jobs."""

import os
import queue
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from perfstudy.batch.dispatcher import Dispatcher
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign.core_pool import CorePool
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.progress import Lines
from perfstudy.plan import allocation
from perfstudy.plan.work import PlannedAttempt, Work
from perfstudy.spec.judging import Status
from perfstudy.store.endings import ending_of
from perfstudy.store.variables import FAMILIES

_TICK, _IDLE_TICK = 0.1, 0.5  # seconds between two looks at the records, while they change and after
_QUIET = 2  # seconds without a local step or an arrival, after which Snakemake has no more for us
_LONGEST_WAIT = 60  # for local builds, whose runs could share a job with those that are ready


class MachineWork(NamedTuple):
    here: MachinePlan
    work: Work
    lock: int  # each step holds this descriptor, so that the next driver waits for it if we are killed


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
            for here, work, _ in machines.values()
            for attempt in work.attempts
        )
        self._arrivals = queue.SimpleQueue[tuple[str, Sequence[PlannedAttempt], Callable[[], None]]]()
        self._last_change = time.monotonic()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def run(self, machine: str, attempts: Sequence[PlannedAttempt], cores: int) -> None:
        """Run the attempts on this host, one after the other."""
        bash, lock = shutil.which("bash") or "bash", self.machines[machine].lock
        steering = " ".join(name for name in os.environ if name.startswith(FAMILIES) and name.isidentifier())
        environment = os.environb | {b"PERFSTUDY_VARIABLES": steering.encode()}
        for attempt in attempts:
            if self._interrupts.received:
                return
            self._running.add(attempt)
            self._progress.started(attempt)
            command = [bash, str(attempt.script), "--driven", str(cores)]
            with self._cores.confined(attempt.own_cores):
                subprocess.run(command, stdin=lock, cwd=attempt.folder, env=environment, check=False)
            self._ended(attempt)
            self._running.remove(attempt)

    def submit(self, machine: str, attempts: Sequence[PlannedAttempt], on_end: Callable[[], None]) -> None:
        """Hand the attempts to the scheduler. `on_end` is called once all of them have ended."""
        self._arrivals.put((machine, attempts, on_end))
        if not self._thread.ident:
            self._thread.start()

    def close(self) -> None:
        """Stop submitting. Jobs that were submitted go on."""
        self._closed.set()
        if self._thread.ident:
            self._thread.join()

    def _ended(self, attempt: PlannedAttempt) -> None:
        self._last_change = time.monotonic()
        stored = attempt.stored()
        status, reason = self.endings[attempt] = (
            ending_of(stored) if stored.record.notes else attempt.ending()
        )
        self.has_failures |= status != "passed"
        self._progress.ended(attempt, status, reason, stored.record.seconds or 0)

    def _serve(self) -> None:
        dispatchers: dict[str, Dispatcher] = {}
        waiting_since = 0.0
        with self._interrupts.on_error():
            while not self._closed.wait(_TICK if time.monotonic() - self._last_change < 5 else _IDLE_TICK):
                while not self._arrivals.empty():
                    self._accept(dispatchers, *self._arrivals.get())
                    waiting_since = waiting_since or time.monotonic()
                quiet = not self._running and time.monotonic() - self._last_change > _QUIET
                if not self._to_come or quiet or time.monotonic() - waiting_since > _LONGEST_WAIT:
                    waiting_since = 0.0
                for dispatcher in dispatchers.values():
                    dispatcher.poll(submit=not waiting_since and not self._interrupts.received)
            for dispatcher in dispatchers.values():
                dispatcher.close()

    def _accept(
        self,
        dispatchers: dict[str, Dispatcher],
        name: str,
        attempts: Sequence[PlannedAttempt],
        on_end: Callable[[], None],
    ) -> None:
        here, _, lock = self.machines[name]
        machine, unfinished = here.plan.machine, set(attempts)
        if machine.scheduler and name not in dispatchers:
            ledger, study = Ledger(here.store_folder), here.plan.study.name
            dispatchers[name] = Dispatcher(machine.scheduler, ledger, study, self._progress.tell, lock)

        def ended(attempt: PlannedAttempt) -> None:
            self._ended(attempt)
            unfinished.remove(attempt)
            if not unfinished:
                on_end()

        for attempt in attempts:
            dispatchers[name].add(attempt.batch_step(machine), partial(ended, attempt))
        self._to_come -= len(attempts)
        self._last_change = time.monotonic()
