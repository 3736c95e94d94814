"""Finds and hashes the files and folders that a study names, each once."""

import os
import stat
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from perfstudy.inputs.folders import Lister, Purpose, TooLarge, pruned, since_of, watch_of
from perfstudy.inputs.named_paths import SCRIPT_SUFFIXES
from perfstudy.inputs.resolved import Input
from perfstudy.spec import limits
from perfstudy.spec.errors import InputError, Where, shown
from perfstudy.store import snapshots, written
from perfstudy.store.digests import Digests
from perfstudy.store.hashes import Listing

LFS_POINTER = "version https://git-lfs.github.com/spec/v1"  # its first line
_LARGEST_POINTER = 1024


class Files:
    def __init__(self, digests: Digests, excluded: Collection[Path], missing: dict[Path, InputError]) -> None:
        """`excluded` are left out of folders. What cannot be read is added to `missing`."""
        self._lister, self._missing = Lister(digests, excluded), missing
        self._inputs: dict[Path, Input] = {}
        self._sources: dict[tuple[object, ...], Listing | None] = {}
        self._beside: dict[tuple[Path, bool], Input | None] = {}

    def input(self, path: Path, where: Where) -> Input:
        if path not in self._inputs:
            _refuse_special(path, where)
            try:
                listing = self._lister.folder(path, "files") if path.is_dir() else self._lister.file(path)
                self._inputs[path] = Input(path, listing, watch_of(listing, self._lister.excluded))
                self._note_pointers(listing, where)
            except OSError as error:
                self._note_unreadable(path, error, where)
                self._inputs[path] = Input(path, None, ("ps_watch", path, 1, 0, ""))
        return self._inputs[path]

    def source(self, path: Path, purpose: Purpose, patterns: Sequence[str], where: Where) -> Listing | None:
        key = (path, purpose, *patterns)
        if key not in self._sources:
            _refuse_special(path, where)
            try:
                if path.is_dir():
                    listing = self._lister.folder(path, purpose, patterns)
                else:
                    file = self._lister.file(path)
                    listing = replace(file, root=path.parent, files={path.name: file.files[""]})
                if not listing.files and not listing.links:
                    raise OSError(0, "it contains no files", path)
                self._sources[key] = listing
            except OSError as error:
                self._note_unreadable(path, error, where)
                self._sources[key] = None
        return self._sources[key]

    def sandbox(self, root: Path) -> Input:
        """Its links are not followed, since they point into the container."""
        if root not in self._inputs:
            found = snapshots.as_it_is(root, self._lister.digests)
            files = {name: file.digest for name, file in found.files.items()}
            files |= dict.fromkeys(found.folders, "")
            changed_ns = max((root / name).lstat().st_ctime_ns for name in ("", *found.names))
            watch = ("ps_watch_tree", root, since_of(changed_ns))
            self._inputs[root] = Input(root, Listing(root, files, found.links), watch)
        return self._inputs[root]

    def beside(self, script: Path, is_declared: bool) -> Input | None:
        """Return the folder of a script. Beside one that `files` names, only other scripts count.

        Steps watch only the scripts in it, so that a note that is saved there stops no campaign.
        """
        folder = script.resolve().parent
        if (folder, is_declared) not in self._beside:
            suffixes = SCRIPT_SUFFIXES if is_declared else ()
            try:
                listing = self._lister.folder(folder, "beside a script", suffixes=suffixes)
                since, skipped = since_of(listing.changed_ns), self._skipped(listing)
                watch = ("ps_watch_scripts", folder, since, written.file(), *skipped)
                self._beside[folder, is_declared] = Input(folder, listing, watch)
            except TooLarge:
                self._beside[folder, is_declared] = None
                if not is_declared:
                    self._missing[folder] = _too_large(script, folder)
        return self._beside[folder, is_declared]

    def _skipped(self, listing: Listing) -> list[str]:
        """Return the patterns of what may hold scripts that do not count."""
        paths = [path for path in (*listing.left_out, *listing.ignored) if _may_hold_scripts(path)]
        paths += [path for path in self._lister.excluded if path.is_relative_to(listing.root)]
        return pruned(paths)

    def _note_unreadable(self, path: Path, error: OSError, where: Where) -> None:
        message = f"cannot read {shown(Path(error.filename))}: {error.strerror}. Check the path."
        self._missing.setdefault(path, InputError(message, where))

    def _note_pointers(self, listing: Listing, where: Where) -> None:
        for path in (listing.root / name for name in listing.files):
            is_small = len(LFS_POINTER) < path.stat().st_size < _LARGEST_POINTER
            if is_small and path.read_bytes().startswith(LFS_POINTER.encode()):
                problem = f"{shown(path)} is only a pointer of Git LFS, not the file."
                self._missing[listing.root] = InputError(f"{problem} Get that with `git lfs pull`.", where)


def _may_hold_scripts(path: Path) -> bool:
    return path.suffix in SCRIPT_SUFFIXES or path.is_dir()


def _too_large(script: Path, folder: Path) -> InputError:
    limit = f"{limits.FILES_BESIDE_A_SCRIPT:,} files or {limits.BYTES_BESIDE_A_SCRIPT // 10**6} MB"
    return InputError(
        f"`run` starts the script {shown(script)}, which may use any file beside it. But {folder} is "
        f"too large to watch (over {limit}). Name the script and what it uses under `files`, as in "
        f"`files: {{script: {script}}}`, or move them into a folder of their own."
    )


def _refuse_special(path: Path, where: Where) -> None:
    try:
        mode = path.stat().st_mode
    except OSError:
        return
    if not stat.S_ISDIR(mode) and not stat.S_ISREG(mode) and path != Path(os.devnull):
        problem = f"{shown(path)} is a device, pipe or socket, whose content cannot be hashed."
        raise InputError(f"{problem} Make it a parameter instead.", where)
