"""Gives a machine back the runs that it has lost, as to a purge, and that a laptop still holds."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from perfstudy.store import archive, merge
from perfstudy.store.files import size_of
from perfstudy.store.layout import Store

Held = Mapping[
    str, tuple[float, list[str]]
]  # by a run's hash: when it started, and its files that have content


def held(store: Store) -> Held:
    found = {}
    for digest in store.hashes("runs"):
        attempt = store.standing("runs", digest)
        if attempt and attempt.record.ending in ("ok", "failed", "timeout"):
            paths = (path for path in attempt.folder.rglob("*") if path.is_file() and path.stat().st_size)
            names = [str(path.relative_to(attempt.folder)) for path in paths]
            found[digest] = attempt.record.number("started") or 0, names
    return found


def lacking(store: Store, theirs: Held) -> list[str]:
    """Return the runs of which this store has only an earlier attempt, a part, or nothing."""
    found = []
    for digest, (started, names) in theirs.items():
        attempt = store.standing("runs", digest)
        own = attempt.record.number("started") if attempt and attempt.record.ending else None
        is_whole = attempt and all(size_of(attempt.folder / name) for name in names)
        if own is None or own < started or (own == started and not is_whole):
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
