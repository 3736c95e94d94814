"""Finding and removing the steps that no study and no live job uses."""

import os
import re
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from perfstudy.store import contents, record
from perfstudy.store.layout import ATTEMPT, KINDS, Store, is_step
from perfstudy.store.manifest import Manifest

_LISTED = ("source", "build", "prefix", "profile", "work*")  # the folders whose files a step lists
_OF_A_STEP = re.compile(
    r"(private-)?(run|profile|build|configure|fetch|environment|pass-\d+|inside|commands)\.sh|(configure\.)?record"
    r"|log(\.\d+)?|(setup|tool|configure|warmup)\.log|contents|files|profile\.json|\..+\.\d+"
    r"|source|build|prefix|profile|work(\.\d+)?|warmup|clone|again\.\w{4}"
)


def unused_steps(machine_folder: Path, manifests: Iterable[Manifest], submitted: set[str]) -> list[Path]:
    """`submitted` are the hashes of the steps in live jobs. The caller holds the machine's lock."""
    used: set[str] = set()
    for found in manifests:
        used.update(found.dependencies, *(entry.runs for entry in found.entries))
    # Nothing says what a job needs once its study has changed, so then all builds and sources stay.
    kinds = KINDS if submitted <= used else ("runs",)
    used |= submitted
    folders = (folder for kind in kinds for folder in machine_folder.glob(f"{kind}/*"))
    renamed = Store(machine_folder.parents[1], machine_folder.name).renamed
    unused = (f for f in folders if (named := ATTEMPT.fullmatch(f.name)) and named["hash"] not in used)
    return sorted(folder for folder in unused if is_step(folder) and renamed.get(folder.name) not in used)


def added_files(folder: Path) -> list[str]:
    """Return what somebody has put into a step's folder, such as notes or a plot of its output."""
    added = [path.name for path in folder.iterdir() if not _OF_A_STEP.fullmatch(path.name)]
    if (listed := contents.sizes(folder)) is not None:
        tops = (top for name in _LISTED for top in folder.glob(name))
        found = (str(path.relative_to(folder)) for top in tops for path in top.rglob("*"))
        added += [name for name in found if name not in listed and "__pycache__" not in name]
    return sorted(added)


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def remove(folder: Path) -> None:
    for name in (record.RECORD, record.CONFIGURE_RECORD):  # first, so that half a step never counts as done
        (folder / name).unlink(missing_ok=True)
    for parent, _, _ in os.walk(folder):
        with suppress(PermissionError):  # it is a colleague's
            Path(parent).chmod(stat.S_IRWXU)  # some builds leave folders read-only
    shutil.rmtree(folder)
