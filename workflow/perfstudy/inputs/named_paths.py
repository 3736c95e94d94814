"""Tells which files and folders of the user's a word names, and what kind of file each is."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from perfstudy.spec import limits
from perfstudy.spec.passwords import without_secrets

SYSTEM = "^/(usr/(bin|sbin|lib|lib32|lib64|libexec|share|include|src)|bin|sbin|lib|lib64|etc|dev|proc|sys)/"
SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".pl", ".pm", ".rb", ".jl", ".R", ".r", ".js", ".lua", ".tcl")
_COMPILED = ".c .h .cc .hh .cpp .hpp .cxx .cu .cuh .hip .f .F .f90 .F90 .rs .mk akefile CMakeLists.txt"
CODE_ENDINGS = (*SCRIPT_SUFFIXES, *_COMPILED.split())


def is_a_script(path: Path) -> bool:
    if path.suffix in SCRIPT_SUFFIXES:
        return True
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def is_the_users(path: Path) -> bool:
    """What lies in the system's folders is the site's, and so a condition."""
    if not path.is_absolute() or not os.path.isfile(path):  # noqa: PTH113 - it never raises
        return False
    return not re.match(SYSTEM, os.path.realpath(path)) and os.access(path, os.R_OK, effective_ids=True)


def is_the_sites(path: Path) -> bool:
    return path.stat().st_uid == 0 and os.geteuid() != 0


def scripts_beside(script: Path) -> list[Path]:
    """Return the scripts in its folder, and the modules of the Python packages there."""
    folder = script.resolve().parent
    modules = (path for package in folder.glob("*/__init__.py") for path in package.parent.rglob("*.py"))
    scripts = (path for path in folder.glob("*") if path.suffix in SCRIPT_SUFFIXES)
    return sorted(filter(is_the_users, [*scripts, *modules]))


def is_a_folder_of_the_users(path: Path) -> bool:
    if not path.is_absolute() or not path.name or not os.path.isdir(path):  # noqa: PTH112 - it never raises
        return False
    return not re.match(SYSTEM, f"{os.path.realpath(path)}/")


def file_in(word: str) -> Iterator[Path]:
    """A word may also end in a file, as in --mesh=FILE and @FILE."""
    if (found := re.match(r"(?:[^/]*[=@])?(/.*)", word)) and is_the_users(Path(found[1])):
        yield Path(found[1])


def is_absent(word: str) -> bool:
    if not word.startswith("/") or re.search(r"[$`*?{\n]", word) or os.path.lexists(word):
        return False
    return is_a_folder_of_the_users(Path(word).parent) and without_secrets(word) == word


def matches_of(word: str) -> list[Path]:
    """These stay watched in a folder that the step writes into. Each costs the step a checksum."""
    if not word.startswith("/") or not re.search(r"[*?]", word) or word.endswith("/*"):
        return []
    found = [*islice(glob.iglob(word), limits.MATCHES_OF_A_PATTERN + 1)]  # noqa: PTH207
    if len(found) > limits.MATCHES_OF_A_PATTERN:
        return []
    return sorted(filter(is_the_users, map(Path, found)))


def folders_in(word: str) -> Iterator[Path]:
    """A word may name several, as -I/x and /x:/y do. A pattern stands for its folder."""
    for text in re.split("[:,]", re.sub(r"^([^/]*=|-[A-Za-z]+(?=/))", "", word)):
        if text.startswith("/") and is_a_folder_of_the_users(
            folder := Path(re.sub(r"/[^/]*[*?].*", "", text))
        ):
            yield folder
