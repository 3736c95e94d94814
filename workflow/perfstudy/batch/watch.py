"""Following a job. Its steps' records count for more than what the scheduler says of it."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from perfstudy.batch import control
from perfstudy.batch.ledger import Job, Ledger
from perfstudy.batch.schedulers import submitter
from perfstudy.batch.schedulers.base import JobState, NoAnswer
from perfstudy.store import record
from perfstudy.store.endings import job_log_cause


class Watch:
    def __init__(self, job: Job, ledger: Ledger) -> None:
        self.job, self._ledger = job, ledger
        self.unfinished = list(job.records)
        self.ended_at: float | None = None
        self.running: tuple[str, float] | None = None  # a record, and since when we have seen it
        self._state: JobState | None = None
        self._doubted_since: float | None = None

    def update(self, state: JobState) -> None:
        self._state = state
        self._doubted_since = (self._doubted_since or time.monotonic()) if state.phase == "never" else None
        if state.phase == "ended" and self.ended_at is None:
            self.ended_at = time.monotonic()

    @property
    def can_never_run(self) -> bool:
        if self._state is None or self._doubted_since is None:
            return False
        return time.monotonic() - self._doubted_since >= self._state.patience

    @property
    def log(self) -> Path:
        return self._ledger.file(self.job.token, "log")

    @property
    def has_begun(self) -> bool:
        return bool(self._ledger.text(self.job.token, "began"))

    def refusal(self) -> str:
        """Return why a job that has ended could not begin, if that would happen again."""
        if not self.job.job_id or self.has_begun:
            return ""
        said = job_log_cause(self.log)
        return said if "exec of" in said else submitter(self.job.kind).final_refusal(self.job.job_id)

    def news(self) -> tuple[dict[str, bool], list[str]]:
        """Return the records that have ended since the last call, each with whether its step succeeded.

        Also return those of the steps that the job has declined to start, which it no longer holds.
        """
        finished, declined, running = {}, [], None
        for path in self.unfinished:
            found = record.read(Path(path))
            if found and found.ending:
                finished[path] = found.ending == "ok"
            elif not found and self._declines(path):
                declined.append(path)
            elif self.ended_at is None:
                if found:
                    is_new = not self.running or self.running[0] != path
                    running = (path, time.monotonic()) if is_new else self.running
                break  # steps run in turn, so no later one has ended
        self.running = running
        if finished:
            self.unfinished = [path for path in self.unfinished if path not in finished]
        self._drop(declined)
        return finished, declined

    def take_back(self, turns: Iterable[Sequence[str]]) -> list[str]:
        """Return the records of those turns that had not started, and that the job now leaves alone."""
        taken = []
        for turn in turns:
            for path in turn:
                if not self._ledger.give_up(self.job, path):
                    break
                taken.append(path)
        self._drop(taken)
        return taken

    def _declines(self, path: str) -> bool:
        if self._ledger.file(self.job.token, "full").exists():
            return self._ledger.give_up(self.job, path)
        return self._ledger.is_given_up(self.job, path)

    def _drop(self, records: Iterable[str]) -> None:
        if gone := set(records):
            self.unfinished = [path for path in self.unfinished if path not in gone]
            self.job.records = [path for path in self.job.records if path not in gone]
            self._ledger.note(self.job)

    def is_over(self, record_wait: float) -> bool:
        """Whether the job has ended, and none of its records can still be on its way to this host."""
        if self._state is None or self.ended_at is None:
            return False
        if not self.unfinished or not self._state.may_have_run:
            return True
        if self.has_begun and self._ledger.give_up(self.job, self.unfinished[0]):
            return True  # it did not get as far as this step
        return time.monotonic() - self.ended_at >= record_wait

    def how_it_ended(self) -> str:
        assert self._state is not None
        if not self.job.job_id:
            return "the scheduler did not get the job"
        return f"job {self.job.job_id} ended ({job_log_cause(self.log) or self._state.described(', ')})"

    def close(self) -> list[str]:
        """Mark the step that the job's end cut short, and return the records of those that never started."""
        unstarted = [path for path in self.unfinished if not Path(path).exists()]
        for path in set(self.unfinished).difference(unstarted):
            record.end(Path(path), "interrupted", f"{self.how_it_ended()} while it ran")
        self._ledger.remove(self.job)
        return unstarted


def close_ended_jobs(ledger: Ledger, jobs: Sequence[Job], record_wait: float) -> None:
    """Clear the ledger of those of these jobs that have ended, so that their steps can be tried again."""
    with suppress(NoAnswer):  # the dispatcher goes on asking
        states = control.survey(ledger, jobs)
        watches = [Watch(job, ledger) for job in jobs if job.token in states]
        for watch in watches:
            watch.update(states[watch.job.token])
        for watch in watches:
            if watch.ended_at is None:
                continue
            while any(watch.news()) or not watch.is_over(record_wait):
                time.sleep(0.1)
            watch.close()
