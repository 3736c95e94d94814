"""Fetches sources on this computer for other machines, which so get one commit and need no internet."""

import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from perfstudy.inputs import git, pins
from perfstudy.inputs.git import SHORT
from perfstudy.inputs.repository import Repository
from perfstudy.inputs.resolved import Checkout, Clone, Copy, Download
from perfstudy.plan.steps import Fetch
from perfstudy.scripts.writer import write_prefetch
from perfstudy.spec.errors import InputError
from perfstudy.store import contents, layout, record
from perfstudy.store.endings import download_fix, error_line, tail
from perfstudy.store.hashes import digest_of
from perfstudy.store.layout import Attempt


class Prefetcher:
    """Unless it `may_fetch`, it tells only what is known already, and writes nothing."""

    def __init__(self, results: Path, tell: Callable[[str], None], may_fetch: bool, refetch: bool = False):
        self._results, self.tell, self.may_fetch = results, tell, may_fetch
        self._refetch, self._moved = refetch, set[str]()
        self._failed: set[Path] = set()
        self._one_at_a_time = threading.Lock()

    def commit(self, fetch: Fetch) -> str:
        """Return the commit that the source is to have everywhere, or "" if it has none that we know."""
        match fetch.source.origin:
            case _ if fetch.source.supply:
                return fetch.source.supply.commit
            case Copy(listing=listing) if listing:
                return git.commit_of(listing.root)
            case Checkout(commit=commit):
                return commit
            case Clone(ref=ref) as clone:
                return ref if re.fullmatch(rf"[0-9a-f]{{{SHORT},}}", ref) else self._pinned(fetch, clone)
        return ""

    def _pinned(self, fetch: Fetch, clone: Clone) -> str:
        commit = known = pins.on_any_machine(self._results, clone.unpinned)
        if not self.may_fetch:
            return known
        if not known or (self._refetch and clone.unpinned not in self._moved):
            try:
                commit = Repository(clone.address, clone.ref, fetch.passwords).commit(clone.ref)
            except InputError as error:
                if known:
                    raise
                self.tell(f"Warning: the {fetch.label} is left to each machine, as this computer {error}")
            self._moved.add(clone.unpinned)
            if known and commit != known:
                self.tell(f"{clone.address} {clone.ref} has moved from {known[:SHORT]} to {commit[:SHORT]}.")
        if commit:
            layout.create(self._results)
            pins.add(self._results / "store", {clone.unpinned: commit})
        return commit

    def fetched(self, fetch: Fetch, commit: str, complete: bool) -> Attempt | None:
        """Return an earlier fetch. It is `complete` if the application's own commands have run too."""
        folder = self._folder(fetch, commit, complete)
        attempt = Attempt(folder, record.read(folder / record.RECORD) or record.Record({}))
        return attempt if contents.is_listed(attempt) and not any(contents.lost(attempt)) else None

    def fetch(self, fetch: Fetch, commit: str, complete: bool) -> Attempt | None:
        with self._one_at_a_time:
            folder = self._folder(fetch, commit, complete)
            if self.may_fetch and folder not in self._failed and not self.fetched(fetch, commit, complete):
                self.tell(f"Doing the {fetch.label} on this computer.")
                bare = replace(fetch, source=replace(fetch.source, commands=""))
                self._run(fetch if complete else bare, commit, folder)
            return self.fetched(fetch, commit, complete)

    def _run(self, fetch: Fetch, commit: str, folder: Path) -> None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            with (draft / "log").open("wb") as log:
                command = ["bash", str(write_prefetch(fetch, commit, draft))]
                done = subprocess.run(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=git.environment()
                )
            (draft / "prefetch.sh").unlink()  # it may have a password
            if done.returncode:
                lines = tail(draft / "log")
                cause = "; ".join(filter(None, [error_line(lines), download_fix("\n".join(lines))]))
                self.tell(f"Warning: the {fetch.label} failed on this computer: {cause}")
                self._failed.add(folder)
            else:
                contents.write(draft, "source")
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)

    def _folder(self, fetch: Fetch, commit: str, complete: bool) -> Path:
        source, origin = fetch.source, fetch.source.origin
        if source.is_from_git:
            where = [source.address, origin.inside if isinstance(origin, Checkout) else "", commit[:SHORT]]
        else:
            where = [origin.sha256 if isinstance(origin, Download) else fetch.digest]
        commands = [source.commands, dict(source.variables)] if complete and source.commands else None
        return self._results / ".fetched" / digest_of(origin=where, commands=commands)
