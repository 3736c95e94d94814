"""A hash of all that a report is made from, to tell when it need not be made again."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from perfstudy import __version__
from perfstudy.report import history
from perfstudy.report.options import Options
from perfstudy.results.outcomes import Results
from perfstudy.results.profiles import NORMAL_FORM, RAW


def fingerprint(results: Results, options: Options) -> str:
    digest = hashlib.sha256(ascii(options).encode())
    for part in _parts(results):
        digest.update(ascii(part).encode())
    return digest.hexdigest()


def _parts(results: Results) -> Iterator[object]:
    yield __version__, results.folder, Path.cwd()  # commands in the report are relative to it
    package = Path(__file__).parents[1]
    yield _stamp(package / "labels.py")
    yield from _stamps_in(package / "analysis")
    yield from _stamps_in(package / "report")
    for manifest in results.manifests:
        yield manifest.model_dump_json()
    yield _stamp(results.folder / history.FILE)
    yield _stamp(results.folder.parent / "roofs" / "summary.csv") if results.study != "roofs" else None
    yield from results.builds
    for run in results.runs:
        yield run.digest, run.outcome, run.readings, run.expected
        if not run.plain and (attempt := run.outcome.attempt):
            yield _stamp(attempt.folder / NORMAL_FORM), (attempt.folder / RAW).is_dir()


def _stamps_in(top: Path) -> Iterator[object]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        yield from (_stamp(Path(folder, name)) for name in sorted(names))


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns
