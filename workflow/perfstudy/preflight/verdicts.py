"""Turns a trial's result into errors and warnings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from perfstudy.preflight.trial import Trial, TrialResult
from perfstudy.spec.tool import Conflict, Tool, module_rule

Level = Literal["ok", "fixed", "warning", "error"]
LEVELS: tuple[Level, ...] = get_args(Level)


@dataclass(frozen=True)
class Remark:
    level: Level
    text: str


def loading(result: TrialResult) -> Iterator[Remark]:
    record = result.record
    if record.ending == "timeout":
        yield Remark("error", f"{record['stage']} did not end within {record['time_limit']} s")
    elif result.failed("container"):
        cause = result.logs["container"].strip().rpartition("\n")[2]  # Apptainer's warnings come first
        yield Remark("error", f"the container does not start: {cause}")
    elif record.ending != "ok":
        yield Remark("error", record["reason"] or f"setup fails: {result.error('setup')}")
    if leftovers := record["module_leftovers"].replace(":", ", "):
        cause = f"the site has no defaults to reset to, and a purge leaves {leftovers}"
        yield Remark("warning", f"steps depend on your shell: {cause}")
    elif record["module_no_defaults"]:
        yield Remark("warning", "the site has no default modules for `reset`, so steps start from none")


def compiling(result: TrialResult, compilers: list[str], level: Level) -> Iterator[Remark]:
    for name in filter(result.failed, compilers):
        command = result.record[f"{name}.command"]
        yield Remark(level, f"{name}={command} cannot build a small program: {result.error(name)}")


def launching(
    trial: Trial, result: TrialResult, key: tuple[str, bool], here: bool, is_built: bool
) -> Iterator[Remark]:
    """Judge one launcher. A missing one is an error only if the runs start `here`, on this host.

    A program that the toolchain has not built may have another MPI than the test's. Its run finds that out.
    """
    launcher, index = trial.launchers[key], list(trial.launchers).index(key)
    test = f"launcher.{index}"
    was_tried = here and launcher.parallel and result.record["mpi"] == "0"
    if result.record[test] == "127":
        where = "PATH" if trial.job_variables is None else "the PATH of a job, which is not your shell's"
        text = f"the launcher {launcher.program} is not on {where}; load an MPI, or set `launcher`"
        yield Remark("error" if here else "warning", text)
    elif result.failed(test) and is_built:
        yield Remark("error", result.error(test).removeprefix("perfstudy: "))
    elif result.failed(test):
        problem = f"`{launcher.command}` does not suit the MPI of $CC"
        yield Remark("warning", f"{problem}, so the program must bring its own")
    elif is_built and was_tried and f"confirmed.{index}" not in result.logs:
        yield Remark("warning", f"a small MPI program does not run under `{launcher.command}`")


def probing(result: TrialResult, tool: Tool) -> Iterator[Remark]:
    if result.failed("probe"):
        yield Remark("error", f"{tool.name} cannot work here: {result.error('probe')}")
    for rule in tool.conflicts:
        if rule.fix and rule.module and (module := result.record[f"unloaded.{module_rule(rule.module)[0]}"]):
            yield Remark("fixed", f"{module} is unloaded for {tool.name}: {' '.join(rule.why.split())}")


def conflict(rule: Conflict, module: str) -> str:
    subject, source = f"{module}: " if module else "", f" ({rule.source})" if rule.source else ""
    return f"{subject}{' '.join(rule.why.split())}{source}"
