"""Which commit a ref stands for. It keeps its commit until --refetch.

store/MACHINE/pins.json     the commits that --refetch has moved that machine's sources to
store/pins.json             the commits that all machines of ssh share, and the commits of each sweep
"""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from perfstudy.inputs.git import SHORT
from perfstudy.inputs.repository import Repository
from perfstudy.spec.ranges import Commits
from perfstudy.store import files
from perfstudy.store.hashes import digest_of
from perfstudy.store.layout import Store


def read(folder: Path) -> dict[str, str]:
    """Return the pinned commits, by each source's unpinned hash. Records stand in for a lost file."""
    with suppress(OSError, ValueError):
        return TypeAdapter(dict[str, str]).validate_json((folder / "pins.json").read_bytes())
    return {}


def add(folder: Path, pins: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files.write(folder / "pins.json", json.dumps(read(folder) | pins, indent=1))


def pinned_hash(unpinned: str, commit: str) -> str:
    return digest_of(source=unpinned, commit=commit) if commit else unpinned


def moved_to(store: Store, unpinned: str) -> str:
    """Return the commit that --refetch has last moved a source to, or "" if it is at its first."""
    if unpinned in (pins := read(store.folder)):
        return pins[unpinned]
    records = [
        attempt.record
        for digest in store.hashes("sources")
        if (attempt := store.standing("sources", digest))
        and attempt.record["commit"]
        and digest == pinned_hash(unpinned, attempt.record["commit"])
    ]
    return max(records, key=lambda record: record.started)["commit"] if records else ""


def move(store: Store, unpinned: str, commit: str) -> None:
    first = store.standing("sources", unpinned)
    is_back_at_first = first and first.record["commit"] == commit
    add(store.folder, {unpinned: "" if is_back_at_first else commit})


def on_any_machine(results: Path, unpinned: str) -> str:
    """Return the commit that was sent through ssh, or else one that a machine here has taken, or ""."""
    if commit := read(results / "store").get(unpinned):
        return commit
    for folder in sorted(results.glob("store/*/")):
        first = Store(results, folder.name).standing("sources", unpinned)
        if commit := read(folder).get(unpinned) or (first.record["commit"] if first else ""):
            return commit
    return ""


class CommitLists:
    """The commits of sweeps. Those of a remote repository stay until --refetch, as a ref's commit does."""

    def __init__(self, results: Path, refetch: bool = False) -> None:
        self._folder, self._refetch = results / "store", refetch
        self._known: dict[str, str] = {}
        self._to_pin: set[str] = set()

    def of(self, repository: Repository, commits: Commits) -> dict[str, str]:
        """Return each commit with its subject."""
        key = digest_of(git=repository.address, commits=commits, last=commits.last)
        if not repository.is_local:
            self._to_pin.add(key)
        if key not in self._known:
            self._known[key] = "" if self._refetch else read(self._folder).get(key, "")
        if not self._known[key]:
            after, _, upto = commits.rpartition("..")
            log = repository.log(after.rstrip("."), upto or "HEAD", commits.where, commits.last)
            self._known[key] = "\n".join(f"{commit[:SHORT]} {subject}" for commit, subject in log.items())
        return {line[:SHORT]: line[SHORT + 1 :] for line in self._known[key].split("\n")}

    def save(self) -> None:
        if self._to_pin:
            add(self._folder, {key: self._known[key] for key in self._to_pin})
