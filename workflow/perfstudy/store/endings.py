"""Reads how a step ended, and why, from its record and its log."""

import os
import re
import signal
from collections.abc import Sequence
from pathlib import Path

from perfstudy.spec import passwords
from perfstudy.spec.fields import duration
from perfstudy.spec.judging import Status
from perfstudy.store import secrets
from perfstudy.store.layout import Attempt

_SIGNALS = {int(number): number.name for number in signal.Signals}
# Launchers hide a rank's signal behind an exit code of their own, and print its number.
_PRINTED_SIGNAL = re.compile(r"\(signal (\d+)\)|(?:exited on|KILLED BY) signal:? (\d+)", re.IGNORECASE)
_FOR_A_TERMINAL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f]")
# Open MPI and MPICH put their notices between rules.
_BOX = re.compile(r"(?ms)^(-{50,}|={50,})\n.*?^\1$")
_OF_A_LAUNCHER = r"mpirun|mpiexec|prterun|MPI_ABORT|Primary job|Open MPI|BAD TERMINATION"
_LAUNCHER_LINE = re.compile(
    r"(?m)^(\[\S+:\d+\] (\d+ more process|Set MCA parameter|PMIX ERROR)"
    r"|srun: error: \S+: tasks? |srun: Terminating"
    r"|Abort\(\d+\) on node \d+.*application called MPI_Abort).*"
)
# What Python, git, curl, rattler and Apptainer print when a download fails, and the fix for each.
_DOWNLOAD_FIXES = {
    "dubious ownership": "if you trust its owner, run `git config --global --add safe.directory PATH`",
    r"certificate verif|certificate problem|peer certificate|UnknownIssuer|x509:": (
        "set SSL_CERT_FILE, and for git GIT_SSL_CAINFO, to the file with your site's certificates"
    ),
    r"urlopen error (?!\[Errno 2\])|unable to access 'http(?!.*returned error: 40[134])|error sending request"
    r"|Could not resolve|Failed to connect|dial tcp": "if this host needs a proxy, set https_proxy",
}


def ending_of(attempt: Attempt) -> tuple[Status, str]:
    """Return the status and its reason. `passed` means only that the step exited with 0."""
    record = attempt.record
    stage = record["stage"] or "the step"
    match record.ending:
        case "ok":
            return "passed", ""
        case "failed":
            return "failed", record["reason"] or _failure(stage, int(record.number("exit") or 0), attempt)
        case "timeout":
            limit = duration(record.number("time_limit") or 0)
            return "timeout", record["reason"] or f"{stage} exceeded the time limit of {limit}"
        case "blocked":
            return "blocked", record["reason"]
        case "interrupted":
            reason = record["reason"] or f"{stage} was stopped by SIG{record['signal']}"
            # The scheduler may deliver the job's log long after the step has ended.
            log = attempt.folder.parents[1] / "jobs" / Path(record["job_log"]).name
            cause = job_log_cause(log) if record["job_log"] else ""
            return "interrupted", reason if cause in reason else f"{reason}: {cause}"
    if record.damaged and record.notes:
        return "interrupted", "its record is damaged"
    return "interrupted", f"{stage} never ended: it was killed, its node was lost or the disk was full"


def _failure(stage: str, code: int, attempt: Attempt) -> str:
    lines = tail(attempt.log, 40)
    named = _PRINTED_SIGNAL.search("\n".join(lines))
    number = int(named[1] or named[2]) if named else code - 128
    if number in _SIGNALS:
        return f"{stage} was killed by {_SIGNALS[number]} ({signal.strsignal(number)})"
    cause = ": ".join(filter(None, [f"{stage} exited with code {code}", _last_words(attempt.log)]))
    if attempt.folder.parent.name != "runs" and (fix := download_fix("\n".join(lines))):
        return f"{cause}; {fix}"
    return cause


def _last_words(log: Path) -> str:
    """Return the line with the cause. If only a launcher printed, that is its first line, not its last."""
    if _without_notices("\n".join(tail(log, 100))).strip():
        return error_line(tail(log, own=True))
    notice = tail(log, 100, own=True)
    return error_line([*notice, *notice[:1]])


def _without_notices(text: str) -> str:
    rest = _BOX.sub(lambda box: "" if re.search(_OF_A_LAUNCHER, box[0], re.IGNORECASE) else box[0], text)
    return _LAUNCHER_LINE.sub("", rest)


def download_fix(output: str) -> str:
    """Return what to try if the output shows a failed download, or ""."""
    return next((fix for signs, fix in _DOWNLOAD_FIXES.items() if re.search(signs, output)), "")


def job_log_cause(log: Path) -> str:
    """Return the scheduler's last word in a job's log on why the job died, or ""."""
    signs = r"(?i)job killed|CANCELLED AT|exceeded|oom.kill|out of memory|failed with error|node failure"
    lines = [line for line in tail(log, 50) if re.search(signs, line)]
    return " ".join(lines[-1].replace("*", "").removeprefix("=>>").split())[:200] if lines else ""


def error_line(lines: Sequence[str]) -> str:
    """Return the first line that reads like an error, or else the last, without bash's file and line."""
    errors = [line for line in lines if re.search(r"(?i)error|^fatal:|not found|no such|cannot", line)]
    return re.sub(r"^.*\.sh: line \d+: ", "", (errors or lines[-1:] or [""])[0]).strip()[:240]


def as_shown(text: str) -> str:
    """Remove passwords from a log, and the colours and control characters that are meant for a terminal."""
    return passwords.without_secrets(_FOR_A_TERMINAL.sub("", text))


def tail(path: Path | None, lines: int = 15, own: bool = False) -> list[str]:
    """Return the last lines that are not blank, without terminal control characters.

    With `own`, an MPI launcher's notices are left out, unless the program has said nothing.
    """
    if path is None or not path.is_file():
        return []
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 16_000))
        text = secrets.masked(_FOR_A_TERMINAL.sub("", file.read().decode(errors="replace")), path)
    if own:
        rest = _without_notices(text)
        text = rest if rest.strip() else re.sub(r"(?m)^[-=]{20,}$", "", text)
    return [line[:400].rstrip() for line in text.splitlines() if line.strip()][-lines:]
