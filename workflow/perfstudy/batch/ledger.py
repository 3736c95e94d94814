"""The jobs that may be alive, kept on disk so that any later process can re-attach to them or cancel them.

A job is noted before it is submitted. Its token names its files:

    TOKEN.json    the note
    TOKEN.sh      the batch script
    TOKEN.answer  what the submit command printed; it writes there itself, in case we die meanwhile
    TOKEN.began   the job's id, written by the job
    TOKEN.claims  a folder with a file for each step that the job has started, or that it must leave alone
    TOKEN.full    exists once the job has no time for its next step
    TOKEN.log     the job's output

Whoever creates a step's claim first has decided, so a driver can take a step back from a running job.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from perfstudy.store import files, migrate
from perfstudy.store.layout import ATTEMPT

GIVEN_UP = "given-up"  # in a claim


class Job(BaseModel, defer_build=True):
    token: str
    kind: str
    owner: str  # the study that submitted it
    queue: str | None
    records: list[str]  # of its steps, in the order in which they run
    job_id: str | None = None
    node_seconds: float = 0  # the most that its steps can spend

    @property
    def steps(self) -> dict[str, str]:
        """The record of each step, by its hash."""
        named = ((ATTEMPT.fullmatch(Path(record).parent.name), record) for record in self.records)
        return {match["hash"]: record for match, record in named if match}


class Ledger:
    def __init__(self, machine_folder: Path) -> None:
        self.folder = machine_folder / "jobs"

    def file(self, token: str, suffix: str) -> Path:
        return self.folder / f"{token}.{suffix}"

    def text(self, token: str, suffix: str) -> str:
        with suppress(FileNotFoundError):
            return self.file(token, suffix).read_text(errors="replace")
        return ""

    def jobs(self, owner: str | None = None) -> list[Job]:
        found = []
        for path in sorted(self.folder.glob("*.json")):
            with suppress(FileNotFoundError, ValueError):  # removed since the listing, or damaged
                found.append(Job.model_validate_json(migrate.job(path.read_bytes())))
        return [job for job in found if owner in (None, job.owner)]

    def submitted(self) -> dict[str, str]:
        """Return the id of the live job that holds each step, by the step's hash."""
        return {step: job.job_id or "(being submitted)" for job in self.jobs() for step in job.steps}

    def note(self, job: Job) -> None:
        files.write(self.file(job.token, "json"), job.model_dump_json())

    def give_up(self, job: Job, record: str) -> bool:
        """Keep the job from starting a step. Return False if that is too late."""
        try:
            with self._claim(job, record).open("x") as claim:
                claim.write(GIVEN_UP)
        except OSError:
            return self.is_given_up(job, record)
        return True

    def is_given_up(self, job: Job, record: str) -> bool:
        with suppress(OSError):
            return self._claim(job, record).read_text().strip() == GIVEN_UP
        return False

    def remove(self, job: Job) -> None:
        # The claims go in one move, or a live job could start a step whose claim has just been removed.
        with suppress(FileNotFoundError):
            claims = self.file(job.token, "claims").rename(self.file(job.token, "old"))
            shutil.rmtree(claims, ignore_errors=True)
        for suffix in ("json", "answer", "began", "full"):
            self.file(job.token, suffix).unlink(missing_ok=True)

    def _claim(self, job: Job, record: str) -> Path:
        path = Path(record)
        return self.file(job.token, "claims") / f"{path.parent.name}.{path.name}"
