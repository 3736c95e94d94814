"""Checking what a set of runs is about to use. Each distinct environment is loaded once."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.plan import allocation
from perfstudy.plan.steps import Build, PlannedCase, Run, Stack, digest_of, words
from perfstudy.preflight import conflicts, verdicts
from perfstudy.preflight.proposal import proposal
from perfstudy.preflight.trial import Answer, Launcher, Trial, put
from perfstudy.preflight.verdicts import LEVELS, Level, Remark
from perfstudy.scripts.writer import LaunchTest, ScriptContext, compilers_named, run_variables
from perfstudy.spec import shell
from perfstudy.spec.names import COUNTS, DERIVED
from perfstudy.spec.tool import Tool
from perfstudy.store.manifest import Blocked


@dataclass
class CheckResults:
    blocked: dict[str, Blocked] = field(default_factory=dict)  # by the hash of a build or run
    warnings: dict[str, list[str]] = field(default_factory=dict)  # by the hash of a run
    launch_tests: dict[str, LaunchTest] = field(default_factory=dict)  # the same
    matrix: dict[tuple[str, str], dict[Remark, None]] = field(default_factory=dict)  # by toolchain and tool

    def remark(self, run: Run, remarks: Sequence[Remark]) -> None:
        case = run.case
        toolchain = case.variables["toolchain"] + words(case.variables, case.toolchain.options)
        self.matrix.setdefault((toolchain, case.attributes["tool"]), {}).update(dict.fromkeys(remarks))

    def level(self, toolchain: str, tool: str) -> Level:
        return max((remark.level for remark in self.matrix[toolchain, tool]), key=LEVELS.index, default="ok")


def check(
    runs: Sequence[Run], builds: Sequence[Build], context: ScriptContext, keep: Path | None
) -> CheckResults:
    """`builds` are still to be made. Programs that test a launcher in a batch job are kept in `keep`."""
    return _Checker(context, keep).check(runs, builds)


class _Checker:
    def __init__(self, context: ScriptContext, keep: Path | None) -> None:
        self._context, self._keep = context, keep
        self._here = context.machine.scheduler is None
        self._trials: dict[str, Trial] = {}
        self._keys: dict[tuple[object, ...], str] = {}
        self._answers: dict[str, Answer] = {}
        self._proposals: dict[tuple[str, tuple[str, ...]], str] = {}

    def check(self, runs: Sequence[Run], builds: Sequence[Build]) -> CheckResults:
        of_builds = {build: self._ask_for_build(build) for build in builds}
        firsts = {run.case: run for run in runs}
        of_cases = {case: self._ask_for_run(run) for case, run in firsts.items()}
        with ThreadPoolExecutor(min(8, len(os.sched_getaffinity(0)))) as pool:
            asked = [key for key, trial in self._trials.items() if trial.has_questions]
            self._answers = dict(zip(asked, pool.map(self._put, asked), strict=True))
        checked = CheckResults()
        about_builds = {build: list(self._about_build(build, key)) for build, key in of_builds.items()}
        for build, remarks in about_builds.items():
            if error := _first_error(remarks):
                checked.blocked[build.digest] = Blocked(status="blocked", reason=error)
        about_runs = {case: list(self._about_run(case, key, about_builds)) for case, key in of_cases.items()}
        for run in runs:
            self._note(checked, run, about_runs[run.case], of_cases[run.case])
        return checked

    def _trial(self, stack: Stack, variables: dict[str, str], parameters: set[str], probe: str = "") -> str:
        # Thousands of cases share a stack, and differ only in what it does not name.
        texts = [
            text for layer in stack.layers for text in (*layer.modules, layer.setup, *layer.env.values())
        ]
        shortcut = (
            stack,
            probe,
            *(variables.get(name) for name in sorted(shell.mentioned("\n".join([*texts, probe])))),
        )
        if shortcut not in self._keys:
            trial = Trial.of(stack, variables, parameters, probe)
            self._keys[shortcut] = trial.key
            self._trials.setdefault(self._keys[shortcut], trial)
        return self._keys[shortcut]

    def _ask_for_build(self, build: Build) -> str:
        key = self._trial(build.stack, {**build.variables, **self._context.hardware}, set())
        self._trials[key].compilers.update(compilers_named(build.application) or ["CC"])
        return key

    def _ask_for_run(self, run: Run) -> str:
        case = run.case
        variables = run_variables(self._context, run)
        parameters = {*case.application.parameters, *COUNTS, *DERIVED}
        key = self._trial(case.stack, variables, parameters, case.tool.probe if case.tool else "")
        if case.launcher:
            launcher, launchers = Launcher(case.launcher, variables), self._trials[key].launchers
            smallest = launchers.setdefault(_launcher_key(case), launcher)
            if int(variables["ranks"]) < int(smallest.variables["ranks"]):
                launchers[_launcher_key(case)] = launcher
        return key

    def _put(self, key: str) -> Answer:
        return put(self._trials[key], self._context, self._here, self._program(key))

    def _program(self, key: str) -> Path | None:
        return None if self._here or self._keep is None else self._keep / f"world-size-{key}"

    def _about_build(self, build: Build, key: str) -> Iterator[Remark]:
        yield from self._about_loading(key, None, {})
        named = compilers_named(build.application)
        certain = named and not allocation.is_submitted(self._context.machine, build.kind)
        yield from verdicts.compiling(self._answers[key], named or ["CC"], "error" if certain else "warning")

    def _about_run(
        self, case: PlannedCase, key: str, about_builds: dict[Build, list[Remark]]
    ) -> Iterator[Remark]:
        tool, attributes = case.tool, case.attributes
        if key in self._answers:
            yield from self._about_loading(key, tool, attributes)
        for build in (case.build, *(layer.install for layer in case.stack.layers)):
            yield from about_builds.get(build, ()) if build else ()
        answer = self._answers.get(key)
        if answer and case.launcher:
            yield from verdicts.launching(self._trials[key], answer, _launcher_key(case), self._here)
        if tool and answer:
            yield from verdicts.probing(answer, tool)
        if tool and (answer is None or answer.record.ending == "ok"):
            for rule, module in conflicts.broken(
                tool.conflicts, attributes, answer.record.modules if answer else []
            ):
                advice = (
                    self._proposal(key, tool, attributes)
                    if answer and module and rule.severity == "error"
                    else ""
                )
                yield Remark(rule.severity, f"{conflicts.explained(rule, module)}{advice}")

    def _about_loading(self, key: str, tool: Tool | None, attributes: dict[str, str]) -> Iterator[Remark]:
        for remark in verdicts.loading(self._answers[key]):
            yield (
                Remark("error", remark.text + self._proposal(key, tool, attributes))
                if remark.level == "error"
                else remark
            )

    def _proposal(self, key: str, tool: Tool | None, attributes: dict[str, str]) -> str:
        rules = tuple(conflicts.forbidding(tool.conflicts, attributes)) if tool else ()

        def offenders(loaded: list[str]) -> list[str]:
            return [module for rule in rules if (module := conflicts.matching_module(rule, loaded))]

        if (key, rules) not in self._proposals:
            text = proposal(self._trials[key], self._answers[key], self._context, offenders)
            self._proposals[key, rules] = f". {text}" if text else ""
        return self._proposals[key, rules]

    def _note(self, checked: CheckResults, run: Run, remarks: list[Remark], key: str) -> None:
        case = run.case
        optional = case.use is not None and case.use.optional
        if error := _first_error(remarks):
            build = case.build  # if the plain one cannot be made, the tool is not to blame
            skipped = optional and not (build and not build.tool and build.digest in checked.blocked)
            checked.blocked[run.digest] = Blocked(status="skipped" if skipped else "blocked", reason=error)
            if skipped:
                remarks = [Remark("warning", f"skipped, as it is optional: {error}")]
        else:
            checked.warnings[run.digest] = [remark.text for remark in remarks if remark.level == "warning"]
        checked.remark(run, remarks)
        program = self._program(key)
        if (
            program
            and key in self._answers
            and self._answers[key].record["mpi"] == "0"
            and _launcher_key(case)[1]
        ):
            size = digest_of(launcher=case.launcher, spread=case.variables["nodes"] != "1")
            checked.launch_tests[run.digest] = LaunchTest(program, program.with_suffix(f".{size}"))


def _launcher_key(case: PlannedCase) -> tuple[str, bool]:
    return case.launcher, case.variables["ranks"] != "1"


def _first_error(remarks: list[Remark]) -> str:
    return next((remark.text for remark in remarks if remark.level == "error"), "")
