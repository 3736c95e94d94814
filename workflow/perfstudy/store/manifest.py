"""A manifest is a study's plan on one machine. A report needs only the manifests and the store."""

import json
import re
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from perfstudy.spec import passwords, privacy
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.fields import NAME
from perfstudy.spec.judging import Rules
from perfstudy.spec.machine import Node
from perfstudy.spec.names import PLAIN
from perfstudy.store import files
from perfstudy.store.layout import FORMAT, Kind

_Name = Annotated[str, Field(pattern=re.compile(rf"\A{NAME}\Z"))]


class _Frozen(BaseModel):
    """An alias is a field's key in the stored file, which must not change."""

    model_config = ConfigDict(frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True)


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
    blocked: Blocked | None = Field(None, alias="hold")


class CaseEntry(_Frozen):
    """The runs of one case under one tool, or its repeats without a tool."""

    application: str
    variables: dict[str, str]  # of the case
    tool: str
    tool_variables: dict[str, str] = {}
    rules: int  # an index into the manifest's rules
    more_rules: list[int] = []  # of further experiments that have this case
    software: list[str] = []  # hashes of what the study says about the software of its build and its runs
    needs: list[str]
    runs: list[str]  # hashes, by repeat
    blocked: Blocked | None = Field(None, alias="hold")
    warnings: list[str] = []  # from the checks before its runs


class ToolNotes(_Frozen):
    reader: str
    view: str


class Sent(_Frozen):
    """How the results stand of a machine that this computer drives through ssh."""

    fingerprint: str = ""  # of the study as it was last sent, or was to be
    is_back: bool = False  # whether the results are of that state
    pending: dict[str, str] = {}  # the runs that were still to end there, each with its reason


class Manifest(_Frozen):
    format: int = FORMAT
    study: _Name
    description: str = ""
    study_file: str  # where it was when the run started
    study_text: str
    settings: list[str] = []  # the --set options
    imported: bool = False  # then its runs were made elsewhere
    sent: Sent | None = None
    machine: _Name
    machine_file: str = ""  # if --machine gave a file
    node: Node  # with `cpu` and `cpu_model` filled in from the host where the file left them out
    node_values: dict[str, str] = {}  # node.cores and node.gpus, as expressions saw them
    rules: list[Rules]
    tools: dict[str, ToolNotes] = {}
    dependencies: dict[str, Dependency] = Field({}, alias="supports")  # by hash, in dependency order
    entries: list[CaseEntry] = Field(alias="series")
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
            wanted.update(dependency.needs if digest in wanted else ())
        kept = {digest: dependency for digest, dependency in self.dependencies.items() if digest in wanted}
        return self.model_copy(update={"entries": entries, "dependencies": kept})

    def key_of(self, entry: CaseEntry) -> CaseKey:
        return CaseKey.of(self.machine, entry.application, entry.variables, entry.tool, entry.tool_variables)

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
        content = path.read_bytes()
        manifest = _public(Manifest.model_validate_json(_without_passwords(content)))
    except ValueError:
        message = (
            "the manifest is damaged, or from a newer perfstudy. Run the study again: finished runs are kept."
        )
        raise InputError(message, where) from None
    if manifest.format > FORMAT:
        raise InputError(f"the manifest has the newer format {manifest.format}. Upgrade perfstudy.", where)
    return manifest


def _without_passwords(content: bytes) -> bytes:
    def hidden(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: hidden(value) for key, value in part.items()}
        if isinstance(part, list):
            return [hidden(value) for value in part]
        return passwords.hidden(part) if isinstance(part, str) else part

    return json.dumps(hidden(json.loads(content))).encode() if b"://" in content else content


def _public(found: Manifest) -> Manifest:
    """Release 0.2 stored the study's text and settings whole."""
    text, settings = privacy.public_text(found.study_text), privacy.public_settings(found.settings)
    return found.model_copy(update={"study_text": text, "settings": settings})


def read_all(folder: Path, origin: Where | None = None) -> list[Manifest]:
    """Read the manifest of each machine in a study's output folder."""
    return [read(path, origin) for path in sorted(folder.glob("manifest.*.json"))]
