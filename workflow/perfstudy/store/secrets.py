"""Masks the secrets of the shell that a step had, in a later shell that lacks them.

A step notes `secrets=KEY MARK... NAME...`. A mark is a secret's length and its digest under the user's key,
which finds it again in any text. The names are those of the secrets that the study itself expands.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from mmap import mmap
from pathlib import Path

from perfstudy.spec import passwords
from perfstudy.store import record, variables
from perfstudy.store.layout import ATTEMPT, KINDS

NOTE = re.compile(rb"(?m)^(?:secrets=|ps_note secrets ')#.*\n")  # in a record, and in a script
_MARK = re.compile(r"(?P<shape>word|text):(?P<length>[1-9]\d{0,5}):[0-9a-f]{16}")
_CHARACTERS = {"word": rb"[!-~]", "text": rb"[^\x00]"}  # most secrets are words, which are found faster


@dataclass(frozen=True)
class Earlier:
    """The secrets that a step had, and this shell has not."""

    key: str
    marks: frozenset[str]
    unknown: frozenset[str]  # the names of those that were marked under another key, and so cannot be found

    @classmethod
    def of(cls, path: Path) -> "Earlier":
        """`path` is any file of the step."""
        steps = (each for each in path.parents if each.parent.name in KINDS and ATTEMPT.fullmatch(each.name))
        folder = next(steps, path.parent)
        records = (record.read(folder / name) for name in (record.RECORD, record.CONFIGURE_RECORD))
        notes = [found["secrets"].split() for found in records if found and found["secrets"].strip()]
        if not notes:
            return cls("", frozenset(), frozenset())
        key, marks, names = variables.read_key(), set[str](), set[str]()
        for key_name, *words in notes:
            if key and key_name == _name_of(key):
                marks.update(filter(_MARK.fullmatch, words))
            else:
                names.update(word for word in words if word.isidentifier() and not os.environ.get(word))
        return cls(key, frozenset(marks - _marks_of_the_shell(key)), frozenset(names))

    def found_in(self, content: bytes | bytearray | mmap) -> list[bytes]:
        kinds = {(match["shape"], int(match["length"])) for match in map(_MARK.match, self.marks) if match}
        return [
            piece
            for shape, length in kinds
            for piece in _pieces(content, shape, length)
            if f"{shape}:{length}:{_digest(self.key, piece)}" in self.marks
        ]

    @property
    def remedy(self) -> str:
        return f"Set {' and '.join(sorted(self.unknown))} as for the run, so that it can be masked."


@dataclass(frozen=True)
class Current:
    """The secrets of this shell, as its steps note them."""

    names: frozenset[str]
    marks: str  # after the key's name

    @classmethod
    def read(cls) -> "Current":
        if not (secrets := passwords.secrets_of_the_shell()):
            return cls(frozenset(), "")
        key = variables.read_key()
        return cls(frozenset(secrets), " ".join([_name_of(key), *sorted(_marks_of_the_shell(key))]))

    def note(self, named: Iterable[str]) -> str:
        """Return "" if there are none. `named` are the variables that the step expands."""
        return " ".join([self.marks, *sorted(self.names.intersection(named))])


def masked(text: str, path: Path) -> str:
    """Return a part of a step's file as it may be shown."""
    earlier = Earlier.of(path)
    if earlier.unknown:
        return f"(Not shown, since it may hold a secret. {earlier.remedy})"
    return passwords.without_secrets(text, earlier.found_in(text.encode(errors="replace")))


def _name_of(key: str) -> str:
    return f"{variables.HIDDEN}{_digest(key, b'')}"


def _marks_of_the_shell(key: str) -> set[str]:
    secrets = map(os.fsencode, passwords.secrets_of_the_shell().values() if key else ())
    return {f"{_shape_of(each)}:{len(each)}:{_digest(key, each)}" for each in secrets}


def _shape_of(secret: bytes) -> str:
    return "word" if re.fullmatch(_CHARACTERS["word"] + b"+", secret) else "text"


def _digest(key: str, secret: bytes) -> str:
    return hashlib.sha256(key.encode() + secret).hexdigest()[:16]


def _pieces(content: bytes | bytearray | mmap, shape: str, length: int) -> Iterator[bytes]:
    for match in re.finditer(b"%b{%d,}" % (_CHARACTERS[shape], length), content):
        for start in range(match.start(), match.end() - length + 1):
            yield bytes(content[start : start + length])
