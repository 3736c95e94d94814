"""A bundle is an export that also holds its study, as a parcel.

.bundle/bundle.json         this module's `Bundle`
.bundle/SNAPSHOT/...        the files of each snapshot that is not large
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from perfstudy.formatting import counted, size
from perfstudy.inputs.folders import BYTECODE, Lister
from perfstudy.sharing.packer import prepare_root
from perfstudy.spec.errors import InputError, Where, shown
from perfstudy.store import snapshots, variables
from perfstudy.store.archive import BUNDLE
from perfstudy.store.digests import Digests, without_mode
from perfstudy.store.snapshots import Snapshot

FILE = f"{BUNDLE}/bundle.json"
FORMAT = 2
LARGE = 10_000_000  # bytes of an input, above which only its checksums travel
LARGE_SOURCE = 100_000_000  # of a source that can be fetched again

_Folder = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9-]*$")]


class Bundle(BaseModel):
    format: int
    version: str  # of the perfstudy that wrote it
    author: str
    made: str
    study: str  # its file in the parcel
    machines: dict[str, str]  # those with results, each with what --machine takes for it
    remote: list[str]  # those that the author reached through ssh
    settings: list[str]
    only: list[str]
    snapshots: dict[_Folder, Snapshot]
    large: dict[_Folder, str]  # the snapshots that are only listed, each with its path as the study has it
    outside: dict[str, str]  # checksums of programs, scripts and $variables that the study uses in place

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        folder, _, name = self.study.partition("/")
        if folder not in self.held or name not in self.held[folder].files or not self.machines:
            raise ValueError("it lacks its study")
        if not all(self.snapshots.get(each, Snapshot()).files for each in self.large):
            raise ValueError("it lacks a list of checksums")
        return self

    @property
    def held(self) -> dict[str, Snapshot]:
        return {name: snapshot for name, snapshot in self.snapshots.items() if name not in self.large}

    def unpack(self, staged: Path, root: Path) -> None:
        """Put the parcel together from the archive's files, which are under `staged`."""
        prepare_root(root)
        for name, snapshot in self.held.items():
            snapshots.assemble(snapshot, root / name, (staged / BUNDLE / name).joinpath)

    def is_intact(self, root: Path) -> bool:
        return all(snapshots.is_intact(each, root / name, BYTECODE) for name, each in self.held.items())

    def link_large(self, root: Path, beside: Path, digests: Digests) -> dict[Path, str]:
        """Link each large input that is found with its checksums. Return why each of the others is not."""
        lacking = {}
        for folder, written in self.large.items():
            snapshot = self.snapshots[folder]
            link = root / folder / snapshot.names[0].partition("/")[0]
            found = [*filter(Path.exists, _places(written, link.name, [Path.cwd(), beside]))]
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            if right := next((path for path in found if _matches(path, snapshot, digests)), None):
                link.symlink_to(right)
            else:
                lacking[link] = _why_not(written, link.name, snapshot, found)
        return lacking


def read(staged: Path, where: Where) -> Bundle:
    if not (staged / FILE).is_file():
        raise InputError(
            "this is an export, which holds results but no study. `perfstudy import` reads it; "
            "to run the study again, ask for the file that `perfstudy bundle` writes.",
            where,
        )
    content = (staged / FILE).read_bytes()
    if (found := re.match(rb'\{\s*"format": ?(\d{1,9})', content)) and int(found[1]) > FORMAT:
        raise InputError(f"this bundle has the newer format {int(found[1])}. Upgrade perfstudy.", where)
    try:
        return Bundle.model_validate_json(content)
    except ValidationError:
        raise InputError("this bundle is damaged. Ask for it again.", where) from None


def checksum_of(name: str, digests: Digests) -> str:
    """Return what `Bundle.outside` has for a path or a $variable on this host, or "" if there is none."""
    if name.startswith("$"):
        value = os.environ.get(name[1:])
        return "" if value is None else variables.as_recorded(name[1:], value)
    return digests.sha256(Path(name)) if os.access(name, os.R_OK) and Path(name).is_file() else ""


def _places(written: str, name: str, folders: Sequence[Path]) -> list[Path]:
    path = os.path.expanduser(os.path.expandvars(written))  # noqa: PTH111 - it never raises
    return [(folder / each).absolute() for each in (path, name) for folder in folders]


def _matches(path: Path, snapshot: Snapshot, digests: Digests) -> bool:
    wanted = {name.partition("/")[2]: file.sha256 for name, file in snapshot.files.items()}
    if path.is_file():
        return wanted == {"": digests.sha256(path)}
    if not path.is_dir():
        return False
    # A container's sandbox is listed without following its links, and any other folder with.
    if wanted == {name: file.sha256 for name, file in snapshots.as_it_is(path, digests).files.items()}:
        return True
    followed = {} if snapshot.links else Lister(digests).folder(path, "files").files
    return wanted == {name: without_mode(digest) for name, digest in followed.items()}


def _why_not(written: str, name: str, snapshot: Snapshot, found: Sequence[Path]) -> str:
    (first, *others) = snapshot.files.values()
    what = counted(len(snapshot.files), "file") if others else f"sha256 {first.sha256}"
    lack = f"{shown(found[0])} has another content" if found else "it is not here"
    return (
        f"the bundle only lists {written} ({size(snapshot.size)}, {what}), and {lack}. "
        f"Get it from the author, and put or link it beside the bundle as {name}."
    )
