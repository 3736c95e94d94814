"""Fetches sources on this computer for other machines, which so get one commit and need no internet."""

import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from perfstudy.plan import git
from perfstudy.plan.repository import SHORT, Repository
from perfstudy.plan.steps import Fetch, digest_of
from perfstudy.scripts.writer import write_prefetch
from perfstudy.spec.errors import InputError
from perfstudy.store import contents, layout, pins, record
from perfstudy.store.endings import download_fix, error_line, tail
from perfstudy.store.layout import Attempt, Store


class Prefetcher:
    """Unless it `may_fetch`, it tells only what is known already, and writes nothing."""

    def __init__(self, results: Path, tell: Callable[[str], None], may_fetch: bool, refetch: bool = False):
        self._results, self._tell, self.may_fetch = results, tell, may_fetch
        self._moved: set[str] | None = set() if refetch else None
        self._failed: set[Path] = set()
        self._one_at_a_time = threading.Lock()

    def commit(self, source: Fetch) -> str:
        """Return the commit that the source is to have everywhere, or "" if it has none that we know."""
        if source.supply:
            return source.supply.commit
        if not source.git:
            return git.commit_of(source.folder) if source.folder else ""
        if re.fullmatch(rf"[0-9a-f]{{{SHORT},}}", source.ref):
            return source.ref
        store = self._results / "store"
        known = pins.read(store).get(source.unpinned) or self._stored_commit(source)
        commit = known
        if self.may_fetch and (not known or (self._moved is not None and source.unpinned not in self._moved)):
            try:
                commit = Repository(source.git, source.ref, "", source.passwords).commit(source.ref)
            except InputError as error:
                if known:
                    raise
                self._tell(f"Warning: the {source.label} is left to each machine, as this computer {error}")
            if self._moved is not None:
                self._moved.add(source.unpinned)
            if known and commit != known:
                self._tell(f"{source.git} {source.ref} has moved from {known[:SHORT]} to {commit[:SHORT]}.")
        if self.may_fetch and commit:
            layout.create(self._results)
            pins.write(store, pins.read(store) | {source.unpinned: commit})
        return commit

    def fetched(self, source: Fetch, commit: str, complete: bool) -> Attempt | None:
        """Return an earlier fetch. It is `complete` if the application's own commands have run too."""
        folder = self._folder(source, commit, complete)
        attempt = Attempt(folder, record.read(folder / record.RECORD) or record.Record({}))
        return attempt if contents.is_listed(attempt) and not any(contents.lost(attempt)) else None

    def fetch(self, source: Fetch, commit: str, complete: bool) -> Attempt | None:
        with self._one_at_a_time:
            folder = self._folder(source, commit, complete)
            if self.may_fetch and folder not in self._failed and not self.fetched(source, commit, complete):
                self._tell(f"Doing the {source.label} on this computer.")
                self._run(replace(source, commit=commit, commands=source.commands * complete), folder)
            return self.fetched(source, commit, complete)

    def _run(self, source: Fetch, folder: Path) -> None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            with (draft / "log").open("wb") as log:
                command = ["bash", str(write_prefetch(source, draft))]
                done = subprocess.run(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=git.environment()
                )
            (draft / "prefetch.sh").unlink()  # it may have a password
            if done.returncode:
                lines = tail(draft / "log")
                cause = "; ".join(filter(None, [error_line(lines), download_fix("\n".join(lines))]))
                self._tell(f"Warning: the {source.label} failed on this computer: {cause}")
                self._failed.add(folder)
            else:
                contents.write(draft, "source")
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)

    def _folder(self, source: Fetch, commit: str, complete: bool) -> Path:
        origin = [source.git, source.inside, commit[:SHORT]] if source.git else source.sha256 or source.digest
        commands = complete and source.commands and [source.commands, dict(source.variables)]
        return self._results / ".fetched" / digest_of(origin=origin, commands=commands)

    def _stored_commit(self, source: Fetch) -> str:
        """Return the commit that a machine without ssh has taken."""
        for folder in sorted(self._results.glob("store/*/")):
            first = Store(self._results, folder.name).standing("sources", source.unpinned)
            if commit := pins.read(folder).get(source.unpinned) or (first and first.record["commit"]):
                return commit
        return ""
