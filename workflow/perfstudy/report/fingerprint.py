"""A hash of all that a report is made from, to tell when it need not be made again."""

import hashlib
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
    sources = [*package.glob("report/**/*.*"), *package.glob("analysis/**/*.py"), package / "labels.py"]
    for file in sorted(sources):
        if file.parent.name != "__pycache__":
            yield _stamp(file)
    for manifest in results.manifests:
        yield manifest.model_dump_json()
    yield _stamp(results.folder / history.FILE)
    yield _stamp(results.folder.parent / "roofs" / "summary.csv") if results.study != "roofs" else None
    yield from results.builds
    for run in results.runs:
        yield run.digest, run.outcome, run.readings, run.expected
        if not run.plain and (attempt := run.outcome.attempt):
            yield _stamp(attempt.folder / NORMAL_FORM), (attempt.folder / RAW).is_dir()


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns
