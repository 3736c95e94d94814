"""Finds the stored builds and runs that used a file of the user's which has changed since."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from perfstudy.formatting import counted, listing
from perfstudy.plan.steps import Build, Run, Step, with_dependencies
from perfstudy.spec.errors import shown
from perfstudy.store import migrate, snapshots
from perfstudy.store.conditions import FILE, LARGE_FILE
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Attempt, Store


def find(runs: Sequence[Run], store: Store, digests: Digests) -> dict[Step, list[str]]:
    """Return each with what has changed."""
    state_of, found = cache(partial(_state_of, digests)), dict[Step, list[str]]()
    was_built_in = cache(partial(_was_built_in, store))
    for step in with_dependencies(runs):
        attempt = store.standing(step.kind, step.digest)
        if not isinstance(step, Build | Run) or not attempt or attempt.record.ending != "ok":
            continue
        changed = [shown(path) for path, then in _used(attempt) if state_of(path) not in (then, "")]
        if migrate.is_old(attempt):
            build = step.case.build if isinstance(step, Run) else step
            if migrate.is_of_other_inputs(store, step.digest, attempt) or was_built_in(build):
                changed.append("an input that an earlier perfstudy did not watch")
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


def _state_of(digests: Digests, path: Path) -> str:
    """Return what `ps_note_used` would note, or "" if this host cannot see the file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            status = path.stat()
            if status.st_size > LARGE_FILE or snapshots.is_private(path):
                return f"{status.st_size} bytes of {int(status.st_mtime)}"
            return digests.sha256(path)[:16]
    return ""


def _was_built_in(store: Store, build: Build | None) -> bool:
    if not build or not build.source or build.source.source.commands:
        return False
    source = store.standing("sources", build.source.digest)
    commands = f"{build.application.configure}\n{build.application.build}"
    return bool(source and migrate.was_built_in(source, build.source.source.listing, commands))
