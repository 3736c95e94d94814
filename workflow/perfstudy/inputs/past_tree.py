"""A working tree against one of its commits: what differs, and what a path was then."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from perfstudy.inputs import git
from perfstudy.spec.errors import InputError
from perfstudy.store.hashes import Listing


class PastTree:
    def __init__(self, top: Path, commit: str) -> None:
        self.top, self.commit = top, commit
        self._objects: dict[Path, tuple[Path, str] | None] = {}

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.top)

    def inside(self, path: Path) -> str:
        return "" if path == self.top else str(path.relative_to(self.top))

    @cached_property
    def changed(self) -> set[Path]:
        """The files and submodules that differ, and the files that git has not been given yet."""
        options = ("--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none")
        answer = git.git("diff", *options, self.commit, "--", folder=self.top)
        if answer.returncode:
            raise InputError(f"git cannot compare {self.top} with {self.commit}: {git.complaint(answer)}.")
        names = filter(None, os.fsdecode(answer.stdout).split("\0"))
        hidden = {path for path, now in git.assumed_unchanged(self.top).items() if now != self.version(path)}
        return {self.top / name for name in names} | hidden | git.untracked(self.top)

    def differs(self, listing: Listing) -> bool:
        """Whether the commit had another content for anything that is listed."""
        left_out = {*listing.left_out, *(listing.root / name for name in listing.leftovers)}
        kept = (path for path in self.changed if left_out.isdisjoint([path, *path.parents]))
        return _meet(kept, [listing.root.resolve()]) or _meet(self.changed, listing.followed)

    def differs_at(self, path: Path) -> bool:
        """Whether the commit had this file or folder, with another content."""
        return self.holds(path) and _meet(self.changed, [path]) and bool(self.version(path))

    def repointed(self, paths: Iterable[Path]) -> Path | None:
        """Return a link on the way to one of these, in whose place the commit had something else."""
        return next(filter(self.differs_at, _links_to(paths)), None)

    def version(self, path: Path) -> str:
        """Return git's name for what the commit had at a path, or "" if it had nothing."""
        found = self._object(path)
        return found[1] if found else ""

    def content(self, path: Path) -> bytes | None:
        if not (found := self._object(path)):
            return None
        answer = git.git("cat-file", "blob", found[1], folder=found[0])
        if answer.returncode:
            raise InputError(f"git cannot read {path} at {self.commit}: {git.complaint(answer)}.")
        return answer.stdout

    def _object(self, path: Path) -> tuple[Path, str] | None:
        """Return the repository that has it, which may be a submodule, and its id there."""
        if path not in self._objects:
            self._objects[path] = self._look_up(path) if self.holds(path) else None
        return self._objects[path]

    def _look_up(self, path: Path) -> tuple[Path, str] | None:
        if found := git.object_named(f"{self.commit}:{self.inside(path)}", self.top):
            return self.top, found
        for above in reversed(path.parents):
            is_submodule = above != self.top and self.holds(above) and (above / ".git").exists()
            if is_submodule and (commit := self.version(above)):
                if git.git("cat-file", "-e", commit, folder=above).returncode:
                    problem = f"the submodule {above} lacks the commit that {self.commit} has of it."
                    raise InputError(f"{problem} `git -C {above} fetch origin {commit}` gets it.")
                return PastTree(above, commit)._object(path)
        return None


def _links_to(paths: Iterable[Path]) -> set[Path]:
    links, ahead = set[Path](), [*paths]
    while ahead:
        path = ahead.pop()
        for part in filter(os.path.islink, (path, *path.parents)):
            if (link := part.parent.resolve() / part.name) not in links:
                links.add(link)
                ahead.append(link.parent / link.readlink())
    return links


def _meet(changed: Iterable[Path], roots: Iterable[Path]) -> bool:
    """A changed submodule stands for all that lies in it."""
    roots = [*roots]
    return any(path.is_relative_to(root) or root.is_relative_to(path) for path in changed for root in roots)
