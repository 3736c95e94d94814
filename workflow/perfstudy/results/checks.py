"""Judges one run's output by its metrics and checks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.formatting import listing
from perfstudy.results.logs import EndlessPattern, Log
from perfstudy.results.measuring import Measurer, Wrong, cannot_read
from perfstudy.results.numbers import Place, Readings, at_text, place_of, point_name, points_in
from perfstudy.spec.fields import allowance
from perfstudy.spec.judging import WALL_TIME, Check, Status
from perfstudy.spec.rules import Rules
from perfstudy.spec.selector import selects
from perfstudy.store import secrets

_MOST_NAMED = 1000  # points that miss a check


@dataclass(frozen=True, slots=True)
class Judgement:
    status: Status
    reason: str
    readings: Readings = field(default_factory=dict)  # all that could be read, whatever the status
    fault: str = ""  # names the metric or the check that the reason is about


def judge_output(
    rules: Rules,
    attributes: Mapping[str, str],
    log: Log,
    work: Path,
    wall_time: float | None = None,
    confined: bool = False,
) -> Judgement:
    """Judge the output of a program that exited with 0.

    `work` holds the files that metrics name. With `confined`, none is read outside the run's folder.
    """
    found = Measurer(rules, attributes, log, work, confined)
    if wall_time is not None:
        found.readings[WALL_TIME] = {None: wall_time}
    for name in rules.metrics:
        found.measure(str(name))
    problems = {f"metric {name}": problem for name, problem in found.problems.items()}
    for number, check in enumerate(rules.checks, 1):
        try:
            if selects(check.when, attributes):
                _apply(check, found)
        except (Wrong, EndlessPattern, ValueError) as problem:
            problems[f"check {number}"] = problem
        except OSError as error:
            problems[f"check {number}"] = cannot_read(error)
    for number, reference in enumerate(rules.references, 1):
        if reference.at is not None and selects(reference.when, attributes):
            metric, at = reference.metric or "", place_of(reference.at)
            if (points := points_in(found.readings, metric)) and at not in points:
                reason = f"{metric} has no point{at_text(rules.by(metric), at)}, which a reference names"
                problems[f"reference {number}"] = ValueError(reason)
    readings = {name: found.readings[name] for name in (WALL_TIME, *rules.metrics) if name in found.readings}
    if not problems:
        return Judgement("passed", "", readings)
    # A wrong answer matters more than a missing number.
    fault = min(problems, key=lambda fault: not isinstance(problems[fault], Wrong))
    status: Status = "wrong" if isinstance(problems[fault], Wrong) else "unreadable"
    return Judgement(status, str(problems[fault]), readings, fault)


def checked_values(check: Check, by: str, readings: Readings) -> Mapping[Place | None, float]:
    """Return the numbers that a check is about: none if its metric does not apply, or is unreadable."""
    name = check.metric or ""
    series = readings.get(name, {})
    if check.at is None:
        return {None: series[None]} if None in series else series
    if not series:
        return {}
    if (at := place_of(check.at)) not in series:
        raise ValueError(f"{name} has no point{at_text(by, at)}, which a check names")
    return {at: series[at]}


def missed_points(metric: str, by: str, missed: Mapping[Place | None, str], total: int) -> str:
    """Name each point that misses a check. `missed` has what is amiss with each, like "is 5, not below 3"."""
    (first, how), *others = missed.items()
    reason = f"{metric}{at_text(by, first)} {how}"
    if not others:
        return reason
    names = listing((point_name(by, at) for at, _ in others if at is not None), _MOST_NAMED)
    return f"{len(missed):,} of {total:,} points miss a check: {reason}; it is also missed at {names}"


def _apply(check: Check, found: Measurer) -> None:
    if check.contains:
        for log in found.logs_of(check.file):
            if not log.search(check.contains):
                raise Wrong(f"{_name_of(log, found)} lacks '{check.contains}'")
    if check.absent:
        for log in _searched_for_absence(check, found):
            if match := log.search(check.absent):
                text = secrets.masked(match[0], found.output.path)[:80]
                raise Wrong(f"{_name_of(log, found)} holds {text!r}, which must be absent")
    by = found.rules.by(check.metric or "")
    values = checked_values(check, by, found.readings)
    bounds = ((at, value, _missed_bound(check, value)) for at, value in values.items())
    if missed := {at: f"is {value:.10g}, not {bound}" for at, value, bound in bounds if bound}:
        raise Wrong(missed_points(check.metric or "", by, missed, len(values)))


def _searched_for_absence(check: Check, found: Measurer) -> Iterator[Log]:
    yield from found.logs_of(check.file)
    if not check.file:
        metrics = (each for each in found.rules.metrics.values() if selects(each.when, found.attributes))
        for file in dict.fromkeys(metric.file for metric in metrics if metric.file):
            yield from (log for log in found.logs_of(file) if log.path.exists())  # else its metric says so


def _name_of(log: Log, found: Measurer) -> str:
    return "the output" if log is found.output else log.path.name


def _missed_bound(check: Check, value: float) -> str:
    if isinstance(near := check.near, float) and abs(value - near) > allowance(check.tolerance or "0", near):
        return f"within {check.tolerance} of {near:.10g}"
    if check.below is not None and not value < check.below:
        return f"below {check.below:g}"
    if check.above is not None and not value > check.above:
        return f"above {check.above:g}"
    return ""
