"""Adds imported results to a store. No file of a step is ever replaced."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from perfstudy.spec.errors import InputError
from perfstudy.store import manifest
from perfstudy.store.layout import ATTEMPT, Attempt, Kind, Store
from perfstudy.store.lock import Lock
from perfstudy.store.manifest import Manifest
from perfstudy.store.ownership import OutputFolder

_Supersedes = Callable[[Attempt, Attempt], bool]


def merge(results: Path, staged: Path, manifests: Sequence[Manifest], names: Mapping[str, str]) -> int:
    """Move the steps from `staged` to `results`, and count the new runs. `names` renames machines."""
    joined = [_joined(results, _renamed(each, names.get(each.machine, each.machine))) for each in manifests]
    OutputFolder(results / manifests[0].study).claim()
    added = 0
    with ExitStack() as locks:
        for each in joined:
            locks.enter_context(Lock(results / "store" / each.machine, "an import"))
        for theirs, ours in zip(manifests, joined, strict=True):
            added += _move_steps(staged, theirs, Store(results, ours.machine), _supersedes)
            manifest.write(results, ours)
    return added


def follow(results: Path, staged: Path, theirs: Manifest) -> int:
    """Like `merge`, for a machine that we drive. What stands there now stands here, even a failure."""
    with Lock(results / "store" / theirs.machine, "an import"):
        added = _move_steps(staged, theirs, Store(results, theirs.machine), lambda *_: True)
        manifest.write(results, theirs)
    return added


def restore(store: Store, staged: Store) -> None:
    """Add runs that the store once had. A driver may be at work in it, and nothing that it uses changes."""
    for digest in staged.hashes("runs"):
        _add(store, staged, "runs", digest, lambda *_: True)


def _move_steps(staged: Path, theirs: Manifest, store: Store, supersedes: _Supersedes) -> int:
    source = Store(staged, theirs.machine)
    for digest, dependency in theirs.dependencies.items():
        _add(store, source, dependency.kind, digest, supersedes)
    runs = (digest for entry in theirs.entries for digest in entry.runs)
    return sum(_add(store, source, "runs", digest, supersedes) for digest in runs)


def _add(store: Store, source: Store, kind: Kind, digest: str, supersedes: _Supersedes) -> bool:
    """Move a step from `source`, and return whether it became a new attempt."""
    ours, theirs = store.standing(kind, digest), source.standing(kind, digest)
    if not theirs:
        return False
    if ours and ours.record.notes.items() >= theirs.record.notes.items():
        # It was imported before, perhaps without its raw data.
        for file in [file for file in theirs.folder.rglob("*") if file.is_file()]:
            _move_unless_taken(file, ours.folder / file.relative_to(theirs.folder))
        return False
    if ours and not supersedes(theirs, ours):
        return False
    named = ATTEMPT.fullmatch(theirs.folder.name)
    assert named is not None
    _move_unless_taken(theirs.folder, store.new_folder(kind, digest, named["slug"]))
    return True


def _supersedes(theirs: Attempt, ours: Attempt) -> bool:
    """A success beats a failure, and the later beats the earlier, but nothing beats a success made here."""
    if ours.record.ending == "ok" and ours.made_here:
        return False
    new, old = ((one.record.ending == "ok", one.record.started) for one in (theirs, ours))
    return new > old


def _move_unless_taken(source: Path, target: Path) -> None:
    if not target.exists() or (target.is_file() and not target.stat().st_size):  # a purge may empty a file
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)


def _renamed(found: Manifest, machine: str) -> Manifest:
    def rename(part: Any) -> Any:
        """Rename the machine in selectors, so that they still match."""
        if isinstance(part, list):
            return [machine if item == found.machine else rename(item) for item in part]
        return {key: rename(value) for key, value in part.items()} if isinstance(part, dict) else part

    rules = [rename(each.model_dump()) for each in found.rules]
    foreign = {"imported": True, "sent": None}
    return Manifest.model_validate({**dict(found), "machine": machine, "rules": rules, **foreign})


def _joined(results: Path, theirs: Manifest) -> Manifest:
    """Return their manifest, plus the cases that only ours has."""
    store, path = Store(results, theirs.machine), manifest.path_of(results, theirs.study, theirs.machine)
    if not path.exists():
        return theirs
    ours = manifest.read(path)
    entries, kept = theirs.by_key(), []
    for own in ours.entries:
        other = entries.get(ours.key_of(own))
        changed = other is not None and other.runs[0] != own.runs[0]
        attempt = store.latest("runs", own.runs[0]) if changed else None
        if (attempt and attempt.made_here) or ours.node.cpu_model != theirs.node.cpu_model:
            raise InputError(
                f"this store has other results of {ours.study} on a machine named {ours.machine}. "
                "Import these under a new name, with --as MACHINE."
            )
        if other is None or (not changed and len(own.runs) > len(other.runs)):
            kept.append(own)
    return theirs.joined(ours, kept)
