"""Carrying a study's results to another machine."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from perfstudy.results.extraction import files_of
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.spec.errors import InputError, Where
from perfstudy.store import archive, layout, merge
from perfstudy.store.archive import Member
from perfstudy.store.layout import Store
from perfstudy.store.manifest import Manifest
from perfstudy.store.outgoing import Outgoing
from perfstudy.store.paths import share_with_group


def export(results: Results, file: Path, raw: bool) -> int:
    """Write the archive and count its runs."""
    archive.write(file, *for_others(results, raw))
    return len(ended(results))


def for_others(results: Results, raw: bool) -> tuple[list[Manifest], dict[str, Member], int]:
    """Return an export's manifests and files, without what is private, and their size."""
    runs, folders = ended(results), {str(results.folder.parent)}
    for run in runs:
        above = Path(run.outcome.attempt.record["folder"] if run.outcome.attempt else "").parents
        # The results folder, and the `ssh.folder` around it.
        folders.update(str(each) for each in above[3 : 5 if run.manifest.sent else 4] if each.name)
    outgoing, (manifests, paths) = Outgoing(folders), contents_of(results, runs, raw)
    size = sum(path.stat().st_size for path in paths.values())
    return [*map(outgoing.manifest, manifests)], outgoing.members(paths), size


def ended(results: Results) -> list[RunResult]:
    return [run for run in results.runs if run.status != "pending" and run.outcome.attempt]


def contents_of(
    results: Results, runs: Iterable[RunResult], raw: bool
) -> tuple[list[Manifest], dict[str, Path]]:
    """Return an archive's manifests and files. Of builds and sources it holds only records and logs."""
    folders = ((run, run.outcome.attempt.folder) for run in runs if run.outcome.attempt)
    paths = [path for run, folder in folders for path in _files_of(run, folder, raw)]
    manifests = []
    for found in results.manifests:
        entries = [run.entry for run in results.runs if run.manifest is found and run.repeat == 1]
        manifests.append(found.narrowed(entries))
        store = Store(results.folder.parent, found.machine)
        paths.append(store.folder / layout.RENAMED)
        for digest, dependency in manifests[-1].dependencies.items():
            if (attempt := store.standing(dependency.kind, digest)) and attempt.record.ending:
                paths += attempt.folder.iterdir()
    root = results.folder.parent / "store"
    regular = (
        path
        for path in paths
        if path.is_file() and not path.is_symlink() and not path.name.startswith(layout.PRIVATE)
    )
    return manifests, {str(path.relative_to(root)): path for path in regular}


def _files_of(run: RunResult, folder: Path, raw: bool) -> Iterator[Path]:
    run.save_profile()
    if raw:
        yield from folder.rglob("*")
        return
    yield from folder.iterdir()
    for file in run.rules.files_read(run.attributes):
        found = (path for work in folder.glob("work*") for path in files_of(file, run.attributes, work))
        paths = (Path(os.path.normpath(path)) for path in found)
        yield from (path for path in paths if path.is_relative_to(folder))


@contextmanager
def staged(file: Path, results: Path) -> Iterator[tuple[Path, list[Manifest]]]:
    """Unpack an archive into a results folder of its own, and yield that with the manifests."""
    layout.check_format(results)
    share_with_group(results)
    # On the store's file system, so that steps arrive by rename, and without creating anything in it.
    nearby = next(folder for folder in (results, *results.parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".perfstudy-import-", dir=nearby) as folder:
        Path(folder, "store").mkdir()
        yield Path(folder), archive.unpack(file, Path(folder, "store"))


def import_(file: Path, results: Path, machine: str | None) -> tuple[str, int]:
    """Return the study's name and the number of runs that are new."""
    with staged(file, results) as (folder, manifests):
        if machine and len(manifests) > 1:
            machines = " and ".join(each.machine for each in manifests)
            message = f"the archive holds {machines}. Export one of them, with --machine."
            raise InputError(message, Where(option="--as"))
        names = {manifests[0].machine: machine} if machine else {}
        return manifests[0].study, merge.merge(results, folder, manifests, names)
