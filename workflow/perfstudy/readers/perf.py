"""What `perf script` prints, with or without call stacks; one file for each rank."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.readers._files import find, open_text, reading, refuse_raw
from perfstudy.readers._perf_script import CallStack, Frame, StackSample, samples
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile

VERSION = 3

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


def read(path: Path) -> Profile:
    tally, callers = Tally(), list[_Thread]()
    files = find(path, "*.stacks", "*.perf", "*.script", "*.txt")
    for file in [file for file in files if file.suffix == ".stacks"] or files:
        with reading(file, "the output of `perf script`"), open_text(file) as lines:
            refuse_raw(file, b"PERFILE", "perf script -i FILE")
            callers += (thread for thread in _read_rank(samples(lines), tally, file) if thread.calls_mpi)
    if elapsed := sum(thread.elapsed for thread in callers):
        tally.count("", "mpi_share", sum(thread.in_mpi for thread in callers) / elapsed)
    else:
        tally.count_mpi_share()
    return tally.profile()


@dataclass
class _Event:
    periods: dict[CallStack, int] = field(default_factory=lambda: defaultdict(int))
    threads: dict[str, _Thread] = field(default_factory=dict)
    previous: dict[str, CallStack] = field(default_factory=dict)
    samples: int = 0
    has_periods: bool = True

    def see(self, sample: StackSample) -> None:
        stack = self.previous[sample.thread] = _repaired(sample.stack, self.previous.get(sample.thread))
        self.periods[stack] += 1 if sample.period is None else sample.period
        self.has_periods &= sample.period is not None
        self.samples += 1
        if sample.time is not None:
            self.threads.setdefault(sample.thread, _Thread(sample.time)).see(sample.time, stack[-1])


def _read_rank(recorded: Iterable[StackSample], tally: Tally, rank: Path) -> Iterable[_Thread]:
    """One event gives the times. Each other one becomes counters, in its own unit."""
    events: dict[str, _Event] = defaultdict(_Event)
    for sample in recorded:
        events[sample.event or "cpu-clock"].see(sample)
    if not events:
        return ()
    name = next((name for clock in _CLOCKS for name in events if re.search(clock, name)), None)
    if name is None:
        raise ValueError(
            f"its samples count {', '.join(events)}, which is no time; record with `-e cpu-clock`"
        )
    clock = events.pop(name)
    tally.samples += clock.samples
    if "-clock" in name and clock.has_periods:
        scale = 1e-9
    elif gaps := [gap for thread in clock.threads.values() for gap in thread.gaps]:
        scale = statistics.median(gaps) * clock.samples / sum(clock.periods.values())  # at a steady rate
    else:
        raise ValueError(f"its samples count {name} and have no times; record with `-e cpu-clock`")
    while clock.periods:
        stack, period = clock.periods.popitem()
        tally.add(stack[-1].kind, stack[-1].name, period * scale, rank=rank)
        tally.stack((frame.name for frame in stack), period * scale)
    for other, event in events.items():
        for stack, period in event.periods.items():
            for region in ("", stack[-1].name):
                tally.count(region, other, period, "" if event.has_periods else "samples")
    return clock.threads.values()


def _repaired(stack: CallStack, previous: CallStack | None) -> CallStack:
    """Reuse the previous stack where perf failed to unwind out of sched_yield, in which MPI waits."""
    if previous and previous[-1].kind == "mpi" and len(stack) <= 2 and stack[-1].name.endswith("sched_yield"):
        return previous
    return stack
