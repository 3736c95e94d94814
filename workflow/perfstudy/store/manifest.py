"""A manifest is a study's plan on one machine. A report needs only the manifests and the store."""

import re
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.fields import NAME
from perfstudy.spec.machine import Node
from perfstudy.spec.names import PLAIN
from perfstudy.spec.rules import Rules
from perfstudy.store import files, migrate
from perfstudy.store.layout import Kind

FORMAT = 2
_Name = Annotated[str, Field(pattern=re.compile(rf"\A{NAME}\Z"))]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Blocked(_Frozen):
    """Why a step was not started: a failed check, a conflict, or a case too large for the machine."""

    status: Literal["blocked", "skipped"]
    reason: str


class Dependency(_Frozen):
    """A step that runs need: an environment, a source or a build."""

    kind: Kind
    label: str
    needs: list[str] = []
    application: str = ""
    variables: dict[str, str] = {}
    tool: str = PLAIN
    revision: str = ""  # that `gate` or `bisect` chose
    blocked: Blocked | None = None


class CaseEntry(_Frozen):
    """The runs of one case under one tool, or its repeats without a tool."""

    application: str
    variables: dict[str, str]  # of the case
    tool: str
    tool_variables: dict[str, str] = {}
    revision: str = ""  # that `gate` or `bisect` chose
    match: str = ""
    rules: int  # an index into the manifest's rules
    more_rules: list[int] = []  # of further experiments that have this case
    software: list[str] = []  # hashes of what the study says about the software of its build and its runs
    needs: list[str]
    runs: list[str]  # hashes, by repeat
    blocked: Blocked | None = None
    warnings: list[str] = []  # from the checks before its runs
    # By each variable and value of `predict`: the variables that would be otherwise there.
    predicted: dict[str, dict[str, dict[str, str]]] = {}


class ToolNotes(_Frozen):
    reader: str
    view: str


class Sent(_Frozen):
    """How the results stand of a machine that this computer drives through ssh."""

    fingerprint: str = ""  # of the study as it was last sent, or was to be
    is_current: bool = False  # whether the fetched results belong to the study as it was last sent
    pending: dict[str, str] = {}  # the runs that were still to end there, each with its reason


class Manifest(_Frozen):
    format: int = FORMAT
    study: _Name
    description: str = ""
    study_file: str  # where it was when the run started
    study_text: str
    settings: list[str] = []  # the --set options
    imported: bool = False  # then its runs were made elsewhere
    adopted: bool = False  # then its runs are copies of the files of `logs` and `profiles`
    sent: Sent | None = None
    machine: _Name
    machine_file: str = ""  # if --machine gave a file
    node: Node  # with `cpu` and `cpu_model` filled in from the host where the file left them out
    node_values: dict[str, str] = {}  # node.cores and node.gpus, as expressions saw them
    rules: list[Rules]
    tools: dict[str, ToolNotes] = {}
    dependencies: dict[str, Dependency] = {}  # by hash, in dependency order
    entries: list[CaseEntry]
    warnings: list[str] = []  # the study's own, and those of all entries

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        known: set[str] = set()
        for digest, dependency in self.dependencies.items():
            if known.issuperset(dependency.needs):
                known.add(digest)
        tools = {PLAIN, *self.tools}
        if self.study == "store" or not all(
            each.runs
            and each.tool in tools
            and all(0 <= index < len(self.rules) for index in (each.rules, *each.more_rules))
            and known.issuperset(each.needs)
            for each in self.entries
        ):
            raise ValueError("it refers to something that it lacks")
        return self

    @property
    def is_ours(self) -> bool:
        """Whether its study was given on this host. No other manifest is trusted with a path."""
        return not self.imported or self.sent is not None

    def narrowed(self, entries: list[CaseEntry]) -> Self:
        """Return a copy with only these entries and the dependencies that they need."""
        wanted = {need for each in entries for need in each.needs}
        for digest, dependency in reversed(self.dependencies.items()):
            if digest in wanted:
                wanted.update(dependency.needs)
        kept = {digest: dependency for digest, dependency in self.dependencies.items() if digest in wanted}
        return self.model_copy(update={"entries": entries, "dependencies": kept})

    def with_hashes(self, replaced: Mapping[str, str]) -> Self:
        """Return a copy with each of these hashes replaced."""
        if not replaced:
            return self
        text = re.sub(
            r'"([0-9a-f]{16})"', lambda found: f'"{replaced.get(found[1], found[1])}"', as_text(self)
        )
        return self.model_validate_json(text)

    def key_of(self, entry: CaseEntry) -> CaseKey:
        named = (entry.application, entry.variables, entry.tool, entry.tool_variables)
        return CaseKey(self.machine, *named, entry.revision, entry.match)

    def by_key(self) -> dict[CaseKey, CaseEntry]:
        return {self.key_of(entry): entry for entry in self.entries}

    def reader_of(self, entry: CaseEntry) -> str:
        return "none" if entry.tool == PLAIN else self.tools[entry.tool].reader

    def rules_of(self, entry: CaseEntry) -> Rules:
        return reduce(
            Rules.joined, (self.rules[index] for index in entry.more_rules), self.rules[entry.rules]
        )

    def joined(self, other: "Manifest", taken: list[CaseEntry]) -> Self:
        """Return a copy with some of the other's entries, in place of its own for the same cases."""
        rules = [*self.rules, *(each for each in other.rules if each not in self.rules)]
        entries = self.by_key()
        for entry in taken:
            first, *more = (rules.index(other.rules[index]) for index in (entry.rules, *entry.more_rules))
            entries[self.key_of(entry)] = entry.model_copy(update={"rules": first, "more_rules": more})
        both = {"tools": other.tools | self.tools, "dependencies": other.dependencies | self.dependencies}
        return self.model_copy(update={"rules": rules, **both}).narrowed([*entries.values()])

    def attributes(self, entry: CaseEntry) -> dict[str, str]:
        """Return everything that a selector may name."""
        machine = {"machine": self.machine, "cpu": self.node.cpu, "cpu_model": self.node.cpu_model}
        names = {"application": entry.application, "tool": entry.tool}
        return {**machine, **names, **entry.variables, **entry.tool_variables}


def path_of(results: Path, study: str, machine: str) -> Path:
    return results / study / f"manifest.{machine}.json"


def write(results: Path, manifest: Manifest) -> None:
    path = path_of(results, manifest.study, manifest.machine)
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write(path, as_text(manifest))


def as_text(manifest: Manifest) -> str:
    return manifest.model_dump_json(exclude_defaults=True)[:-1] + f',"format":{manifest.format}}}\n'


def read(path: Path, origin: Where | None = None) -> Manifest:
    """Read a manifest. Errors name `origin`, if given, such as the archive that it came from."""
    where = origin or Where(path)
    try:
        manifest = Manifest.model_validate_json(migrate.manifest(path.read_bytes()))
    except ValueError:
        message = (
            "the manifest is damaged, or from a newer perfstudy. Run the study again: finished runs are kept."
        )
        raise InputError(message, where) from None
    if manifest.format > FORMAT:
        raise InputError(f"the manifest has the newer format {manifest.format}. Upgrade perfstudy.", where)
    return manifest


def read_all(folder: Path, origin: Where | None = None) -> list[Manifest]:
    """Read the manifest of each machine in a study's output folder."""
    return [read(path, origin) for path in sorted(folder.glob("manifest.*.json"))]
