"""The folder of the tool diagnose, which holds the files of perf, mpi and usage, where those worked."""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from perfstudy.readers import mpi, perf, usage
from perfstudy.readers._files import open_text, reading, text
from perfstudy.readers._remarks import explained
from perfstudy.readers.profile import Counter, Profile, RankTime, Region, Unreadable

VERSION = 1000 * (perf.VERSION + mpi.VERSION + usage.VERSION) + 2

# By the processor's flag, the widest first.
_VECTOR_BITS = {"avx512f": 512, "avx": 256, "sse2": 128, "asimd": 128}


def read(path: Path) -> Profile:
    used, left_out = usage.read(path), []
    if not (path / "cpu-flags").is_file():
        raise Unreadable(f"{path}: this is not the folder that the tool diagnose wrote")
    sampled = timed = Profile()
    if not (path / "use-perf").exists():
        left_out.append("no-perf")
    elif any(file.stat().st_size for file in path.glob("*.stacks")):
        sampled = perf.read(path)
    if any(path.glob("mpi-timer.*.json")):
        timed = mpi.read(path)
    elif (used.ranks or 1) > 1:
        left_out.append("no-mpi-timer")
    processes = [_processes(path / f"wait-timer.{rank}.jsonl") for rank in range(used.ranks or 1)]
    if not all(processes):
        left_out.append("no-wait-timer")
    loops = sampled.loops
    if (path / "remarks").is_file():
        with open_text(path / "remarks") as lines:
            loops = explained(loops, lines)
    flags = text(path / "cpu-flags").split()
    counters = {(each.region, each.name): each for part in (used, sampled, timed) for each in part.counters}
    return replace(
        sampled,
        regions=_regions(sampled, timed),
        counters=tuple(counters.values()),
        host_seconds=None if sampled.regions else timed.host_seconds,
        ranks=used.ranks,
        rank_times=_rank_times(path, used.counters, timed.rank_times, sampled.rank_times, processes),
        loops=loops,
        cpu_vector_bits=next((bits for flag, bits in _VECTOR_BITS.items() if flag in flags), None),
        left_out=(*left_out, *sampled.left_out),
    )


def _regions(sampled: Profile, timed: Profile) -> tuple[Region, ...]:
    """MPI's times are the timer's, which also sees a rank that sleeps while it waits."""
    if not timed.rank_times:
        return sampled.regions
    return (*(region for region in sampled.regions if region.kind != "mpi"), *timed.regions)


def _processes(file: Path) -> list[dict[str, Any]]:
    """Return what the wait timer wrote for each process of a rank."""
    if not file.is_file():
        return []
    with reading(file, "the wait timer's output"):
        return [json.loads(line) for line in text(file).splitlines()]


def _rank_times(
    path: Path,
    used: tuple[Counter, ...],
    timed: tuple[RankTime, ...],
    sampled: tuple[RankTime, ...],
    processes: list[list[dict[str, Any]]],
) -> tuple[RankTime, ...]:
    elapsed = {each.region: each.value for each in used if each.name == "elapsed"}
    crowding = _crowding(path, processes)
    times = []
    for rank, own in enumerate(processes):
        whole = elapsed[f"rank {rank}"]
        by_samples = sampled[rank] if len(sampled) == len(processes) else RankTime(whole)
        time = timed[rank] if timed else RankTime(whole)
        if not timed and by_samples.in_mpi:
            time = by_samples
        time = replace(time, work=by_samples.work)
        if own:
            # Processes that run side by side would count twice.
            in_io = min(time.elapsed, max(process["io_nanoseconds"] for process in own) / 1e9)
            queued = max((waited for process in own for _, waited in process["threads"]), default=0) / 1e9
            calls = sum(process["io_calls"] for process in own)
            time = replace(
                time, in_io=max(time.in_io, in_io), io_calls=time.io_calls or calls, queued=queued / whole
            )
        times.append(replace(time, crowding=crowding.get(rank)))
    return tuple(times)


def _crowding(path: Path, processes: list[list[dict[str, Any]]]) -> dict[int, tuple[float, int]]:
    """Return for each rank how many threads wanted its CPUs on average, and how many CPUs those are."""
    on_hosts = defaultdict[str, dict[int, tuple[float, frozenset[int]]]](dict)
    for rank, own in enumerate(processes):
        if own and (busiest := max(own, key=_demand))["cpus"]:
            host = json.loads(text(path / f"usage.{rank}.json"))["host"]
            longest = max(process["nanoseconds"] for process in own)
            on_hosts[host][rank] = _demand(busiest) / longest, frozenset(busiest["cpus"])
    return {
        rank: (sum(demand for demand, others in ranks.values() if others <= cpus), len(cpus))
        for ranks in on_hosts.values()
        for rank, (_, cpus) in ranks.items()
    }


def _demand(process: dict[str, Any]) -> int:
    return sum(ran + waited for ran, waited in process["threads"])
