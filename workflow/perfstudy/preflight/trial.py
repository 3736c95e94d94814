"""One environment, loaded for real, with everything that the steps which share it ask of it."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfstudy.plan.steps import Layer, Stack, digest_of
from perfstudy.scripts.bash import render
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec import shell
from perfstudy.store import record
from perfstudy.store.endings import error_line
from perfstudy.store.record import Record

_SECONDS = 300
_DECISIVE_ENV = ("CC", "CXX", "FC", "CFLAGS", "CXXFLAGS", "FFLAGS", "LDFLAGS", "PATH")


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


@dataclass
class Trial:
    layers: tuple[Layer, ...]
    variables: Mapping[str, str]
    probe: str = ""
    compilers: set[str] = field(default_factory=set)
    launchers: dict[tuple[str, bool], Launcher] = field(default_factory=dict)

    @classmethod
    def of(cls, stack: Stack, variables: Mapping[str, str], parameters: set[str], probe: str = "") -> "Trial":
        """Nothing is built yet, so what names a build is left out. So is a `setup` that varies by case."""

        def needs_a_build(text: str) -> bool:
            return any(
                name in ("source", "build") or name.endswith("prefix") for name in shell.mentioned(text)
            )

        layers = tuple(
            replace(
                layer,
                install=None,
                modules=() if any(map(needs_a_build, layer.modules)) else layer.modules,
                setup=""
                if needs_a_build(layer.setup) or shell.mentioned(layer.setup) & parameters
                else layer.setup,
            )
            for layer in stack.layers
        )
        paths = {name: str(path) for layer in layers for name, (path, _) in layer.files.items()}
        return cls(layers, {**variables, **paths}, "" if needs_a_build(probe) else probe)

    @property
    def key(self) -> str:
        """Equal for two trials that load the same things."""
        loading = [
            [
                layer.environment.digest if layer.environment else "",
                *layer.modules,
                *layer.unload,
                layer.setup,
                *(
                    f"{name}={value}"
                    for name, value in layer.env.items()
                    if self.probe or name in _DECISIVE_ENV
                ),
            ]
            for layer in self.layers
        ]
        texts = [text for layer in loading for text in layer if text] + [self.probe]
        named = shell.mentioned("\n".join(texts))
        return digest_of(
            texts=texts, values={name: value for name, value in self.variables.items() if name in named}
        )

    @property
    def has_questions(self) -> bool:
        loads = any(layer.modules or layer.setup or layer.unload for layer in self.layers)
        return bool(loads or self.probe or self.compilers or self.launchers)


@dataclass(frozen=True)
class Answer:
    record: Record
    logs: Mapping[str, str]  # by name, without .log
    confirmed: set[int]  # the launchers that were seen to make one job

    def words(self, name: str) -> str:
        """The line of a log that most likely says what went wrong."""
        return error_line(self.logs.get(name, "").strip().splitlines()) or "it printed nothing"


def put(
    trial: Trial,
    context: ScriptContext,
    can_launch: bool,
    keep_program: Path | None = None,
    listing: Sequence[str] = (),
) -> Answer:
    """`listing` names the modules whose versions are wanted; they come back as the log `available`."""
    with tempfile.TemporaryDirectory(prefix="perfstudy-check-") as scratch:
        folder = Path(scratch)
        script = render(
            "check",
            context=context,
            title="a check",
            seconds=_SECONDS,
            values=trial.variables,
            layers=trial.layers,
            compilers=trial.compilers,
            launchers=list(trial.launchers.values()),
            can_launch=can_launch,
            probe=trial.probe,
            listing=listing,
        )
        (folder / "check.sh").write_text(script, encoding="utf-8")
        subprocess.run(["bash", folder / "check.sh", "--driven"], cwd=folder, check=False)
        if keep_program and (folder / "size").exists() and not keep_program.exists():
            shutil.copy(folder / "size", keep_program)
        logs = {path.stem: path.read_text(errors="replace") for path in folder.glob("*.log")}
        confirmed = {int(path.suffix[1:]) for path in folder.glob("confirmed.*")}
        return Answer(record.read(folder / record.RECORD) or Record({}), logs, confirmed)
