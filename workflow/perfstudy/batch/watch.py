"""Following one allocation, from its tasks' records first and the scheduler's word second."""

import time
from dataclasses import dataclass, field

from perfstudy.batch.dialect import Job
from perfstudy.batch.ledger import Allocation, Ledger
from perfstudy.batch.task import Client, Progress

_OVER = (Progress.SUCCEEDED, Progress.FAILED)


@dataclass
class Watch:
    allocation: Allocation
    ledger: Ledger
    client: Client
    job: Job | None = None  # the scheduler's last word
    ended_at: float | None = None
    unfinished: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.unfinished = list(self.allocation.tasks)

    def hear(self, job: Job) -> None:
        self.job = job
        if job.phase == "ended" and self.ended_at is None:
            self.ended_at = time.monotonic()

    def newly_finished(self) -> dict[str, Progress]:
        """Tasks run in turn, so while the job lives, the first that is not over ends the search."""
        finished = {}
        for key in self.unfinished:
            progress = self.client.progress(key)
            if progress in _OVER:
                finished[key] = progress
            elif self.ended_at is None:
                break
        if finished:
            self.unfinished = [key for key in self.unfinished if key not in finished]
        return finished

    def is_over(self, record_wait: float) -> bool:
        """Whether the job has ended, and no record that it wrote can still be on its way."""
        if self.job is None or self.ended_at is None:
            return False
        if not self.unfinished or not self.job.may_have_run:
            return True
        started = self.ledger.text(self.allocation.token, "ended").strip()
        if started.isdigit() and set(self.unfinished).isdisjoint(self.allocation.tasks[: int(started)]):
            return True
        return time.monotonic() - self.ended_at >= record_wait

    def last_words(self) -> str:
        assert self.job is not None
        words = ", ".join(filter(None, [self.job.state, self.job.reason]))
        return f"job {self.allocation.job_id} ended ({words})"
