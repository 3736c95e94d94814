"""Getting steps through one scheduler: pack, submit, follow, and submit again what never started."""

import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from math import inf
from pathlib import Path

from perfstudy.batch import control
from perfstudy.batch.ledger import Job, Ledger
from perfstudy.batch.packing import BatchStep, JobRequest, Pool, guess_while_running, pack, pools, turns_of
from perfstudy.batch.schedulers import submitter
from perfstudy.batch.schedulers.base import JobState, NoAnswer, Refusal
from perfstudy.batch.watch import Watch
from perfstudy.formatting import counted
from perfstudy.spec.errors import InputError
from perfstudy.spec.machine import Queue, Scheduler
from perfstudy.store import record

SUBMISSIONS = 4  # the most jobs that may end early before they start a step, under one driver
_STEPS_A_SECOND = 2000  # that are packed anew, to see whether the jobs still suit them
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


class Oversight:
    """What the campaign has learnt since it handed over its steps. This one has learnt nothing."""

    def node_seconds_left(self) -> float:
        return inf

    def revised(self, step: BatchStep) -> BatchStep:
        return step

    def holds_back(self, step: BatchStep) -> bool:
        return False


class Dispatcher:
    def __init__(
        self,
        scheduler: Scheduler,
        ledger: Ledger,
        owner: str,
        tell: Callable[[str], None],
        lock: int,
        oversight: Oversight,
    ) -> None:
        """`lock` is a descriptor for the submit command to hold."""
        self._lock, self._oversight = lock, oversight
        self._scheduler, self._ledger, self._owner, self._tell = scheduler, ledger, owner, tell
        self._watches = [Watch(job, ledger) for job in ledger.jobs(owner)]
        self._records_by_job = [set(watch.job.records) for watch in self._watches]  # of ended jobs too
        self._next_review = 0.0
        self._on_end: dict[str, Callable[[], None]] = {}  # by record, for each step that has not ended
        self._steps: dict[str, BatchStep] = {}
        self._waiting: set[str] = set()  # the steps that are in no job
        self._requests: list[JobRequest] | None = None  # the waiting steps, packed
        self._submissions: Counter[str] = Counter()  # those that came to nothing
        self._questions, self._retries = Backoff(scheduler.poll), Backoff(scheduler.poll)
        self._lone_refusals = 0
        self._told: set[str] = set()

    def add(self, step: BatchStep, on_end: Callable[[], None]) -> None:
        """`on_end` is called once the step's record says how it ended, or once it is held back."""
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
        if submit and time.monotonic() >= self._next_review:
            self._review()
        if submit and self._waiting and self._retries.due:
            self._submit_next()

    def running(self) -> list[str]:
        """Return the records of the steps that run now."""
        return [path for path, _ in filter(None, [watch.running for watch in self._watches])]

    def close(self) -> None:
        for watch in self._watches:
            if not watch.unfinished:
                self._ledger.remove(watch.job)

    def _ask(self) -> None:
        live = self._live()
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
        elif watch.can_never_run and control.stop(watch.job):
            self._watches.remove(watch)
            self._ledger.remove(watch.job)
            self._block(watch.unfinished, f"job {state.id} can never run ({state.reason})")

    def _follow(self, watch: Watch) -> None:
        finished, declined = watch.news()
        for path in finished:
            self._finish(path)
        for path in declined:
            self._wait(path)
        if finished or declined:
            self._requests = None  # more is known of how long the waiting steps take
            if not watch.unfinished or not all(finished.values()):
                self._questions.hurry()  # the job may have ended, which makes room for the next
        if not watch.is_over(self._scheduler.record_wait):
            return
        self._watches.remove(watch)
        self._requests = None
        self._retries.hurry()
        refusal = watch.refusal()
        unstarted, ending = set(watch.close()), watch.how_it_ended()
        if refusal:
            self._block(watch.unfinished, f"job {watch.job.job_id} could not start ({refusal})")
            return
        self._submissions.update(unstarted)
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

    def _review(self) -> None:
        """Take back from the jobs what is no longer to run, and what would finish sooner in further jobs."""
        self._next_review = time.monotonic() + max(1, len(self._steps) / _STEPS_A_SECOND)
        for watch in self._live():
            held = [[step.record] for step in self._ours(watch) if self._oversight.holds_back(step)]
            for path in watch.take_back(held):
                self._finish(path)
            if held and not watch.unfinished and not watch.has_begun and control.stop(watch.job):
                self._questions.hurry()
        if not self._waiting and any(watch.running for watch in self._watches):
            further = pools(self._scheduler, self._revised(self._steps), self._guesses())
            self._requests = [request for pool in further for request in self._spread(pool)] or None

    def _spread(self, pool: Pool) -> list[JobRequest]:
        """Take steps back if the pool has too few jobs, and return the further ones."""
        steps = {step.record: step for step in pool.steps}
        missing = len(pool.jobs()) - sum(not records.isdisjoint(steps) for records in self._records_by_job)
        missing = min(missing, self._room_in(pool.queue))
        if missing <= 0:
            return []
        turns = {
            watch: turns_of(steps[path] for path in watch.unfinished if path in steps)
            for watch in self._live()
        }
        holders = [watch for watch, own in turns.items() if own]
        share = sum(pool.work(turn) for own in turns.values() for turn in own) / (len(holders) + missing)
        taken: list[str] = []
        for watch in holders:
            kept, surplus = 0.0, list[list[str]]()
            for turn in turns[watch]:
                if surplus or (kept and kept + pool.work(turn) / 2 > share):
                    surplus.append([step.record for step in turn])
                kept += pool.work(turn)
            taken += watch.take_back(reversed(surplus))
        for path in taken:
            self._tell_once("The runs take long enough to go side by side, so some move to further jobs.")
            self._wait(path)
        moved = pools(self._scheduler, map(steps.__getitem__, taken), self._guesses())
        return [request for each in moved for request in each.jobs(side_by_side=missing)]

    def _submit_next(self) -> None:
        """Submit one job at most, so that a request to stop is heard before the next."""
        if self._requests is None:
            if self._room_in(None) <= 0:
                return
            self._drop_what_may_not_start()
            self._requests = pack(self._scheduler, self._revised(self._waiting), self._guesses())
        promised = sum(watch.job.node_seconds for watch in self._watches if watch.unfinished)
        free = self._oversight.node_seconds_left() - promised
        for request in self._requests:
            allowance = free / request.shape.nodes
            if self._room_in(request.queue) > 0 and request.needs[0] <= allowance:
                if self._submit(replace(request, allowance=allowance), others_live=bool(self._live())):
                    self._requests.remove(request)
                return

    def _drop_what_may_not_start(self) -> None:
        left = self._oversight.node_seconds_left()
        for turn in turns_of(sorted(map(self._steps.__getitem__, self._waiting), key=lambda s: s.position)):
            is_too_dear = sum(step.shape.nodes * step.seconds for step in turn) > left
            for step in turn:
                if is_too_dear or self._oversight.holds_back(step):
                    self._waiting.remove(step.record)
                    self._finish(step.record)

    def _live(self) -> list[Watch]:
        return [watch for watch in self._watches if watch.ended_at is None]

    def _room_in(self, queue: Queue | None) -> int:
        """Return how many more jobs we may have in a queue, or with None in all."""
        live = self._live()
        room = self._scheduler.max_jobs - len(live)
        if queue and queue.max_jobs:
            return min(room, queue.max_jobs - sum((watch.job.queue or "") == queue.name for watch in live))
        return room

    def _ours(self, watch: Watch) -> Iterator[BatchStep]:
        return (self._steps[path] for path in watch.unfinished if path in self._steps)

    def _revised(self, records: Iterable[str]) -> list[BatchStep]:
        return [self._oversight.revised(self._steps[path]) for path in records]

    def _guesses(self) -> dict[object, float]:
        guesses: dict[object, float] = {}
        for path, since in filter(None, (watch.running for watch in self._watches)):
            if path in self._steps:
                step = self._oversight.revised(self._steps[path])
                guess = guess_while_running(step, time.monotonic() - since)
                guesses[step.case] = max(guess, guesses.get(step.case, 0))
        return guesses

    def _submit(self, request: JobRequest, others_live: bool) -> bool:
        """Return False if the same steps are to be tried again."""
        records, kind = [step.record for step in request.steps], self._scheduler.kind
        token = f"ps-{secrets.token_hex(6)}"  # old servers take names of 15 characters at most
        job = Job(token=token, kind=kind, owner=self._owner, queue=request.queue.name, records=records)
        job.node_seconds = request.node_seconds
        words = control.submit(self._ledger, job, request, self._lock)
        refusal = None if job.job_id else submitter(kind).refusal(words)
        may_be_taken = refusal in (None, Refusal.UNREACHABLE)
        may_pass = refusal in (Refusal.BUSY, Refusal.UNREACHABLE) or (
            refusal in (Refusal.FULL, Refusal.POLICY) and (others_live or self._limit_may_pass())
        )
        if may_be_taken:
            self._watches.append(Watch(job, self._ledger))
            self._records_by_job.append(set(records))
            self._questions.hurry()
        else:
            self._ledger.remove(job)
            self._ledger.file(token, "sh").unlink()
        if may_be_taken or not may_pass:
            self._waiting.difference_update(records)
        size = f"{counted(len(records), 'step')} on {counted(request.shape.nodes, 'node')}"
        size += f" for up to {request.walltime}"
        if refusal is None:
            self._lone_refusals = 0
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
        return may_be_taken or not may_pass

    def _limit_may_pass(self) -> bool:
        """Without any job of the user's, a limit is final. It is tried twice, as one may just have ended."""
        try:
            has_jobs = submitter(self._scheduler.kind).has_other_jobs()
        except NoAnswer:
            return True
        self._lone_refusals = 0 if has_jobs else self._lone_refusals + 1
        return self._lone_refusals < 2

    def _wait(self, path: str) -> None:
        if path in self._on_end:  # the job of an earlier driver may have steps that are no longer wanted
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
