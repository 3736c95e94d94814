"""How steps get their names. A hash holds all that acts on a step, and never depends on a store."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from perfstudy.spec.passwords import MASK, Passwords, restored
from perfstudy.store.layout import HASH_LENGTH, Kind


def digest_of(**parts: Any) -> str:
    """Hash the parts that are not empty, so that adding a key in a later release changes no stored hash."""
    return digest_with({}, parts)


def digest_with(replaced: Mapping[str, str], parts: Mapping[str, Any]) -> str:
    text = restored(json.dumps({key: part for key, part in parts.items() if part}, sort_keys=True), replaced)
    return hashlib.sha256(text.encode()).hexdigest()[:HASH_LENGTH]


def of_repeat(case: str, repeat: int) -> str:
    return digest_of(case=case, repeat=repeat)


@dataclass(eq=False)
class Listing:
    """What a step will read of a file or folder. Names are relative to `root`, and a lone file's is ""."""

    root: Path
    files: dict[str, str] = field(default_factory=dict)  # each with the hash of its content
    links: dict[str, str] = field(default_factory=dict)  # those that stay links, each with its target
    folders: list[str] = field(default_factory=list)
    empty_folders: list[str] = field(default_factory=list)
    left_out: list[Path] = field(default_factory=list)
    ignored: set[Path] = field(default_factory=set)  # by git
    untracked: list[str] = field(default_factory=list)  # the files of a source that git has not been given
    leftovers: list[str] = field(default_factory=list)  # untracked compiled files, which are left out
    followed: list[Path] = field(default_factory=list)  # where its other links lead
    changed_ns: int = 0  # the latest ctime

    @cached_property
    def digest(self) -> str:
        return digest_of(files=self.files | self.links, folders=self.empty_folders)


@dataclass(frozen=True, eq=False)
class Outside:
    """What a step takes from the user beyond the text of the study."""

    declared: Mapping[str, Listing] = field(default_factory=dict)  # its `files`, which its layers hash
    programs: Sequence[Listing] = ()  # the programs and scripts that its bash names
    beside: Sequence[Listing] = ()  # the folders of those scripts
    variables: Mapping[str, str] = field(default_factory=dict)  # those of the user's shell that it expands
    request: str = ""  # the scheduler's

    @cached_property
    def digest(self) -> str:
        parts = {
            "scripts": [each.digest for each in self.programs],
            "beside": [each.digest for each in self.beside],
            "variables": self.variables,
            "request": self.request,
        }
        return digest_of(**parts) if any(parts.values()) else ""


class Hashes:
    """`store/migrate.py` overrides these, to find what an earlier release called the same step."""

    def __init__(self, passwords: Passwords) -> None:
        # A masked value such as ?key=… may choose the work. Four digits show a change, and no secret.
        self._traces = {
            masked: f"{masked}#{digest_of(address=address)[:4]}"
            for masked, address in passwords.items()
            if f"={MASK}" in masked
        }

    def of_text(self, **parts: Any) -> str:
        return digest_with(self._traces, parts)

    def of_address(self, **parts: Any) -> str:
        """Leave the secrets of an address out, so that a new token does not fetch the source again."""
        return digest_of(**parts)

    def of_input(self, listing: Listing | None, version: str) -> str:
        """An input at a commit goes by its `version`. It has no listing if it differs from today's."""
        return version or (listing.digest if listing else "missing")

    def of_layer(self, parts: Mapping[str, Any], unload: Sequence[str]) -> str:
        """`unload` is left out: what a conflict rule unloads depends on the shell, so it is a condition."""
        return self.of_text(**parts)

    def of_source(self, digest: str, listing: Listing | None) -> str:
        return digest

    def of_step(self, kind: Kind, digest: str, outside: Outside, repeats: int = 0) -> str:
        """`digest` is of the study's text. With `repeats`, it is what that many runs share."""
        return digest_of(step=digest, inputs=outside.digest) if outside.digest else digest
