"""Where the time of a run's cores went. docs/diagnosis.md gives the formulas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log, sqrt
from statistics import fmean

from perfstudy.readers import Counter, Profile
from perfstudy.readers.profile import RankTime, Work

ON_HOST = ("cpu", "mpi", "io")  # kinds of region
MPI_ITSELF = ("MPI_Init", "MPI_Finalize")  # its own start and end


@dataclass(frozen=True)
class RankLosses:
    """Shares of the longest rank's time."""

    elapsed: float
    communication: float
    imbalance: float  # which would stay if I/O took no time
    io: float  # what the slowest rank would save without it
    computing: float  # the mean rank's time outside MPI and I/O


@dataclass(frozen=True)
class ThreadLosses:
    """Shares of the longest rank's time, on average over the ranks."""

    serial: float
    imbalance: float
    locking: float
    sampling_error: float  # the imbalance that chance could show


def rank_times_of(profile: Profile, threads: int) -> tuple[RankTime, ...]:
    """Return the reader's own, or else what its regions tell of each rank."""
    if profile.rank_times:
        return profile.rank_times
    regions = [each for each in profile.regions if each.by_rank and not each.name.startswith(MPI_ITSELF)]
    on_host = [each.by_rank for each in regions if each.kind in ON_HOST]
    in_mpi = [*map(sum, zip(*(each.by_rank for each in regions if each.kind == "mpi"), strict=False))]
    if len(on_host) > sum(each.kind == "mpi" for each in regions):
        # The sum over several threads is no wall time.
        elapsed: list[float] = [*map(sum, zip(*on_host, strict=False))] if threads == 1 else []
    else:
        elapsed = [profile.host_seconds / len(in_mpi) for _ in in_mpi] if profile.host_seconds else []
    return tuple(RankTime(whole, min(whole, own)) for whole, own in zip(elapsed, in_mpi, strict=False))


def useful(time: RankTime) -> float:
    return max(0.0, time.elapsed - time.in_mpi)


def computing(time: RankTime) -> float:
    return max(0.0, useful(time) - time.in_io)


def rank_losses(times: Sequence[RankTime]) -> RankLosses | None:
    if not (longest := max((time.elapsed for time in times), default=0)):
        return None
    outside, busy = [*map(useful, times)], [*map(computing, times)]
    imbalance = min(max(outside) - fmean(outside), max(busy) - fmean(busy))
    seconds = longest - max(outside), max(0.0, imbalance), max(outside) - max(busy), fmean(busy)
    return RankLosses(longest, *(each / longest for each in seconds))


def thread_losses(times: Sequence[RankTime], threads: int, period: float) -> ThreadLosses | None:
    """`period` is the seconds that one sample stands for."""
    longest = max((time.elapsed for time in times), default=0)
    if threads < 2 or not longest or not any(time.work for time in times):
        return None
    by_rank = [_thread_seconds(time, threads, period) for time in times]
    return ThreadLosses(*(fmean(seconds) / longest for seconds in zip(*by_rank, strict=True)))


def waits_in(work: Work, threads: int) -> dict[str, float]:
    """Return for each parallel region how long its mean thread waits for its slowest."""
    return {name: max(0.0, max(own) - sum(own) / threads) for name, own in work.parallel.items()}


def _thread_seconds(time: RankTime, threads: int, period: float) -> tuple[float, float, float, float]:
    if not (work := time.work):
        return 0.0, 0.0, 0.0, 0.0
    waiting = sum(waits_in(work, threads).values())
    slowest = waiting + sum(map(sum, work.parallel.values())) / threads
    serial = sum(work.serial.values())
    # Samples count CPU time, which a busy host stretches. They also fall in I/O, which has its own share.
    stretch = 1 / (1 - min(0.9, time.queued))
    serial = max(serial - time.in_io, min(serial, computing(time) / stretch - slowest), 0.0)
    stretch = min(stretch, computing(time) / (serial + slowest or 1))
    error = sum(sqrt(2 * log(threads) * max(own) * period) for own in work.parallel.values() if own[1:])
    return (
        stretch * serial * (1 - 1 / threads),
        stretch * waiting,
        stretch * work.locked / threads,
        stretch * error,
    )


def efficiencies(profile: Profile, threads: int | None = None) -> Iterator[Counter]:
    """Yield the counters that run from 0 to 1. Without `threads`, those that were seen to work count."""
    works = [time.work for time in profile.rank_times if time.work]
    threads = threads or max((len(own) for work in works for own in work.parallel.values()), default=1)
    times = rank_times_of(profile, threads)
    if any(time.in_mpi for time in times) and (slowest := max(map(useful, times))):
        mean, longest = fmean(map(useful, times)), max(time.elapsed for time in times)
        yield Counter("", "load_balance", mean / slowest)
        yield Counter("", "communication_efficiency", slowest / longest)
        yield Counter("", "parallel_efficiency", mean / longest)
    parallel = sum(sum(own) for work in works for own in work.parallel.values())
    serial = sum(sum(work.serial.values()) for work in works)
    if threads > 1 and parallel:
        waiting = sum(sum(waits_in(work, threads).values()) for work in works)
        yield Counter("", "thread_balance", parallel / (parallel + threads * waiting))
    if threads > 1 and serial + parallel:
        yield Counter("", "serial_share", serial / (serial + parallel))
    known = [loop for loop in profile.loops if loop.vector_bits is not None]
    if in_loops := sum(loop.seconds for loop in known):
        yield Counter("", "vector_share", sum(loop.seconds for loop in known if loop.vector_bits) / in_loops)
