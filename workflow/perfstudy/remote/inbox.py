"""The snapshots that a machine has been sent. Only bytes that it has in none of them cross the network."""

import os
import shutil
import time
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from perfstudy.inputs.folders import BYTECODE
from perfstudy.remote import places
from perfstudy.remote.channel import Channel
from perfstudy.sharing.packer import prepare_root
from perfstudy.store import files, snapshots
from perfstudy.store.snapshots import Snapshot

ROOT = places.OWN / "inputs"
_ARRIVED = ROOT / ".arrived"  # by checksum, so that a cut connection loses one file at most
_KEPT = 24 * 3600  # seconds since its last use, for a snapshot that no campaign names


def receive(channel: Channel, names: Sequence[str]) -> None:
    prepare_root(ROOT)
    with places.locked():
        channel.send([name for name in names if not _is_intact(name)])
        if missing := {name: Snapshot.model_validate(each) for name, each in channel.receive().items()}:
            _assemble(missing, _origins(channel, missing))
        for name in names:
            _listing(name).touch()


def remove_unused(in_use: Container[str]) -> None:
    for listing in ROOT.glob("*.json"):
        is_old = listing.stat().st_mtime < time.time() - _KEPT
        if is_old and listing.stem not in in_use and listing.stem.endswith(_read(listing.stem).digest):
            _discard(listing.stem)
            listing.unlink()


def _discard(name: str) -> None:
    """Remove a snapshot. What has been added to it, such as a program's output, moves to NAME.left-TIME."""
    folder, snapshot = ROOT / name, _read(name)
    for each in (*snapshot.files, *snapshot.links):
        with suppress(OSError):
            (folder / each).unlink()
    for parent, _, _ in os.walk(folder, topdown=False):
        if Path(parent).name == BYTECODE:
            shutil.rmtree(parent)
        with suppress(OSError):
            Path(parent).rmdir()
    if folder.exists():
        folder.rename(ROOT / f"{name}.left-{time.time_ns()}")


def _origins(channel: Channel, missing: Mapping[str, Snapshot]) -> dict[str, Path]:
    """Return a file for each checksum, and ask for those that are nowhere here."""
    wanted = {file.sha256 for snapshot in missing.values() for file in snapshot.files.values()}
    _ARRIVED.mkdir(exist_ok=True)
    origins = {path.name: path for path in _ARRIVED.iterdir()}
    for listing in ROOT.glob("*.json"):
        for name, file in _read(listing.stem).files.items():
            if file.sha256 in wanted and snapshots.is_untouched(path := ROOT / listing.stem / name, file):
                origins[file.sha256] = path
    channel.send(lacking := sorted(wanted - origins.keys()))
    for sha256 in lacking:
        origins[sha256] = _ARRIVED / sha256
        with files.replacing(origins[sha256]) as draft:
            channel.receive_file(draft)
    return origins


def _assemble(missing: Mapping[str, Snapshot], origins: Mapping[str, Path]) -> None:
    """All are complete before any replaces a damaged one, whose other files may be among the origins."""
    try:
        for name, snapshot in missing.items():
            shutil.rmtree(_ARRIVED / name, ignore_errors=True)
            paths = {each: origins[file.sha256] for each, file in snapshot.files.items()}
            snapshots.assemble(snapshot, _ARRIVED / name, paths.__getitem__)
        for name, snapshot in missing.items():
            _discard(name)
            (_ARRIVED / name).rename(ROOT / name)
            files.write(_listing(name), snapshot.model_dump_json())
    finally:
        shutil.rmtree(_ARRIVED, ignore_errors=True)


def _listing(name: str) -> Path:
    return ROOT / f"{name}.json"


def _read(name: str) -> Snapshot:
    return files.read(Snapshot, _listing(name)) or Snapshot()


def _is_intact(name: str) -> bool:
    snapshot = _read(name)
    is_listed = name.endswith(snapshot.digest) and (ROOT / name).is_dir()
    return is_listed and snapshots.is_intact(snapshot, ROOT / name, harmless=BYTECODE)
