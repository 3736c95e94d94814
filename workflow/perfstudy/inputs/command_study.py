"""Writes the study that times some commands, as they would run in the present folder."""

import glob
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import yaml

from perfstudy.inputs.named_paths import SYSTEM
from perfstudy.inputs.simple_commands import words_and_operators
from perfstudy.spec import shell
from perfstudy.spec.errors import InputError, Where
from perfstudy.templating import templates_beside

_OPTION = Where(option="--command")
_PROGRAM = re.compile(r"(?<!\S)[\w.][\w./-]*/[\w.-]+(?!\S)")


def study_text(commands: Sequence[str], folder: Path) -> str:
    """`folder` is where the study will lie. Raise if a command cannot be run from there."""
    commands = list(dict.fromkeys(_PROGRAM.sub(_in_its_environment, command.strip()) for command in commands))
    paths = dict.fromkeys(path for command in commands for path in _paths_in(command))
    inputs = [path for path in paths if not any(parent in paths for parent in path.parents)]
    for path in inputs:
        if folder.resolve().is_relative_to(path.resolve()):
            problem = f"a command names {path}, which would hold the study's own results."
            raise InputError(f"{problem} Give a DIR outside it.", _OPTION)
    variables = {f"input_{number}": path for number, path in enumerate(inputs, 1)}
    copies = {name: path for name, path in variables.items() if not path.is_absolute()}
    # A copy of ../data must not land outside the run's own folder.
    depth = max((path.parts.count("..") for path in copies.values()), default=0)
    templates = templates_beside(__file__)
    templates.filters |= {"yaml": _as_yaml, "quote": lambda path: shlex.quote(f"./{path}")}
    return templates.get_template("commands.yaml.j2").render(
        commands=commands,
        files={name: _from(folder, path) for name, path in variables.items()},
        copies=copies,
        below="/".join(["_"] * depth),
    )


def _in_its_environment(program: re.Match[str]) -> str:
    """A program of a virtual environment works only in its place."""
    if os.path.exists(Path(program[0]).parent.parent / "pyvenv.cfg"):  # noqa: PTH110 - any text
        return shlex.quote(str(Path.cwd() / program[0]))
    return program[0]


def _paths_in(command: str) -> Iterator[Path]:
    """Yield the files and folders here that its words name, and files elsewhere, but not where it writes."""
    try:
        words = list(words_and_operators(command))
    except ValueError as problem:
        raise InputError(f"{command!r} is no command: {str(problem).lower()}. Mend it.", _OPTION) from None
    if not words:
        raise InputError("a command is empty. Write it in quotes.", _OPTION)
    for before, word in pairwise([";", *words]):
        is_program = before in (";", "&&", "||", "|", "(") or bool(re.match(r"\w+=", before))
        if is_program and (launcher := shell.launcher_in(shlex.quote(word))):
            fix = "Leave it out, and set `ranks` in the study, which puts the launcher in front"
            raise InputError(f"{command!r} starts {launcher} itself. {fix}.", _OPTION)
        # Inside `bash -c`, only `files` lets a rebuilt program run again.
        found = shutil.which(word) if is_program and "/" not in word else None
        if found and not re.match(SYSTEM, found):
            yield Path(found).absolute()
        if not re.fullmatch(r"&?>[>|&]?", before):
            yield from (path for text in (word, word.partition("=")[2]) if text for path in _named_by(text))


def _named_by(word: str) -> Iterator[Path]:
    names = [word] if os.path.exists(word) else sorted(glob.glob(word))  # noqa: PTH110, PTH207 - any text
    for path in (Path(os.path.normpath(name)) for name in names):
        if path.is_absolute():
            if path.is_file() and not re.match(SYSTEM, str(path)):
                yield path
        elif path.name not in ("", "..") and (path.is_file() or path.is_dir()):  # "." is as often no path
            yield path


def _from(folder: Path, path: Path) -> str:
    return str(path) if path.is_absolute() else os.path.relpath(Path.cwd() / path, folder.resolve())


def _as_yaml(text: str) -> str:
    """Return it on one line, in quotes if it needs them."""
    style = None if text.isprintable() else '"'
    dumped = yaml.dump([text], default_style=style, allow_unicode=True, width=2**30)
    return dumped.removeprefix("- ").rstrip("\n")
