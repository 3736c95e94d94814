"""What the executor needs to know of a job, and whom it tells."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from perfstudy.batch.site import Shape, Site


class Progress(Enum):
    NOT_STARTED = auto()
    STARTED = auto()
    SUCCEEDED = auto()
    FAILED = auto()


class Client(Protocol):
    """Whoever the tasks are run for. A task's own record outranks the scheduler, and the client keeps it."""

    def progress(self, key: str) -> Progress: ...

    def lost(self, key: str, reason: str) -> None:
        """The task's job ended under it, or kept ending before it."""

    def refused(self, key: str, reason: str) -> None:
        """The scheduler will never run the task."""

    def tell(self, news: str) -> None: ...

    def abort(self, reason: str) -> None:
        """Nothing can be submitted until the user changes a setting."""


@dataclass(frozen=True)
class Destination:
    site: Site
    ledger: Path  # a folder on the shared file system
    owner: str  # a cancel stops only its owner's jobs
    client: Client


@dataclass(frozen=True)
class Task:
    key: str  # the same for the next driver, so that it can re-attach
    shape: Shape
    seconds: float  # its time limit, which the task enforces itself
    turn: tuple[int, str]  # tasks run in this order
    destination: Destination
