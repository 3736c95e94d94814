"""The database that hpcprof has written since release 2022.10, with every thread and GPU stream."""

import re
from collections import defaultdict
from pathlib import Path

from perfstudy.readers import _hpctoolkit_db as db
from perfstudy.readers._files import find_one, reading
from perfstudy.readers._tally import CallPath, Tally, host_kind
from perfstudy.readers.profile import Profile, RegionKind, Unreadable

VERSION = 2

_WHAT = "part of an HPCToolkit database"
# Seconds per unit of each clock. The preferred clock comes first.
_CLOCKS = {"CPUTIME (sec)": 1.0, "REALTIME (sec)": 1.0, "task-clock": 1e-9, "cpu-clock": 1e-9}
_DEVICE: dict[str, RegionKind] = {"GKER (sec)": "gpu", "GXCOPY (sec)": "copy", "GMSET (sec)": "copy"}
_GPU_METRIC = re.compile(r"G[A-Z]+[: ]")
_NOISE = 1e-9  # the rounding error of an exclusive value, as a fraction of its thread's total

Exclusive = dict[tuple[str, db.CallNode], dict[int, float]]  # values by metric and frame, then by rank


def read(path: Path) -> Profile:
    folder = _database(path)
    with reading(folder / "meta.db", _WHAT):
        meta = db.DatabaseFile(folder / "meta.db", "meta")
        # From release 2025.1 the unit is (s).
        metrics = {key: re.sub(r"\(s\)$", "(sec)", name) for key, name in db.inclusive_metrics(meta).items()}
        frames = db.frames(meta)
    with reading(folder / "profile.db", _WHAT):
        own, threads = _exclusive(db.DatabaseFile(folder / "profile.db", "prof"), metrics, frames)
    if not own:
        raise Unreadable(f"{folder}: hpcrun collected no samples; the run may have been too short")

    tally = Tally()
    measured = {metric.removeprefix("perf::"): metric for metric, _ in own}
    clock, scale = next(((measured[n], scale) for n, scale in _CLOCKS.items() if n in measured), ("", 0))
    if not clock and _DEVICE.keys().isdisjoint(measured):
        raise Unreadable(
            f"{folder}: none of its metrics is a known clock ({', '.join(measured)[:200]}); "
            "add CPUTIME to the events"
        )
    for (metric, frame), by_rank in own.items():
        total = sum(by_rank.values())
        tally.count("", metric, total)
        if metric == clock or metric in _DEVICE:
            calls = _call_path(frame)
            kind = _DEVICE.get(metric) or ("mpi" if "mpi" in map(host_kind, calls) else "cpu")
            for rank, value in by_rank.items():
                tally.add(kind, frame.name, value * (1 if metric in _DEVICE else scale), rank=rank)
            if metric == clock or not clock:
                tally.stack(calls, total * (scale or 1))
        elif not _GPU_METRIC.match(metric):
            tally.count(frame.name, metric, total)
    tally.count("", "thread_profiles", threads)
    tally.count_mpi_share()
    return tally.profile(covered=len({rank for by_rank in own.values() for rank in by_rank}))


def _database(path: Path) -> Path:
    if any(path.glob("*.hpcrun")) and not any(path.rglob("meta.db")):
        raise Unreadable(f"{path}: these are raw measurements; run hpcstruct and hpcprof on them first")
    file = find_one(path, "meta.db", "experiment.xml")
    if file.suffix in (".xml", ".metric-db"):
        raise Unreadable(
            f"{file}: this is the XML database of HPCToolkit before 2022.10; "
            "run a newer hpcprof on the measurements"
        )
    if file.suffix != ".db":
        raise Unreadable(f"{file}: not an HPCToolkit database, which is a folder with meta.db and profile.db")
    return file.parent


def _exclusive(
    profiles: db.DatabaseFile, metrics: dict[int, str], frames: dict[int, db.CallNode]
) -> tuple[Exclusive, int]:
    own: Exclusive = defaultdict(lambda: defaultdict(float))
    count = 0
    for rank, values in db.threads(profiles):
        count += 1
        thread: dict[tuple[str, db.CallNode], float] = defaultdict(float)
        totals: dict[str, float] = defaultdict(float)
        for context, metric_id, value in values:
            if (metric := metrics.get(metric_id)) and (frame := frames.get(context)):
                thread[metric, frame] += value
                if frame.caller:
                    thread[metric, frame.caller] -= value
                else:
                    totals[metric] += value
        for (metric, frame), value in thread.items():
            if value > _NOISE * totals[metric]:
                own[metric, frame][rank] += value
    return own, count


def _call_path(frame: db.CallNode | None) -> CallPath:
    names = []
    while frame:
        names.append(frame.name)
        frame = frame.caller
    return tuple(reversed(names))
