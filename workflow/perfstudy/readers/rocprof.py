"""rocprof's tables, with one NAME for each rank: NAME.csv lists dispatches; NAME.*stats.csv hold sums."""

from pathlib import Path

from perfstudy.csv_rows import rows
from perfstudy.readers import _rocm
from perfstudy.readers._files import find, reading
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile, RegionKind

VERSION = 2

_KINDS: dict[str, RegionKind] = {
    ".stats": "gpu",
    ".copy_stats": "copy",
    ".hip_stats": "api",
    ".hsa_stats": "api",
}
_TIMESTAMPS = {"dispatchns", "beginns", "endns", "completens", "durationns"}
_WHAT = "a rocprof table"


def read(path: Path) -> Profile:
    tally, files, dispatches = Tally(), find(path, "*.csv"), []
    for file in files:
        suffix = Path(file.stem).suffix
        rank = file.parent / (file.stem.removesuffix(suffix) if suffix in _KINDS else file.stem)
        overlaps_hip = suffix == ".roctx_stats" or (suffix == ".hsa_stats" and _has(files, rank, "hip_stats"))
        if overlaps_hip and path.is_dir():
            continue
        with reading(file, _WHAT):
            first = next(rows(file, "TotalDurationNs", "KernelName"), None)
            if first is None:
                continue
            if "KernelName" not in first:
                for name, seconds, calls in _rocm.statistics(file):
                    tally.add(_KINDS.get(suffix) or _rocm.kind_by_name(name), name, seconds, calls, rank=rank)
                continue
            dispatches.append(file)
            if "EndNs" in first and not _has(files, rank, "stats"):
                for row in rows(file, "KernelName"):
                    seconds = (row.integer("EndNs") - row.integer("BeginNs")) / 1e9
                    tally.add("gpu", row.text("KernelName"), seconds, 1, rank=rank)
    _rocm.add_counters(tally, dispatches, _WHAT, _readings)
    return tally.profile()


def _has(files: list[Path], rank: Path, table: str) -> bool:
    return Path(f"{rank}.{table}.csv") in files


def _readings(file: Path) -> _rocm.CounterValues:
    """Yield the counters, which stand between the column `obj` and the timestamps."""
    for row in rows(file, "KernelName"):
        for counter in row.header[row.columns.get("obj", len(row.header)) + 1 :]:
            if counter.lower() not in _TIMESTAMPS:
                yield row.text("KernelName"), counter, row.number(counter)
