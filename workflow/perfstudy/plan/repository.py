"""The git repository of an application's source: its commits, by name and by range."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.plan.git import git
from perfstudy.plan.steps import digest_of
from perfstudy.spec import limits, lookup, parcel
from perfstudy.spec.application import Application
from perfstudy.spec.errors import NOWHERE, InputError, Where, shown
from perfstudy.spec.passwords import Passwords, hidden, login_of, restored
from perfstudy.spec.ranges import Commits
from perfstudy.spec.shell import expanded, mentioned
from perfstudy.spec.tree import Text
from perfstudy.store import pins
from perfstudy.store.endings import download_fix

_ALL_BRANCHES = "+refs/heads/*:refs/remotes/origin/*"
SHORT = 12  # digits of a commit as a variable's value


@dataclass(frozen=True)
class Repository:
    address: str
    ref: str | None = None  # of a `git` source; a `path` source is a working tree
    inside: str = ""  # where a `path` source lies in its repository
    passwords: Passwords = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, application: Application, options: Mapping[str, str], passwords: Passwords) -> "Repository":
        source, fix = application.source, "Give it a `git` source, or a `path` in a repository."
        if source and source.git:
            return cls(
                git_address(source.git, options),
                expanded(source.ref or "HEAD", options),
                "",
                {**passwords, **logins_from_the_shell(application, options)},
            )
        if not source or not source.path:
            raise InputError(f"{application.name} has no commits to compare. {fix}", application.name.where)
        path = lookup.path_of("address", source.path, os.path.expandvars(expanded(source.path, options)))
        folder = next(each for each in (path, *path.parents) if each.is_dir())
        answer = git("rev-parse", "--show-toplevel", folder=folder)
        if answer.returncode:
            raise InputError(f"{shown(path)} is not in a git repository. {fix}", source.path.where)
        top = os.fsdecode(answer.stdout).removesuffix("\n")
        return cls(top, None, "" if str(path) == top else os.path.relpath(path, top))

    @property
    def is_local(self) -> bool:
        return self.address.startswith("/")

    def commit(self, ref: str, where: Where = NOWHERE) -> str:
        with self._opened(where) as folder:
            return self._resolved(ref, folder, where)

    def log(self, after: str, upto: str, where: Where, last: int | None = None) -> dict[str, str]:
        """Return the subject of each commit by first parent, the oldest first. `after` may be ""."""
        with self._opened(where) as folder:
            ends = [
                self._resolved(upto, folder, where),
                *(f"^{self._resolved(r, folder, where)}" for r in [after] if r),
            ]
            most = f"--max-count={min(last or limits.RUNS, limits.RUNS)}"
            answer = git(
                "log",
                "--first-parent",
                "--reverse",
                "--no-show-signature",
                "--format=%H %s",
                most,
                *ends,
                "--",
                folder=folder,
            )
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
                words = hidden(answer.stderr.decode(errors="replace")).strip().partition("\n")[0]
                fix = "; ".join(filter(None, ["Check the address", download_fix(words)]))
                raise InputError(f"cannot ask {self.address} for its commits: {words}. {fix}.", where)
            yield Path(scratch)

    def _resolved(self, ref: str, folder: Path, where: Where) -> str:
        def parsed(name: str) -> str:
            return (
                git("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}", folder=folder)
                .stdout.decode()
                .strip()
            )

        # For a `git` source, origin is the repository itself.
        name = ref if self.ref is None else ref.removeprefix("origin/")
        if not name.startswith("-"):
            if commit := parsed(name):
                return commit
            if str(folder) != self.address and not git("fetch", "origin", name, folder=folder).returncode:
                return parsed("FETCH_HEAD")
        fix = "Check the name."
        if git("rev-parse", "--is-shallow-repository", folder=folder).stdout.strip() == b"true":
            fix = f"It is a shallow clone. `git fetch --unshallow origin '{_ALL_BRANCHES}'` gets the rest."
        raise InputError(f'{self.address} has no commit "{ref}". {fix}', where)


def git_address(entry: Text, options: Mapping[str, str]) -> str:
    address = expanded(entry, options)
    return address if re.match(r"[^/]+:", address) else str(lookup.path_of("address", entry, address))


def logins_from_the_shell(application: Application, options: Mapping[str, str]) -> Passwords:
    """Return the source's address with the variables of the shell that its login names."""
    entry = application.source and (application.source.git or application.source.url)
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


class CommitLists:
    """The commits of a sweep. Those of a remote repository stay until --refetch, as a ref's commit does."""

    def __init__(self, results: Path, refetch: bool = False) -> None:
        self._folder = results / "store"
        self._known: dict[str, str] = {}
        self._to_pin: set[str] = set()
        self._refetch = refetch
        self.listed: dict[str, dict[str, str]] = {}  # as a parcel's index has them

    def of(self, application: Application, commits: Commits, passwords: Passwords) -> dict[str, str]:
        name = digest_of(application=application.name, commits=commits, last=commits.last)
        file = commits.where.file or commits.where.study
        supplied = parcel.index_of(file).commits.get(name) if file else None
        self.listed[name] = supplied or self._asked(application, commits, passwords)
        return self.listed[name]

    def _asked(self, application: Application, commits: Commits, passwords: Passwords) -> dict[str, str]:
        repository = Repository.of(application, application.variables, passwords)
        key = digest_of(git=repository.address, commits=commits, last=commits.last)
        self._to_pin |= set() if repository.is_local else {key}
        if key not in self._known:
            self._known[key] = "" if self._refetch else pins.read(self._folder).get(key, "")
        if not self._known[key]:
            after, _, upto = commits.rpartition("..")
            log = repository.log(after.rstrip("."), upto or "HEAD", commits.where, commits.last)
            self._known[key] = "\n".join(f"{commit[:SHORT]} {subject}" for commit, subject in log.items())
        return {line[:SHORT]: line[SHORT + 1 :] for line in self._known[key].split("\n")}

    def save(self) -> None:
        if self._to_pin:
            self._folder.mkdir(parents=True, exist_ok=True)
            pins.write(
                self._folder, pins.read(self._folder) | {key: self._known[key] for key in self._to_pin}
            )
