"""Reading metrics from a program's output, and applying its checks."""

import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from perfstudy.results.logs import EndlessPattern, Log
from perfstudy.results.outcomes import Measurement, single_numbers
from perfstudy.spec.fields import allowance
from perfstudy.spec.judging import WALL_TIME, Check, Metric, Rules, Status
from perfstudy.spec.selector import selects
from perfstudy.spec.shell import expanded

_LARGEST = 1e300  # beyond it sums overflow; such a number is an unset minimum, not a measurement
_PICKS: dict[str, Callable[[float, float], float]] = {
    "first": lambda kept, _: kept,
    "last": lambda _, new: new,
    "min": min,
    "max": max,
    "sum": lambda kept, new: kept + new,
}


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    reason: str
    measurements: tuple[Measurement, ...] = ()  # all that could be read, whatever the status

    @property
    def metrics(self) -> dict[str, float]:
        return single_numbers(self.measurements)


class _Wrong(Exception):
    pass


class _Unreadable(Exception):
    pass


def judge(
    rules: Rules,
    attributes: dict[str, str],
    log: Path,
    work: Path,
    wall_time: float | None = None,
    confined: bool = False,
) -> Verdict:
    """Judge the output of a program that exited with 0.

    `work` holds the files that metrics name. With `confined`, none is read outside the run's folder.
    """
    output = Log(log)
    metrics: dict[str, float] = {} if wall_time is None else {WALL_TIME: wall_time}
    problems: list[Exception] = []
    for name, metric in rules.metrics.items():
        if selects(metric.when, attributes):
            try:
                source = Log(work / expanded(metric.file, attributes)) if metric.file else output
                if confined and not Path(os.path.realpath(source.path)).is_relative_to(work.parent.resolve()):
                    raise _Unreadable(f"{name}: an imported run has no file outside its own folder")
                metrics[str(name)] = _measure(name, metric, source)
            except (_Wrong, _Unreadable, EndlessPattern, OSError, ValueError) as problem:
                problems.append(problem)
    for check in rules.checks:
        if selects(check.when, attributes):
            try:
                _apply(check, output, metrics)
            except (_Wrong, EndlessPattern, OSError) as problem:
                problems.append(problem)
    measurements = tuple(map(Measurement, metrics, metrics.values()))
    if not problems:
        return Verdict("passed", "", measurements)
    # A wrong answer matters more than a missing number.
    first = next((problem for problem in problems if isinstance(problem, _Wrong)), problems[0])
    if isinstance(first, OSError):
        first = _Unreadable(f"cannot read {Path(first.filename).name}: {first.strerror}")
    return Verdict("wrong" if isinstance(first, _Wrong) else "unreadable", str(first), measurements)


def _measure(name: str, metric: Metric, source: Log) -> float:
    value, count = 0.0, 0
    for count, match in enumerate(source.matches(metric.pattern), 1):
        number = _number(name, match[1] or "")
        value = number if count == 1 else _PICKS[metric.pick or "first"](value, number)
    if count == 0:
        raise _Unreadable(f"{name}: nothing in {metric.file or 'the output'} matches '{metric.pattern}'")
    if metric.count and count != metric.count:
        raise _Unreadable(f"{name}: found {count} matches, and `count` demands {metric.count}")
    if count > 1 and not metric.pick:
        raise _Unreadable(f"{name}: found {count} matches; choose with `pick`: first, last, min, max or sum")
    if abs(value := value * metric.scale) > _LARGEST:
        raise _Wrong(f"{name} is {value:g}, which is as good as infinite")
    return value


def _number(name: str, text: str) -> float:
    # Fortran writes 1.0D+03, and drops the letter from a three-digit exponent.
    plain = re.sub(r"(?<=[\d.])(?:[dD](?=[-+]?\d+$)|(?=[-+]\d{3}$))", "e", text.strip())
    try:
        number = float(re.sub(r"(?i)(?<=nan)(\(\w*\)|q|s)$", "", plain))
    except ValueError:
        raise _Unreadable(f"{name}: {text[:40]!r} is not a number") from None
    if not math.isfinite(number):
        raise _Wrong(f"{name} is {'NaN' if math.isnan(number) else 'infinite'}")
    return number


def _apply(check: Check, output: Log, metrics: dict[str, float]) -> None:
    if check.contains and not output.search(check.contains):
        raise _Wrong(f"the output lacks '{check.contains}'")
    if check.absent and (match := output.search(check.absent)):
        raise _Wrong(f"the output holds {match[0][:80]!r}, which must be absent")
    if check.metric is None or check.metric not in metrics:
        return  # the metric does not apply to this case, or is already reported as unreadable
    value = metrics[check.metric]
    found = f"{check.metric} is {value:.10g}"
    if check.near is not None and abs(value - check.near) > allowance(check.tolerance or "0", check.near):
        raise _Wrong(f"{found}, not within {check.tolerance} of {check.near:.10g}")
    if check.below is not None and not value < check.below:
        raise _Wrong(f"{found}, not below {check.below:g}")
    if check.above is not None and not value > check.above:
        raise _Wrong(f"{found}, not above {check.above:g}")
