"""The steps of a plan. Each is named by a hash of everything that can change its result."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from perfstudy.inputs.git import SHORT
from perfstudy.inputs.resolved import Input, Packages, Source, Uses
from perfstudy.inputs.templates import Deck
from perfstudy.labels import Labels
from perfstudy.plan.cases import Case
from perfstudy.spec.application import Application
from perfstudy.spec.passwords import Passwords
from perfstudy.spec.tool import Tool
from perfstudy.store.layout import Kind


@dataclass(frozen=True, eq=False)
class Step:
    kind: ClassVar[Kind]
    verb: ClassVar[str]
    digest: str
    subject: str  # such as "heat opt=-O2"
    needs: tuple["Step", ...]
    uses: Uses = field(default=Uses(), kw_only=True)
    passwords: Passwords = field(default_factory=dict, kw_only=True, repr=False)

    @property
    def label(self) -> str:
        return f"{self.verb} of {self.subject}"

    @property
    def slug(self) -> str:
        """The readable part of its folder's name."""
        return slug_of(self.subject)


def words(
    variables: Mapping[str, str], among: Iterable[str], labels: Labels | None = None, revision: str = ""
) -> str:
    """Format the variables in `among` as " name=value", for a label. Without `labels` they stay whole."""
    values = {name: variables[name] for name in among if name in variables}
    if labels:
        values = {name: labels.value(name, value) for name, value in values.items()}
    text = "".join(f" {name}={' '.join(value.split())}" for name, value in values.items())
    return f"{text} at {revision[:SHORT]}" if revision else text


def slug_of(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text)[:80].strip("-.") or "step"


def with_dependencies(steps: Iterable[Step]) -> list[Step]:
    """Return the steps and everything that they need, in dependency order."""
    found: dict[str, Step] = {}

    def add(step: Step) -> None:
        if step.digest not in found:
            for need in step.needs:
                add(need)
            found[step.digest] = step

    for step in steps:
        add(step)
    return list(found.values())


@dataclass(frozen=True, eq=False)
class Environment(Step):
    kind, verb = "environments", "creation"
    packages: Packages


@dataclass(frozen=True, eq=False)
class Fetch(Step):
    kind, verb = "sources", "fetch"
    source: Source


@dataclass(frozen=True, eq=False)
class Container:
    """An image or a sandbox of the user's, or else one that a step pulls."""

    digest: str
    image: Input | None = None
    pull: Fetch | None = None


@dataclass(frozen=True, eq=False)
class Layer:
    """An environment block as one step sees it, with all that it names resolved."""

    title: str
    environment: Environment | None = None
    modules: tuple[str, ...] = ()
    setup: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, Input] = field(default_factory=dict)
    fetches: Mapping[str, Fetch] = field(default_factory=dict)  # of the files that its commit had otherwise
    install: "Build | None" = None  # a needed build, to put on the search paths
    unload: tuple[str, ...] = ()  # module rules of conflicts that are fixed by unloading
    container: Container | None = None


@dataclass(frozen=True, eq=False)
class Stack:
    """The layers of a step, the toolchain's first."""

    digest: str
    layers: tuple[Layer, ...]
    absent: tuple[str, ...]  # applications that only other cases need

    @property
    def container(self) -> Container | None:
        """If there is one, it is a layer of its own, the last."""
        return self.layers[-1].container

    @property
    def texts(self) -> list[str]:
        """All of it in which variables expand."""
        return [text for layer in self.layers for text in (*layer.modules, layer.setup, *layer.env.values())]

    @property
    def needs(self) -> tuple[Step, ...]:
        """All but the fetches of files, which are hashed as files."""
        steps: list[Step | None] = [
            step for layer in self.layers for step in (layer.environment, layer.install)
        ]
        steps.append(self.container.pull if self.container else None)
        return tuple(dict.fromkeys(step for step in steps if step))

    @property
    def fetches(self) -> tuple[Fetch, ...]:
        return tuple(dict.fromkeys(fetch for layer in self.layers for fetch in layer.fetches.values()))


@dataclass(frozen=True, eq=False)
class Build(Step):
    kind, verb = "builds", "build"
    application: Application
    tool: Tool | None  # set if this is a tool's own build
    variables: Mapping[str, str]
    revision: str  # that `gate` or `bisect` chose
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

    @property
    def limit_with_warmup(self) -> float:
        return self.time_limit * (1 + self.warmup)

    @property
    def has_own_build(self) -> bool:
        """Whether the toolchain's compilers make its program, or one that it needs."""
        return bool(self.build or any(layer.install for layer in self.stack.layers))


@dataclass(frozen=True, eq=False)
class Run(Step):
    kind = "runs"
    case: PlannedCase
    repeat: int
    turn: str = ""  # shared by the runs of a match that go back to back in one job

    @property
    def stack(self) -> Stack:
        return self.case.stack

    @property
    def source(self) -> Fetch | None:
        return self.case.source

    @property
    def label(self) -> str:
        return self.subject if self.case.tool else f"{self.subject} repeat {self.repeat}"

    @property
    def slug(self) -> str:
        return slug_of(self.label)
