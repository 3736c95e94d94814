"""A raw perf.data, or what `perf script` prints, with or without call stacks; one file for each rank."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfstudy.readers import _loops
from perfstudy.readers._files import find, head, open_text, reading
from perfstudy.readers._perf_script import CallStack, Frame, StackSample, samples
from perfstudy.readers._programs import ProgramFailed, lines_of
from perfstudy.readers._tally import Tally
from perfstudy.readers._threads import work_of
from perfstudy.readers.profile import Loop, Profile, RankTime

VERSION = 9

_MOST_RANKS_FOR_LOOPS = 16
_CLOCKS = (r"(cpu|task)-clock", r"(?<![\w-])(cpu-|ref-)?cycles(?![\w.-])")  # the preferred one first
_ASLEEP = 0.02  # seconds without a sample, after which a thread outside MPI is taken to have slept


@dataclass
class _Thread:
    """A thread's wall time between MPI_Init and MPI_Finalize, and the part of it inside MPI.

    Samples alone understate that part: a waiting rank polls through system calls, which perf may not
    sample for an ordinary user. So all the time between two samples inside MPI counts.
    """

    last: float
    elapsed: float = 0.0
    in_mpi: float = 0.0
    was_in_mpi: bool = False
    calls_mpi: bool = False
    finalized: bool = False
    gaps: list[float] = field(default_factory=list)  # the first few

    def see(self, time: float, leaf: Frame) -> None:
        gap, self.last = max(0.0, time - self.last), time
        if gap and len(self.gaps) < 1000:
            self.gaps.append(gap)
        if self.finalized:
            return
        self.elapsed += gap
        self.finalized = leaf.name == "MPI_Finalize"
        self.calls_mpi |= leaf.name.startswith("MPI_")
        inside = leaf.kind == "mpi" and not self.finalized
        if leaf.name.startswith("MPI_Init"):
            self.elapsed, self.in_mpi, inside = 0.0, 0.0, False
        elif inside:
            self.in_mpi += gap if self.was_in_mpi else min(gap, _ASLEEP)
        self.was_in_mpi = inside


@dataclass
class _Event:
    # By thread: the time, the stack and the period of each sample.
    recorded: dict[str, list[tuple[float, CallStack, int]]] = field(default_factory=lambda: defaultdict(list))
    threads: dict[str, _Thread] = field(default_factory=dict)
    periods: dict[CallStack, int] = field(default_factory=lambda: defaultdict(int))
    has_periods: bool = True

    def see(self, sample: StackSample) -> None:
        own = self.recorded[sample.thread]
        stack = _repaired(sample.stack, own[-1][1] if own else None)
        period = 1 if sample.period is None else sample.period
        own.append((sample.time or 0.0, stack, period))
        self.periods[stack] += period
        self.has_periods &= sample.period is not None
        if sample.time is not None:
            if sample.thread not in self.threads:
                self.threads[sample.thread] = _Thread(sample.time)
            self.threads[sample.thread].see(sample.time, stack[-1])


@dataclass
class _Rank:
    file: Path
    event: str = ""  # that gives the times
    time: RankTime = RankTime(0.0)  # noqa: RUF009 - it is frozen
    callers: Sequence[_Thread] = ()  # of MPI
    regions: Mapping[str, str] = field(default_factory=dict)  # the function of each that does not name it


def read(path: Path) -> Profile:
    tally, ranks = Tally(), []
    files = find(path, "*.stacks", "*.perf", "*.script", "*.txt", "*.data", "*.data.[0-9]*")
    texts = [file for file in files if file.suffix != ".data"]
    for file in [file for file in texts if file.suffix == ".stacks"] or texts or files:
        # A rank that only sleeps has no samples.
        if len(files) > 1 and file.with_suffix(".addresses").is_file() and not file.stat().st_size:
            tally.add_rank(file)
            ranks.append(_Rank(file))
            continue
        with reading(file, "perf's data, or the output of `perf script`"):
            ranks.append(_read_rank(_samples_of(file), tally, file))
    callers = [thread for rank in ranks for thread in rank.callers]
    if elapsed := sum(thread.elapsed for thread in callers):
        tally.count("", "mpi_share", sum(thread.in_mpi for thread in callers) / elapsed)
    else:
        tally.count_mpi_share()
    profile = replace(tally.profile(), rank_times=tuple(rank.time for rank in ranks))
    try:
        return replace(profile, loops=_loops_of(ranks, tally.seconds("cpu", "mpi")))
    except (ProgramFailed, OSError):
        return replace(profile, left_out=("no-binutils",) if profile.regions else ())


def _samples_of(file: Path) -> Iterator[StackSample]:
    if head(file).startswith(b"PERFILE"):
        yield from samples(_perf_script(file, "-F", "-cpu,-symoff"))
    else:
        with open_text(file) as lines:
            yield from samples(lines)


def _perf_script(raw: Path, *options: str) -> Iterator[str]:
    """Without --force, perf refuses the file of another user."""
    return lines_of("perf", "script", "--force", "-i", raw.absolute(), *options)


def _read_rank(recorded: Iterable[StackSample], tally: Tally, file: Path) -> _Rank:
    """One event gives the times. Each other one becomes counters, in its own unit."""
    events: dict[str, _Event] = defaultdict(_Event)
    for sample in recorded:
        events[sample.event or "cpu-clock"].see(sample)
    if not events:
        return _Rank(file)
    name = next((name for clock in _CLOCKS for name in events if re.search(clock, name)), None)
    if name is None:
        raise ValueError(
            f"its samples count {', '.join(events)}, which is no time; record with `-e cpu-clock`"
        )
    clock = events.pop(name)
    count = sum(map(len, clock.recorded.values()))
    tally.samples += count
    if "-clock" in name and clock.has_periods:
        scale = 1e-9
    elif gaps := [gap for thread in clock.threads.values() for gap in thread.gaps]:
        scale = statistics.median(gaps) * count / sum(clock.periods.values())  # at a steady rate
    else:
        raise ValueError(f"its samples count {name} and have no times; record with `-e cpu-clock`")
    regions = _functions_of_regions(clock.periods)
    named = {stack: _renamed(stack, regions) for stack in clock.periods}
    for stack, period in clock.periods.items():
        tally.add(stack[-1].kind, named[stack][-1].name, period * scale, rank=file)
        tally.stack((frame.name for frame in named[stack]), period * scale)
    for other, event in events.items():
        for stack, period in event.periods.items():
            for region in ("", stack[-1].name):
                tally.count(region, other, period, "" if event.has_periods else "samples")
    callers = [thread for thread in clock.threads.values() if thread.calls_mpi]
    return _Rank(file, name, _time_of(clock, callers, named, scale), callers, regions)


def _time_of(
    clock: _Event, callers: Sequence[_Thread], named: Mapping[CallStack, CallStack], scale: float
) -> RankTime:
    main = max(callers or clock.threads.values(), key=lambda thread: thread.elapsed, default=_Thread(0.0))
    if not clock.threads or max(map(len, named)) < 2:  # only stacks tell a region from serial work
        return RankTime(main.elapsed, main.in_mpi)
    threads = {
        thread: [(time, named[stack], period * scale) for time, stack, period in own]
        for thread, own in clock.recorded.items()
    }
    return RankTime(main.elapsed, main.in_mpi, work=work_of(threads))


def _functions_of_regions(stacks: Iterable[CallStack]) -> dict[str, str]:
    """An older Clang numbers its regions. The first thread's stacks show which function starts each."""
    starters = defaultdict[str, set[str]](set)
    for stack in stacks:
        starter = ""
        for frame in stack:
            if frame.is_outlined and frame.name.startswith("."):
                starters[frame.name].update(filter(None, [starter]))
            elif frame.place in ("program", "library") and frame.name != "_start":
                starter = frame.name
    return {region: " or ".join(sorted(own)) for region, own in starters.items() if own}


