"""A trial loads one environment, and tests the compilers, launchers and probe of the steps that use it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from perfstudy.plan import allocation
from perfstudy.plan.steps import Build, Layer, Run, Stack
from perfstudy.scripts.bash import render
from perfstudy.scripts.containers import ContainerUse
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec import shell
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import COUNTS, OF_A_NODE
from perfstudy.spec.passwords import Passwords, restored
from perfstudy.store import files, record
from perfstudy.store.endings import as_shown, error_line
from perfstudy.store.hashes import digest_of

T = TypeVar("T")
_SECONDS = 300
_TESTED_ENV = ("CC", "CXX", "FC", "CFLAGS", "CXXFLAGS", "FFLAGS", "LDFLAGS", "PATH")


@dataclass(frozen=True)
class Launcher:
    command: str
    variables: Mapping[str, str]  # of the smallest case that uses it

    @property
    def parallel(self) -> bool:
        return self.variables["ranks"] != "1"

    @property
    def program(self) -> str:
        try:
            return shell.command(self.command).program
        except ValueError:
            return ""


@dataclass(frozen=True)
class TrialResult:
    record: record.Record
    logs: Mapping[str, str]  # by name, without .log
    matches: Mapping[str, str]  # for each of the trial's rules, the loaded module that fits it, or ""

    def failed(self, test: str) -> bool:
        return self.record[test] not in ("", "0")

    def error(self, test: str) -> str:
        return error_line(self.logs.get(test, "").strip().splitlines()) or "it printed nothing"


@dataclass(eq=False)
class Trial:
    layers: tuple[Layer, ...]
    variables: Mapping[str, str]
    probe: str = ""
    compilers: set[str] = field(default_factory=set)
    launchers: dict[tuple[str, bool], Launcher] = field(default_factory=dict)
    rules: dict[str, None] = field(default_factory=dict)  # the `module` of each conflict rule to match
    passwords: Passwords = field(default_factory=dict)
    job_variables: Mapping[str, str] | None = None  # all that a job gets of the caller's; None for everything

    @classmethod
    def of(cls, stack: Stack, variables: Mapping[str, str], parameters: set[str], probe: str = "") -> "Trial":
        """Leave out whatever names a build, since none exists yet, and any `setup` that varies by case."""

        def usable(text: str, unknown: Iterable[str] = ()) -> str:
            names = shell.mentioned(text)
            needs_build = any(name in ("source", "build") or name.endswith("prefix") for name in names)
            return "" if needs_build or names.intersection(unknown) else text

        layers = tuple(
            replace(
                layer,
                install=None,
                modules=layer.modules if all(map(usable, layer.modules)) else (),
                setup=usable(layer.setup, parameters),
            )
            for layer in stack.layers
        )
        paths = {name: str(file.path) for layer in layers for name, file in layer.files.items()}
        return cls(layers, {**variables, **paths}, usable(probe))

    @property
    def key(self) -> str:
        """A hash of what the trial loads. Steps with the same key share one trial."""
        texts = []
        for layer in self.layers:
            texts += [each.digest for each in (layer.environment, layer.container) if each]
            texts += filter(None, [*layer.modules, *layer.unload, layer.setup])
            texts += [f"{name}={layer.env[name]}" for name in layer.env if self.probe or name in _TESTED_ENV]
        texts.append(self.probe)
        named = shell.mentioned("\n".join(texts)).intersection(self.variables)
        if self.job_variables is not None:
            texts.append(repr(self.job_variables))
        return digest_of(texts=texts, values={name: self.variables[name] for name in named})

    @property
    def has_tests(self) -> bool:
        loads = any(layer.modules or layer.setup or layer.unload or layer.container for layer in self.layers)
        return bool(loads or self.probe or self.compilers or self.launchers)

    def _shell(self) -> list[str]:
        if self.job_variables is None:
            return ["bash"]
        # Such a job starts from the user's login shell.
        kept = ("HOME", "USER", "LOGNAME", "LANG", "TZ")
        own = {name: os.environ[name] for name in kept if name in os.environ}
        variables = {"PATH": "/usr/local/bin:/usr/bin:/bin", **own, **self.job_variables}
        return ["env", "-i", *map("=".join, variables.items()), "bash", "-lc", 'exec bash "$@"', "-"]

    def run(
        self,
        context: ScriptContext,
        keep_program: Path | None = None,
        versions_of: Sequence[str] = (),
        template: str = "check",
    ) -> TrialResult:
        """Run the check script. It lists the installed versions of `versions_of` in the log `versions`."""
        with tempfile.TemporaryDirectory(prefix="perfstudy-check-") as scratch:
            folder = Path(scratch)
            values = {"container": ContainerUse.of(self.layers, [folder], None), "versions_of": versions_of}
            script = render(template, context=context, trial=self, seconds=_SECONDS, **values)
            files.write(folder / "check.sh", restored(script, self.passwords))
            command = [*self._shell(), str(folder / "check.sh"), "--driven"]
            subprocess.run(command, stdin=subprocess.DEVNULL, cwd=folder, check=False)
            if keep_program and (folder / "size").exists():
                with files.replacing(keep_program) as draft:
                    shutil.copy(folder / "size", draft)
            logs = {path.stem: as_shown(path.read_text(errors="replace")) for path in folder.glob("*.log")}
            notes = record.read(folder / f"{template}.record") or record.Record({})
        return TrialResult(notes, logs, {rule: notes[f"match.{n}"] for n, rule in enumerate(self.rules)})


class Trials:
    """Hands out one trial for each distinct environment."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.by_key: dict[str, Trial] = {}
        self._cache: dict[tuple[object, ...], Trial] = {}

    def of(self, step: Build | Run, variables: dict[str, str], probe: str = "") -> Trial:
        # Thousands of cases can share a stack, and differ only in variables that it does not use.
        used = sorted(shell.mentioned("\n".join([*step.stack.texts, probe])))
        key = (step.kind, step.stack, probe, *map(variables.get, used))
        if key not in self._cache:
            parameters = set[str]()
            if isinstance(step, Run):
                parameters = {*step.case.application.parameters, *COUNTS, *OF_A_NODE}
            trial = Trial.of(step.stack, variables, parameters, probe)
            trial.passwords = step.passwords
            if not allocation.inherits_variables(self._machine, step.kind):
                trial.job_variables = dict(step.uses.outside.variables)
            self._cache[key] = self.by_key.setdefault(trial.key, trial)
        return self._cache[key]


def side_by_side(run: Callable[[T], object], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(min(8, len(os.sched_getaffinity(0)))) as pool:
        list(pool.map(run, items))
