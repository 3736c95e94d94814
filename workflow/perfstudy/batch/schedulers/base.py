"""What a scheduler's module provides, and what those modules share."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, Literal, Protocol

from perfstudy.batch.packing import JobRequest

TIMEOUT = 180  # seconds for one command, which may itself retry for two minutes


class NoAnswer(Exception):
    """The scheduler gave no answer, or half of one. That never means that a job is gone."""


@dataclass(frozen=True)
class JobState:
    """What the scheduler says of a job."""

    id: str
    phase: Literal["waiting", "held", "never", "running", "ended"]  # never: it cannot ever start
    state: str  # in the scheduler's own words, as is the reason
    reason: str = ""
    description: str = ""  # any text that holds the path of the job's script or log
    may_have_run: bool = True

    def described(self, separator: str) -> str:
        return separator.join(filter(None, [self.state, self.reason]))


class Refusal(Enum):
    FULL = auto()  # too many jobs: try again later
    POLICY = auto()  # either too many jobs or a request that is not allowed
    UNREACHABLE = auto()  # the job may or may not have been taken
    ACCOUNT = auto()
    QUEUE = auto()
    REQUEST = auto()


class Dialect(Protocol):
    LAUNCHER: str  # the default
    JOB_ID_VARIABLE: str
    RANK_VARIABLE: str  # set by the scheduler's own launcher
    EXPORTS_VARIABLES: bool  # whether a job inherits those of the shell that submits it

    def resources(self, request: JobRequest) -> dict[str, int | str]:
        """Return the resources that only this scheduler's stock executor reads."""


class Submitter(Dialect, Protocol):
    """A scheduler that the packed executor submits to."""

    PROFILE: str  # under profiles/
    SUBMIT: tuple[str, ...]
    DIRECTIVE: str

    def options(self, request: JobRequest, log: Path) -> list[str]: ...

    def job_id(self, answer: str) -> str | None: ...

    def refusal(self, words: str) -> Refusal: ...

    def query(self, ids: Sequence[str] | None) -> list[JobState]:
        """Ask about these jobs, or with None about all of the user's. Raises NoAnswer."""

    def cancel(self, job_id: str) -> bool: ...

    def is_here(self) -> bool: ...

    def describe_site(self, node: dict[str, Any]) -> list[dict[str, Any]]:
        """Fill in a node's cores and GPUs for a draft machine file, and return the queues."""


def ask(*command: str, ignoring: str = "\0") -> subprocess.CompletedProcess[str]:
    """Run a client where Ctrl-C cannot cut it short, without the variables that start with `ignoring`."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ignoring)}
    try:
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
            env=environment,
            timeout=TIMEOUT,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoAnswer(str(error)) from None


def output_of(*command: str) -> str:
    with suppress(NoAnswer):
        answer = ask(*command)
        return answer.stdout + answer.stderr
    return ""


def refusal_by(signs: Mapping[Refusal, str], words: str) -> Refusal:
    """Return the first kind of refusal whose pattern matches the scheduler's words."""
    return next(
        (kind for kind, sign in signs.items() if re.search(sign, words, re.IGNORECASE)), Refusal.REQUEST
    )


def one_line(text: str) -> str:
    return "; ".join(line.strip() for line in text.splitlines() if line.strip())[:400]