def _renamed(stack: CallStack, names: Mapping[str, str]) -> CallStack:
    if not names:
        return stack
    return CallStack(frame._replace(name=names.get(frame.name, frame.name)) for frame in stack)


def _loops_of(ranks: Sequence[_Rank], seconds: float) -> tuple[Loop, ...]:
    """Of many ranks, some that are spread evenly stand for all."""
    periods, recorded = Counter[tuple[_loops.Site, ...]](), 0.0
    sampled = [rank for rank in ranks if rank.event]
    for rank in sampled[:: 1 + (len(sampled) - 1) // _MOST_RANKS_FOR_LOOPS or 1]:
        listed, raw = rank.file.with_suffix(".addresses"), rank.file.with_suffix(".data")
        raw = raw if raw.is_file() else rank.file
        if listed.is_file():
            with open_text(listed) as lines:
                periods += _loops.sites_in(lines, rank.event)
        elif head(raw).startswith(b"PERFILE"):
            periods += _loops.sites_in(_perf_script(raw, *_loops.FIELDS, "--max-stack", "6"), rank.event)
        else:
            return ()
        recorded = max(recorded, raw.stat().st_mtime)
    names = {region: name for rank in ranks for region, name in rank.regions.items()}
    return tuple(
        replace(
            loop,
            function=names.get(loop.function, loop.function),
            places=tuple(
                replace(each, function=names.get(each.function, each.function)) for each in loop.places
            ),
        )
        for loop in _loops.loops_of(periods, seconds, recorded)
    )


def _repaired(stack: CallStack, previous: CallStack | None) -> CallStack:
    """Reuse the previous stack where perf failed to unwind out of sched_yield, in which MPI waits."""
    if previous and previous[-1].kind == "mpi" and len(stack) <= 2 and stack[-1].name.endswith("sched_yield"):
        return previous
    return stack
