"""Judging all that the store holds for a study's manifests."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path

from perfstudy.batch.ledger import Ledger
from perfstudy.readers import Unreadable
from perfstudy.results import losses, profiles
from perfstudy.results.expectations import as_expected, expectation_for
from perfstudy.results.judge import Verdict, judge
from perfstudy.results.logs import EndlessPattern
from perfstudy.results.outcomes import BuildResult, Measurement, Outcome, Results, RunResult
from perfstudy.results.siblings import BaselineChecks, with_whole_series
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import WALL_TIME, Rules
from perfstudy.spec.names import PER_NODE, PLAIN
from perfstudy.spec.selector import selects
from perfstudy.store import conditions, lock, record
from perfstudy.store.endings import ending_of
from perfstudy.store.layout import Attempt, Kind, Store
from perfstudy.store.manifest import Blocked, CaseEntry, Manifest

_LOST = "its {} was deleted or emptied after it ran, or was not exported"


def collect(
    folder: Path,
    manifests: Sequence[Manifest],
    only: Selector | None = None,
    idle: Container[str] = (),
    judged: bool = True,
) -> Results:
    """`folder` is the study's output folder.

    `idle` names the machines whose lock the caller holds, where it knows that no step runs.
    Without `judged` no output is read, and `passed` means only that a run exited with 0.
    """
    machines = {
        id(each): _MachineResults(folder.parent, each, each.machine in idle, judged) for each in manifests
    }
    against_baselines = None
    if judged and BaselineChecks.are_in(manifests):
        against_baselines = BaselineChecks(manifests, lambda found, entry: machines[id(found)].runs(entry))
    runs: list[RunResult] = []
    for manifest in manifests:
        for entry in manifest.entries:
            if not only or selects(only, manifest.attributes(entry)):
                repeats = machines[id(manifest)].runs(entry)
                repeats = _with_expectation(
                    [*map(against_baselines.applied, repeats)] if against_baselines else repeats
                )
                runs += _set_apart(repeats) if judged and len(repeats) > 1 else repeats
    builds = tuple(build for machine in machines.values() for build in machine.builds())
    return Results(manifests[0].study, folder, tuple(manifests), builds, tuple(runs))


class _MachineResults:
    def __init__(self, results: Path, manifest: Manifest, idle: bool, judged: bool) -> None:
        self.judged = judged
        self.manifest = manifest
        self.store = Store(results, manifest.machine)
        self.submitted: Mapping[str, str] = Ledger(self.store.folder).submitted()
        self.driven = not idle and lock.in_use(self.store.folder)
        self.dependencies: dict[str, Outcome] = {}
        self._runs: dict[int, list[RunResult]] = {}

    def runs(self, entry: CaseEntry) -> list[RunResult]:
        if id(entry) not in self._runs:
            self._runs[id(entry)] = with_whole_series(self._judged_alone(entry))
        return self._runs[id(entry)]

    def _judged_alone(self, entry: CaseEntry) -> list[RunResult]:
        attributes = self.manifest.attributes(entry)
        per_node = {PER_NODE: str(ceil(int(attributes["ranks"]) / int(attributes["nodes"])))}
        attributes = {**self.manifest.node_values, **per_node, **attributes}
        rules = self.manifest.rules_of(entry)
        reader = "none" if entry.tool == PLAIN else self.manifest.tools[entry.tool].reader
        obstacle = self._obstacle(entry.blocked, entry.needs)
        key, results = self.manifest.key_of(entry), []
        for repeat, digest in enumerate(entry.runs, 1):
            outcome = self._outcome("runs", digest, obstacle)
            measured: tuple[Measurement, ...] = ()
            if outcome.status == "passed" and (attempt := outcome.attempt):
                if lost := next(losses.lost_files(attempt, rules, attributes), None):
                    outcome = obstacle or Outcome("interrupted", _LOST.format(lost), attempt)
                elif self.judged or (reader != "none" and profiles.is_lost(attempt)):
                    verdict = self._judge(rules, attributes, attempt, reader)
                    outcome = replace(outcome, status=verdict.status, reason=verdict.reason)
                    measured = verdict.measurements
            results.append(RunResult(self.manifest, entry, key, rules, repeat, outcome, measured))
        return results

    def builds(self) -> list[BuildResult]:
        """Return the builds that the runs collected so far need."""
        return [
            BuildResult(
                CaseKey.of(self.manifest.machine, build.application, build.variables, build.tool, {}),
                outcome,
                _seconds(outcome),
            )
            for digest, build in self.manifest.dependencies.items()
            if build.kind == "builds" and (outcome := self.dependencies.get(digest))
        ]

    def _dependency(self, digest: str) -> Outcome:
        if digest not in self.dependencies:
            dependency = self.manifest.dependencies[digest]
            obstacle = self._obstacle(dependency.blocked, dependency.needs)
            self.dependencies[digest] = self._outcome(dependency.kind, digest, obstacle)
        return self.dependencies[digest]

    def _obstacle(self, blocked: Blocked | None, needs: list[str]) -> Outcome | None:
        """Return what keeps a step from starting, or None."""
        outcomes = {digest: self._dependency(digest) for digest in needs}
        if blocked:
            return Outcome(blocked.status, blocked.reason)
        for digest, outcome in outcomes.items():
            if outcome.status in ("blocked", "skipped"):
                return Outcome(outcome.status, outcome.reason, cause=outcome.cause)
            if outcome.status in ("failed", "timeout"):
                label = self.manifest.dependencies[digest].label
                return Outcome("blocked", f"{label} failed: {outcome.reason}", cause=outcome.cause)
        return None

    def _outcome(self, kind: Kind, digest: str, obstacle: Outcome | None) -> Outcome:
        attempt = self.store.standing(kind, digest)
        job = self.submitted.get(digest)
        if attempt and attempt.record.ending == "ok":
            redone = bool(job) and attempt.folder != self.store.attempts(kind, digest)[-1]
            return Outcome("passed", "", attempt, attempt, redone)
        if self.manifest.sent and digest in self.manifest.sent.pending:
            return Outcome("pending", self.manifest.sent.pending[digest])
        if job and (attempt is None or attempt.folder != self.store.attempts(kind, digest)[-1]):
            return Outcome("pending", f"waiting in job {job}")
        if attempt and not attempt.record.ending and (job or self.driven):
            return Outcome("pending", f"running in job {job}" if job else "running", attempt)
        if obstacle:
            return obstacle
        return (
            Outcome(*ending_of(attempt), attempt, attempt) if attempt else Outcome("pending", "not run yet")
        )

    def _judge(self, rules: Rules, attributes: dict[str, str], attempt: Attempt, reader: str) -> Verdict:
        wall_times = attempt.record.wall_times
        if not wall_times:
            return Verdict("unreadable", "its record is damaged: it lacks the wall time")
        verdicts = []
        for suffix, wall_time in zip(losses.passes(attempt), wall_times, strict=True):
            log, work = attempt.folder / f"log{suffix}", attempt.folder / f"work{suffix}"
            verdicts.append(judge(rules, attributes, log, work, wall_time, confined=self.manifest.imported))
        verdict = next((verdict for verdict in verdicts if verdict.status != "passed"), verdicts[0])
        if len(wall_times) > 1:
            others = (each for each in verdict.measurements if each.metric != WALL_TIME)
            verdict = replace(verdict, measurements=(Measurement(WALL_TIME, sum(wall_times)), *others))
        if verdict.status == "passed" and reader != "none":
            if profiles.is_lost(attempt) and not self.manifest.imported:
                return Verdict("interrupted", _LOST.format("profile"))
            try:
                profiles.ensure(attempt, reader, int(attributes["ranks"]))
            except Unreadable as problem:
                reason = str(problem).replace(f"{attempt.folder}/", "")
                return replace(verdict, status="unreadable", reason=reason)
        return verdict


def _with_expectation(repeats: list[RunResult]) -> list[RunResult]:
    if (expectation := expectation_for(repeats[0].rules.expect, repeats[0].attributes)) is None:
        return repeats

    def marked(run: RunResult) -> RunResult:
        try:
            return replace(run, expectation=expectation, expected=as_expected(expectation, run.outcome))
        except EndlessPattern as problem:
            return replace(
                run.judged_as(run.status, f"{run.outcome.reason}; {problem}"), expectation=expectation
            )

    return [*map(marked, repeats)]


def _set_apart(repeats: list[RunResult]) -> list[RunResult]:
    """Keep out of the median the repeats whose conditions differ from those of the newest."""
    passed = [run for run in repeats if run.pooled]
    newest = max(passed, key=lambda run: run.started).conditions if passed else {}

    def marked(run: RunResult) -> RunResult:
        if run.pooled and (found := conditions.differences(run.conditions, newest)):
            what = conditions.described(found.items())
            reason = f"left out of the median, as it differs from newer runs in its {what}"
            return run.judged_as("passed", reason)
        return run

    return [*map(marked, repeats)]


def _seconds(outcome: Outcome) -> float | None:
    if outcome.attempt is None:
        return None
    phases = (record.read(outcome.attempt.folder / name) for name in (record.CONFIGURE_RECORD, record.RECORD))
    return sum(phase.seconds or 0.0 for phase in phases if phase)
