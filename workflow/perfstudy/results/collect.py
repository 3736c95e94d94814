"""Gathers all that the store holds for a study's manifests, and has it judged."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import ceil
from pathlib import Path

from perfstudy.batch.ledger import Ledger
from perfstudy.results import cross_run_checks, lost_output, profiles, undeclared
from perfstudy.results.judge import Judge, Terms
from perfstudy.results.logs import EndlessPattern, Excerpt
from perfstudy.results.matching import baselines_in
from perfstudy.results.outcomes import BuildResult, Outcome, Results, RunResult
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.fields import Selector
from perfstudy.spec.names import PER_NODE
from perfstudy.spec.selector import selects
from perfstudy.store import lock, placement, record
from perfstudy.store.endings import ending_of
from perfstudy.store.layout import Kind, Store
from perfstudy.store.manifest import Blocked, CaseEntry, Manifest


def collect(
    folder: Path,
    manifests: Sequence[Manifest],
    only: Selector | None = None,
    idle: Container[str] = (),
    judged: bool = True,
    judge: Judge | None = None,
    stores: Callable[[Path, str], Store] = Store,
) -> Results:
    """`folder` is the study's output folder. A command that collects twice passes its one `judge`.

    `idle` names the machines whose lock the caller holds, where it knows that no step runs.
    `stores` opens a machine's part of the store, which the caller may have read already.
    Without `judged` no output is read, and `passed` means only that a run exited with 0.
    """
    judge = judge or Judge()
    machines = [
        _MachineResults(stores(folder.parent, each.machine), each, each.machine in idle, judge, judged)
        for each in manifests
    ]

    @cache
    def baselines() -> dict[CaseKey, CaseKey]:
        return baselines_in((manifest, entry) for manifest in manifests for entry in manifest.entries)

    def baseline_runs(run: RunResult) -> list[RunResult]:
        key = baselines().get(run.key.plain)
        return next((here.runs_of(key) for here in machines if key and key.machine == here.name), [])

    runs: list[RunResult] = []
    for here in machines:
        for key, entry in here.entries.items():
            if not only or selects(only, here.manifest.attributes(entry)):
                repeats = [cross_run_checks.held_to_baseline(run, baseline_runs) for run in here.runs_of(key)]
                repeats = [_with_expectation(run, judge) for run in repeats]
                if here.manifest.adopted:
                    repeats = [*map(_with_its_file_named, repeats)]
                runs += cross_run_checks.under_one_set_of_conditions(repeats) if judged else repeats
    builds = tuple(build for here in machines for build in here.builds())
    return Results(manifests[0].study, folder, tuple(manifests), builds, tuple(runs))


class _MachineResults:
    def __init__(self, store: Store, manifest: Manifest, idle: bool, judge: Judge, judged: bool) -> None:
        self.manifest, self.name, self.entries = manifest, manifest.machine, manifest.by_key()
        self._judge, self._judged = judge, judged
        self._store = store
        self._submitted: Mapping[str, str] = Ledger(self._store.folder).submitted()
        self._is_driven = not idle and lock.in_use(self._store.folder)
        self._dependencies: dict[str, Outcome] = {}
        self._runs: dict[CaseKey, list[RunResult]] = {}

    def runs_of(self, key: CaseKey) -> list[RunResult]:
        """Return a case's repeats. For a case without plain runs, return those under its first tool."""
        if key not in self.entries:
            key = next(each for each in self.entries if each.plain == key)
        if key not in self._runs:
            self._runs[key] = cross_run_checks.with_whole_series(self._repeats(key, self.entries[key]))
        return self._runs[key]

    def builds(self) -> list[BuildResult]:
        """Return the builds that the runs collected so far need."""
        builds = []
        for digest, build in self.manifest.dependencies.items():
            if build.kind == "builds" and (outcome := self._dependencies.get(digest)):
                key = CaseKey(self.name, build.application, build.variables, build.tool, {}, build.revision)
                builds.append(BuildResult(key, outcome, _build_seconds(outcome)))
        return builds

    def _repeats(self, key: CaseKey, entry: CaseEntry) -> list[RunResult]:
        attributes = self.manifest.attributes(entry)
        per_node = str(ceil(int(attributes["ranks"]) / int(attributes["nodes"])))
        attributes = {**self.manifest.node_values, PER_NODE: per_node, **attributes}
        rules, reader = self.manifest.rules_of(entry), self.manifest.reader_of(entry)
        terms = Terms(rules, attributes, reader, self.manifest.imported)
        obstacle = self._obstacle(entry.blocked, entry.needs)
        runs = (
            RunResult(self.manifest, entry, key, rules, repeat, self._outcome("runs", digest, obstacle))
            for repeat, digest in enumerate(entry.runs, 1)
        )
        return [self._by_its_output(run, terms, obstacle) for run in runs]

    def _by_its_output(self, run: RunResult, terms: Terms, obstacle: Outcome | None) -> RunResult:
        if run.status == "failed" and self.manifest.is_ours:
            study_folder = Path(self.manifest.study_file).parent
            return replace(run, outcome=undeclared.with_advice(run.outcome, study_folder))
        if run.status != "passed" or not (attempt := run.outcome.attempt):
            return run
        if lost := next(lost_output.lost_files(attempt, terms.rules, terms.attributes), None):
            return replace(
                run, outcome=obstacle or Outcome("interrupted", lost_output.reason_for(lost), attempt)
            )
        if placement.was_crowded_needlessly(attempt.record, terms.attributes):
            reason = (
                "its threads shared cores, although the node has enough; `perfstudy run` measures it again"
            )
            return replace(run, outcome=obstacle or Outcome("blocked", reason, attempt))
        if self._judged or (terms.reader != "none" and profiles.is_lost(attempt)):
            found = self._judge.judgement(attempt, terms)
            outcome = replace(run.outcome, status=found.status, reason=found.reason, fault=found.fault)
            return replace(run, outcome=outcome, readings=found.readings)
        return run

    def _dependency(self, digest: str) -> Outcome:
        if digest not in self._dependencies:
            dependency = self.manifest.dependencies[digest]
            obstacle = self._obstacle(dependency.blocked, dependency.needs)
            self._dependencies[digest] = self._outcome(dependency.kind, digest, obstacle)
        return self._dependencies[digest]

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
        attempt, job = self._store.standing(kind, digest), self._submitted.get(digest)
        is_waiting = bool(job) and (not attempt or attempt.folder != self._store.attempts(kind, digest)[-1])
        if attempt and attempt.record.ending == "ok":
            return Outcome("passed", "", attempt, attempt, is_being_redone=is_waiting)
        if self.manifest.sent and digest in self.manifest.sent.pending:
            return Outcome("pending", self.manifest.sent.pending[digest])
        if is_waiting:
            return Outcome("pending", f"waiting in job {job}")
        if attempt and not attempt.record.ending and (job or self._is_driven):
            return Outcome("pending", f"running in job {job}" if job else "running", attempt)
        if obstacle:
            return obstacle
        if attempt:
            return Outcome(*ending_of(attempt), attempt, attempt)
        return Outcome("pending", "not run yet")


