"""The judged builds and runs of a study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from perfstudy.readers import Profile
from perfstudy.results import profiles
from perfstudy.results.numbers import Place
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import OPEN, Expectation, Rules, Status
from perfstudy.spec.names import PLAIN
from perfstudy.spec.selector import selects
from perfstudy.store import conditions
from perfstudy.store.conditions import Conditions
from perfstudy.store.endings import tail
from perfstudy.store.layout import Attempt
from perfstudy.store.manifest import CaseEntry, Manifest

Series = Mapping[str, Mapping[Place, float]]  # by metric and place


@dataclass(frozen=True, slots=True)
class Measurement:
    metric: str
    value: float
    at: Place | None = None  # its place in a series; None for a single number


def single_numbers(measurements: Iterable[Measurement]) -> dict[str, float]:
    return {each.metric: each.value for each in measurements if each.at is None}


def series_in(measurements: Iterable[Measurement]) -> Series:
    series: dict[str, dict[Place, float]] = {}
    for each in measurements:
        if each.at is not None:
            series.setdefault(each.metric, {})[each.at] = each.value
    return series


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Status
    reason: str = ""
    attempt: Attempt | None = None  # the step's own last attempt
    cause: Attempt | None = None  # the attempt whose log explains a failure: its own or a dependency's
    is_being_redone: bool = False  # a live job holds a further attempt

    def log_tail(self, lines: int = 15) -> list[str]:
        return tail(self.cause.log if self.cause else None, lines, own=True)


@dataclass(frozen=True, slots=True)
class BuildResult:
    key: CaseKey  # with the variables that act on the build
    outcome: Outcome
    seconds: float | None  # configure and build together


@dataclass(frozen=True)
class RunResult:
    manifest: Manifest = field(repr=False)
    entry: CaseEntry
    key: CaseKey
    rules: Rules = field(repr=False)
    repeat: int  # from 1
    outcome: Outcome
    measurements: tuple[Measurement, ...]  # includes `wall_time`; a wrong run has them too
    expectation: Expectation | None = None  # the entry of `expect` that selects this run
    expected: bool = False  # whether the run ended as that entry says

    @cached_property
    def metrics(self) -> Mapping[str, float]:
        return single_numbers(self.measurements)

    @cached_property
    def series(self) -> Series:
        return series_in(self.measurements)

    def value(self, metric: str, at: Place | None = None) -> float | None:
        return self.metrics.get(metric) if at is None else self.series.get(metric, {}).get(at)

    def judged_as(self, status: Status, reason: str) -> "RunResult":
        return replace(self, outcome=replace(self.outcome, status=status, reason=reason))

    @property
    def digest(self) -> str:
        return self.entry.runs[self.repeat - 1]

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def acceptable(self) -> bool:
        return self.status in ("passed", "skipped") or self.expected

    @property
    def plain(self) -> bool:
        return self.entry.tool == PLAIN

    @property
    def pooled(self) -> bool:
        """Whether it counts for its case's median. A passed run has a reason only if it does not."""
        return self.plain and self.status == "passed" and not self.outcome.reason

    @property
    def conditions(self) -> Conditions:
        return conditions.of(self.outcome.attempt.record) if self.outcome.attempt else {}

    @property
    def started(self) -> float:
        return (self.outcome.attempt and self.outcome.attempt.record.number("started")) or 0

    @property
    def attributes(self) -> dict[str, str]:
        return self.manifest.attributes(self.entry)

    def profile(self) -> Profile | None:
        """Read the profile from disk. Only a passed run under a tool with a reader has one."""
        if self.plain or self.status != "passed" or self.outcome.attempt is None:
            return None
        reader = self.manifest.tools[self.entry.tool].reader
        return None if reader == "none" else profiles.profile_of(self.outcome.attempt, reader)


@dataclass(frozen=True)
class Results:
    study: str
    folder: Path  # the study's output folder; the store is beside it
    manifests: tuple[Manifest, ...]
    builds: tuple[BuildResult, ...]
    runs: tuple[RunResult, ...]

    def narrowed(self, only: Selector) -> "Results":
        runs = tuple(run for run in self.runs if selects(only, run.attributes))
        machines = {run.manifest.machine for run in runs}
        return replace(
            self,
            runs=runs,
            manifests=tuple(m for m in self.manifests if m.machine in machines) or self.manifests,
        )
