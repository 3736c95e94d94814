"""What is missing from the store, and where each missing step will be tried."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from perfstudy.plan.steps import Build, Environment, Run, Step
from perfstudy.store import record
from perfstudy.store.layout import Store

Rule = Literal["environment", "fetch", "configure", "build", "run", "profile"]
ENVIRONMENT_READY = ".perfstudy-ready"


@dataclass(frozen=True, eq=False)
class PlannedAttempt:
    """One script to run: a step, or the first phase of a build."""

    rule: Rule
    step: Step
    folder: Path
    after: tuple["PlannedAttempt", ...]

    @property
    def name(self) -> str:
        return f"{self.step.slug}-{self.step.digest}"

    @property
    def label(self) -> str:
        return (
            self.step.label.replace("build", "configuration", 1)
            if self.rule == "configure"
            else self.step.label
        )

    @property
    def script(self) -> Path:
        return self.folder / f"{self.rule}.sh"

    @property
    def record(self) -> Path:
        return self.folder / (record.CONFIGURE_RECORD if self.rule == "configure" else record.RECORD)


class Work:
    """The jobs that bring some steps about, each after those it needs."""

    def __init__(self, store: Store, submitted: Mapping[str, str], wanted: Iterable[Step]) -> None:
        """The runs among `wanted` are run whatever the store holds. `submitted` are in a live batch job."""
        self._store, self._submitted = store, submitted
        self._last: dict[str, PlannedAttempt | None] = {}
        self.folders: dict[str, Path] = {}  # by hash, also of the finished steps that these rest on
        self.attempts: list[PlannedAttempt] = []
        for step in wanted:
            self._add(step)

    def _add(self, step: Step) -> PlannedAttempt | None:
        if step.digest in self._last:
            return self._last[step.digest]
        attempt = None
        if not isinstance(step, Run) and (folder := finished_folder(self._store, step)):
            self.folders[step.digest] = folder
            for need in step.needs:  # a run reads the source of its build, too
                self._add(need)
        else:
            attempt = self._schedule(step)
        self._last[step.digest] = attempt
        return attempt

    def _schedule(self, step: Step) -> PlannedAttempt:
        needs = (
            *step.needs,
            *([step.case.source] if isinstance(step, Run) and step.case.source else ()),
        )
        after = tuple(dict.fromkeys(attempt for attempt in map(self._add, needs) if attempt))
        folder = self.folders[step.digest] = self._folder_for(step)
        if isinstance(step, Build) and step.application.configure:
            configured = record.read(folder / record.CONFIGURE_RECORD)
            if not configured or configured.ending != "ok":
                after = (PlannedAttempt("configure", step, folder, after),)
                self.attempts += after
        self.attempts.append(PlannedAttempt(_rule(step), step, folder, after))
        return self.attempts[-1]

    def _folder_for(self, step: Step) -> Path:
        attempts = self._store.attempts(step.kind, step.digest)
        if attempts and step.digest in self._submitted:
            last = self._store.latest(step.kind, step.digest)
            if not (last and last.folder == attempts[-1] and last.record.ending):
                return attempts[-1]
        return self._store.next_folder(step.kind, step.digest, step.slug)


def finished_folder(store: Store, step: Step) -> Path | None:
    """Where an environment, source or build is ready for use."""
    attempt = store.latest(step.kind, step.digest)
    if attempt is None or attempt.record.ending != "ok":
        return None
    if isinstance(step, Environment):
        usable = (step.prefix / ENVIRONMENT_READY).exists()
    elif isinstance(step, Build):  # it holds absolute paths, so one from a moved store is of no use
        usable = attempt.record["folder"] == str(attempt.folder) and (attempt.folder / "build").is_dir()
    else:
        usable = (attempt.folder / "source").is_dir()
    return attempt.folder if usable else None


def _rule(step: Step) -> Rule:
    if isinstance(step, Run):
        return "profile" if step.case.tool else "run"
    return "build" if isinstance(step, Build) else "environment" if isinstance(step, Environment) else "fetch"
