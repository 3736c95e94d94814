"""Score-P's profile.cubex, or the table that `scorep-score -r` makes of it."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from perfstudy.readers._files import find_one, head, reading, text
from perfstudy.readers._tally import CallPath, Tally, host_kind
from perfstudy.readers.profile import Profile, RegionKind

VERSION = 2

_PARADIGMS: dict[str, RegionKind] = {"io": "io", "cuda": "api", "hip": "api", "opencl": "api"}
# Filter mark, type, buffer size, visits, seconds, percent, time per visit, region.
_SCORE_ROW = re.compile(
    r"^[-+*\t ]*+([A-Z]++) ++[\d,]++ ++([\d,]++) ++([\d.]++) ++[\d.]++ ++[\d.]++ ++(.+)", re.M
)


def read(path: Path) -> Profile:
    file = find_one(path, "profile.cubex", "*.cubex", "*.txt")
    with reading(file, "a Score-P profile"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Cube 4.8 writes wrong tar checksums, which do no harm
        if b"\0" not in head(file, 512):
            return _from_score(text(file))
        from pycubexr import CubexParser

        with CubexParser(file) as cube:
            return _from_cube(cube)


def _from_cube(cube: Any) -> Profile:
    tally, nodes = Tally(), list(_call_paths(cube))
    time, visits = (cube.get_metric_values(cube.get_metric_by_name(name)) for name in ("time", "visits"))
    by_rank = _locations(cube)
    host_seconds = 0.0
    for node, path in nodes:
        seconds = np.maximum(time.cnode_values(node, convert_to_exclusive=True), 0)
        entered = visits.cnode_values(node, convert_to_exclusive=True)
        kind = _PARADIGMS.get(cube.get_region(node).paradigm) or host_kind(path[-1])
        for (rank, on_device), locations in by_rank.items():
            own, calls = float(seconds[locations].sum()), int(entered[locations].sum())
            if own or calls:
                tally.add("gpu" if on_device else kind, path[-1], own, calls, rank=rank)
            host_seconds += 0 if on_device else own
        tally.stack(path, float(seconds.sum()))
    _add_counters(cube, nodes, tally)
    tally.count_mpi_share(host_seconds)
    return tally.profile(host_seconds)


def _call_paths(cube: Any) -> Iterator[tuple[Any, CallPath]]:
    pending: list[tuple[Any, CallPath]] = [(node, ()) for node in reversed(cube.get_root_cnodes())]
    while pending:
        node, callers = pending.pop()
        path = (*callers, str(cube.get_region(node).name))
        yield node, path
        pending += ((child, path) for child in node.get_children())


def _locations(cube: Any) -> dict[tuple[int, bool], list[int]]:
    """Group the locations by rank and by whether they are GPU streams. pycubexr has no public API for it."""
    by_rank: dict[tuple[int, bool], list[int]] = {}
    for group in cube._anchor_result.system_tree_nodes[0].all_location_groups():
        for location in group.all_locations():
            on_device = location.type.lower().startswith(("gpu", "accelerator"))
            by_rank.setdefault((int(group.rank), on_device), []).append(location.id)
    return dict(sorted(by_rank.items()))


def _add_counters(cube: Any, nodes: list[tuple[Any, CallPath]], tally: Tally) -> None:
    """Add PAPI events, bytes sent and the like, for each region alone and for the whole run."""
    from pycubexr.utils.exceptions import MissingMetricError

    for metric in cube.all_metrics():
        if metric.name in ("time", "visits") or metric.data_type not in ("UINT64", "DOUBLE"):
            continue
        try:
            values = cube.get_metric_values(metric, cache=False)
        except MissingMetricError:  # a metric that is zero everywhere is not stored
            continue
        unit = {"bytes": "B", "sec": "s"}.get(metric.units, "")
        for node, path in nodes:
            if value := float(values.cnode_values(node, convert_to_exclusive=True).sum(dtype=float)):
                tally.count(path[-1], metric.name, value, unit)
                tally.count("", metric.name, value, unit)


def _from_score(table: str) -> Profile:
    rows = [(group, n, float(time), name.strip()) for group, n, time, name in _SCORE_ROW.findall(table)]
    groups = {group: seconds for group, _, seconds, name in rows if name == group}
    if not groups.get("ALL"):
        raise ValueError("it is neither a Cube archive nor a scorep-score table with any time in it")
    tally = Tally()
    regions = [row for row in rows if row[0] != row[3]] or [row for row in rows if row[0] != "ALL"]
    for group, visits, seconds, name in regions:
        tally.add("mpi" if group == "MPI" else "cpu", name, seconds, int(visits.replace(",", "")))
    if "MPI" in groups:
        tally.count("", "mpi_time", groups["MPI"], "s")
        tally.count("", "mpi_share", groups["MPI"] / groups["ALL"])
    return tally.profile(groups["ALL"])
