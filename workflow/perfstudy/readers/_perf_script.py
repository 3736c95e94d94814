"""The samples in the text that `perf script` prints."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import Literal, NamedTuple

from perfstudy.readers._files import quoted
from perfstudy.readers._names import is_outlined, region_number, source_name
from perfstudy.readers.profile import RegionKind

# Command, thread, [CPU], time, and a period, an event or both; then a stackless sample's one frame.
_SAMPLE = re.compile(
    r" *+\S.{0,31}? ++(?:-?\d++/)?(?P<thread>-?\d++) ++(?:\[\d++\] ++)?(?:(?P<time>\d++\.\d++): ++)?"
    r"(?:(?P<period>\d++)(?= |$)|(?=[^\s\d]\S*:(?: |$)))"
    r"(?: *+(?P<event>\S+):(?= |$))?(?: ++[0-9a-f]++ (?P<frame>.*)| *+)$"
)
_MPI_CALL = re.compile(r"P?MPI_([A-Z][a-z][a-z_0-9]*)$")
_MPI_FORTRAN_CALL = re.compile(r"[op]?mpi_([a-z_]{1,40}?)(?:_f08(?:ts)?_|_f|__?)$")
_MPI_LIBRARY = re.compile(r"lib(mpi|open-pal|uc[mpst]\b|fabric|psm)|mca_")
_OPENMP_LIBRARY = re.compile(r"lib(gomp|omp|iomp5|nvomp|craymp)\b")
_SYSTEM_LIBRARY = re.compile(r"(lib(c|m|pthread|wait-timer)|ld)[.-]|\[")


class Frame(NamedTuple):
    name: str
    kind: RegionKind
    place: Literal["program", "library", "system", "openmp", "inlined", "of its caller"] = "program"
    is_outlined: bool = False  # it is the body of an OpenMP region
    region: int = 0  # its number, if so


class CallStack(tuple[Frame, ...]):
    """Frames from the root. A tuple would hash them all at each look-up, and every sample has many."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


class StackSample(NamedTuple):
    thread: str
    time: float | None
    period: int | None
    event: str | None
    stack: CallStack


def samples(lines: Iterable[str]) -> Iterator[StackSample]:
    head, frames, last_address = None, list[Frame](), ""
    for number, line in enumerate(chain(lines, ["\n"]), 1):
        if line[-1] not in "\n)":
            raise ValueError(f"it stops in the middle of line {number}")
        if head and line[0] == "\t":
            address, _, text = line.lstrip().partition(" ")
            if address == last_address and frames and frames[-1].place == "inlined":
                frames[-1] = frames[-1]._replace(place="of its caller")
            frames.append(_frame(text))
            last_address = address
            continue
        if head:
            thread, time, period, event, leaf = head.groups()
            stack = _stack(tuple(frames) or (_frame(leaf or ""),))
            yield StackSample(
                thread, float(time) if time else None, int(period) if period else None, event, stack
            )
        head, frames = None, []
        if line.strip() and line[0] != "#" and not (head := _SAMPLE.match(line)):
            raise ValueError(f"line {number} is no sample with a thread and an event: {quoted(line)}")


def is_runtime(library: str) -> bool:
    """Whether it is that of MPI or of OpenMP, in which a program waits."""
    return bool(_MPI_LIBRARY.match(library) or _OPENMP_LIBRARY.match(library))


@lru_cache(maxsize=1 << 12)
def _stack(from_leaf: tuple[Frame, ...]) -> CallStack:
    """Decide where each frame lies that perf calls inlined, since it names no binary for those.

    It also calls a renamed function inlined. Only one that really is has the address of its caller.
    """
    frames: list[Frame] = []
    for frame in reversed(from_leaf):
        if frame.place == "of its caller":
            frame = frame._replace(place=frames[-1].place)
        elif frame.place == "inlined":
            is_called_back = not frames or frame.is_outlined or frames[-1].place == "openmp"
            is_of_libc = frame.name.startswith("__") and not frame.is_outlined
            place = "system" if is_of_libc else "program" if is_called_back else frames[-1].place
            frame = frame._replace(place=place)
        frames.append(frame)
    return _up_to_mpi(frames)


def _up_to_mpi(frames: list[Frame]) -> CallStack:
    """End the stack at the MPI call, or else where it enters the library, whose internals are of no use."""
    inside = [depth for depth, frame in enumerate(frames) if frame.kind == "mpi"]
    calls = [depth for depth in inside if frames[depth].name.startswith("MPI_")]
    return CallStack(frames[: (calls or inside or [len(frames)])[0] + 1])


@lru_cache(maxsize=1 << 16)
def _frame(text: str) -> Frame:
    """Parse `symbol+0x1f (library)`."""
    symbol, library = text.strip(), ""
    if (start := max(symbol.rfind(opening) for opening in (" (/", " ([", " (inlined)"))) >= 0:
        symbol, library = symbol[:start], symbol[start + 2 : -1].rpartition("/")[2]
    symbol = symbol.partition("+0x")[0].partition("@")[0]
    in_mpi = bool(_MPI_LIBRARY.match(library))
    call = _MPI_CALL.match(symbol)
    if in_mpi and not call:
        call = _MPI_FORTRAN_CALL.match(symbol)
    if call:
        return Frame(f"MPI_{call[1].capitalize()}", "mpi")
    if symbol in ("", "[unknown]"):
        symbol = f"[{library.strip('[]') or 'unknown'}]"
    kind: RegionKind = "mpi" if in_mpi else "cpu"
    frame = Frame(source_name(symbol), kind, "program", is_outlined(symbol), region_number(symbol))
    if library == "inlined":
        return frame._replace(place="inlined")
    if _OPENMP_LIBRARY.match(library):
        return frame._replace(place="openmp")
    if _SYSTEM_LIBRARY.match(library):
        return frame._replace(place="system")
    return frame._replace(place="library") if ".so" in library else frame
