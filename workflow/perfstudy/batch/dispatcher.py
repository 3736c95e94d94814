"""Getting steps through one scheduler: pack, submit, follow, and submit again what never started."""

import secrets
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL

from perfstudy.batch import control
from perfstudy.batch.ledger import Job, Ledger
from perfstudy.batch.packing import BatchStep, JobRequest, pack
from perfstudy.batch.schedulers import submitter
from perfstudy.batch.schedulers.base import JobState, NoAnswer, Refusal
from perfstudy.batch.watch import Watch
from perfstudy.formatting import counted
from perfstudy.spec.errors import InputError
from perfstudy.spec.machine import Scheduler
from perfstudy.store import record

SUBMISSIONS = 4  # the most for one step, by one driver
_SETTINGS = {Refusal.ACCOUNT: "scheduler.account", Refusal.QUEUE: "scheduler.queue"}


class Backoff:
    """A timer whose waits grow from one second to `longest`."""

    def __init__(self, longest: float) -> None:
        self._longest = longest
        self._wait = self._due = 0.0

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    def postpone(self) -> None:
        self._wait = min(max(1.0, self._wait * 1.6), self._longest)
        self._due = time.monotonic() + self._wait

    def hurry(self) -> None:
        self._wait = 0.0
        self._due = min(self._due, time.monotonic() + 1)


