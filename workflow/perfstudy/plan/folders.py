"""Lists and hashes what a step will read of a folder."""

import os
import stat
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from perfstudy.plan import git, own_output
from perfstudy.store.digests import Digests

NEVER_READ = (".git", ".snakemake")
BYTECODE = "__pycache__"  # Python writes it beside a script that it runs


@dataclass
class Listing:
    """Names are relative to the folder."""

    files: dict[str, str] = field(default_factory=dict)  # each with the hash of its content
    links: dict[str, str] = field(default_factory=dict)  # those that stay links, each with its target
    folders: list[str] = field(default_factory=list)
    left_out: list[Path] = field(default_factory=list)
    # The first release hashed these: no git-ignored file or empty folder, and of a link only its text.
    surface: dict[str, str] = field(default_factory=dict)
    depths: dict[str, str] = field(default_factory=dict)  # all that it missed
    changed_ns: int = 0  # the latest ctime
    depths_edited: float = 0  # the latest mtime among `depths`


@dataclass
class Lister:
    """Walks a source, which is copied, or else an entry of `files`, which is read in place."""

    root: Path
    is_source: bool
    excluded: Container[Path]
    digests: Digests
    may_hold_output: bool = False
    patterns: Sequence[str] = ()  # of `source.exclude`

    def __post_init__(self) -> None:
        self._listing, self._ignored = Listing(), git.ignored(self.root)
        self._unwanted = GitIgnoreSpec.from_lines(self.patterns)
        self._hold_ignored = {path.parent for path in self._ignored}

    def listing(self) -> Listing:
        self._walk(self.root, (self.root,), deep=False)
        return self._listing

    def _walk(self, folder: Path, ancestors: tuple[Path, ...], deep: bool) -> bool:
        """Return False if the folder holds nothing but what is left out."""
        paths = sorted(folder.iterdir()) if os.access(folder, os.R_OK | os.X_OK, effective_ids=True) else []
        if folder != self.root and (folder / ".git" in paths or folder.is_symlink()):
            self._ignored |= git.ignored(folder) - {folder}
            self._hold_ignored = {path.parent for path in self._ignored}
        if not paths and folder != self.root and not (self.is_source and folder in self._ignored):
            self._listing.depths[f"{folder.relative_to(self.root)}/"] = ""
        is_kept = not paths
        for path in paths:
            if self._is_left_out(path):
                self._listing.left_out.append(path)
            else:
                is_kept |= self._add(path, ancestors, deep)
        return is_kept

    def _add(self, path: Path, ancestors: tuple[Path, ...], deep: bool) -> bool:
        listing, name = self._listing, str(path.relative_to(self.root))
        if path in self._ignored:
            if self.is_source and path not in self._hold_ignored:
                return True  # its folder stays, such as the obj/ that a makefile expects
            deep = True
        real = ancestors[-1] / path.name
        if path.is_symlink():
            listing.changed_ns = max(listing.changed_ns, path.lstat().st_ctime_ns)
            if not deep:
                listing.surface[name] = str(path.readlink())
            real = Path(os.path.realpath(path))
            if self._stays_link(path, real, ancestors, deep):
                listing.links[name] = str(path.readlink())
                if real.is_dir():
                    listing.left_out.append(path)
                return True
            deep = True
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            if not self._walk(path, (*ancestors, real), deep):
                return False
            listing.folders.append(name)
        elif stat.S_ISREG(status.st_mode):
            if own_output.is_being_written(path, status):
                listing.left_out.append(path)
                return False
            self._add_file(path, name, status, deep)
        return True

    def _add_file(self, path: Path, name: str, status: os.stat_result, deep: bool) -> None:
        listing = self._listing
        is_bytecode = BYTECODE in Path(name).parts
        if deep and (is_bytecode or not os.access(path, os.R_OK, effective_ids=True)):
            listing.left_out += [] if is_bytecode else [path]
            return
        digest = (listing.depths if deep else listing.surface)[name] = self.digests.of(path)
        if not is_bytecode:
            listing.files[name] = digest
            listing.changed_ns = max(listing.changed_ns, status.st_ctime_ns)
        if deep:
            listing.depths_edited = max(listing.depths_edited, status.st_mtime)

    def _is_left_out(self, path: Path) -> bool:
        if path.name in NEVER_READ or path in self.excluded or os.path.isfile(path / "store" / "format"):  # noqa: PTH113
            return True
        if self.patterns:
            name = str(path.relative_to(self.root))
            if self._unwanted.match_file(f"{name}/" if path.is_dir() else name):
                return True
        return self.may_hold_output and path not in self._ignored and own_output.is_own_output(path)

    def _stays_link(self, path: Path, real: Path, ancestors: tuple[Path, ...], deep: bool) -> bool:
        """A link is followed unless it dangles or loops, or leads to something else that is copied."""
        if not (os.path.isfile(real) or os.path.isdir(real)):  # noqa: PTH112, PTH113 - these never raise
            return True
        if any(folder.is_relative_to(real) for folder in ancestors):
            return True
        target = os.path.normpath(path.parent.relative_to(self.root) / path.readlink())
        inside = real.is_relative_to(self.root) and not target.startswith(("/", "../"))
        between = [each for each in (real, *real.parents) if each.is_relative_to(self.root)][:-1]
        copied = inside and not any(each in self._ignored or self._is_left_out(each) for each in between)
        return self.is_source and copied and not deep
