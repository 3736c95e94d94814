"""Submitting, finding and cancelling the jobs of a ledger."""

import subprocess
import time
from collections.abc import Callable, Sequence

from perfstudy.batch.job_script import batch_script
from perfstudy.batch.ledger import Job, Ledger
from perfstudy.batch.packing import JobRequest
from perfstudy.batch.schedulers import submitter
from perfstudy.batch.schedulers.base import TIMEOUT, JobState, NoAnswer, one_line, without
from perfstudy.store import files

# A job that was being submitted when its driver died may take this long to show in the queue.
_UNNOTED_GRACE = 5
_LONGEST_END = 20  # seconds for a cancelled job to leave the queue


def submit(ledger: Ledger, job: Job, request: JobRequest, lock: int) -> str:
    """Note the job, then submit it. Return the scheduler's words if it gave no id."""
    ledger.file(job.token, "claims").mkdir(parents=True)
    ledger.note(job)
    files.write(path := ledger.file(job.token, "sh"), batch_script(request, ledger, job.token))
    scheduler = submitter(job.kind)
    with ledger.file(job.token, "answer").open("wb") as answer:
        try:
            done = subprocess.run(
                [*scheduler.SUBMIT, path],
                stdin=lock,  # if we are killed, the next driver waits until this has answered
                stdout=answer,
                stderr=subprocess.STDOUT,
                cwd=ledger.folder,
                env=without(scheduler.OVERRIDING),
                timeout=TIMEOUT,
                start_new_session=True,
            )
        except subprocess.TimeoutExpired:
            return "timed out"
    words = ledger.text(job.token, "answer")
    job.job_id = scheduler.job_id(words)
    if job.job_id:
        ledger.note(job)
        return ""
    return one_line(words) if done.returncode > 0 else "timed out or was cut off"


def survey(ledger: Ledger, jobs: Sequence[Job]) -> dict[str, JobState]:
    """Ask for the state of each job, by token. A job that is left out is unknown.

    Fills in the ids that a killed driver did not note. Raises NoAnswer.
    """
    found: dict[str, JobState] = {}
    for kind in {job.kind for job in jobs}:
        scheduler = submitter(kind)
        ours = [job for job in jobs if job.kind == kind]
        for job in ours:
            if not job.job_id:
                traces = (ledger.text(job.token, suffix) for suffix in ("answer", "began"))
                job.job_id = next(filter(None, map(scheduler.job_id, traces)), None)
        if unnoted := [job for job in ours if not job.job_id]:
            found |= _search(ledger, unnoted, scheduler.query(None))
        if ids := {job.job_id: job.token for job in ours if job.job_id}:
            found |= {ids[state.id]: state for state in scheduler.query(list(ids)) if state.id in ids}
    return found


def _search(ledger: Ledger, unnoted: list[Job], states: list[JobState]) -> dict[str, JobState]:
    """Find jobs by the token in their script's path, since the user may have given them other names."""
    absent = {}
    for job in unnoted:
        job.job_id = next((state.id for state in states if job.token in state.description), None)
        entry = ledger.file(job.token, "json")
        if not job.job_id and entry.exists() and time.time() - entry.stat().st_mtime > _UNNOTED_GRACE:
            absent[job.token] = JobState("", "ended", "never submitted", may_have_run=False)
    return absent


def cancel(ledger: Ledger, owner: str, tell: Callable[[str], None]) -> list[Job]:
    """Cancel the owner's jobs and wait for them to end. Return those that may still be alive."""
    alive = ledger.jobs(owner)
    cancelled: set[str] = set()
    deadline = time.monotonic() + _LONGEST_END
    while alive and time.monotonic() < deadline:
        try:
            states = survey(ledger, alive)
        except NoAnswer as error:
            tell(f"The scheduler does not answer: {error}")
            states, deadline = {}, 0  # still try to cancel, once
        for job in list(alive):
            state = states.get(job.token)
            if state and state.phase == "ended":
                alive.remove(job)
                ledger.remove(job)
            elif job.job_id and job.token not in cancelled and stop(job):
                cancelled.add(job.token)
                tell(f"Cancelled job {job.job_id}.")
        if alive:
            time.sleep(0.5)
    return [job for job in alive if job.token not in cancelled]


def stop(job: Job) -> bool:
    try:
        return submitter(job.kind).cancel(str(job.job_id))
    except NoAnswer:
        return False
