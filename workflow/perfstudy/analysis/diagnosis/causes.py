"""The causes that stand out in a case, each with its evidence."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import exp
from statistics import fmean

from perfstudy.analysis.diagnosis.efficiency import Diagnosis
from perfstudy.analysis.diagnosis.loops import PlacedLoop
from perfstudy.analysis.diagnosis.losses import computing, waits_in
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.statistics import FEWEST, sample_of
from perfstudy.grouping import grouped, summed
from perfstudy.readers.profile import Work
from perfstudy.store.placement import crowded

_LEAST = 0.1  # of the time, below which nothing is a cause
_LEAST_GROWTH = 0.2  # it rests on two runs, and a processor's clock falls a little as more cores work
_LEAST_SCALAR = 0.3
_BUSY = 0.1  # of the time without a core, from which a slow repeat is no exception
_STRAGGLER = 10  # scatters of the other repeats, by which it is slower than they
_CROWDED = 1.25  # threads that want each core
_SMALL_MESSAGE = 8192  # bytes, below which latency counts more than bandwidth
_USUAL_VECTOR_BITS = 128


@dataclass(frozen=True)
class Cause:
    kind: str  # a cause's name, or "growth", which has several
    share: float  # of the run's time, which removing it could save at most
    facts: Mapping[str, object] = field(default_factory=dict)
    weight: float = 0.0  # if it is less than its share


def noise_of(diagnosis: Diagnosis, exposed: float = 0.5) -> float:
    """Return the share of the time that one run could lose by chance, going by the repeats.

    Chance may slow a core by twice the repeats' scatter. `exposed` is the part of that which could be taken
    for the loss: all if the others' wait for that core looks like it, and half if only its size changes.
    """
    if not (plain := diagnosis.timed.plain_times):
        return _LEAST
    slowed = 1 - exp(-2 * plain.scatter)
    if plain.n >= FEWEST and plain.values[0] > 0 and queued(diagnosis) < _BUSY:
        # One straggler, such as a cold first run, matters only as far as the profiled run straggled too.
        rest = sample_of(plain.values[:-1])
        if plain.values[-1] > rest.values[-1] * exp(_STRAGGLER * rest.scatter):
            itself = 1 - rest.median / (diagnosis.ranks.elapsed or 1)
            slowed = min(slowed, max(1 - exp(-2 * rest.scatter), itself))
    return max(_LEAST, exposed * slowed)


def queued(diagnosis: Diagnosis) -> float:
    """Return the largest share of the time for which a thread had no core."""
    return max(time.queued for time in diagnosis.timed.rank_times)


def noise_in_waiting(diagnosis: Diagnosis) -> float:
    """Return how long ranks could wait for each other by chance, also for one that has no core."""
    ranks = diagnosis.timed.ranks
    # If they take turns at being slow, none waits during its own turn.
    return max(noise_of(diagnosis, 1 - 1 / ranks if ranks > 1 else 1), _waiting_for_cores(diagnosis))


def _waiting_for_cores(diagnosis: Diagnosis) -> float:
    return min(0.7, 2 * queued(diagnosis))


def causes_of(diagnosis: Diagnosis) -> list[Cause]:
    """Threads that share cores wait for each other in every way, so that hides the other parallel causes."""
    parallel = [*_oversubscribed(diagnosis)] or [
        cause
        for find in (_rank_imbalance, _communication, _serial, _thread_imbalance, _contention)
        for cause in find(diagnosis)
    ]
    return [*parallel, *_io(diagnosis), *_scalar(diagnosis)]


def _oversubscribed(diagnosis: Diagnosis) -> Iterator[Cause]:
    timed = diagnosis.timed
    counts = [time.crowding for time in timed.rank_times if time.crowding]
    if not counts:
        for ranks in grouped(diagnosis.case.placement, lambda rank: rank.host).values():
            if found := crowded(ranks, timed.threads):
                counts.append((len(found[0]) * timed.threads, len(found[1])))
    threads, cores = max(counts, key=lambda pair: pair[0] / pair[1], default=(0, 1))
    if threads >= _CROWDED * cores:
        node = timed.run.manifest.node.cores
        on_a_node = timed.ranks / diagnosis.case.key.count("nodes")
        fitting = int(node / on_a_node) if node and on_a_node * timed.threads > node else None
        facts = {"threads": threads, "cores": cores, "node_cores": node, "fitting_threads": fitting}
        yield Cause("oversubscribed", 1 - cores / threads, facts)


def _rank_imbalance(diagnosis: Diagnosis) -> Iterator[Cause]:
    times = diagnosis.timed.rank_times
    seconds = [*map(computing, times)]
    busiest, idlest = seconds.index(max(seconds)), seconds.index(min(seconds))
    # On a busy host, a rank can be late only because it had no core.
    running = [each * (1 - time.queued) for each, time in zip(seconds, times, strict=True)]
    on_a_core = diagnosis.ranks.elapsed * (1 - times[busiest].queued)
    of_its_own = (running[busiest] - fmean(running)) / (on_a_core or 1)
    excess = _excess(diagnosis, busiest)
    # Chance can slow a rank, but not give it a function that the others do not run.
    least = _LEAST if excess["is_alone"] else noise_of(diagnosis, 1 - 1 / len(times))
    if diagnosis.ranks.imbalance >= least and (excess["is_alone"] or of_its_own >= least):
        facts = {"ranks": [idlest, busiest], "seconds": [seconds[idlest], seconds[busiest]]}
        yield Cause("rank-imbalance", diagnosis.ranks.imbalance, facts | excess)


def _excess(diagnosis: Diagnosis, rank: int) -> dict[str, object]:
    """Name the function that this rank spends most in beyond the others, if it explains much of the gap."""
    profile = diagnosis.sampled or diagnosis.timed
    by_rank = [time.work.functions if time.work else {} for time in profile.rank_times]
    if not any(by_rank):
        regions = [region for region, _ in profile.regions("cpu") if region.by_rank]
        by_rank = [{each.name: each.by_rank[index] for each in regions} for index in range(profile.ranks)]
    others = by_rank[:rank] + by_rank[rank + 1 :]
    if others and rank < len(by_rank):
        usual = {name: fmean(other.get(name, 0) for other in others) for name in by_rank[rank]}
        excess = {name: seconds - usual[name] for name, seconds in by_rank[rank].items()}
        name = _largest([excess])
        if name is not None and excess[name] >= diagnosis.ranks.imbalance * diagnosis.ranks.elapsed / 3:
            return {"region": name, "is_alone": usual[name] < 0.1 * by_rank[rank][name]}
    return {"region": None, "is_alone": False}


def _communication(diagnosis: Diagnosis) -> Iterator[Cause]:
    timed, share = diagnosis.timed, diagnosis.ranks.communication
    if timed.ranks > 1 and share >= noise_in_waiting(diagnosis):
        calls = [each for each, _ in timed.regions("mpi") if not re.match("MPI_(Init|File|Fin)", each.name)]
        # What even the least delayed rank spends in a call is not due to imbalance.
        call = max(calls, key=lambda region: min(region.by_rank or [region.seconds]), default=None)
        name, count = (call.name, call.calls) if call else (None, None)
        sent = sum(each.value for each in timed.counters if (each.region, each.name) == (name, "bytes"))
        size = sent / count if sent and count else None
        facts = {
            "region": name,
            "calls": None if count is None else round(count / timed.ranks),
            "bytes": size,
            "seconds_per_call": call.seconds / count if call and count else None,
            "is_small": size is not None and size < _SMALL_MESSAGE,
        }
        yield Cause("communication", share, facts)


def _works(profile: Profiled | None) -> list[Work]:
    return profile.works if profile else []


def _largest(parts: Iterable[Mapping[str, float]]) -> str | None:
    totals = summed(item for part in parts for item in part.items())
    return max(totals, key=totals.__getitem__, default=None)


def _serial(diagnosis: Diagnosis) -> Iterator[Cause]:
    if diagnosis.sampled and diagnosis.threads.serial >= noise_of(diagnosis):
        facts = {
            "threads": diagnosis.timed.threads,
            "serial_share": diagnosis.sampled.counter("serial_share"),
            "region": _largest(work.serial for work in _works(diagnosis.sampled)),
        }
        yield Cause("serial", diagnosis.threads.serial, facts)


def _thread_imbalance(diagnosis: Diagnosis) -> Iterator[Cause]:
    losses, threads, works = diagnosis.threads, diagnosis.timed.threads, _works(diagnosis.sampled)
    by_chance = max(noise_of(diagnosis, 1 - 1 / threads), losses.sampling_error, queued(diagnosis) / 2)
    if losses.imbalance >= by_chance:
        region = _largest(waits_in(work, threads) for work in works) or ""
        seconds = max((work.parallel[region] for work in works if region in work.parallel), key=max)
        facts = {
            "region": None if region == "its threads" else region,
            "threads": threads,
            "seconds": [sum(seconds) / threads, max(seconds)],
        }
        yield Cause("thread-imbalance", losses.imbalance, facts)


def _contention(diagnosis: Diagnosis) -> Iterator[Cause]:
    reference, threads, works = diagnosis.reference, diagnosis.timed.threads, _works(diagnosis.sampled)
    facts: dict[str, object] = {"threads": threads, "locking": diagnosis.threads.locking, "reference": None}
    # The least growth allows for the scatter already, which contention itself makes large.
    if reference and diagnosis.least_growth >= max(_LEAST_GROWTH, _waiting_for_cores(diagnosis)):
        case = diagnosis.case
        scale = case.key.cores / reference.case.key.cores if case.rules.scaling == "weak" else 1
        before = ({n: -scale * s for n, s in work.functions.items()} for work in _works(reference.sampled))
        now = [work.functions for work in works]
        facts |= {
            "reference": reference.case,
            "work_ratio": diagnosis.working / max(1e-6, diagnosis.working - diagnosis.growth),
            "region": _largest([*now, *before]) if now and reference.sampled else None,
        }
        # The wait for the slowest thread would shrink with the work.
        share = diagnosis.growth * (1 + diagnosis.threads.imbalance / diagnosis.working)
        # More ranks may also repeat each other's work, which looks the same.
        yield Cause("contention" if threads > reference.timed.threads else "growth", share, facts)
    elif diagnosis.threads.locking >= max(_LEAST_GROWTH, noise_in_waiting(diagnosis)):
        regions = ({name: sum(own) for name, own in work.parallel.items()} for work in works)
        yield Cause("contention", diagnosis.threads.locking, facts | {"region": _largest(regions)})


def _io(diagnosis: Diagnosis) -> Iterator[Cause]:
    times = diagnosis.timed.rank_times
    rank = max(range(len(times)), key=lambda index: times[index].in_io)
    if diagnosis.ranks.io >= noise_of(diagnosis):
        facts = {"ranks": [rank], "seconds": times[rank].in_io, "calls": times[rank].io_calls}
        yield Cause("io", diagnosis.ranks.io, facts)


def _scalar(diagnosis: Diagnosis) -> Iterator[Cause]:
    if not (sampled := diagnosis.sampled) or sampled.is_thin or diagnosis.uses_gpus:
        return
    loops = [each for each in sampled.loops if _could_be_vectorised(each)]
    # Their share of the work, and then of the time in which the ranks compute and do not sleep.
    work = sum(sum(each.functions.values()) for each in sampled.works) or sampled.host_seconds
    on_a_core = diagnosis.ranks.elapsed * max(0.1, 1 - queued(diagnosis))
    computed = min(diagnosis.ranks.computing, work / sampled.ranks / on_a_core)
    shares = [computed * each.loop.seconds / work for each in loops]
    if sum(shares) >= max(_LEAST_SCALAR, noise_of(diagnosis)):
        bits, first = sampled.cpu_vector_bits or _USUAL_VECTOR_BITS, loops[0]
        saved = sum(
            share * (1 - each.loop.element_bits / bits) for share, each in zip(shares, loops, strict=True)
        )
        facts = {
            "loop": first,
            "region": first.function,
            "count": len(loops),
            "loop_share": min(1.0, sum(shares)),
            "vector_bits": bits,
            "knows_cpu": bool(sampled.cpu_vector_bits),
            "setting": better_flags(diagnosis.case.values, first),
        }
        # Memory often holds a vectorised loop back, so measured losses of the same size come first.
        yield Cause("scalar", min(saved, 0.99), facts, weight=sum(shares) / 2)


def _could_be_vectorised(placed: PlacedLoop) -> bool:
    """A loop on a few variables is a recurrence, and an installed library is not the user's to change."""
    loop = placed.loop
    is_ours = bool(loop.flags or placed.source)
    return is_ours and loop.vector_bits == 0 and 0 < loop.element_bits <= 64 and loop.walks_memory


def better_flags(values: Mapping[str, str], placed: PlacedLoop) -> str | None:
    """If a variable of the case holds the loop's -O flag, return the --set that makes it vectorise."""
    for name, value in values.items():
        if placed.loop.flags and placed.loop.flags[0] in (words := value.split()):
            kept = [word for word in words if not re.match(r"-O[0-3gsz]?$|-march=|-fno-.*vectorize", word)]
            return f"--set {name}={shlex.quote(' '.join(['-O3', '-march=native', *kept]))}"
    return None
