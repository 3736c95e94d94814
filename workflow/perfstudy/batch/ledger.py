"""The jobs that may be alive, kept on disk so that any later process can re-attach to them or cancel them.

A job is noted before it is submitted. Its token names its files:

    TOKEN.json    the note
    TOKEN.sh      the batch script
    TOKEN.answer  what the submit command printed; it writes there itself, in case we die meanwhile
    TOKEN.began   the job's id, written by the job
    TOKEN.ended   how many steps the job started, written by the job
    TOKEN.log     the job's output
"""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from perfstudy.store import files
from perfstudy.store.layout import ATTEMPT


class Job(BaseModel, defer_build=True, validate_by_name=True, serialize_by_alias=True):
    token: str
    kind: str
    owner: str  # the study that submitted it
    queue: str | None
    records: list[str] = Field(alias="tasks")  # of its steps, in the order in which they run
    job_id: str | None = None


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
                found.append(Job.model_validate_json(path.read_bytes()))
        return [job for job in found if owner in (None, job.owner)]

    def submitted(self) -> dict[str, str]:
        """Return the id of the live job that holds each step, by the step's hash."""
        return {
            match["hash"]: job.job_id or "(being submitted)"
            for job in self.jobs()
            for record in job.records
            if (match := ATTEMPT.fullmatch(Path(record).parent.name))
        }

    def note(self, job: Job) -> None:
        files.write(self.file(job.token, "json"), job.model_dump_json())

    def remove(self, job: Job) -> None:
        for suffix in ("json", "answer", "began", "ended"):
            self.file(job.token, suffix).unlink(missing_ok=True)
