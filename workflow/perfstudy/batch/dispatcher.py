"""Getting tasks through one scheduler: pack, submit, follow, and submit again what never started."""

import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from perfstudy.batch import control
from perfstudy.batch import script as batch
from perfstudy.batch.dialect import Job, NoAnswer, Refusal, dialect
from perfstudy.batch.ledger import Allocation, Ledger
from perfstudy.batch.packing import Pack, packs
from perfstudy.batch.task import Destination, Progress, Task
from perfstudy.batch.watch import Watch

SUBMISSIONS = 4  # of one task, by one driver
_SETTINGS = {Refusal.ACCOUNT: "scheduler.account", Refusal.QUEUE: "scheduler.queue"}


@dataclass(frozen=True)
class Entry:
    task: Task
    command: str
    report: Callable[[bool], None]  # called once, with whether the task succeeded


class Backoff:
    """Quick at first, then slower."""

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
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._site, self._client = destination.site, destination.client
        self._ledger = Ledger(destination.ledger)
        self._watches = [Watch(found, self._ledger, self._client) for found in self._ledger.allocations()]
        self._entries: dict[str, Entry] = {}  # every task that is not over
        self._waiting: set[str] = set()  # those in no allocation
        self._packs: list[Pack] | None = None  # of the waiting ones
        self._submissions: Counter[str] = Counter()
        self._questions, self._retries = Backoff(self._site.poll), Backoff(self._site.poll)
        self._told: set[str] = set()

    def add(self, entry: Entry) -> None:
        key = entry.task.key
        self._entries[key] = entry
        watch = next((watch for watch in self._watches if key in watch.unfinished), None)
        if watch:
            self._tell_once(f"Re-attached to job {watch.allocation.job_id or watch.allocation.token}.")
        elif (progress := self._client.progress(key)) is not Progress.NOT_STARTED:
            self._finish(key, progress is Progress.SUCCEEDED)
        else:
            self._wait(key)

    def step(self, submit: bool) -> None:
        if self._watches and self._questions.due:
            self._ask()
        for watch in list(self._watches):
            self._follow(watch)
        if submit and self._waiting and self._retries.due:
            self._submit_next()

    def close(self) -> None:
        for watch in self._watches:
            if not watch.unfinished:
                self._ledger.strike(watch.allocation)

    def _ask(self) -> None:
        live = [watch for watch in self._watches if watch.ended_at is None]
        try:
            jobs = control.survey(self._ledger, [watch.allocation for watch in live])
        except NoAnswer as error:
            self._tell_once(f"The scheduler does not answer, so we go on waiting: {error}")
            jobs = {}
        for watch in live:
            if job := jobs.get(watch.allocation.token):
                watch.hear(job)
                self._heed(watch, job)
        self._questions.postpone()

    def _heed(self, watch: Watch, job: Job) -> None:
        words = f"{job.state}: {job.reason}" if job.reason else job.state
        if job.phase == "held":
            self._tell_once(f"Job {job.id} is held ({words}). Release it, or stop with `perfstudy cancel`.")
        elif (
            job.phase == "never"
            and watch.allocation.owner == self._destination.owner
            and control.stop(watch.allocation)
        ):
            self._drop(watch)
            self._refuse(watch.unfinished, f"job {job.id} can never run ({job.reason})")

    def _follow(self, watch: Watch) -> None:
        for key, progress in watch.newly_finished().items():
            self._finish(key, progress is Progress.SUCCEEDED)
            if not watch.unfinished or progress is Progress.FAILED:
                self._questions.hurry()  # the job may have ended, which makes room for the next
        if not watch.is_over(self._site.record_wait):
            return
        self._drop(watch)
        self._retries.hurry()
        for key in watch.unfinished:
            if self._client.progress(key) is not Progress.NOT_STARTED:
                self._lose(key, f"{watch.last_words()} while it ran")
            elif self._submissions[key] >= SUBMISSIONS:
                self._lose(key, f"submitted {SUBMISSIONS} times and never started; {watch.last_words()}")
            elif key in self._entries:
                self._tell_once(f"Submitting again what had not started when {watch.last_words()}.")
                self._wait(key)

    def _submit_next(self) -> None:
        """One allocation a step, so that a request to stop is heard between two."""
        if self._packs is None:
            self._packs = packs(self._site, (self._entries[key].task for key in self._waiting))
        live = Counter(watch.allocation.queue for watch in self._watches if watch.ended_at is None)
        if live.total() >= self._site.max_jobs:
            return
        for pack in self._packs:
            if live[pack.request.queue.name] < (pack.request.queue.max_jobs or self._site.max_jobs):
                self._submit(pack, others_live=bool(live))
                return

    def _submit(self, pack: Pack, others_live: bool) -> None:
        keys = [task.key for task in pack.tasks]
        token = f"ps-{secrets.token_hex(6)}"  # old PBS servers take names of 15 characters at most
        allocation = Allocation(
            token, self._site.kind, self._destination.owner, pack.request.queue.name, keys
        )
        script = batch.script(pack.request, [self._entries[key].command for key in keys], self._ledger, token)
        words = control.submit(self._ledger, allocation, script)
        refusal = None if allocation.job_id else dialect(self._site.kind).refusal(words)
        if refusal in (None, Refusal.UNREACHABLE):
            self._take(pack)
            self._watches.append(Watch(allocation, self._ledger, self._client))
            self._questions.hurry()
        else:
            self._ledger.strike(allocation)
            self._ledger.file(token, "sh").unlink()
        if refusal is None:
            self._submissions.update(keys)
            self._client.tell(f"Submitted job {allocation.job_id}: {_described(pack)}.")
        elif refusal in (Refusal.FULL, Refusal.UNREACHABLE) or (refusal is Refusal.POLICY and others_live):
            self._tell_once(f"The scheduler takes no job now, so we will try again: {words}")
            self._retries.postpone()
        elif refusal in _SETTINGS:
            setting = _SETTINGS[refusal]
            self._waiting.clear()
            self._client.abort(
                f"{words}\nChange {setting} in the machine's file, or pass --set {setting}=NAME."
            )
        else:
            self._take(pack)
            self._refuse(keys, f"the scheduler refused {_described(pack)} ({words})")

    def _take(self, pack: Pack) -> None:
        assert self._packs is not None
        self._packs.remove(pack)
        self._waiting.difference_update(task.key for task in pack.tasks)

    def _wait(self, key: str) -> None:
        self._waiting.add(key)
        self._packs = None

    def _drop(self, watch: Watch) -> None:
        self._watches.remove(watch)
        self._ledger.strike(watch.allocation)

    def _refuse(self, keys: list[str], reason: str) -> None:
        reason += "; check the machine's scheduler.account, queue, max_time and options"
        self._tell_once(reason[0].upper() + reason[1:] + ".")
        for key in keys:
            self._client.refused(key, reason)
            self._finish(key, succeeded=False)

    def _lose(self, key: str, reason: str) -> None:
        self._client.lost(key, reason)
        self._finish(key, self._client.progress(key) is Progress.SUCCEEDED)

    def _finish(self, key: str, succeeded: bool) -> None:
        if entry := self._entries.pop(key, None):
            entry.report(succeeded)

    def _tell_once(self, news: str) -> None:
        if news not in self._told:
            self._told.add(news)
            self._client.tell(news)


def _described(pack: Pack) -> str:
    steps, nodes = len(pack.tasks), pack.request.shape.nodes
    size = f"{steps} step{'s' * (steps > 1)} on {nodes} node{'s' * (nodes > 1)}"
    return f"{size} for up to {pack.request.walltime}"
