"""Finds the files that a pattern of `logs` or `profiles` names, and reads the values in their names."""

import fnmatch
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import regex

from perfstudy.formatting import in_natural_order
from perfstudy.spec import limits
from perfstudy.spec.errors import InputError
from perfstudy.spec.name_patterns import LIKE_A_STAR, PIECE, is_literal
from perfstudy.spec.names import SETTABLE_COUNTS
from perfstudy.spec.tree import Text

NO_MATCH = "the name does not match"
_UNCLEAR = "the name can be read in two ways; write [0-9] or the like for *, or list the values in `sweep`"
_BETWEEN_NUMBERS = r"(?!(?<=[0-9])[0-9])"  # no value starts or ends within a number
_PRINTABLE = r"[^\p{Cc}\p{Cs}]"


@dataclass(frozen=True)
class ExistingFile:
    path: Path
    name: str  # as the pattern would write it
    values: Mapping[str, str] = field(default_factory=dict)
    misfit: str = ""  # why it is no file of the pattern, although it lies where those do


class FileSearch:
    def __init__(self, pattern: Text, choices: Mapping[str, Sequence[str]], ours: Collection[Path]) -> None:
        """A variable in `choices` has one of those values. Nothing in `ours` is looked at."""
        self._pattern, self._choices, self._ours, self._seen = pattern, choices, ours, 0

    def files(self) -> list[ExistingFile]:
        """Return the matches and the misfits, run2 before run10."""
        parts = [part for part in self._pattern.split("/") if part]
        fixed = next((index for index, part in enumerate(parts) if not is_literal(part)), len(parts) - 1)
        start = "/".join(parts[:fixed]) + "/" if fixed else ""
        if self._pattern.startswith("/"):
            start = f"/{start}"
        folder = self._pattern.path(os.path.expandvars(start) or ".")
        found = self._under(ExistingFile(folder, start), parts[fixed:]) if folder.is_dir() else ()
        return sorted(found, key=lambda file: in_natural_order(file.name))

    def _under(self, folder: ExistingFile, parts: Sequence[str]) -> Iterator[ExistingFile]:
        part, *rest = parts
        try:
            names = [part] if is_literal(part) else os.listdir(folder.path)  # noqa: PTH208
        except OSError as error:
            yield ExistingFile(folder.path, folder.name, misfit=f"it cannot be read ({error.strerror})")
            return
        if part == "**":
            yield from self._under(folder, rest or ["*"])
        for name in names:
            self._count()
            path, shown = folder.path / name, folder.name + name
            if path in self._ours or (name.startswith(".") and not part.startswith(".")):
                continue
            if not os.path.lexists(path):
                if folder.values:
                    yield ExistingFile(folder.path, folder.name, misfit=f"it holds no {name}")
            elif part == "**":
                if path.is_dir() and not path.is_symlink():
                    yield from self._under(ExistingFile(path, f"{shown}/", folder.values), parts)
            elif not rest or path.is_dir():
                values, misfit = self._read(part, name, folder.values)
                if rest and not misfit:
                    yield from self._under(ExistingFile(path, f"{shown}/", values), rest)
                else:
                    yield ExistingFile(path, shown, values, misfit)

    def _read(self, part: str, name: str, known: Mapping[str, str]) -> tuple[dict[str, str], str]:
        """Return the values with those that a name spells, or why it spells none."""
        readings = []
        for is_greedy in (True, False):
            try:
                match = regex.fullmatch(self._expression(part, known, is_greedy), name, timeout=1)
            except TimeoutError:
                return {}, _UNCLEAR
            if not match:
                return {}, NO_MATCH
            readings.append(match.groupdict())
        if readings[0] != readings[1]:
            return {}, _UNCLEAR
        return {**known, **readings[0]}, ""

    def _expression(self, part: str, known: Mapping[str, str], is_greedy: bool) -> str:
        """If values that take the most and values that take the least agree, a name has one reading."""
        expression, named = "", set()
        for piece in PIECE.finditer(part):
            if (name := piece["name"]) in LIKE_A_STAR or piece[0][0] == "*":
                expression += ".*?" if is_greedy else ".*"
            elif not name:
                expression += re.sub(r"\\[Zz]$", "", fnmatch.translate(piece[0]))
            else:
                zeros = "0*" if name in SETTABLE_COUNTS else ""
                own = (
                    f"(?P={name})" if name in named else f"(?P<{name}>{self._value(name, known, is_greedy)})"
                )
                expression += _BETWEEN_NUMBERS + zeros + own + _BETWEEN_NUMBERS
                named.add(name)
        return expression

    def _value(self, name: str, known: Mapping[str, str], is_greedy: bool) -> str:
        if choices := [known[name]] if name in known else self._choices.get(name):
            return "|".join(map(regex.escape, sorted(choices, key=len, reverse=is_greedy)))
        if name in SETTABLE_COUNTS:
            return "0|[1-9][0-9]*"
        return f"{_PRINTABLE}+" if is_greedy else f"{_PRINTABLE}+?"

    def _count(self) -> None:
        self._seen += 1
        if self._seen > limits.NAMES_SEARCHED:
            message = f"this looks at over {limits.NAMES_SEARCHED:,} files. Start it with a deeper folder."
            raise InputError(message, self._pattern.where)
