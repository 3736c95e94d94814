"""What the threads of one rank did, from their call stacks.

Only work is counted. How long a waiting thread spins depends on the runtime's settings.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise, takewhile

from perfstudy.readers._perf_script import CallStack, Frame
from perfstudy.readers.profile import Work

_LOCKS = (
    "GOMP_critical",
    "GOMP_atomic_start",
    "__kmpc_critical",
    "omp_set_",
    "pthread_spin_lock",
    "pthread_mutex_lock",
)
_ENTRIES = ("main", "_start")
_SAMPLES_IN_A_SLICE = 5  # of a busy thread

# Of one thread: the time and the stack of each sample, and the seconds that it stands for.
Samples = Sequence[tuple[float, CallStack, float]]


def work_of(threads: Mapping[str, Samples]) -> Work:
    functions, serial, locked = defaultdict[str, float](float), defaultdict[str, float](float), 0.0
    regions: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    totals = defaultdict[tuple[str, CallStack, str], float](float)
    completed = {thread: _with_callers(own) for thread, own in threads.items()}
    for thread, stack, seconds, region in _with_regions(completed):
        totals[thread, stack, region] += seconds
    for (thread, stack, region), seconds in totals.items():
        owner = _owner(stack)
        functions[owner] += seconds
        if region:
            regions[region][thread] += seconds
            if _is_locking(stack):
                locked += seconds
        else:
            serial[owner] += seconds
    parallel = {name: tuple(sorted(own.values(), reverse=True)) for name, own in regions.items()}
    return Work(dict(functions), dict(serial), parallel, locked)


def _with_callers(samples: Samples) -> Samples:
    """perf cannot unwind out of some libraries. Such a sample gets the callers that both neighbours have."""
    completed, waiting, before = [*samples], list[int](), CallStack()
    for index, (_, stack, _) in enumerate(samples):
        if len(stack) == 1 and stack[0].place == "library" and stack[0].kind == "cpu":
            waiting.append(index)
            continue
        if waiting:
            pairs = takewhile(lambda pair: pair[0] == pair[1], zip(before, stack, strict=False))
            callers = tuple(frame for frame, _ in pairs)
            for each in waiting:
                time, own, seconds = samples[each]
                completed[each] = time, CallStack((*callers, *own)), seconds
        waiting, before = [], stack
    return completed


def _with_regions(threads: Mapping[str, Samples]) -> Iterator[tuple[str, CallStack, float, str]]:
    """Yield each sample of work with its parallel region, or with "" if it is serial."""
    is_work = cache(_is_work)
    working = {thread: [each for each in own if is_work(each[1])] for thread, own in threads.items()}
    every = [sample for own in working.values() for sample in own]
    if not every:
        return
    length = _SAMPLES_IN_A_SLICE * every[0][2] * len(threads)
    regions = {stack: _openmp_region(stack) for stack in {stack for _, stack, _ in every}}
    first = _first(threads)
    if any(regions.values()):
        regions = _told_apart(regions)
        yield from _in_openmp(working, regions, first, length)
        return
    # Other threads have no regions. Work is serial while no thread but the first has any.
    shared = {time // length for thread, own in working.items() if thread != first for time, _, _ in own}
    for thread, own in working.items():
        for time, stack, seconds in own:
            yield thread, stack, seconds, "its threads" if time // length in shared else ""


def _in_openmp(
    working: Mapping[str, Samples], regions: Mapping[CallStack, str], first: str, length: float
) -> Iterator[tuple[str, CallStack, float, str]]:
    """perf cuts a stack short at a large frame, and so may lose its region.

    Such work of the first thread is parallel if another thread does the same in that slice of time.
    """
    owner, is_whole = cache(_owner), cache(_is_under_main)
    shared = {
        (owner(stack), time // length)
        for thread, own in working.items()
        for time, stack, _ in own
        if thread != first and not regions[stack]
    }
    for thread, own in working.items():
        for time, stack, seconds in own:
            if regions[stack]:
                yield thread, stack, seconds, regions[stack]
            elif thread == first and (is_whole(stack) or (owner(stack), time // length) not in shared):
                yield thread, stack, seconds, ""
            else:
                yield thread, stack, seconds, owner(stack)


def _first(threads: Mapping[str, Samples]) -> str:
    """The thread that is most often under `main`, or else the oldest. A wrapper has too few samples."""
    is_under_main = cache(_is_under_main)

    def claim(thread: str) -> tuple[int, int]:
        return sum(is_under_main(stack) for _, stack, _ in threads[thread]), -int(thread)

    fewest = max(map(len, threads.values())) / 10
    return max((thread for thread, own in threads.items() if len(own) >= fewest), key=claim)


def _is_under_main(stack: CallStack) -> bool:
    """A region in `main` has its name too, but every thread runs that."""
    return any(frame.name in _ENTRIES and not frame.is_outlined for frame in stack)


def _is_work(stack: CallStack) -> bool:
    if stack[-1].kind == "mpi":
        return False
    # Below its last frame the runtime has called the program, or else the C library to wait.
    below = _below_the_runtime(stack)
    return (
        below is None
        or any(frame.is_outlined or frame.place != "system" for frame in below)
        or _is_locking(stack)
    )


def _below_the_runtime(stack: CallStack) -> Sequence[Frame] | None:
    depths = [depth for depth, frame in enumerate(stack) if frame.place == "openmp"]
    return stack[depths[-1] + 1 :] if depths else None


def _is_locking(stack: CallStack) -> bool:
    return any(frame.name.lstrip("_").startswith(lock.lstrip("_")) for frame in stack[-5:] for lock in _LOCKS)


def _openmp_region(stack: CallStack) -> str:
    """Name the function that holds the outermost region."""
    if outlined := [frame for frame in stack if frame.is_outlined]:
        return outlined[0].name
    # perf drops the mark from the name of a C++ region, and a stripped binary has no names.
    called = (callee for caller, callee in pairwise(stack) if caller.place == "openmp")
    return next((frame.name for frame in called if frame.place in ("program", "library")), "")


def _told_apart(regions: Mapping[CallStack, str]) -> dict[CallStack, str]:
    """Number the regions of a function that has several, or their uneven loops could cancel."""
    own = {stack: next((frame.region for frame in stack if frame.is_outlined), None) for stack in regions}
    numbers = defaultdict[str, set[int]](set)
    for stack, number in own.items():
        if number is not None:
            numbers[regions[stack]].add(number)
    named = dict(regions)
    for stack, number in own.items():
        if number is not None and len(others := numbers[regions[stack]]) > 1:
            named[stack] = f"{regions[stack]}, region {sorted(others).index(number) + 1}"
    return named


def _owner(stack: Iterable[Frame]) -> str:
    """Name the innermost function of the executable, which is what its author can change.

    Where that is `main` or has no name, the program lives in a library, so name a function of that.
    """
    frames = [frame for frame in stack if frame.name != "_start"]
    own = [frame.name for frame in frames if frame.place == "program" and frame.name[0] != "["]
    if own and own[-1] != "main":
        return own[-1]
    named = [frame.name for frame in frames if frame.place in ("program", "library") and frame.name[0] != "["]
    return (named or [frame.name for frame in frames] or ["_start"])[-1]
