"""Caliper's .cali files, whether merged over ranks (as by the `spot` recipe) or one for each."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any

from perfstudy.readers._files import find, open_text, quoted, reading
from perfstudy.readers._tally import CallPath, Tally, exclusive, host_kind
from perfstudy.readers.profile import Profile

VERSION = 2

# An attribute's name lists, from the right, what was done to the timer. Earlier ones are preferred.
_TIMES = [
    "sum#scale#sum#time.duration.ns",
    "sum#sum#time.duration",
    "scale#sum#time.duration.ns",
    "sum#time.duration.ns",
    "sum#time.duration",
    "time.duration.ns",
    "time.duration",
    "sum#inclusive#sum#time.duration",
    "inclusive#sum#time.duration",
    "sum#time.inclusive.duration",
    "avg#inclusive#sum#time.duration",
]
_SCALE = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6, "nsec": 1e-9}


def read(path: Path) -> Profile:
    tally, files, total = Tally(), find(path, "*.cali"), 0.0
    ranks = 0
    for file in files:
        with reading(file, "a .cali file"), open_text(file) as lines:
            from caliperreader import CaliperReader

            reader = CaliperReader()
            reader.read(_checked(lines))
            ranks += int(reader.globals.get("mpi.world.size", 1)) if len(files) == 1 else 1
            total += _read_records(reader, tally, file if len(files) > 1 else None)
    tally.count_mpi_share(total)
    return tally.profile(total, ranks)


def _checked(lines: Iterable[str]) -> Iterator[str]:
    complete = False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if not line.startswith("__rec="):
            raise ValueError(f"line {number} is no Caliper record: {quoted(line)}")
        links = [int(link) for link in re.findall(r"(?<!\\),(?:id|parent)=([^,=]*)", line)]
        if len(set(links)) < len(links):  # the library would follow it for ever
            raise ValueError(f"the node in line {number} is its own parent")
        complete |= line.startswith("__rec=globals")
        yield line
    if not complete:
        raise ValueError("it is cut short: the closing record of globals is missing")


def _read_records(reader: Any, tally: Tally, file_rank: Hashable) -> float:
    """Add the regions, and return all the time recorded, including that outside any region."""
    records = [record for record in reader.records if record.get("spot.channel") != "timeseries"]
    timer = next((name for name in _TIMES if any(name in record for record in records)), None)
    if timer is None:
        raise ValueError("it holds no region times; collect them with CALI_CONFIG=spot")
    scale = _scale(reader, timer)
    times: dict[Hashable, dict[CallPath, float]] = defaultdict(lambda: defaultdict(float))
    calls: dict[tuple[Hashable, CallPath], int] = defaultdict(int)
    outside = 0.0
    for record in records:
        rank, path = record.get("mpi.rank", file_rank), tuple(record.get("path", ()))
        seconds = float(record.get(timer, 0)) * scale
        if not path:
            outside += seconds
            continue
        times[rank][path] += seconds
        calls[rank, path] += int(float(record.get("sum#sum#rc.count", record.get("sum#rc.count", 0))))
        if (mean := record.get("avg#inclusive#sum#time.duration")) and path[-1] not in path[:-1]:
            tally.count(path[-1], "mean_inclusive_seconds", float(mean), "s")
    total = outside
    for rank, paths in times.items():
        own = exclusive(paths) if "inclusive" in timer else paths
        for path, seconds in own.items():
            tally.add(host_kind(path[-1]), path[-1], seconds, calls[rank, path] or None, rank=rank)
            tally.stack(path, seconds)
            total += seconds
    return total


def _scale(reader: Any, timer: str) -> float:
    """Return the factor from the timer's value to seconds summed over ranks."""
    ranks = int(reader.globals.get("mpi.world.size", 1)) if timer.startswith("avg#") else 1
    if "scale#" in timer:
        return ranks
    for name in (timer, timer.rpartition("#")[2]):
        attribute = reader.db.attributes.get(name)
        if attribute and (unit := attribute.get("attribute.unit") or attribute.get("time.unit")):
            return _SCALE[unit] * ranks
    return ranks * (1e-9 if timer.endswith(".ns") else 1.0)
