"""Whether a stored environment, source or build is still fit for use."""

import os
from pathlib import Path

from perfstudy.plan.steps import Build, Environment, Fetch, Run, Step
from perfstudy.spec import shell
from perfstudy.store import contents, packages
from perfstudy.store.layout import Attempt, Store


def finished(store: Store, step: Step) -> Attempt | None:
    """Return the attempt that made the step. Its files may have been damaged since."""
    attempt = store.standing(step.kind, step.digest)
    if attempt is None or attempt.record.ending != "ok":
        return None
    if isinstance(step, Environment):
        present = (step.prefix / packages.READY).exists()
    elif isinstance(step, Build):  # it holds absolute paths, so one from a moved store is of no use
        present = attempt.record["folder"] == str(attempt.folder) and (attempt.folder / "build").is_dir()
    else:
        present = (attempt.folder / "source").is_dir()
    return attempt if present else None


def usable(store: Store, step: Step) -> Attempt | None:
    """Like `finished`, but look at every file. A build must also be younger than those that it links to."""
    attempt = finished(store, step)
    if attempt is None or any(contents.lost(attempt)):
        return None
    if isinstance(step, Environment):
        return attempt if packages.is_whole(step.prefix) else None
    if isinstance(step, Fetch):
        return attempt if contents.is_listed(attempt) or _equals_its_origin(step, attempt) else None
    needed = (store.standing(need.kind, need.digest) for need in step.needs if isinstance(need, Build))
    return attempt if all(_started(need) <= _started(attempt) for need in needed if need) else None


def lacks_program(store: Store, run: Run) -> bool:
    """A build of the first release has no list of its files, so its program must stand for them."""
    attempt = run.case.build and finished(store, run.case.build)
    if not attempt or contents.is_listed(attempt):
        return False
    folders = {name: str(attempt.folder / name) for name in ("build", "prefix")}
    word = shell.command(run.case.application.run).program.replace('"', "")
    program = Path(shell.expanded(word, run.case.variables | folders))
    return (
        program.is_relative_to(attempt.folder) and "$" not in str(program) and not contents.size_of(program)
    )


def was_built_in(attempt: Attempt, listed: set[str] | None) -> bool:
    """Whether a source of the first release holds compiled files, or any that the fetch did not copy."""
    root = attempt.folder / "source"
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
        for path in (Path(parent, name) for name in names if not Path(parent, name).is_symlink()):
            if path.suffix == ".o" or (listed is not None and str(path.relative_to(root)) not in listed):
                return True
            if os.access(path, os.X_OK | os.R_OK):
                with path.open("rb") as file:
                    if file.read(4) == b"\x7fELF":
                        return True
    return False


def _equals_its_origin(source: Fetch, attempt: Attempt) -> bool:
    if not source.folder or not source.listing:
        return True
    copy = attempt.folder / "source"
    for name in source.listing.files:
        size = contents.size_of(copy / name)
        if size != (source.folder / name).stat().st_size and not (size and source.commands):
            return False
    return all((copy / name).is_dir() for name in source.listing.folders)


def _started(attempt: Attempt) -> float:
    return attempt.record.number("started") or 0
