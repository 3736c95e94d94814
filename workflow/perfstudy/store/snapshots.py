"""A snapshot lists a folder by content, so that it can be put together elsewhere from its files' bytes."""

import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, model_validator

from perfstudy.spec.errors import InputError, shown
from perfstudy.store.digests import Digests, sha256_of, without_mode


class File(NamedTuple):
    digest: str  # as `Digests` gives it
    size: int
    modified_ns: int  # make goes by these times
    withheld: int = 0  # the permissions that the group and others lack, as a umask has them

    @property
    def sha256(self) -> str:
        return without_mode(self.digest)


class Snapshot(BaseModel, defer_build=True):
    files: dict[str, File] = {}
    links: dict[str, str] = {}
    folders: list[str] = []
    private_folders: list[str] = []

    @model_validator(mode="after")
    def _stays_inside(self) -> Self:
        for name in self.names:
            if {"", ".", ".."} & {*name.split("/")} or "\0" in name:
                raise ValueError(f"{name!r} is not a path inside its folder")
        return self

    @property
    def names(self) -> list[str]:
        return [*self.files, *self.links, *self.folders]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files.values())

    @property
    def digest(self) -> str:
        """A hash of the content, without the times."""
        files = sorted((name, file.digest) for name, file in self.files.items())
        private = [(name, file.withheld) for name, file in self.files.items() if file.withheld]
        content = [files, sorted(self.links.items()), sorted(self.folders), private, self.private_folders]
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]


def file_at(path: Path, digest: str) -> File:
    status = path.stat()
    withheld = sum(bits for bits in (0o070, 0o007) if not status.st_mode & bits)
    return File(digest, status.st_size, status.st_mtime_ns, withheld)


def is_private(path: Path) -> bool:
    """Whether only its owner has any access to a file or folder."""
    return not path.stat().st_mode & 0o077


def as_it_is(root: Path, digests: Digests, left_out: Container[str] = ()) -> Snapshot:
    """List all that is under a folder, and follow no link."""
    found = Snapshot()
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in left_out]
        for path in (Path(parent, name) for name in (*folders, *names) if name not in left_out):
            name, mode = str(path.relative_to(root)), path.lstat().st_mode
            if stat.S_ISLNK(mode):
                found.links[name] = str(path.readlink())
            elif stat.S_ISDIR(mode):
                found.folders.append(name)
                if is_private(path):
                    found.private_folders.append(name)
            elif stat.S_ISREG(mode) and os.access(path, os.R_OK):
                found.files[name] = file_at(path, digests.of(path))
    return found


def assemble(snapshot: Snapshot, folder: Path, origin: Callable[[str], Path]) -> None:
    """Create the folder. `origin` returns the file to copy for a name, whose content is verified."""
    # Every folder is made before any link, so that nothing is written through one.
    parents = {(folder / name).parent for name in snapshot.names}
    for each in (folder, *parents, *(folder / name for name in snapshot.folders)):
        each.mkdir(parents=True, exist_ok=True)
    for name, file in snapshot.files.items():
        path = Path(shutil.copyfile(origin(name), folder / name))
        if sha256_of(path) != file.sha256:
            raise InputError(f"{shown(Path(name))} changed or was damaged on its way. Send it again.")
        mode = path.stat().st_mode & ~(file.withheld & 0o077)
        path.chmod(mode if file.digest == file.sha256 else mode | (mode & 0o444) >> 2)
        os.utime(path, ns=(path.stat().st_atime_ns, file.modified_ns))
    for name in set(snapshot.private_folders).intersection(snapshot.folders):
        (folder / name).chmod(0o700)
    for name, target in snapshot.links.items():
        (folder / name).symlink_to(target)


def is_untouched(path: Path, file: File) -> bool:
    """Whether an assembled file is still as it was. Some file systems keep only whole seconds."""
    try:
        status = path.lstat()
    except OSError:
        return False
    return (status.st_size, status.st_mtime_ns // 10**9) == (file.size, file.modified_ns // 10**9)


def is_intact(snapshot: Snapshot, folder: Path, harmless: str) -> bool:
    """Whether an assembled folder has lost, gained or changed nothing, but for folders named `harmless`."""

    def counted(names: Iterable[str]) -> set[str]:
        return {name for name in names if harmless not in name.split("/")}

    found = [str(path.relative_to(folder)) for path in folder.rglob("*")]
    parents = [str(parent) for name in snapshot.names for parent in Path(name).parents[:-1]]
    return counted(found) == counted([*snapshot.names, *parents]) and all(
        is_untouched(folder / name, snapshot.files[name]) for name in counted(snapshot.files)
    )
