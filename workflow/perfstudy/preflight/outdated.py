"""Finds the stored builds and runs that used a file or variable of the user's which has changed since."""

import hashlib
import os
import stat
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path

from perfstudy.formatting import counted, listing
from perfstudy.grouping import gathered
from perfstudy.inputs.folders import BYTECODE
from perfstudy.inputs.named_paths import CODE_ENDINGS, is_the_sites, is_the_users
from perfstudy.plan.steps import Build, Run, Step, with_dependencies
from perfstudy.spec import limits
from perfstudy.spec.errors import InputError, shown
from perfstudy.store import migrate, snapshots, variables
from perfstudy.store.conditions import FILE, LARGE_FILE
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Attempt, Store, edited_at
from perfstudy.store.record import RECORD, Record, read

_OF_CODE = "code "  # starts the state of a folder in which only code counts
_TOO_LARGE = "too large"  # the state of a folder that a step did not look through
_WRITTEN = "written"  # the kind of note for a file that changed during the step
_NEW = "new"  # its value if the step made the file
_ABSENT = "absent"  # the kind of note for a file that a command named, and that was not there


def find(
    runs: Sequence[Run], store: Store, digests: Digests, redone: Container[str] = ()
) -> dict[Step, list[str]]:
    """Return each with what has changed. Raise if that cannot be told, unless it is to be `redone` anyway."""
    state_of, found = cache(partial(_state_of, digests)), dict[Step, list[str]]()
    is_too_large = cache(_is_too_large)
    was_built_in = cache(partial(_was_built_in, store))
    attempts = {step: store.standing(step.kind, step.digest) for step in with_dependencies(runs)}
    edit_time = cache(partial(edited_at, attempts.values()))
    has_appeared = cache(partial(_has_appeared, store, attempts))
    saved = _saved_meanwhile(attempts, store)
    for step, attempt in attempts.items():
        if not isinstance(step, Build | Run) or not attempt or attempt.record.ending != "ok":
            continue
        elsewhere = _found_elsewhere(step, attempt, state_of, is_too_large)
        changed = [shown(path) for path in (*saved[step], *elsewhere)]
        changed += [shown(path) for path in attempt.record.by_path(_ABSENT) if has_appeared(path)]
        changed += _changed_variables(attempt.record)
        for path, then in attempt.record.by_path(FILE).items():
            if then == _TOO_LARGE and is_too_large(path):
                if step.digest not in redone:
                    raise _unwatched(step, path)
            elif state_of(path, then.startswith(_OF_CODE)) not in (then, ""):
                changed.append(shown(path))
        if migrate.is_old(attempt):
            build = step.case.build if isinstance(step, Run) else step
            if migrate.is_of_other_inputs(store, step.digest, attempt) or was_built_in(build):
                changed.append("an input that an earlier perfstudy did not watch")
            changed += [shown(path) for path in step.uses.data if migrate.is_before(attempt, edit_time(path))]
        if changed:
            found[step] = changed
    return found


def notice(outdated: dict[Step, list[str]]) -> Iterator[str]:
    if runs := sum(isinstance(step, Run) for step in outdated):
        changed = listing(dict.fromkeys(name for names in outdated.values() for name in names))
        yield f"Changed since the last run: {changed}, which makes {counted(runs, 'run')} new."


def _saved_meanwhile(attempts: Mapping[Step, Attempt | None], store: Store) -> dict[Step, list[Path]]:
    """Return the files that changed during a step or one that it needs, and are not known to be output.

    One is output if it changed in several steps and stood still in none, or in two attempts of one step.
    """
    written = {step: attempt.record.by_path(_WRITTEN) for step, attempt in attempts.items() if attempt}
    times = gathered(each for notes in written.values() for each in notes.items())
    inputs = (
        {path for attempt in attempts.values() if attempt for path in attempt.record.by_path(FILE)}
        if times
        else ()
    )
    outputs = {path for path, each in times.items() if len(set(each)) > 1 and path not in inputs}
    saved: dict[Step, list[Path]] = {}
    mended: dict[Step, dict[Path, float]] = {}  # with the time at which a build was redone for it
    for step, attempt in attempts.items():
        saved[step] = [path for need in step.needs for path in saved.get(need, ())]
        mended[step] = {path: time for need in step.needs for path, time in mended.get(need, {}).items()}
        if attempt:  # an interrupt may have come between that build and this step
            saved[step] += [path for path, time in mended[step].items() if attempt.record.started < time]
            if isinstance(step, Build):
                earlier = _written_earlier(step, attempt, store) - outputs - step.uses.outputs
                mended[step] |= dict.fromkeys(earlier, attempt.record.started)
        for path, time in written.get(step, {}).items():
            if time != _NEW and path not in outputs and path not in step.uses.outputs:
                tries = (read(folder / RECORD) for folder in store.attempts(step.kind, step.digest))
                if sum(path in each.by_path(_WRITTEN) for each in tries if each) < 2:
                    saved[step].append(path)
    return saved


def _written_earlier(build: Build, standing: Attempt, store: Store) -> set[Path]:
    """Return the files that changed during an earlier attempt, and not during this one."""
    folders = (folder for folder in store.attempts(build.kind, build.digest) if folder != standing.folder)
    records = filter(None, (read(folder / RECORD) for folder in folders))
    paths = {path for each in records for path, time in each.by_path(_WRITTEN).items() if time != _NEW}
    return paths - standing.record.by_path(_WRITTEN).keys()


def _found_elsewhere(
    step: Step, attempt: Attempt, state_of: Callable[[Path, bool], str], is_too_large: Callable[[Path], bool]
) -> Iterator[Path]:
    """Yield the files to which today's shell leads, in place of ones with another content."""
    record, uses = attempt.record, step.uses
    origins = [origin for each in with_dependencies([step]) for origin in each.uses.origins]
    if not origins and not uses.library_folders:
        return
    states = record.by_path(FILE)
    pairs = [(Path(record[f"named.{word}"]), now) for word, now in origins]
    pairs = [(then, now) for then, now in pairs if then in states]  # the others were output
    if record["searched"] != uses.searched:
        for then in map(Path, filter(None, record["libraries"].split(":"))):
            offered = (folder / then.name for folder in uses.library_folders)
            if now := next(filter(is_the_users, offered), None):
                pairs.append((then, now))
    for then, now in pairs:
        if now == then or is_the_sites(now):
            continue
        state = states.get(then) or state_of(then, False)
        only_code = state.startswith(_OF_CODE)
        if now.is_dir() and is_too_large(now):
            if not only_code:  # a scratch folder may well be large
                yield now
        elif state_of(now, only_code) != state:
            yield now


def _has_appeared(store: Store, steps: Iterable[Step], path: Path) -> bool:
    """Not if any attempt has made it, be that as output or as a scratch file that a failure has left."""
    tries = (attempt for step in steps for attempt in store.newest_first(step.kind, step.digest))
    return bool(edited_at(tries, path))


def _changed_variables(record: Record) -> Iterator[str]:
    """One that this shell lacks says nothing. Of a path, only the content to which it leads counts."""
    for key, then in record.notes.items():
        kind, _, name = key.partition(".")
        if kind != "shell" or (now := variables.as_expanded(name)) in ("", then):
            continue
        if not then or (variables.can_be_compared(then, now) and not os.environ[name].startswith("/")):
            yield f"${name}"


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
