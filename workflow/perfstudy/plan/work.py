"""What is missing from the store, and where each missing step will be tried."""

import shlex
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from perfstudy.batch.ledger import Ledger
from perfstudy.batch.packing import BatchStep
from perfstudy.plan import allocation, reuse
from perfstudy.plan.steps import Build, Environment, Run, Step
from perfstudy.spec.judging import Status
from perfstudy.spec.machine import Machine
from perfstudy.store import record
from perfstudy.store.endings import ending_of
from perfstudy.store.layout import Attempt, Store


@dataclass(frozen=True, eq=False)
class PlannedAttempt:
    """An attempt that is still to be made. A build with `configure` needs two, in one folder."""

    rule: str
    step: Step
    folder: Path
    after: tuple["PlannedAttempt", ...]

    @property
    def label(self) -> str:
        return f"configuration of {self.step.subject}" if self.rule == "configure" else self.step.label

    @cached_property
    def script(self) -> Path:
        return self.folder / f"{self.rule}.sh"

    @cached_property
    def record(self) -> Path:
        return self.folder / (record.CONFIGURE_RECORD if self.rule == "configure" else record.RECORD)

    @property
    def position(self) -> tuple[int, str]:
        """Builds go first, then each repeat, then tools. Hashes shuffle cases, so drift favours none."""
        if not isinstance(self.step, Run):
            return 0, ""
        return self.step.repeat if self.rule == "run" else 1_000_000, self.step.turn + self.step.digest

    @cached_property
    def own_cores(self) -> int | None:
        return allocation.own_cores(self.step.case) if isinstance(self.step, Run) else None

    def stored(self) -> Attempt:
        return Attempt(self.folder, record.read(self.record) or record.Record({}))

    def ending(self) -> tuple[Status, str]:
        return ending_of(self.stored()) if self.record.exists() else ("pending", "")

    def batch_step(self, machine: Machine) -> BatchStep:
        command = f"bash {shlex.quote(str(self.script))} --driven"
        step = BatchStep(str(self.record), command, *allocation.size_of(machine, self.step), self.position)
        if not isinstance(self.step, Run):
            return step
        case = self.step.case
        warmup, nodes = case.warmup * case.time_limit, allocation.whole_nodes(machine, case)
        return replace(step, case=case, warmup_seconds=warmup, turn=self.step.turn, whole_nodes=nodes)


class Work:
    """The attempts that bring some steps about, each after those that it needs."""

    def __init__(self, store: Store, wanted: Iterable[Step], again: Container[str] = ()) -> None:
        """Runs among `wanted`, and steps whose hash is in `again`, are tried whatever the store holds."""
        self.store, self._again = store, again
        self.submitted = Ledger(store.folder).submitted()
        self._last: dict[str, PlannedAttempt | None] = {}
        self.folders: dict[str, Path] = {}  # by hash, also of the finished steps that these need
        self.attempts: list[PlannedAttempt] = []
        for step in wanted:
            self._add(step)
        self.by_rule = {(attempt.rule, attempt.step.digest): attempt for attempt in self.attempts}

    def _add(self, step: Step) -> PlannedAttempt | None:
        if step.digest not in self._last:
            reusable = not isinstance(step, Run) and step.digest not in self._again
            attempt = reuse.usable(self.store, step) if reusable else None
            libraries = [self._add(need) for need in step.needs if isinstance(need, Build)]
            if attempt and not any(libraries):
                self.folders[step.digest], self._last[step.digest] = attempt.folder, None
            else:
                self._last[step.digest] = self._schedule(step)
        return self._last[step.digest]

    def _schedule(self, step: Step) -> PlannedAttempt:
        earlier = [self._add(need) for need in step.needs]
        after = tuple(dict.fromkeys(filter(None, earlier)))
        folder = self.folders[step.digest] = self._folder_for(step)
        for rule in rules_of(step):
            configured = record.read(folder / record.CONFIGURE_RECORD) if rule == "configure" else None
            if not configured or configured.ending != "ok":
                after = (PlannedAttempt(rule, step, folder, after),)
                self.attempts += after
        return after[0]

    def _folder_for(self, step: Step) -> Path:
        attempts = self.store.attempts(step.kind, step.digest)
        if attempts and step.digest in self.submitted:
            last = self.store.latest(step.kind, step.digest)
            ending = last.record.ending if last and last.folder == attempts[-1] else ""
            # A run may have succeeded in its job since it was found missing. Then it needs no new attempt.
            if not ending or (ending == "ok" and isinstance(step, Run) and step.digest not in self._again):
                return attempts[-1]
        return self.store.next_folder(step.kind, step.digest, step.slug)


def rules_of(step: Step) -> list[str]:
    """Return the workflow's rules that make a step, in order."""
    if isinstance(step, Run):
        return ["profile" if step.case.tool else "run"]
    if isinstance(step, Build):
        return ["configure", "build"] if step.application.configure else ["build"]
    return ["environment" if isinstance(step, Environment) else "fetch"]
