"""Lists and hashes what a step will read of a folder."""

import glob
import os
import stat
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pathspec import GitIgnoreSpec

from perfstudy.inputs import git
from perfstudy.spec import limits
from perfstudy.store import ownership
from perfstudy.store.digests import Digests, without_mode
from perfstudy.store.hashes import Listing
from perfstudy.store.written import Written

BYTECODE = "__pycache__"  # Python writes it beside a script that it runs
NEVER_READ = (".git", ".snakemake", BYTECODE)
_COMPILED = (b"\x7fELF", b"!<arch>\n", b"BC\xc0\xde")  # how programs, objects, archives and bitcode start
_CLOCK_SKEW_NS = 60 * 10**9  # between this host and a file server

# An entry of `files` is read whole. The others leave out what git ignores and what perfstudy wrote.
Purpose = Literal["files", "source", "built source", "beside a script"]


class TooLarge(Exception):
    """The folder of a script is past the limits."""


class Lister:
    def __init__(self, digests: Digests, excluded: Collection[Path] = ()) -> None:
        self.digests, self.excluded = digests, excluded

    @cached_property
    def written(self) -> Written:
        return Written()

    def file(self, path: Path) -> Listing:
        changed_ns = path.stat().st_ctime_ns
        return Listing(path, {"": self.digests.of(path)}, changed_ns=changed_ns)

    def folder(
        self, root: Path, purpose: Purpose, patterns: Sequence[str] = (), suffixes: Sequence[str] = ()
    ) -> Listing:
        """`patterns` are left out, as in .gitignore. With `suffixes`, so is any other file."""
        return _Walk(self, Listing(root, ignored=git.ignored(root)), purpose, patterns, suffixes).listing()


def watch_of(listing: Listing, excluded: Collection[Path]) -> tuple[object, ...]:
    """Return the bash that fails if an input has changed since it was listed."""
    root, since = listing.root, since_of(listing.changed_ns)
    if "" in listing.files:
        return "ps_watch", root, int(root.is_file()), since, without_mode(listing.files[""])
    inner = (path for path in excluded if path.is_relative_to(root))
    return "ps_watch", root, len(listing.files), since, "", *pruned([*listing.left_out, *inner])


def pruned(paths: Collection[Path]) -> list[str]:
    """Return the patterns by which `find` skips these, and what is never read."""
    own = {glob.escape(str(path)) for path in paths if path.name not in NEVER_READ}
    return [*(f"*/{name}" for name in NEVER_READ), *sorted(own)]


def since_of(changed_ns: int) -> str:
    """Return the time after which a change is an edit. A node's own copy may be younger than ours."""
    nanoseconds = max(changed_ns, time.time_ns() - _CLOCK_SKEW_NS)
    return f"{nanoseconds // 10**9}.{nanoseconds % 10**9:09}"


