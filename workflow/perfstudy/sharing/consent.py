"""Finds the files that a bundle must not take unasked, since they may be private."""

import mmap
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from perfstudy.formatting import counted
from perfstudy.inputs import git
from perfstudy.spec import passwords
from perfstudy.spec.errors import InputError, shown
from perfstudy.store.snapshots import is_private

_MOST_NAMED = 30


def refuse_doubtful(inputs: Sequence[tuple[Path, Sequence[Path]]], included: Sequence[str]) -> None:
    """`inputs` has each source, input and template with its files. `included` are patterns of .gitignore."""
    wanted = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in included)
    doubts = {
        file: why
        for root, files in inputs
        for file, why in _doubts(root, files)
        if not any(map(wanted.match_file, _names(file, root)))
    }
    if doubts:
        lines = [f"  {shown(file)}: {why}" for file, why in sorted(doubts.items())]
        if len(lines) > _MOST_NAMED:
            lines[_MOST_NAMED:] = [f"  and {len(lines) - _MOST_NAMED:,} more"]
        raise InputError(
            f"the bundle would hold {counted(len(doubts), 'file')} that may be private:\n"
            + "\n".join(lines)
            + "\n"
            "Pack them with --include PATTERN. "
            "Or list them in `source.exclude`, or move them away, and run the study again."
        )


def _names(file: Path, root: Path) -> list[str]:
    """A pattern may start at the input, at the working folder, or at the root."""
    return [os.path.relpath(file, root if root.is_dir() else root.parent), shown(file), str(file)]


def _doubts(root: Path, files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    folder = root if root.is_dir() else root.parent
    tracked = git.tracked(folder)
    for file in files:
        between = [file, *(parent for parent in file.parents if parent.is_relative_to(root))]
        if tracked is not None and file.resolve() not in tracked:
            yield file, "git does not track it"
        elif tracked is None and _is_hidden(file, folder):
            yield file, "it is hidden"
        elif tracked is None and any(map(is_private, between)):
            yield file, "only you can read it"
        elif _has_a_password(file):
            yield file, "it has a password or a token"


def _is_hidden(file: Path, folder: Path) -> bool:
    """A link may lead into a hidden folder elsewhere."""
    names = [os.path.relpath(path, folder) for path in (file, file.resolve())]
    return any(part.startswith(".") and part != ".." for name in names for part in Path(name).parts)


def _has_a_password(file: Path) -> bool:
    if not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_COPY) as content:
        return passwords.hide_in_place(content)
