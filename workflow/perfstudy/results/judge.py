"""Judges one run by its metrics and checks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from perfstudy.results.logs import EndlessPattern, Log
from perfstudy.results.measuring import Measurer, Wrong, at_text
from perfstudy.results.numbers import Place, place_of
from perfstudy.results.outcomes import Measurement, Series, series_in, single_numbers
from perfstudy.spec.fields import allowance
from perfstudy.spec.judging import WALL_TIME, Check, Rules, Status
from perfstudy.spec.selector import selects
from perfstudy.spec.tree import Text


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    reason: str
    measurements: tuple[Measurement, ...] = ()  # all that could be read, whatever the status

    @property
    def metrics(self) -> dict[str, float]:
        return single_numbers(self.measurements)

    @property
    def series(self) -> Series:
        return series_in(self.measurements)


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
    found = Measurer(
        rules, attributes, Log(log), work, confined, {} if wall_time is None else {WALL_TIME: wall_time}
    )
    for name in rules.metrics:
        found.measure(str(name))
    for check in rules.checks:
        if selects(check.when, attributes):
            try:
                _apply(check, found)
            except (Wrong, EndlessPattern, ValueError) as problem:
                found.problems.append(problem)
            except OSError as error:
                found.problems.append(ValueError(f"cannot read {log.name}: {error.strerror}"))
    for reference in rules.references:
        name, at = reference.metric or Text(""), None if reference.at is None else place_of(reference.at)
        if at is not None and selects(reference.when, attributes) and at not in found.series.get(name, [at]):
            found.problems.append(
                ValueError(f"{name} has no point{at_text(rules.by(name), at)}, which a reference names")
            )
    order = [name for name in map(str, [WALL_TIME, *rules.metrics]) if name in found.singles]
    measurements = (
        *(Measurement(name, found.singles[name]) for name in order),
        *(
            Measurement(name, value, at)
            for name, points in found.series.items()
            for at, value in points.items()
        ),
    )
    if not found.problems:
        return Verdict("passed", "", measurements)
    # A wrong answer matters more than a missing number.
    first = next((problem for problem in found.problems if isinstance(problem, Wrong)), found.problems[0])
    return Verdict("wrong" if isinstance(first, Wrong) else "unreadable", str(first), measurements)


def checked_values(
    check: Check, by: str, singles: Mapping[str, float], series: Series
) -> Iterator[tuple[Place | None, float]]:
    """Yield the numbers that a check is about: none if its metric does not apply, or is unreadable."""
    name = check.metric or ""
    if check.at is None and name in singles:
        yield None, singles[name]
    elif check.at is None:
        yield from series.get(name, {}).items()
    elif name in series:
        if (at := place_of(check.at)) not in series[name]:
            raise ValueError(f"{name} has no point{at_text(by, at)}, which a check names")
        yield at, series[name][at]


def _apply(check: Check, found: Measurer) -> None:
    if check.contains and not found.output.search(check.contains):
        raise Wrong(f"the output lacks '{check.contains}'")
    if check.absent and (match := found.output.search(check.absent)):
        raise Wrong(f"the output holds {match[0][:80]!r}, which must be absent")
    by = found.rules.by(check.metric or "")
    for at, value in checked_values(check, by, found.singles, found.series):
        if isinstance(check.near, float) and abs(value - check.near) > allowance(
            check.tolerance or "0", check.near
        ):
            bound = f"within {check.tolerance} of {check.near:.10g}"
        elif check.below is not None and not value < check.below:
            bound = f"below {check.below:g}"
        elif check.above is not None and not value > check.above:
            bound = f"above {check.above:g}"
        else:
            continue
        raise Wrong(f"{check.metric}{at_text(by, at)} is {value:.10g}, not {bound}")
