"""The allocations that may be alive, on disk, so that any later process can re-attach or cancel.

An entry is written before its job is submitted. Its token names its files:

    TOKEN.json    the entry
    TOKEN.sh      the batch script
    TOKEN.answer  what the submit command printed; it writes there itself, in case we die meanwhile
    TOKEN.began   the job's id, written by the job
    TOKEN.ended   how many tasks the job started, written by the job
    TOKEN.log     the job's output, for people; nothing waits for it
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass
class Allocation:
    token: str
    kind: str
    owner: str
    queue: str | None
    tasks: list[str]  # keys, in the order in which they run
    job_id: str | None = None


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def file(self, token: str, suffix: str) -> Path:
        return self.folder / f"{token}.{suffix}"

    def text(self, token: str, suffix: str) -> str:
        try:
            return self.file(token, suffix).read_text(errors="replace")
        except FileNotFoundError:
            return ""

    def allocations(self) -> list[Allocation]:
        found = []
        for path in sorted(self.folder.glob("*.json")):
            with suppress(FileNotFoundError, ValueError):  # struck since the listing, or damaged
                found.append(Allocation(**json.loads(path.read_bytes())))
        return found

    def note(self, allocation: Allocation) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.file(allocation.token, f"draft{os.getpid()}")
        draft.write_text(json.dumps(asdict(allocation)))
        draft.replace(self.file(allocation.token, "json"))

    def strike(self, allocation: Allocation) -> None:
        for suffix in ("json", "answer", "began", "ended"):
            self.file(allocation.token, suffix).unlink(missing_ok=True)
