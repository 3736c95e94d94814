"""Gives a machine back the runs that it has lost, as to a purge, and that a laptop still holds."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from perfstudy.store import archive, merge
from perfstudy.store.files import size_of
from perfstudy.store.layout import Store
from perfstudy.store.record import RAN_TO_ITS_END

# By a run's hash: when it started, and its files that have content.
Held = Mapping[str, tuple[float, list[str]]]


def held(store: Store) -> Held:
    found = {}
    for digest in store.hashes("runs"):
        attempt = store.standing("runs", digest)
        if attempt and attempt.record.ending in RAN_TO_ITS_END:
            paths = (path for path in attempt.folder.rglob("*") if path.is_file() and path.stat().st_size)
            names = [str(path.relative_to(attempt.folder)) for path in paths]
            found[digest] = attempt.record.started, names
    return found


def lacking(store: Store, theirs: Held) -> list[str]:
    """Return the runs of which this store has only an earlier attempt, a part, or nothing."""
    found = []
    for digest, (started, names) in theirs.items():
        attempt = store.standing("runs", digest)
        if not attempt or not attempt.record.ending:
            found.append(digest)
            continue
        is_whole = all(size_of(attempt.folder / name) for name in names)
        if attempt.record.started < started or (attempt.record.started == started and not is_whole):
            found.append(digest)
    return found


def pack(store: Store, digests: Iterable[str], file: Path) -> None:
    attempts = filter(None, (store.standing("runs", digest) for digest in digests))
    paths = (path for attempt in attempts for path in attempt.folder.rglob("*") if path.is_file())
    archive.write(file, [], {str(path.relative_to(store.folder.parent)): path for path in paths})


def add(results: Path, machine: str, file: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".perfstudy-", dir=results) as scratch:
        Path(scratch, "store").mkdir()
        archive.extract(file, Path(scratch, "store"))
        merge.restore(Store(results, machine), Store(Path(scratch), machine))
