"""Finding and removing the steps that no study and no live job uses."""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from perfstudy.store import record
from perfstudy.store.layout import ATTEMPT, KINDS
from perfstudy.store.manifest import Manifest


def unused_steps(machine_folder: Path, manifests: Iterable[Manifest], submitted: set[str]) -> list[Path]:
    """`submitted` are the hashes of the steps in live jobs. The caller holds the machine's lock."""
    used: set[str] = set()
    for found in manifests:
        used.update(found.dependencies, *(entry.runs for entry in found.entries))
    # Nothing says what a job needs once its study has changed, so then all builds and sources stay.
    kinds = KINDS if submitted <= used else ("runs",)
    used |= submitted
    folders = (folder for kind in kinds for folder in machine_folder.glob(f"{kind}/*"))
    return sorted(f for f in folders if (named := ATTEMPT.fullmatch(f.name)) and named["hash"] not in used)


def size_of(folder: Path) -> int:
    return sum(Path(parent, name).lstat().st_size for parent, _, files in os.walk(folder) for name in files)


def remove(folder: Path) -> None:
    for name in (record.RECORD, record.CONFIGURE_RECORD):  # first, so that half a step never counts as done
        (folder / name).unlink(missing_ok=True)
    for parent, _, _ in os.walk(folder):
        with suppress(PermissionError):  # it is a colleague's
            Path(parent).chmod(stat.S_IRWXU)  # some builds leave folders read-only
    shutil.rmtree(folder)
