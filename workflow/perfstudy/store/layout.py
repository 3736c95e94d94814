"""The folders of a store.

    store/format
    store/MACHINE/KIND/SLUG-HASH       a step's first attempt
    store/MACHINE/KIND/SLUG-HASH.2     the next one
    store/MACHINE/renamed              lines "HASH FOLDER": attempts that an earlier release named otherwise

A step is found by its hash alone, so one listing of a folder shows every attempt of every step.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from perfstudy.spec.errors import InputError, Where
from perfstudy.store import files, packages, record
from perfstudy.store.record import RAN_TO_ITS_END, Record

FORMAT = 1
Kind = Literal["environments", "sources", "builds", "runs"]
KINDS: tuple[Kind, ...] = ("environments", "sources", "builds", "runs")
HASH_LENGTH = 16
RENAMED = "renamed"
PRIVATE = "private-"  # starts the name of a script that has secrets. Its step removes it as it starts
_TICK = 0.01  # seconds by which the clock for files may lag
ATTEMPT = re.compile(rf"(?P<slug>.*)-(?P<hash>[0-9a-f]{{{HASH_LENGTH}}})(?:\.[0-9]+)?")


@dataclass(frozen=True, slots=True, eq=False)
class Attempt:
    """One try at a step. It has a record, so it has started."""

    folder: Path
    record: Record

    @property
    def log(self) -> Path:
        """The log of the stage that went wrong, or else the program's."""
        if self.record.ending != "ok" and self.record["log"]:
            return self.folder / Path(self.record["log"]).name
        return self.folder / "log"

    @property
    def made_here(self) -> bool:
        """Whether the attempt ran in this folder, and was not moved or imported."""
        return os.path.realpath(self.record["folder"]) == os.path.realpath(self.folder)


def is_store(folder: Path) -> bool:
    """A purge may have taken the file `format`, so a lock or a step will do as well."""
    file = folder / "format"
    if file.is_file() and re.fullmatch(rb"\d*\s*", file.read_bytes()):
        return True
    steps = (path for kind in KINDS for path in folder.glob(f"*/{kind}/*") if ATTEMPT.fullmatch(path.name))
    return any(folder.glob("*/driver.lock")) or any(map(is_step, steps))


def is_step(folder: Path) -> bool:
    """Whether a folder that is named like a step has a step's script or record."""
    if folder.is_symlink():
        return False
    scripts = (path.read_bytes() for path in folder.glob("*.sh") if path.is_file())
    found = record.read(folder / record.RECORD)
    return bool(found and not found.damaged) or any(b"\n# Written by perfstudy." in text for text in scripts)


def machine_folders(results: Path) -> list[Path]:
    folders = results.glob("store/*/")
    return sorted(folder for folder in folders if any((folder / kind).is_dir() for kind in KINDS))


def check_format(results: Path) -> None:
    file = results / "store" / "format"
    if file.exists() and (found := file.read_text(errors="replace").strip()) not in ("", str(FORMAT)):
        fix = "Upgrade perfstudy" if found.isdigit() else f"If the file is damaged, write {FORMAT} into it"
        raise InputError(
            f"the store has format {found!r}, and this perfstudy reads {FORMAT}. {fix}.", Where(file)
        )


def refuse_foreign_store(results: Path) -> None:
    folder = results / "store"
    if folder.is_dir() and any(folder.iterdir()) and not is_store(folder):
        message = (
            "perfstudy did not make this, and needs its name. Move it away, or choose another --results."
        )
        raise InputError(message, Where(folder))


def create(results: Path) -> None:
    refuse_foreign_store(results)
    file = results / "store" / "format"
    if not file.exists() or not file.stat().st_size:
        file.parent.mkdir(parents=True, exist_ok=True)
        files.write(file, f"{FORMAT}\n")


