"""Submitting, finding and cancelling the jobs of a ledger."""

import subprocess
import time
from collections.abc import Callable, Sequence

from perfstudy.batch.dialect import PATIENCE, Job, NoAnswer, ask, dialect, one_line
from perfstudy.batch.ledger import Allocation, Ledger

# A job that was being submitted when its driver died may take this long to show in the queue.
_UNNOTED_GRACE = 5


def submit(ledger: Ledger, allocation: Allocation, script: str) -> str:
    """Note the allocation, then submit it. Returns the scheduler's words if it gave no id."""
    ledger.note(allocation)
    path = ledger.file(allocation.token, "sh")
    path.write_text(script, encoding="utf-8", errors="surrogateescape")
    scheduler = dialect(allocation.kind)
    with ledger.file(allocation.token, "answer").open("wb") as answer:
        try:
            # It inherits our standard input, and with it any lock that makes the next driver wait for it.
            done = subprocess.run(
                [*scheduler.SUBMIT, path],
                stdout=answer,
                stderr=subprocess.STDOUT,
                cwd=ledger.folder,
                timeout=PATIENCE,
                start_new_session=True,
            )
        except subprocess.TimeoutExpired:
            return "timed out"
    words = ledger.text(allocation.token, "answer")
    allocation.job_id = scheduler.job_id(words)
    if allocation.job_id:
        ledger.note(allocation)
        return ""
    return one_line(words) if done.returncode > 0 else "timed out or was cut off"


def survey(ledger: Ledger, allocations: Sequence[Allocation]) -> dict[str, Job]:
    """What the scheduler says of each allocation, by token. One that is left out is unknown.

    Fills in the ids that a killed driver did not note. Raises NoAnswer.
    """
    found: dict[str, Job] = {}
    for kind in {allocation.kind for allocation in allocations}:
        scheduler = dialect(kind)
        ours = [allocation for allocation in allocations if allocation.kind == kind]
        for allocation in ours:
            if not allocation.job_id:
                traces = (ledger.text(allocation.token, suffix) for suffix in ("answer", "began"))
                allocation.job_id = next(filter(None, map(scheduler.job_id, traces)), None)
        if unnoted := [allocation for allocation in ours if not allocation.job_id]:
            found |= _search(ledger, unnoted, scheduler.query(None))
        if ids := {allocation.job_id: allocation.token for allocation in ours if allocation.job_id}:
            found |= {ids[job.id]: job for job in scheduler.query(list(ids)) if job.id in ids}
    return found


def _search(ledger: Ledger, unnoted: list[Allocation], jobs: list[Job]) -> dict[str, Job]:
    """By the token in the script's path, which stays when the user gives the job another name."""
    absent = {}
    for allocation in unnoted:
        allocation.job_id = next((job.id for job in jobs if allocation.token in job.description), None)
        entry = ledger.file(allocation.token, "json")
        if not allocation.job_id and entry.exists() and time.time() - entry.stat().st_mtime > _UNNOTED_GRACE:
            absent[allocation.token] = Job("", "ended", "never submitted", may_have_run=False)
    return absent


def cancel(ledger: Ledger, owner: str, tell: Callable[[str], None], patience: float = 20) -> list[Allocation]:
    """Cancel the owner's jobs and wait for them to end. Returns those that may still be alive."""
    alive = [allocation for allocation in ledger.allocations() if allocation.owner == owner]
    cancelled: set[str] = set()
    deadline = time.monotonic() + patience
    while alive and time.monotonic() < deadline:
        try:
            jobs = survey(ledger, alive)
        except NoAnswer as error:
            tell(f"The scheduler does not answer: {error}")
            jobs, deadline = {}, 0  # still try to cancel, once
        for allocation in list(alive):
            job = jobs.get(allocation.token)
            if job and job.phase == "ended":
                alive.remove(allocation)
                ledger.strike(allocation)
            elif allocation.job_id and allocation.token not in cancelled and stop(allocation):
                cancelled.add(allocation.token)
                tell(f"Cancelled job {allocation.job_id}.")
        time.sleep(0.5 if alive else 0)
    return [allocation for allocation in alive if allocation.token not in cancelled]


def stop(allocation: Allocation) -> bool:
    try:
        return not ask(*dialect(allocation.kind).CANCEL, str(allocation.job_id)).returncode
    except NoAnswer:
        return False
