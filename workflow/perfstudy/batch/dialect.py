"""What the module for a scheduler provides."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from pathlib import Path
from typing import Literal, Protocol, cast

from perfstudy.batch.site import Request

PATIENCE = 180  # seconds for one command; sbatch itself retries for two minutes


class NoAnswer(Exception):
    """The scheduler did not answer, or not whole. That means "unknown", never "gone"."""


@dataclass(frozen=True)
class Job:
    id: str
    phase: Literal["waiting", "held", "never", "running", "ended"]  # never: it cannot ever start
    state: str  # in the scheduler's own words, as is the reason
    reason: str = ""
    description: str = ""  # any text that holds the path of the job's script or log
    may_have_run: bool = True


class Refusal(Enum):
    FULL = auto()  # too many jobs: try again later
    POLICY = auto()  # either too many jobs or a request that is not allowed
    UNREACHABLE = auto()  # the job may or may not have been taken
    ACCOUNT = auto()
    QUEUE = auto()
    REQUEST = auto()


class Dialect(Protocol):
    SUBMIT: tuple[str, ...]
    CANCEL: tuple[str, ...]
    DIRECTIVE: str
    JOB_ID_VARIABLE: str

    def options(self, request: Request, size: str | None, log: Path) -> list[str]:
        """The directives of a batch script. `size` replaces the usual size options."""

    def job_id(self, answer: str) -> str | None: ...

    def refusal(self, words: str) -> Refusal: ...

    def query(self, ids: Sequence[str] | None) -> list[Job]:
        """These jobs, or with None all of the user's. A job that is left out is unknown. Raises NoAnswer."""


def dialect(kind: str) -> Dialect:
    return cast(Dialect, import_module(f"{__package__}.schedulers.{kind}"))


def ask(*command: str) -> subprocess.CompletedProcess[str]:
    """Run a scheduler's client in a session of its own, where Ctrl-C does not cut it short."""
    # Users tune squeue and scancel through these, for example to show one partition only.
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("SQUEUE_", "SCANCEL_"))
    }
    try:
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
            env=environment,
            timeout=PATIENCE,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoAnswer(str(error)) from None


def refusal_by(signs: Mapping[Refusal, str], words: str) -> Refusal:
    """The first kind whose pattern the scheduler's words hold."""
    return next(
        (kind for kind, sign in signs.items() if re.search(sign, words, re.IGNORECASE)), Refusal.REQUEST
    )


def one_line(text: str) -> str:
    return "; ".join(line.strip() for line in text.splitlines() if line.strip())[:400]
