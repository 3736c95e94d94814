"""Finds the stored builds and runs that used a file of the user's which has changed since."""

import hashlib
import os
import stat
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path

from perfstudy.formatting import counted, listing
from perfstudy.inputs.folders import BYTECODE
from perfstudy.inputs.programs import CODE_ENDINGS
from perfstudy.plan.steps import Build, Run, Step, with_dependencies
from perfstudy.spec import limits
from perfstudy.spec.errors import InputError, shown
from perfstudy.store import migrate, snapshots
from perfstudy.store.conditions import FILE, LARGE_FILE
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Attempt, Store

_OF_CODE = "code "  # starts the state of a folder in which only code counts
_TOO_LARGE = "too large"  # the state of a folder that a step did not look through


def find(
    runs: Sequence[Run], store: Store, digests: Digests, redone: Container[str] = ()
) -> dict[Step, list[str]]:
    """Return each with what has changed. Raise if that cannot be told, unless it is to be `redone` anyway."""
    state_of, found = cache(partial(_state_of, digests)), dict[Step, list[str]]()
    is_too_large = cache(_is_too_large)
    was_built_in = cache(partial(_was_built_in, store))
    attempts = {step: store.standing(step.kind, step.digest) for step in with_dependencies(runs)}
    edited_at = cache(partial(migrate.edited_at, attempts.values()))
    for step, attempt in attempts.items():
        if not isinstance(step, Build | Run) or not attempt or attempt.record.ending != "ok":
            continue
        changed = []
        for path, then in _used(attempt):
            if then == _TOO_LARGE and is_too_large(path):
                if step.digest not in redone:
                    raise _unwatched(step, path)
            elif state_of(path, then.startswith(_OF_CODE)) not in (then, ""):
                changed.append(shown(path))
        if migrate.is_old(attempt):
            build = step.case.build if isinstance(step, Run) else step
            if migrate.is_of_other_inputs(store, step.digest, attempt) or was_built_in(build):
                changed.append("an input that an earlier perfstudy did not watch")
            changed += [shown(path) for path in step.uses.data if migrate.is_before(attempt, edited_at(path))]
        if changed:
            found[step] = changed
    return found


def notice(outdated: dict[Step, list[str]]) -> Iterator[str]:
    if runs := sum(isinstance(step, Run) for step in outdated):
        changed = listing(dict.fromkeys(name for names in outdated.values() for name in names))
        yield f"Changed since the last run: {changed}, which makes {counted(runs, 'run')} new."


def _used(attempt: Attempt) -> Iterator[tuple[Path, str]]:
    for key, state in attempt.record.notes.items():
        if key.startswith(f"{FILE}./"):
            yield Path(key.removeprefix(f"{FILE}.").replace("%3D", "=")), state


def _is_too_large(folder: Path) -> bool:
    return any(islice(folder.rglob("*"), limits.FILES_BESIDE_A_SCRIPT - 1, None))


def _unwatched(step: Step, folder: Path) -> InputError:
    return InputError(
        f"{step.label} names {shown(folder)}, which is too large to watch (over "
        f"{limits.FILES_BESIDE_A_SCRIPT:,} entries), so its stored result may be out of date. Declare the "
        f"folder, as in `files: {{data: {folder}}}`, and write $data for it. Or name only a part of it."
    )


def _state_of(digests: Digests, path: Path, only_code: bool) -> str:
    """Return what `ps_note_used` would note, or "" if this host cannot see the file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            status = path.stat()
            if status.st_size > LARGE_FILE or snapshots.is_private(path):
                return f"{status.st_size} bytes of {int(status.st_mtime)}"
            return digests.sha256(path)[:16]
        if path.is_dir():
            checksum = hashlib.sha256(b"".join(sorted(_files_in(path, only_code)))).hexdigest()[:16]
            return _OF_CODE + checksum if only_code else checksum
    return ""


def _files_in(folder: Path, only_code: bool) -> Iterator[bytes]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".git", BYTECODE)]
        if Path(parent, "store/format").is_file():
            folders.remove("store")
        for name in names:
            path = Path(parent, name)
            is_wanted = name.endswith(CODE_ENDINGS) if only_code else name != ".git"
            if is_wanted and stat.S_ISREG((status := path.lstat()).st_mode):
                yield os.fsencode(f"{path.relative_to(folder)} {status.st_size} {int(status.st_mtime)}\0")


def _was_built_in(store: Store, build: Build | None) -> bool:
    if not build or not build.source or build.source.source.commands:
        return False
    source = store.standing("sources", build.source.digest)
    commands = f"{build.application.configure}\n{build.application.build}"
    return bool(source and migrate.was_built_in(source, build.source.source.listing, commands))
