"""Which files in a results folder are ours. We replace and remove no others.

`--results` may name a folder that holds the user's files too. So each output folder lists what we wrote.
"""

import hashlib
import os
import shutil
import sys
from pathlib import Path

from perfstudy.spec.errors import InputError, Where, shown
from perfstudy.store import files, layout, manifest, written
from perfstudy.store.digests import sha256_of

LIST = ".written"  # a line "SHA256 NAME" is added before each file is written
_TITLE = "perfstudy\n"  # tells a list without files from one that a purge has emptied
_UNKNOWN = "-"  # in place of the checksum of a file that is ours, but came without the list
_TABLES = ("builds", "runs", "summary", "series", "points", "hotspots", "counters", "loops", "predictions")
_PAGES = ("report.html", "summary.md", "junit.xml", "context.json", "findings.json")
_REPORT = (*_PAGES, *(f"{name}.csv" for name in _TABLES))
_BOOKKEEPING = ("steps", "manifest.*.json", "unfinished.json", ".report.json")


class OutputFolder:
    """A study's folder under the results. The constructor writes nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checksums: dict[str, set[str]] = {}
        listed = path / LIST
        lines = listed.read_text("utf-8", "replace").splitlines() if listed.is_file() else []
        for checksum, _, name in (line.partition(" ") for line in lines):
            if name and not Path(name).is_absolute() and ".." not in Path(name).parts:
                self._checksums.setdefault(name, set()).add(checksum)
        self._is_ours = listed.is_file() or _has_a_manifest(path)
        if self._is_ours and not lines:  # a purge, or a copy without hidden files, loses the list
            self._checksums = {name: {_UNKNOWN} for name in _usual_files(path)}

    def refuse_taken(self) -> None:
        """Raise if the user has a file where a campaign or a report would write."""
        layout.refuse_foreign_store(self.path.parent)
        for name in _REPORT:
            self._refuse_foreign(name)
        if not self._is_ours:
            for path in (path for pattern in _BOOKKEEPING for path in self.path.glob(pattern)):
                if _holds_something(path):
                    raise _taken(path)

    def claim(self) -> None:
        """Create the store and this folder, and save any edit before Snakemake can delete it."""
        self.refuse_taken()
        layout.create(self.path.parent)
        self.path.mkdir(exist_ok=True)
        for name in self._checksums.keys() & set(_REPORT):
            self._save_edit(name)
        if not (self.path / LIST).exists():
            self.tidy()

    def names(self, subfolder: str) -> set[str]:
        return {name for name in self._checksums if name.startswith(f"{subfolder}/")}

    def changes(self, name: str, content: bytes) -> bool:
        return _checksum(self.path / name) != hashlib.sha256(content).hexdigest()

    def write(self, name: str, content: bytes) -> None:
        checksum = hashlib.sha256(content).hexdigest()
        if _checksum(self.path / name) != checksum:
            self._refuse_foreign(name)
            self._save_edit(name)
            if name in _REPORT:
                written.note(checksum)
        with (self.path / LIST).open("a", encoding="utf-8") as listed:
            listed.write(f"{checksum} {name}\n")
        (self.path / name).parent.mkdir(exist_ok=True)
        with files.replacing(self.path / name) as draft:
            draft.write_bytes(content)
        self._checksums[name] = {checksum}

    def remove(self, name: str) -> None:
        """Remove a file if it is as we wrote it."""
        if name in self._checksums and not self._is_edited(name):
            (self.path / name).unlink(missing_ok=True)
            del self._checksums[name]

    def tidy(self) -> None:
        """Write the list anew, without the files that were replaced or removed."""
        lines = (f"{each} {name}\n" for name, own in self._checksums.items() for each in sorted(own))
        files.write(self.path / LIST, "".join([_TITLE, *lines]))

    def _refuse_foreign(self, name: str) -> None:
        if name not in self._checksums and _holds_something(self.path / name):
            raise _taken(self.path / name)

    def _is_edited(self, name: str) -> bool:
        known = self._checksums.get(name, set())
        path = self.path / name
        return _UNKNOWN not in known and _holds_something(path) and _checksum(path) not in known

    def _save_edit(self, name: str) -> None:
        if self._is_edited(name):
            path = self.path / name
            copy = path.with_stem(f"{path.stem}.edited-{_checksum(path)[:8]}")
            if not copy.exists():
                shutil.copy2(path, copy)
                print(f"{shown(path)} was edited, so that version is kept as {copy.name}.", file=sys.stderr)


def _usual_files(folder: Path) -> list[str]:
    """Return the files of a study's output folder that are ours, even without the list."""
    stacks = (path for path in folder.glob("stacks/*.folded") if layout.ATTEMPT.fullmatch(path.stem))
    names = [*_REPORT, *(f"stacks/{path.name}" for path in stacks)]
    for listed in folder.glob(f"*/{LIST}"):
        names += [f"{listed.parent.name}/{Path(name).name}" for name in listed.read_text().split()]
    return [name for name in names if (folder / name).is_file()]


def _has_a_manifest(folder: Path) -> bool:
    for path in folder.glob("manifest.*.json"):
        try:
            manifest.read(path)
        except InputError:
            continue
        return True
    return False


def _holds_something(path: Path) -> bool:
    """An empty file or folder has nothing to lose."""
    if path.is_dir():
        return any(path.iterdir())
    return os.path.lexists(path) and (path.is_symlink() or path.stat().st_size > 0)


def _checksum(path: Path) -> str:
    return sha256_of(path) if path.is_file() else ""


def _taken(path: Path) -> InputError:
    message = "perfstudy did not write this, and needs its name. Move it away, or choose another --results."
    return InputError(message, Where(path))