def _with_its_file_named(run: RunResult) -> RunResult:
    if run.status == "passed" or not run.adopted:
        return run
    return run.judged_as(run.status, f"{run.adopted}: {run.outcome.reason}", run.outcome.fault)


def _with_expectation(run: RunResult, judge: Judge) -> RunResult:
    """Note the entry of `expect` that selects the run, and whether the run ended as that says."""
    if not run.rules.expect or not (expectation := run.rules.expectation(run.attributes)):
        return run
    run, outcome = replace(run, expectation=expectation), run.outcome
    if outcome.status not in expectation.status:
        return run
    if expectation.contains is None:
        return replace(run, expected=True)
    try:
        if outcome.cause is None:  # the step never started, so there is no log
            return replace(run, expected=bool(Excerpt(Path(), outcome.reason).search(expectation.contains)))
        return replace(run, expected=judge.log_holds(outcome.cause, expectation.contains))
    except EndlessPattern as problem:
        return run.judged_as(run.status, f"{outcome.reason}; {problem}")


def _build_seconds(outcome: Outcome) -> float | None:
    if outcome.attempt is None:
        return None
    phases = (record.read(outcome.attempt.folder / name) for name in (record.CONFIGURE_RECORD, record.RECORD))
    return sum(phase.seconds or 0.0 for phase in phases if phase)
