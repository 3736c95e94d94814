"""Following a job. Its steps' records count for more than what the scheduler says of it."""

import time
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

    def refusal(self) -> str:
        """Return why a job that has ended could not begin, if that would happen again."""
        if not self.job.job_id or self._ledger.text(self.job.token, "began"):
            return ""
        said = job_log_cause(self.log)
        return said if "exec of" in said else submitter(self.job.kind).final_refusal(self.job.job_id)

    def newly_finished(self) -> dict[str, bool]:
        """Return the records that have ended since the last call, each with whether its step succeeded."""
        finished = {}
        for path in self.unfinished:
            if (found := record.read(Path(path))) and found.ending:
                finished[path] = found.ending == "ok"
            elif self.ended_at is None:
                break  # steps run in turn, so no later one has ended
        if finished:
            self.unfinished = [path for path in self.unfinished if path not in finished]
        return finished

    def is_over(self, record_wait: float) -> bool:
        """Whether the job has ended, and none of its records can still be on its way to this host."""
        if self._state is None or self.ended_at is None:
            return False
        if not self.unfinished or not self._state.may_have_run:
            return True
        started = self._ledger.text(self.job.token, "ended").strip()
        if started.isdigit() and set(self.unfinished).isdisjoint(self.job.records[: int(started)]):
            return True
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


def close_ended_jobs(ledger: Ledger, record_wait: float) -> None:
    """Clear the ledger of the jobs that ended without a driver, so that their steps can be tried again."""
    jobs = ledger.jobs()
    with suppress(NoAnswer):  # the dispatcher goes on asking
        states = control.survey(ledger, jobs)
        watches = [Watch(job, ledger) for job in jobs if job.token in states]
        for watch in watches:
            watch.update(states[watch.job.token])
        for watch in (watch for watch in watches if watch.ended_at is not None):
            while watch.newly_finished() or not watch.is_over(record_wait):
                time.sleep(0.1)
            watch.close()