class Dispatcher:
    def __init__(
        self,
        scheduler: Scheduler,
        ledger: Ledger,
        owner: str,
        tell: Callable[[str], None],
        lock: int = DEVNULL,
    ) -> None:
        """`lock` is a descriptor for the submit command to hold."""
        self._lock = lock
        self._scheduler, self._ledger, self._owner, self._tell = scheduler, ledger, owner, tell
        self._watches = [Watch(job, ledger) for job in ledger.jobs()]
        self._on_end: dict[str, Callable[[], None]] = {}  # by record, for each step that has not ended
        self._steps: dict[str, BatchStep] = {}
        self._waiting: set[str] = set()  # the steps that are in no job
        self._requests: list[JobRequest] | None = None  # the waiting steps, packed
        self._submissions: Counter[str] = Counter()
        self._questions, self._retries = Backoff(scheduler.poll), Backoff(scheduler.poll)
        self._lone_refusals = 0
        self._told: set[str] = set()

    def add(self, step: BatchStep, on_end: Callable[[], None]) -> None:
        """`on_end` is called once the step's record says how it ended."""
        self._steps[step.record], self._on_end[step.record] = step, on_end
        if watch := next((watch for watch in self._watches if step.record in watch.unfinished), None):
            self._tell_once(f"Re-attached to job {watch.job.job_id or watch.job.token}.")
        elif Path(step.record).exists():
            self._finish(step.record)
        else:
            self._wait(step.record)

    def poll(self, submit: bool) -> None:
        """Look at the records, and ask or submit if that is due. Raises InputError for a wrong setting."""
        if self._watches and self._questions.due:
            self._ask()
        for watch in list(self._watches):
            self._follow(watch)
        if submit and self._waiting and self._retries.due:
            self._submit_next()

    def close(self) -> None:
        for watch in self._watches:
            if not watch.unfinished:
                self._ledger.remove(watch.job)

    def _ask(self) -> None:
        live = [watch for watch in self._watches if watch.ended_at is None]
        try:
            states = control.survey(self._ledger, [watch.job for watch in live])
        except NoAnswer as error:
            self._tell_once(f"The scheduler does not answer, so we go on waiting: {error}")
            states = {}
        for watch in live:
            if state := states.get(watch.job.token):
                watch.update(state)
                self._handle_stuck(watch, state)
        self._questions.postpone()

    def _handle_stuck(self, watch: Watch, state: JobState) -> None:
        if state.phase == "held":
            advice = "Release it, or stop with `perfstudy cancel`."
            self._tell_once(f"Job {state.id} is held ({state.described(': ')}). {advice}")
        elif watch.can_never_run and watch.job.owner == self._owner and control.stop(watch.job):
            self._watches.remove(watch)
            self._ledger.remove(watch.job)
            self._block(watch.unfinished, f"job {state.id} can never run ({state.reason})")

    def _follow(self, watch: Watch) -> None:
        for path, succeeded in watch.newly_finished().items():
            self._finish(path)
            if not watch.unfinished or not succeeded:
                self._questions.hurry()  # the job may have ended, which makes room for the next
        if not watch.is_over(self._scheduler.record_wait):
            return
        self._watches.remove(watch)
        self._retries.hurry()
        refusal = watch.refusal()
        unstarted, ending = set(watch.close()), watch.how_it_ended()
        if refusal:
            self._block(watch.unfinished, f"job {watch.job.job_id} could not start ({refusal})")
            return
        for path in watch.unfinished:
            if path not in unstarted:
                self._finish(path)
            elif self._submissions[path] >= SUBMISSIONS:
                reason = f"submitted {SUBMISSIONS} times and never started; {ending}"
                reason += "; if the queue is a routing queue, see that a destination takes this size and time"
                record.end(Path(path), "interrupted", reason)
                self._finish(path)
            elif path in self._on_end:
                self._tell_once(f"Submitting again what had not started when {ending}.")
                self._wait(path)

    def _submit_next(self) -> None:
        """Submit one job at most, so that a request to stop is heard before the next."""
        if self._requests is None:
            self._requests = pack(self._scheduler, map(self._steps.__getitem__, self._waiting))
        live = Counter(watch.job.queue or "" for watch in self._watches if watch.ended_at is None)
        most = self._scheduler.max_jobs
        allowed = (each for each in self._requests if live[each.queue.name] < (each.queue.max_jobs or most))
        if live.total() < most and (request := next(allowed, None)):
            self._submit(request, self._requests, others_live=bool(live))

    def _submit(self, request: JobRequest, requests: list[JobRequest], others_live: bool) -> None:
        records, kind = [step.record for step in request.steps], self._scheduler.kind
        token = f"ps-{secrets.token_hex(6)}"  # old servers take names of 15 characters at most
        job = Job(token=token, kind=kind, owner=self._owner, queue=request.queue.name, records=records)
        words = control.submit(self._ledger, job, request, self._lock)
        refusal = None if job.job_id else submitter(kind).refusal(words)
        may_be_taken = refusal in (None, Refusal.UNREACHABLE)
        may_pass = refusal in (Refusal.BUSY, Refusal.UNREACHABLE) or (
            refusal in (Refusal.FULL, Refusal.POLICY) and (others_live or self._limit_may_pass())
        )
        if may_be_taken:
            self._watches.append(Watch(job, self._ledger))
            self._questions.hurry()
        else:
            self._ledger.remove(job)
            self._ledger.file(token, "sh").unlink()
        if may_be_taken or not may_pass:
            requests.remove(request)
            self._waiting.difference_update(records)
        size = f"{counted(len(records), 'step')} on {counted(request.shape.nodes, 'node')}"
        size += f" for up to {request.walltime}"
        if refusal is None:
            self._lone_refusals = 0
            self._submissions.update(records)
            self._tell(f"Submitted job {job.job_id}: {size}.")
        elif may_pass:
            self._tell_once(f"The scheduler takes no job now, so we will try again: {words}")
            self._retries.postpone()
        elif refusal is Refusal.FULL:
            raise InputError(
                f"The scheduler refuses {size}, although you have no other job: {words}\n"
                "Check scheduler.account and its budget, or choose a scheduler.queue for this size."
            )
        elif setting := _SETTINGS.get(refusal):
            fix = f"Change {setting} in the machine's file, or pass --set {setting}=NAME."
            raise InputError(f"The scheduler refuses the job: {words}\n{fix}")
        else:
            self._block(records, f"the scheduler refused {size} ({words})")

    def _limit_may_pass(self) -> bool:
        """Without any job of the user's, a limit is final. It is tried twice, as one may just have ended."""
        try:
            has_jobs = submitter(self._scheduler.kind).has_other_jobs()
        except NoAnswer:
            return True
        self._lone_refusals = 0 if has_jobs else self._lone_refusals + 1
        return self._lone_refusals < 2

    def _wait(self, path: str) -> None:
        self._waiting.add(path)
        self._requests = None

    def _block(self, records: list[str], reason: str) -> None:
        reason += "; check the machine's scheduler.account, queue, max_time and options"
        self._tell_once(f"{reason[0].upper()}{reason[1:]}.")
        for path in records:
            record.end(Path(path), "blocked", reason)
            self._finish(path)

    def _finish(self, path: str) -> None:
        if on_end := self._on_end.pop(path, None):
            on_end()

    def _tell_once(self, news: str) -> None:
        if news not in self._told:
            self._told.add(news)
            self._tell(news)
