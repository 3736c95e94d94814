"""The steps of a plan. Each is named by a hash of all that can change its result."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from perfstudy.plan.cases import Case
from perfstudy.spec.application import Application
from perfstudy.spec.tool import Tool
from perfstudy.store.layout import HASH_LENGTH, Kind


def digest_of(**parts: Any) -> str:
    """Empty parts are left out, so that a key added in a later release keeps every stored result."""
    text = json.dumps({key: part for key, part in parts.items() if part}, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:HASH_LENGTH]


def words(variables: Mapping[str, str], among: Iterable[str]) -> str:
    """The variables that tell a step from its siblings, for a label."""
    return "".join(f" {name}={' '.join(variables[name].split())[:40]}" for name in among if name in variables)


@dataclass(frozen=True, eq=False)
class Step:
    kind: ClassVar[Kind]
    digest: str
    label: str
    needs: tuple["Step", ...]

    @property
    def slug(self) -> str:
        """The readable part of its folder's name."""
        name = self.label.split(" of ", 1)[-1]
        return re.sub(r"[^A-Za-z0-9_.]+", "-", name)[:80].strip("-.") or "step"


@dataclass(frozen=True, eq=False)
class Environment(Step):
    kind = "environments"
    packages: tuple[str, ...]
    channels: tuple[str, ...]
    prefix: Path  # outside the store: it is large, and serves every store of this user


@dataclass(frozen=True, eq=False)
class Fetch(Step):
    kind = "sources"
    commands: str
    variables: Mapping[str, str]
    folder: Path | None = None
    files: tuple[str, ...] = ()  # of the folder
    git: str = ""
    ref: str = ""
    unpinned: str = ""  # the hash that it had before --refetch moved it
    commit: str = ""  # where --refetch moved it
    url: str = ""
    sha256: str = ""


@dataclass(frozen=True, eq=False)
class Layer:
    """An environment block as one step sees it."""

    title: str
    environment: Environment | None = None
    modules: tuple[str, ...] = ()
    setup: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, tuple[Path, str]] = field(default_factory=dict)  # each with the hash of its content
    install: "Build | None" = None  # goes on the search paths
    unload: tuple[str, ...] = ()  # module rules of conflicts that are fixed by unloading

    @property
    def meaning(self) -> str:
        return digest_of(
            environment=self.environment and self.environment.digest,
            modules=self.modules,
            setup=self.setup,
            env=list(self.env.items()),
            files={name: content for name, (_, content) in self.files.items()},
            install=self.install and self.install.digest,
            unload=self.unload,
        )


@dataclass(frozen=True, eq=False)
class Stack:
    """The layers of a step, the toolchain's first."""

    layers: tuple[Layer, ...]
    absent: tuple[str, ...]  # applications that are needed by other cases only
    meaning: str

    @property
    def needs(self) -> tuple[Step, ...]:
        steps = (step for layer in self.layers for step in (layer.environment, layer.install))
        return tuple(dict.fromkeys(step for step in steps if step))


@dataclass(frozen=True, eq=False)
class Build(Step):
    kind = "builds"
    application: Application
    tool: Tool | None  # that it is made for
    variables: Mapping[str, str]
    source: Fetch | None
    stack: Stack


@dataclass(frozen=True, eq=False)
class PlannedCase(Case):
    """A case with all that its runs need: source, build, environment and launcher."""

    rules: int
    source: Fetch | None
    build: Build | None
    stack: Stack
    launcher: str
    time_limit: float


@dataclass(frozen=True, eq=False)
class Run(Step):
    kind = "runs"
    case: PlannedCase
    repeat: int
