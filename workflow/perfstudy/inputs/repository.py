"""The git repository of an application's source: its commits, by name and by range."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.inputs.git import complaint, git, is_outside, object_named
from perfstudy.spec import limits
from perfstudy.spec.application import Application
from perfstudy.spec.errors import NOWHERE, InputError, Where, shown
from perfstudy.spec.finder import Finder
from perfstudy.spec.passwords import Passwords, login_of, restored
from perfstudy.spec.shell import expanded, mentioned
from perfstudy.spec.tree import Text

_ALL_BRANCHES = "+refs/heads/*:refs/remotes/origin/*"


@dataclass(frozen=True)
class Repository:
    address: str
    ref: str | None = None  # of a `git` source; a `path` source is a working tree
    passwords: Passwords = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(
        cls, application: Application, options: Mapping[str, str], finder: Finder, passwords: Passwords
    ) -> "Repository":
        """Without a source, it is the one that holds the application's own file."""
        source, fix = application.source, "Give it a `git` source, or a `path` in a repository."
        if source and source.git:
            address, ref = git_address(source.git, options, finder), expanded(source.ref or "HEAD", options)
            return cls(address, ref, {**passwords, **logins_from_the_shell(application, options)})
        where = source.path.where if source and source.path else application.name.where
        if source and source.path:
            path = finder.path("address", source.path, os.path.expandvars(expanded(source.path, options)))
        elif not source and (application.files or application.templates or application.needs):
            path = where.folder
        else:
            raise InputError(f"{application.name} has no commits to compare. {fix}", where)
        folder = next(each for each in (path, *path.parents) if each.is_dir())
        answer = git("rev-parse", "--show-toplevel", folder=folder)
        if is_outside(answer):
            raise InputError(f"{shown(path)} is not in a git repository. {fix}", where)
        if answer.returncode:
            raise InputError(f"git cannot read {shown(path)}: {complaint(answer)}.", where)
        return cls(os.fsdecode(answer.stdout).removesuffix("\n"))

    @property
    def is_local(self) -> bool:
        return self.address.startswith("/")

    def commit(self, ref: str, where: Where = NOWHERE) -> str:
        with self._opened(where) as folder:
            return self._resolved(ref, folder, where)

    def log(self, after: str, upto: str, where: Where, last: int | None = None) -> dict[str, str]:
        """Return the subject of each commit by first parent, the oldest first. `after` may be ""."""
        with self._opened(where) as folder:
            ends = [self._resolved(upto, folder, where)]
            if after:
                ends.append(f"^{self._resolved(after, folder, where)}")
            most = f"--max-count={min(last or limits.RUNS, limits.RUNS)}"
            form = ("--first-parent", "--reverse", "--no-show-signature", "--format=%H %s")
            answer = git("log", *form, most, *ends, "--", folder=folder)
        lines = answer.stdout.decode(errors="replace").split("\n")[:-1]
        if not lines:
            raise InputError(
                f"there is no commit after {after} up to {upto}. Name the older one first.", where
            )
        return {commit: subject for commit, _, subject in (line.partition(" ") for line in lines)}

    @contextmanager
    def _opened(self, where: Where) -> Iterator[Path]:
        """A remote one is cloned, since `ls-remote` knows no names such as main~1."""
        if self.is_local and Path(self.address).is_dir():
            yield Path(self.address)
            return
        with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
            address = restored(self.address, self.passwords)
            answer = git("clone", "--quiet", "--bare", "--", address, ".", folder=Path(scratch))
            if answer.returncode:
                problem = f"cannot ask {self.address} for its commits: {complaint(answer)}."
                raise InputError(f"{problem} Check the address.", where)
            yield Path(scratch)

    def _resolved(self, ref: str, folder: Path, where: Where) -> str:
        # For a `git` source, origin is the repository itself.
        name = ref if self.ref is None else ref.removeprefix("origin/")
        if not name.startswith("-"):
            if commit := object_named(f"{name}^{{commit}}", folder):
                return commit
            if str(folder) != self.address and not git("fetch", "origin", name, folder=folder).returncode:
                return object_named("FETCH_HEAD^{commit}", folder)
        fix = "Check the name."
        is_shallow = git("rev-parse", "--is-shallow-repository", folder=folder)
        if is_shallow.returncode:
            raise InputError(f"git cannot read {self.address}: {complaint(is_shallow)}.", where)
        if is_shallow.stdout.strip() == b"true":
            fix = f"It is a shallow clone. `git fetch --unshallow origin '{_ALL_BRANCHES}'` gets the rest."
        raise InputError(f'{self.address} has no commit "{ref}". {fix}', where)


def git_address(entry: Text, options: Mapping[str, str], finder: Finder) -> str:
    address = expanded(entry, options)
    return address if re.match(r"[^/]+:", address) else str(finder.path("address", entry, address))


def logins_from_the_shell(application: Application, options: Mapping[str, str]) -> Passwords:
    """Return the source's address with the variables of the shell that its login names."""
    entry = (application.source.git or application.source.url) if application.source else None
    if not entry or not (names := mentioned(login := login_of(entry))):
        return {}
    for name in sorted(names):
        if name in options:
            raise InputError(
                f"the address takes its login from the option {name}, whose value every table would show. "
                "Remove the option, and name a variable of your shell here, such as $CI_TOKEN.",
                entry.where,
            )
    return {f"://{login}@": f"://{os.path.expandvars(login)}@"}
