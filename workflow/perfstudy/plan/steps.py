"""The steps of a plan. Each is named by a hash of everything that can change its result."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from perfstudy.formatting import without_middle
from perfstudy.plan.cases import Case
from perfstudy.plan.decks import Deck
from perfstudy.plan.folders import Listing
from perfstudy.spec.application import Application
from perfstudy.spec.case_key import MATCH, REVISION
from perfstudy.spec.parcel import Supply
from perfstudy.spec.passwords import Passwords
from perfstudy.spec.tool import Tool
from perfstudy.store.layout import HASH_LENGTH, Kind


def digest_of(**parts: Any) -> str:
    """Hash the parts that are not empty, so that adding a key in a later release changes no stored hash."""
    text = json.dumps({key: part for key, part in parts.items() if part}, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:HASH_LENGTH]


def words(variables: Mapping[str, str], among: Iterable[str]) -> str:
    """Format the variables in `among` as " name=value", for a label."""
    values = {
        name: " ".join(variables[name].split()) for name in among if name in variables and name != MATCH
    }
    return "".join(
        f" at {v[:12]}" if name == REVISION else f" {name}={without_middle(v, 40)}"
        for name, v in values.items()
    )


@dataclass(frozen=True, eq=False)
class Input:
    """A file or folder of the user's that steps read in place."""

    path: Path
    surface: str  # the hash of its content; for a folder, of `Listing.surface`
    depths: str = ""  # the hash of `Listing.depths`, if there are any
    edited: float = 0
    depths_edited: float = 0
    watch_arguments: tuple[object, ...] = ()
    watch_function: str = "ps_watch"  # the bash that fails if it has changed since

    def is_inside(self, other: "Input") -> bool:
        return self.path.is_relative_to(other.path)


@dataclass(frozen=True)
class Outside:
    """What a step takes from the user beyond the text of the study."""

    digest: str = ""  # of all that the first release did not hash; empty if there is nothing
    edited: float = 0  # when the last such file was edited
    watched: tuple[Input, ...] = ()
    software: str = ""  # a hash of all that the study says about which modules, compilers and MPI to use
    variables: tuple[tuple[str, str], ...] = ()  # those of the user's shell that it expands


@dataclass(frozen=True, eq=False)
class Step:
    kind: ClassVar[Kind]
    digest: str
    label: str
    needs: tuple["Step", ...]
    outside: Outside = field(default=Outside(), kw_only=True)
    passwords: Passwords = field(default_factory=dict, kw_only=True, repr=False)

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
    prefix: Path  # in the user's cache, where all stores share it
    pins: tuple[str, ...] = ()  # the packages that a bundle's author had


@dataclass(frozen=True, eq=False)
class Fetch(Step):
    kind = "sources"
    commands: str
    variables: Mapping[str, str]
    folder: Path | None = None
    listing: Listing | None = None
    git: str = ""
    ref: str = ""
    inside: str = ""  # the part of the repository that is the source; "" for all
    unpinned: str = ""  # its hash before --refetch moved it
    commit: str = ""  # the commit that --refetch moved it to
    url: str = ""
    sha256: str = ""
    name: str = ""  # a hash of the source as written, the same on every host; "" for an image
    supply: Supply | None = None  # from a parcel, with an absolute `tree`

    @property
    def content(self) -> str:
        """A hash of a `path` source for comparing machines. Each machine's copy has other YAML files."""
        files = self.listing.files if self.listing else {}
        own = {name: digest for name, digest in files.items() if not name.endswith((".yaml", ".yml"))}
        return digest_of(files=own) if own else ""


@dataclass(frozen=True, eq=False)
class Container:
    """An image or a sandbox of the user's, or else one that a step pulls."""

    digest: str
    image: Input | None = None
    pull: Fetch | None = None


@dataclass(frozen=True, eq=False)
class Layer:
    """An environment block as one step sees it."""

    title: str
    environment: Environment | None = None
    modules: tuple[str, ...] = ()
    setup: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, Input] = field(default_factory=dict)
    install: "Build | None" = None  # a needed build, to put on the search paths
    unload: tuple[str, ...] = ()  # module rules of conflicts that are fixed by unloading
    container: Container | None = None

    @property
    def digest(self) -> str:
        return digest_of(
            environment=self.environment and self.environment.digest,
            modules=self.modules,
            setup=self.setup,
            env=list(self.env.items()),
            files={name: file.surface for name, file in self.files.items()},
            install=self.install and self.install.digest,
            unload=self.unload,
            container=self.container and self.container.digest,
        )


@dataclass(frozen=True, eq=False)
class Stack:
    """The layers of a step, the toolchain's first."""

    layers: tuple[Layer, ...]
    absent: tuple[str, ...]  # applications that only other cases need

    @cached_property
    def digest(self) -> str:
        return digest_of(layers=[layer.digest for layer in self.layers])

    @property
    def container(self) -> Container | None:
        """If there is one, it is a layer of its own, the last."""
        return self.layers[-1].container

    @property
    def needs(self) -> tuple[Step, ...]:
        steps: list[Step | None] = [
            step for layer in self.layers for step in (layer.environment, layer.install)
        ]
        steps.append(self.container.pull if self.container else None)
        return tuple(dict.fromkeys(step for step in steps if step))


@dataclass(frozen=True, eq=False)
class Build(Step):
    kind = "builds"
    application: Application
    tool: Tool | None  # set if this is a tool's own build
    variables: Mapping[str, str]
    source: Fetch | None
    stack: Stack


@dataclass(frozen=True, eq=False)
class PlannedCase(Case):
    """A case with the source, build, environment and launcher of its runs."""

    rules: tuple[int, ...]  # indices into the plan's rules, one for each experiment that has the case
    source: Fetch | None
    build: Build | None
    stack: Stack
    launcher: str
    time_limit: float  # of each start of the program
    decks: Mapping[str, Deck]  # by the name of the file to write


@dataclass(frozen=True, eq=False)
class Run(Step):
    kind = "runs"
    case: PlannedCase
    repeat: int
    turn: str = ""  # shared by the runs of a match that go back to back in one job