@dataclass
class _Walk:
    lister: Lister
    found: Listing
    purpose: Purpose
    patterns: Sequence[str]
    suffixes: Sequence[str]

    def listing(self) -> Listing:
        root = self.found.root
        self._unwanted = GitIgnoreSpec.from_lines(self.patterns)
        self._untracked = git.untracked(root) if self.purpose == "built source" else set()
        self._hold_ignored = {path.parent for path in self.found.ignored}
        self._paths: dict[str, Path] = {}  # of the files, which are hashed once their amount is known
        self._seen = self._bytes = 0
        self._walk(root, (root,), is_linked=False)
        for name, path in self._paths.items():
            self._hash(name, path)
        return self.found

    def _walk(self, folder: Path, ancestors: tuple[Path, ...], is_linked: bool) -> bool:
        """Return False if the folder holds nothing but what is left out."""
        found, paths = self.found, []
        if os.access(folder, os.R_OK | os.X_OK, effective_ids=True):
            paths = sorted(folder.iterdir())
        if folder != found.root and (folder / ".git" in paths or folder.is_symlink()):
            found.ignored |= git.ignored(folder)
            self._hold_ignored = {path.parent for path in found.ignored}
        is_ignored = self.purpose != "files" and folder in found.ignored
        if not paths and folder != found.root and self.purpose != "beside a script" and not is_ignored:
            found.empty_folders.append(str(folder.relative_to(found.root)))
        is_kept = not paths
        for path in paths:
            if self._is_left_out(path):
                found.left_out.append(path)
            else:
                is_kept |= self._add(path, ancestors, is_linked)
        return is_kept

    def _add(self, path: Path, ancestors: tuple[Path, ...], is_linked: bool) -> bool:
        found, name = self.found, str(path.relative_to(self.found.root))
        if self.purpose != "files" and path in found.ignored and path not in self._hold_ignored:
            return True  # its folder stays, such as the obj/ that a makefile expects
        real = ancestors[-1] / path.name
        if path.is_symlink():
            found.changed_ns = max(found.changed_ns, path.lstat().st_ctime_ns)
            real = Path(os.path.realpath(path))
            if self._stays_link(path, real, ancestors, is_linked):
                found.links[name] = str(path.readlink())
                if real.is_dir():
                    found.left_out.append(path)
                return True
            found.followed.append(real)
            is_linked = True
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            self._count(0)
            if not self._walk(path, (*ancestors, real), is_linked):
                return False
            found.folders.append(name)
        elif stat.S_ISREG(status.st_mode):
            is_optional = is_linked or self.purpose == "beside a script" or path in found.ignored
            is_locked = is_optional and not os.access(path, os.R_OK, effective_ids=True)
            is_output = self.purpose == "beside a script" and self.lister.written.is_output(path, status)
            if is_locked or is_output or self.lister.written.is_log(path, status):
                found.left_out.append(path)
                return False
            self._count(status.st_size)
            self._paths[name] = path
            found.changed_ns = max(found.changed_ns, status.st_ctime_ns)
        return True

    def _count(self, size: int) -> None:
        self._seen += 1
        self._bytes += size
        is_large = self._seen > limits.FILES_BESIDE_A_SCRIPT or self._bytes > limits.BYTES_BESIDE_A_SCRIPT
        if is_large and self.purpose == "beside a script":
            raise TooLarge

    def _hash(self, name: str, path: Path) -> None:
        if path in self._untracked and _is_compiled(path):
            self.found.leftovers.append(name)
            return
        digest = self.lister.digests.of(path)
        if self.purpose != "files" and self.lister.written.has(without_mode(digest)):
            self.found.left_out.append(path)
            return
        self.found.files[name] = digest
        if path in self._untracked:
            self.found.untracked.append(name)

    def _is_left_out(self, path: Path) -> bool:
        if path.name in NEVER_READ or path in self.lister.excluded:
            return True
        is_folder = os.path.isdir(path)  # noqa: PTH112 - it never raises
        if is_folder and self._holds_results(path):
            return True
        if self.suffixes and not is_folder and path.suffix not in self.suffixes:
            return True
        if not self.patterns:
            return False
        name = str(path.relative_to(self.found.root))
        return self._unwanted.match_file(f"{name}/" if is_folder else name)

    def _holds_results(self, folder: Path) -> bool:
        """A store and a study's output folder each have a file that says so."""
        marks = ["store/format"] if self.purpose == "files" else ["store/format", ownership.LIST]
        return any(os.path.isfile(folder / mark) for mark in marks)  # noqa: PTH113 - it never raises

    def _stays_link(self, path: Path, real: Path, ancestors: tuple[Path, ...], is_linked: bool) -> bool:
        """A link is followed unless it dangles or loops, or leads to something else that is listed."""
        if not (os.path.isfile(real) or os.path.isdir(real)):  # noqa: PTH112, PTH113 - these never raise
            return True
        if any(folder.is_relative_to(real) for folder in ancestors):
            return True
        if self.purpose == "files" or is_linked:
            return False
        if self.purpose == "beside a script" and real.is_dir():  # such as a link to scratch
            return True
        root = self.found.root
        target = os.path.normpath(path.parent.relative_to(root) / path.readlink())
        if not real.is_relative_to(root) or target.startswith(("/", "../")):
            return False
        between = [each for each in (real, *real.parents) if each.is_relative_to(root)][:-1]
        return not any(each in self.found.ignored or self._is_left_out(each) for each in between)


def _is_compiled(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(_COMPILED)
