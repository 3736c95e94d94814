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

from perfstudy.batch.packing import JobRequest, Shape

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
    patience: float = 0  # seconds for which "never" may still turn out to be a passing state

    def described(self, separator: str) -> str:
        return separator.join(filter(None, [self.state, self.reason]))


class Refusal(Enum):
    BUSY = auto()  # the scheduler as a whole: try again later
    FULL = auto()  # a limit of the user's, which passes only if the user has other jobs
    POLICY = auto()  # either too many jobs or a request that is not allowed
    UNREACHABLE = auto()  # the job may or may not have been taken
    ACCOUNT = auto()
    QUEUE = auto()
    REQUEST = auto()


class Dialect(Protocol):
    LAUNCHER: str  # the default
    WIDE_LAUNCHER: str  # the default where a rank may run on more cores than it has threads
    JOB_ID_VARIABLE: str
    RANK_VARIABLE: str  # set by the scheduler's own launcher
    NODE_VARIABLE: str  # the scheduler's name for the node, or ""
    BIND_VARIABLE: str  # that its launcher reads `none`, `cores` or `sockets` from, or ""
    STEP_VARIABLES: dict[str, str]  # set in each run

    def exports_variables(self, options: Sequence[str]) -> bool:
        """Whether a job with these options inherits the variables of the shell that submits it."""

    def whole_cores(self, settings: str) -> tuple[str, ...]:
        """Return the options that make CPUs mean cores, given the machine's own options and launcher."""

    def fixed_by_job(self, shape: Shape, request: str, launcher: str) -> object:
        """Return what of a shape `as_own_job` cannot change within a job on whole nodes."""

    def resources(self, request: JobRequest) -> dict[str, int | str]:
        """Return the resources that only this scheduler's stock executor reads."""


class Submitter(Dialect, Protocol):
    """A scheduler that the packed executor submits to."""

    PROFILE: str  # under profiles/
    SUBMIT: tuple[str, ...]
    DIRECTIVE: str
    OVERRIDING: re.Pattern[str]  # the caller's variables that would outrank a directive or mislead a client

    def options(self, request: JobRequest, log: Path) -> list[str]: ...

    def as_own_job(self, request: JobRequest, shape: Shape) -> list[str]:
        """Return the bash after which a launcher takes the job for one of this shape."""

    def job_id(self, answer: str) -> str | None: ...

    def refusal(self, words: str) -> Refusal: ...

    def query(self, ids: Sequence[str] | None) -> list[JobState]:
        """Ask about these jobs, or with None about all of the user's. Raises NoAnswer."""

    def has_other_jobs(self) -> bool:
        """Whether the user has any live job. Raises NoAnswer."""

    def final_refusal(self, job_id: str) -> str:
        """Return why the scheduler took a job and then threw it away, or ""."""

    def cancel(self, job_id: str) -> bool: ...

    def is_here(self) -> bool: ...

    def describe_site(self, node: dict[str, Any]) -> list[dict[str, Any]]:
        """Fill in a node's cores and GPUs for a draft, and return the queues. Raises NoAnswer."""


def without(variables: re.Pattern[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not variables.fullmatch(name)}


def ask(*command: str, ignoring: re.Pattern[str] | None = None) -> subprocess.CompletedProcess[str]:
    """Run a client where Ctrl-C cannot cut it short, and without some variables."""
    try:
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
            env=without(ignoring) if ignoring else None,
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
    kinds = (kind for kind, sign in signs.items() if re.search(sign, words, re.IGNORECASE))
    return next(kinds, Refusal.REQUEST)


def one_line(text: str) -> str:
    return "; ".join(line.strip() for line in text.splitlines() if line.strip())[:400]