class Store:
    """One machine's part of a store. It reads each listing and record once, so a plan has one view."""

    def __init__(self, results: Path, machine: str) -> None:
        check_format(results)
        self.folder = results / "store" / machine
        self._listings: dict[Kind, dict[str, list[str]]] = {}
        self._record_in = cache(_record_in)
        self.renamed = _renamed_in(self.folder)  # hashes, by the name of an attempt's folder
        self.unsaved: dict[str, str] = {}
        self._whole_environments: set[Path] = set()

    def rename(self, renamed: Mapping[str, str]) -> None:
        """Find these attempts under their new hashes too. This writes nothing."""
        if new := {name: digest for name, digest in renamed.items() if name not in self.renamed}:
            self.renamed |= new
            self.unsaved |= new
            self._listings.clear()

    def has_environment(self, prefix: Path) -> bool:
        """Whether a conda environment has all its files."""
        if prefix not in self._whole_environments and packages.is_whole(prefix):
            self._whole_environments.add(prefix)
        return prefix in self._whole_environments

    def forget(self) -> None:
        """Read everything anew, after a step has run."""
        self._listings.clear()
        self._record_in.cache_clear()

    def attempts(self, kind: Kind, digest: str) -> list[Path]:
        """Return the step's folders, the oldest first."""
        return [self.folder.joinpath(kind, name) for name in self.hashes(kind).get(digest, ())]

    def hashes(self, kind: Kind) -> dict[str, list[str]]:
        """Return the names of each step's folders, by its hash."""
        if kind not in self._listings:
            self._listings[kind] = self._list(kind)
        return self._listings[kind]

    def latest(self, kind: Kind, digest: str) -> Attempt | None:
        """Return the last attempt that has started."""
        return next(self.newest_first(kind, digest), None)

    def standing(self, kind: Kind, digest: str) -> Attempt | None:
        """Like `latest`, but a success stands until a later attempt has run to its end."""
        ended = (each for each in self.newest_first(kind, digest) if each.record.ending in RAN_TO_ITS_END)
        last = next(ended, None)
        return last if last and last.record.ending == "ok" else self.latest(kind, digest)

    def next_folder(self, kind: Kind, digest: str, slug: str) -> Path:
        """Return the folder for the next attempt: the last one if it never started, or else a new one."""
        folders = self.attempts(kind, digest)
        if folders and _is_untouched(folders[-1]):
            return folders[-1]
        return self.new_folder(kind, digest, slug)

    def new_folder(self, kind: Kind, digest: str, slug: str) -> Path:
        folders = self.attempts(kind, digest)
        suffix = f".{_number(folders[-1].name) + 1}" if folders else ""
        return self.folder.joinpath(kind, f"{slug}-{digest}{suffix}")

    def newest_first(self, kind: Kind, digest: str) -> Iterator[Attempt]:
        for folder in reversed(self.attempts(kind, digest)):
            if found := self._record_in(kind, folder):
                yield Attempt(folder, found)

    def _list(self, kind: Kind) -> dict[str, list[str]]:
        folder = self.folder / kind
        if not folder.is_dir():
            return {}
        found: dict[str, list[str]] = {}
        for name in sorted(os.listdir(folder), key=_number):  # noqa: PTH208 - faster
            if match := ATTEMPT.fullmatch(name):
                found.setdefault(match["hash"], []).append(name)
        for digest, names in [*found.items()]:
            for name in reversed(names):
                if (new := self.renamed.get(name, digest)) != digest:
                    found.setdefault(new, []).insert(0, name)
        return found


def edited_at(attempts: Iterable[Attempt | None], path: Path) -> float:
    """Return when a file last changed, or 0 if it is none or one of the attempts wrote it."""
    if not os.path.isfile(path):  # noqa: PTH113 - it never raises
        return 0
    status = path.stat()
    for found in (attempt.record for attempt in attempts if attempt):
        if found.started - _TICK <= status.st_mtime <= (found.number("ended") or 0):
            return 0
    return status.st_ctime  # `cp -p` and `tar` set the other time back


def _renamed_in(folder: Path) -> dict[str, str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        lines = (folder / RENAMED).read_text("utf-8", "replace").split("\n")
        return {name: digest for digest, _, name in (line.partition(" ") for line in lines) if name}
    return {}


def _number(name: str) -> int:
    suffix = name.rpartition(".")[2]
    return int(suffix) if suffix.isascii() and suffix.isdigit() else 1


def _is_untouched(folder: Path) -> bool:
    """A missing record is not enough: if it was purged, a new attempt would add to the old one's log."""
    entries = (path for path in folder.iterdir() if path.suffix != ".sh" and path.name != "files")
    return all(path.name == "work" and not any(path.iterdir()) for path in entries)


def _record_in(kind: Kind, folder: Path) -> Record | None:
    """Read an attempt's record. A build that has only been configured gets the configure record."""
    found = record.read(folder / record.RECORD)
    if found or kind != "builds":
        return found
    found = record.read(folder / record.CONFIGURE_RECORD)
    if found and found.ending == "ok":
        return Record({key: value for key, value in found.notes.items() if key not in ("ending", "ended")})
    return found
