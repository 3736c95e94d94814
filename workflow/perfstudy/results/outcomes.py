"""The judged builds and runs of a study."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from perfstudy.readers import Profile
from perfstudy.results import profiles
from perfstudy.results.measurements import Measurement, Measurements
from perfstudy.results.numbers import Place, Readings
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import OPEN, Expectation, Status
from perfstudy.spec.names import PLAIN
from perfstudy.spec.rules import MetricNotes, Rules
from perfstudy.spec.selector import selects
from perfstudy.store import conditions
from perfstudy.store.conditions import Conditions
from perfstudy.store.endings import tail
from perfstudy.store.layout import Attempt
from perfstudy.store.manifest import CaseEntry, Manifest
from perfstudy.store.record import ADOPTED, Record

WORST_FIRST: tuple[Status, ...] = (
    *("wrong", "failed", "timeout", "unreadable", "blocked", "interrupted"),
    *("pending", "skipped", "passed"),
)


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Status
    reason: str = ""
    attempt: Attempt | None = None  # the step's own last attempt
    cause: Attempt | None = None  # the attempt whose log explains a failure: its own or a dependency's
    is_being_redone: bool = False  # a live job holds a further attempt
    fault: str = ""  # the metric or the check that the reason is about, if it is about one

    @property
    def record(self) -> Record:
        """That of its own attempt, or an empty one."""
        return self.attempt.record if self.attempt else Record({})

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
    readings: Readings = field(default_factory=dict)  # with `wall_time`; a wrong run has them too
    is_left_out: bool = False  # of the median, although it passed
    expectation: Expectation | None = None  # the entry of `expect` that selects this run
    expected: bool = False  # whether the run ended as that entry says

    def value(self, metric: str, at: Place | None = None) -> float | None:
        return self.readings.get(metric, {}).get(at)

    def judged_as(self, status: Status, reason: str, fault: str = "") -> "RunResult":
        return replace(self, outcome=replace(self.outcome, status=status, reason=reason, fault=fault))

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
        """Whether it counts for its case's median."""
        return self.plain and self.status == "passed" and not self.is_left_out

    @cached_property
    def conditions(self) -> Conditions:
        return conditions.of(self.outcome.attempt.record) if self.outcome.attempt else {}

    @property
    def adopted(self) -> str:
        """The file of `logs` or `profiles` that it is a copy of, or ""."""
        return self.outcome.record[ADOPTED]

    @property
    def started(self) -> float:
        return self.outcome.record.started

    @property
    def attributes(self) -> dict[str, str]:
        return self.manifest.attributes(self.entry)

    def profile(self) -> Profile | None:
        """Read the profile from disk. Only a passed run under a tool with a reader has one."""
        found = self._profiled()
        return profiles.read(*found) if found else None

    def save_profile(self) -> None:
        if found := self._profiled():
            profiles.save(*found)

    def _profiled(self) -> tuple[Attempt, str] | None:
        reader = self.manifest.reader_of(self.entry)
        if reader == "none" or self.status != "passed" or self.outcome.attempt is None:
            return None
        return self.outcome.attempt, reader


@dataclass(frozen=True)
class Results:
    study: str
    folder: Path  # the study's output folder; the store is beside it
    manifests: tuple[Manifest, ...]
    builds: tuple[BuildResult, ...]
    runs: tuple[RunResult, ...]

    @cached_property
    def measurements(self) -> Measurements:
        return Measurements(rows_of(self.runs))

    def narrowed(self, only: Selector) -> "Results":
        runs = tuple(run for run in self.runs if selects(only, run.attributes))
        machines = {run.manifest.machine for run in runs}
        return replace(
            self,
            runs=runs,
            manifests=tuple(m for m in self.manifests if m.machine in machines) or self.manifests,
        )


def severity(run: RunResult) -> tuple[bool, int]:
    """Sort the worst status first. Any unexpected failure is worse than an expected one."""
    return run.acceptable, WORST_FIRST.index(run.status)


def worst(runs: Iterable[RunResult]) -> RunResult:
    return min(runs, key=severity)


def rows_of(runs: Iterable[RunResult]) -> Iterator[Measurement]:
    """Yield the runs' rows of the table. A metric that a run should give and did not has one, too."""
    metrics: dict[CaseKey, list[MetricNotes]] = {}
    for run in runs:
        if run.key not in metrics:
            metrics[run.key] = run.rules.metrics_of(run.attributes)
        ending = run.status, run.pooled, run.outcome.reason
        for metric in metrics[run.key]:
            for place, value in run.readings.get(metric.name, {None: None}).items():
                yield Measurement(run.key, run.repeat, metric, place, value, *ending)
