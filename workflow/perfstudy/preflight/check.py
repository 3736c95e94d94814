"""Checks the environments that runs and builds will use. Each distinct one is loaded once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.plan import allocation
from perfstudy.plan.steps import Build, PlannedCase, Run, words
from perfstudy.preflight import verdicts
from perfstudy.preflight.proposal import proposal
from perfstudy.preflight.trial import Launcher, Trial, TrialResult, Trials, side_by_side
from perfstudy.preflight.verdicts import LEVELS, Level, Remark
from perfstudy.scripts.observing import compilers_named
from perfstudy.scripts.writer import LaunchTest, ScriptContext
from perfstudy.store.hashes import digest_of
from perfstudy.store.manifest import Blocked


@dataclass
class CheckResults:
    blocked: dict[str, Blocked] = field(default_factory=dict)  # by the hash of a build or run
    warnings: dict[str, list[str]] = field(default_factory=dict)  # by the hash of a run
    launch_tests: dict[str, LaunchTest] = field(default_factory=dict)  # by the hash of a run
    matrix: dict[tuple[str, str], dict[Remark, None]] = field(default_factory=dict)  # by toolchain and tool

    def remark(self, run: Run, remarks: Sequence[Remark]) -> None:
        case = run.case
        toolchain = case.variables["toolchain"] + words(case.variables, case.toolchain.options)
        self.matrix.setdefault((toolchain, case.attributes["tool"]), {}).update(dict.fromkeys(remarks))

    def level(self, toolchain: str, tool: str) -> Level:
        return max((remark.level for remark in self.matrix[toolchain, tool]), key=LEVELS.index, default="ok")


def check(runs: Sequence[Run], builds: Sequence[Build], context: ScriptContext) -> CheckResults:
    """Check the runs and their unfinished builds."""
    checker, checked = _Checker(context), CheckResults()
    of_builds = {build: checker.add_build(build) for build in builds}
    of_cases = {case: checker.add_run(run) for case, run in {run.case: run for run in runs}.items()}
    checker.run_trials()
    about_builds = {build: [*checker.about_build(build, trial)] for build, trial in of_builds.items()}
    for build, remarks in about_builds.items():
        if error := _first_error(remarks):
            checked.blocked[build.digest] = Blocked(status="blocked", reason=error)
    about_cases = {case: [*checker.about_case(case, trial, about_builds)] for case, trial in of_cases.items()}
    for run in runs:
        case, remarks = run.case, about_cases[run.case]
        if error := _first_error(remarks):
            # If the plain build is blocked, an optional tool is not to blame.
            plain_blocked = case.build and not case.build.tool and case.build.digest in checked.blocked
            skipped = case.use and case.use.optional and not plain_blocked
            checked.blocked[run.digest] = Blocked(status="skipped" if skipped else "blocked", reason=error)
            if skipped:
                remarks = [Remark("warning", f"skipped, as it is optional: {error}")]
        else:
            checked.warnings[run.digest] = [remark.text for remark in remarks if remark.level == "warning"]
        checked.remark(run, remarks)
        # The trial has tested the launcher already, if runs start on this host and use the toolchain's MPI.
        is_untested = context.machine.scheduler or not case.has_own_build
        if is_untested and _launcher_key(case)[1] and (program := checker.programs.get(of_cases[case])):
            size = digest_of(launcher=case.launcher, spread=case.variables["nodes"] != "1")
            checked.launch_tests[run.digest] = LaunchTest(program, program.with_suffix(f".{size}"))
    return checked


class _Checker:
    """Collects the distinct trials, runs them, and says what their results mean for each step."""

    def __init__(self, context: ScriptContext) -> None:
        self._context = context
        self._trials = Trials(context.machine)
        self._results: dict[Trial, TrialResult] = {}
        self._proposals: dict[tuple[object, ...], str] = {}
        self.programs: dict[Trial, Path] = {}  # the MPI test programs, kept for runs to test their launchers

    def add_build(self, build: Build) -> Trial:
        trial = self._trials.of(build, allocation.variables_of(self._context.machine, build))
        if not build.stack.container:  # those of an image are tried by the build
            trial.compilers.update(compilers_named(build.application) or ["CC"])
        return trial

    def add_run(self, run: Run) -> Trial:
        case, variables = run.case, allocation.variables_of(self._context.machine, run)
        trial = self._trials.of(run, variables, case.tool.probe if case.tool else "")
        trial.rules.update({rule.module: None for rule in case.conflicts if rule.module})
        smallest = trial.launchers.get(_launcher_key(case))
        if case.launcher and (not smallest or int(variables["ranks"]) < int(smallest.variables["ranks"])):
            trial.launchers[_launcher_key(case)] = Launcher(case.launcher, variables)
        return trial

    def run_trials(self) -> None:
        def run(trial: Trial) -> None:
            program = self._context.library.harness.with_name(f"world-size-{trial.key}")
            self._results[trial] = trial.run(self._context, program)
            if self._results[trial].record["mpi"] == "0":
                self.programs[trial] = program

        side_by_side(run, [trial for trial in self._trials.by_key.values() if trial.has_tests])

    def about_build(self, build: Build, trial: Trial) -> Iterator[Remark]:
        yield from self._about_loading(trial, [])
        named = compilers_named(build.application)
        is_certain = named and not allocation.is_submitted(self._context.machine, build.kind)
        level: Level = "error" if is_certain else "warning"
        yield from verdicts.compiling(self._results[trial], named or ["CC"], level)

    def about_case(
        self, case: PlannedCase, trial: Trial, about_builds: dict[Build, list[Remark]]
    ) -> Iterator[Remark]:
        result = self._results.get(trial)
        forbidden = [rule.module for rule in case.conflicts if rule.module and rule.severity == "error"]
        if result:
            yield from self._about_loading(trial, forbidden)
        for build in filter(None, (case.build, *(layer.install for layer in case.stack.layers))):
            yield from about_builds.get(build, ())
        if result and case.launcher:
            starts_here = not self._context.machine.scheduler
            yield from verdicts.launching(trial, result, _launcher_key(case), starts_here, case.has_own_build)
        if result and case.tool:
            yield from verdicts.probing(result, case.tool)
        if result and result.record.ending != "ok":
            return
        for rule in case.conflicts:
            module = result.matches[rule.module] if result and rule.module else ""
            if module or not rule.module:
                advice = self._proposal(trial, forbidden) if module and rule.severity == "error" else ""
                yield Remark(rule.severity, verdicts.conflict(rule, module) + advice)

    def _about_loading(self, trial: Trial, forbidden: Sequence[str]) -> Iterator[Remark]:
        for remark in verdicts.loading(self._results[trial]):
            advice = self._proposal(trial, forbidden) if remark.level == "error" else ""
            yield Remark(remark.level, remark.text + advice)

    def _proposal(self, trial: Trial, forbidden: Sequence[str]) -> str:
        key = (trial, *forbidden)
        if key not in self._proposals:
            self._proposals[key] = proposal(trial, self._results[trial], self._context, forbidden)
        return self._proposals[key]


def _launcher_key(case: PlannedCase) -> tuple[str, bool]:
    """Return the launcher, and whether it starts several ranks."""
    return case.launcher, case.variables["ranks"] != "1"


def _first_error(remarks: list[Remark]) -> str:
    return next((remark.text for remark in remarks if remark.level == "error"), "")
