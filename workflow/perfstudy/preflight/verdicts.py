"""What a trial's answer means for the steps that asked."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from perfstudy.preflight.trial import Answer, Trial
from perfstudy.spec.tool import Tool, module_rule

Level = Literal["ok", "fixed", "warning", "error"]
LEVELS: tuple[Level, ...] = ("ok", "fixed", "warning", "error")


@dataclass(frozen=True)
class Remark:
    level: Level
    text: str


def loading(answer: Answer) -> Iterator[Remark]:
    record = answer.record
    if record.ending == "timeout":
        yield Remark("error", f"{record['stage']} did not end within {record['time_limit']} s")
    elif record.ending != "ok":
        yield Remark("error", record["reason"] or f"setup fails: {answer.words('setup')}")
    if record["module_leftovers"]:
        leftovers = record["module_leftovers"].replace(":", ", ")
        yield Remark(
            "warning",
            "steps depend on your shell: the site has no defaults to reset to, "
            f"and a purge leaves {leftovers}",
        )
    elif record["module_no_defaults"]:
        yield Remark("warning", "the site has no default modules for `reset`, so steps start from none")


def compiling(answer: Answer, compilers: list[str], level: Level) -> Iterator[Remark]:
    for compiler in compilers:
        if answer.record[compiler] not in ("", "0"):
            command = answer.record[f"{compiler}.command"]
            yield Remark(
                level, f"{compiler}={command} cannot build a small program: {answer.words(compiler)}"
            )


def launching(trial: Trial, answer: Answer, key: tuple[str, bool], here: bool) -> Iterator[Remark]:
    """`here` says that runs start on this host, so that what is missing here is missing for them."""
    index = list(trial.launchers).index(key)
    status = answer.record[f"launcher.{index}"]
    if status == "127":
        yield Remark(
            "error" if here else "warning",
            f"the launcher {trial.launchers[key].program} is not on PATH; load an MPI, or set `launcher`",
        )
    elif status not in ("", "0"):
        yield Remark("error", answer.words(f"launcher.{index}").removeprefix("perfstudy: "))
    elif (
        here
        and trial.launchers[key].parallel
        and answer.record["mpi"] == "0"
        and index not in answer.confirmed
    ):
        yield Remark("warning", f"a small MPI program does not run under `{key[0]}`")


def probing(answer: Answer, tool: Tool) -> Iterator[Remark]:
    if answer.record["probe"] not in ("", "0"):
        yield Remark("error", f"{tool.name} cannot work here: {answer.words('probe')}")
    for rule in tool.conflicts:
        if rule.fix and rule.module and (module := answer.record[f"unloaded.{module_rule(rule.module)[0]}"]):
            yield Remark("fixed", f"{module} is unloaded for {tool.name}: {' '.join(rule.why.split())}")
