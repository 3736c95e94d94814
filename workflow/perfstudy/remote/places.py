"""Finds a project's results folder in a machine's `ssh.folder`, which other projects and the user share."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from perfstudy.spec.errors import InputError
from perfstudy.store import files, layout, manifest
from perfstudy.store.project import Project

OWN = Path(f".perfstudy-{os.getuid()}")  # all but the results. start.sh makes it, for its user alone
_OWNERS = "store/owners.json"
_WHOLE = "*"  # in place of a study's name, for a store that has one owner
_Owners = TypeAdapter(dict[str, Project])


class Visitor(BaseModel, frozen=True, defer_build=True):
    """What a laptop says of itself as the agent starts."""

    project: Project
    study: str
    machine: str
    wanted: str  # the name for the results folder, if that is free
    study_texts: list[str]  # by which it knows its study in a store that has no owner
    will_run: bool


def results_of(visitor: Visitor) -> Path:
    """Return the project's results folder. Only a visitor that will run takes a new one."""
    with locked():
        folder, key = _found(visitor) or _free(visitor)
        if visitor.will_run:
            layout.create(folder)
            owners = _owners(folder) | {key: visitor.project}
            files.write(folder / _OWNERS, _Owners.dump_json(owners).decode())
    return folder


@contextmanager
def locked() -> Iterator[None]:
    with (OWN / "lock").open("a") as file:
        with suppress(OSError):  # the store refuses a file system without flock, with a message
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _found(visitor: Visitor) -> tuple[Path, str] | None:
    stores = {folder: _owners(folder) for folder in sorted(Path().glob("results*"))}
    for key in (visitor.study, _WHOLE):
        owned = {folder: owners[key] for folder, owners in stores.items() if key in owners}
        for folder, owner in owned.items():
            if visitor.project.continues(owner):
                return folder, key
        for folder, owner in owned.items():
            if visitor.project.replaces(owner) and _holds_its_study(visitor, folder):
                return folder, key
        if key == visitor.study and _was_left_by(visitor, stores.get(Path(visitor.wanted), {})):
            return Path(visitor.wanted), key
    return None


def _was_left_by(visitor: Visitor, owners: dict[str, Project]) -> bool:
    """Whether the wanted folder holds this very study, as a laptop sent it, and nobody owns that."""
    return not owners.keys() & {visitor.study, _WHOLE} and _holds_its_study(visitor, Path(visitor.wanted))


def _holds_its_study(visitor: Visitor, folder: Path) -> bool:
    with suppress(OSError, InputError):
        found = manifest.read(manifest.path_of(folder, visitor.study, visitor.machine))
        return "/inputs/study-" in found.study_file and found.study_text in visitor.study_texts
    return False


def _free(visitor: Visitor) -> tuple[Path, str]:
    names = (visitor.wanted if number == 1 else f"{visitor.wanted}-{number}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name))), _WHOLE


def _owners(folder: Path) -> dict[str, Project]:
    with suppress(OSError, ValueError):
        return _Owners.validate_json((folder / _OWNERS).read_bytes())
    return {}
