"""Saying in one line why a step did not end well."""

import re
import signal

import regex

from perfstudy.analysis.logs import Log, tail
from perfstudy.analysis.results import Outcome
from perfstudy.spec.fields import duration
from perfstudy.spec.judging import Expectation, Status
from perfstudy.spec.selector import selects
from perfstudy.store.layout import Attempt

_SIGNALS = {int(number): number.name for number in signal.Signals}
# Launchers hide a rank's signal behind an exit code of their own, and name it in words.
_SIGNAL_IN_WORDS = re.compile(r"\(signal (\d+)\)|(?:exited on|KILLED BY) signal:? (\d+)", re.IGNORECASE)


def ending_of(attempt: Attempt) -> tuple[Status, str]:
    """The status that a record gives by itself. `passed` means only that the step exited with 0."""
    record = attempt.record
    stage = record["stage"] or "the step"
    match record.ending:
        case "ok":
            return "passed", ""
        case "failed":
            return "failed", record["reason"] or _failure(stage, int(record.number("exit") or 0), attempt)
        case "timeout":
            limit = duration(record.number("time_limit") or 0)
            return "timeout", record["reason"] or f"{stage} passed the time limit of {limit}"
        case "blocked":
            return "blocked", record["reason"]
        case "interrupted":
            return "interrupted", record["reason"] or f"{stage} was stopped by SIG{record['signal']}"
    if record.damaged and record.notes:
        return "interrupted", "its record is damaged"
    return "interrupted", f"{stage} never ended: it was killed, its node was lost or the disk was full"


def _failure(stage: str, code: int, attempt: Attempt) -> str:
    lines = tail(attempt.log)
    named = _SIGNAL_IN_WORDS.search("\n".join(lines))
    number = int(named[1] or named[2]) if named else code - 128
    if number in _SIGNALS:
        return f"{stage} was killed by {_SIGNALS[number]} ({signal.strsignal(number)})"
    telling = [line for line in lines if re.search(r"(?i)error|not found|no such|cannot", line)]
    words = (telling[:1] or lines[-1:] or [""])[0].strip()[:200]
    return f"{stage} exited with code {code}{': ' if words else ''}{words}"


def expectation_for(expect: list[Expectation], facts: dict[str, str]) -> Expectation | None:
    """What the study says of this case, whether or not it came true."""
    return next((entry for entry in expect if selects(entry.when, facts)), None)


def as_expected(expectation: Expectation, outcome: Outcome) -> bool:
    if outcome.status not in expectation.status:
        return False
    if expectation.contains is None:
        return True
    if outcome.cause is None:  # a check held it back, so there is no log
        return bool(regex.search(expectation.contains, outcome.reason, timeout=1))
    return outcome.cause.log.is_file() and bool(Log(outcome.cause.log).search(expectation.contains))
