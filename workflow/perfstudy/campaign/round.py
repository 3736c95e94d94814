"""A round: the attempts that can be planned now, made ready and then run here or in batch jobs."""

import os
import queue
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial

from perfstudy.batch.dispatcher import Dispatcher
from perfstudy.batch.ledger import Ledger
from perfstudy.campaign.cores import CorePool
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.progress import Lines
from perfstudy.plan import allocation, manifests, naming
from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.steps import Fetch, Run
from perfstudy.plan.work import PlannedAttempt, Work, known_commit
from perfstudy.preflight.check import CheckResults
from perfstudy.preflight.readiness import check_runs
from perfstudy.scripts.writer import ScriptContext, Writer
from perfstudy.store import manifest, pins, reruns
from perfstudy.store.variables import FAMILIES

_TICK, _IDLE_TICK = 0.1, 0.5  # seconds between two looks at the records, while they change and after
_QUIET = 2  # seconds without a local step or an arrival, after which Snakemake has no more for us
_LONGEST_WAIT = 60  # for local builds, whose runs could share a job with those that are ready


def prepare(
    here: MachinePlan, runs: Sequence[Run], again: Collection[str], tell: Callable[[str], None]
) -> Work:
    """Check the runs, then write the manifest and the scripts. The caller holds the machine's lock."""
    machine, results = here.plan.machine, here.request.results_folder
    checked = check_runs(runs, machine, here.store(), tell) if runs else CheckResults()
    for warning in dict.fromkeys(warning for warnings in checked.warnings.values() for warning in warnings):
        tell(f"Warning: {warning}")
    manifest.write(
        results, manifests.updated(here.plan, results, here.selected, checked.blocked, checked.warnings)
    )
    work = here.work((run for run in runs if run.digest not in checked.blocked), again)
    naming.add_notes(here.plan.unnoted)
    if here.rerun.steps:
        reruns.write(here.rerun_file, here.rerun)
    steps, present = [attempt.step for attempt in work.attempts], here.present
    present.look(step for step in steps if not present.is_exact(step))
    sources = [step for step in steps if isinstance(step, Fetch) and step.git]
    planned = with_dependencies(here.plan.runs) if sources else []
    sent = {} if here.request.refetch else pins.read(results / "store")  # the commits of other machines
    writer = Writer(
        ScriptContext.of(machine, work.store),
        work,
        checked.launch_tests,
        lambda step: "" if present.is_exact(step) else present.digest(step),
        {s.digest: known_commit(s, planned, work.store) or sent.get(s.unpinned, "") for s in sources},
    )
    for attempt in work.attempts:
        writer.write(attempt)
    here.digests.save()
    here.plan.commits.save()
    return work


class Round:
    """Snakemake's threads call `run` and `submit`. One thread of our own talks to the schedulers."""

    def __init__(self, work: dict[MachinePlan, Work], progress: Lines, interrupts: Interrupts) -> None:
        self.work, self._progress, self._interrupts = work, progress, interrupts
        self.has_failures = False
        self._cores = CorePool()
        self._running: set[PlannedAttempt] = set()
        self._to_come = sum(
            allocation.is_submitted(here.plan.machine, attempt.step.kind)
            for here in work
            for attempt in work[here].attempts
        )
        self._arrivals: queue.SimpleQueue[tuple[MachinePlan, Sequence[PlannedAttempt], Callable[[], None]]]
        self._arrivals = queue.SimpleQueue()
        self._last_change = time.monotonic()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def run(self, attempts: Sequence[PlannedAttempt], cores: int) -> None:
        """Run the attempts on this host, one after the other."""
        bash = shutil.which("bash") or "bash"
        steering = " ".join(name for name in os.environ if name.startswith(FAMILIES) and name.isidentifier())
        environment = os.environb | {b"PERFSTUDY_VARIABLES": steering.encode()}
        for attempt in attempts:
            if not self._interrupts.received:
                self._running.add(attempt)
                self._progress.started(attempt)
                command = [bash, str(attempt.script), "--driven", str(cores)]
                with self._cores.confined(attempt.own_cores):
                    subprocess.run(command, cwd=attempt.folder, env=environment, check=False)
                self._ended(attempt)
                self._running.remove(attempt)

    def submit(
        self, here: MachinePlan, attempts: Sequence[PlannedAttempt], on_end: Callable[[], None]
    ) -> None:
        """Hand the attempts to the scheduler. `on_end` is called once all of them have ended."""
        self._arrivals.put((here, attempts, on_end))
        if not self._thread.ident:
            self._thread.start()

    def close(self) -> None:
        """Stop submitting. Jobs that were submitted go on."""
        self._closed.set()
        if self._thread.ident:
            self._thread.join()

    def _ended(self, attempt: PlannedAttempt) -> None:
        self._last_change = time.monotonic()
        self.has_failures |= self._progress.ended(attempt) != "passed"

    def _serve(self) -> None:
        dispatchers: dict[MachinePlan, Dispatcher] = {}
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
        dispatchers: dict[MachinePlan, Dispatcher],
        here: MachinePlan,
        attempts: Sequence[PlannedAttempt],
        on_end: Callable[[], None],
    ) -> None:
        machine, unfinished = here.plan.machine, set(attempts)
        if machine.scheduler and here not in dispatchers:
            ledger = Ledger(here.request.results_folder / "store" / here.name)
            dispatchers[here] = Dispatcher(
                machine.scheduler, ledger, here.plan.study.name, self._progress.tell
            )

        def ended(attempt: PlannedAttempt) -> None:
            self._ended(attempt)
            unfinished.remove(attempt)
            if not unfinished:
                on_end()

        for attempt in attempts:
            dispatchers[here].add(attempt.batch_step(machine), partial(ended, attempt))
        self._to_come -= len(attempts)
        self._last_change = time.monotonic()
