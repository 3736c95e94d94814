"""Call stacks laid out as a flame graph, the root on top."""

import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from perfstudy.formatting import counted
from perfstudy.grouping import grouped

_NARROWEST = 0.001  # the smallest share of the time that is drawn
MOST_FRAMES = 1200
_DEEPEST = 64
_RECURSIVE, _DEEPER = " (recursive)", "… deeper frames left out …"


@dataclass(frozen=True, slots=True)
class FlameFrame:
    name: str
    depth: int
    start: float  # from 0 to 1
    width: float
    stacks: Sequence[str]  # those for which no deeper frame is drawn
    is_rest: bool = False  # it stands for all callees that are too narrow to draw

    @property
    def function(self) -> str | None:
        if self.is_rest or not self.depth or self.name == _DEEPER:
            return None
        return self.name.removesuffix(_RECURSIVE)

    @property
    def shade(self) -> str:
        """The colour, which is the same for a name in every graph."""
        if self.is_rest:
            return "r"
        in_mpi = self.name.startswith(("MPI", "PMPI"))
        return "m" if in_mpi else str(zlib.crc32(ascii(self.name).encode()) % 4)


class Flame(NamedTuple):
    seconds: float
    frames: list[FlameFrame]  # each before its callees, of which the widest comes first

    @property
    def height(self) -> int:
        return 1 + max(frame.depth for frame in self.frames)


class _Stack(NamedTuple):
    text: str
    names: list[str]
    seconds: float


class _Call:
    """A function under one chain of callers."""

    def __init__(self, name: str, depth: int, stacks: list[_Stack]) -> None:
        self.name, self.depth, self.stacks = name, depth, stacks
        self.seconds = sum(stack.seconds for stack in stacks)

    @cached_property
    def callees(self) -> list["_Call"]:
        deeper = (stack for stack in self.stacks if len(stack.names) > self.depth)
        by_name = grouped(deeper, lambda stack: stack.names[self.depth])
        calls = (_Call(name, self.depth + 1, own) for name, own in by_name.items())
        return sorted(calls, key=lambda call: -call.seconds)

    def at_least(self, seconds: float) -> Iterator["_Call"]:
        """Yield it, and all calls below it that take so long."""
        yield self
        for callee in self.callees:
            if callee.seconds >= seconds:
                yield from callee.at_least(seconds)


def flame_of(stacks: Mapping[str, float], most: int = MOST_FRAMES) -> Flame | None:
    paths = [
        _Stack(text, _within_depth([*map(sys.intern, text.split(";"))]), seconds)
        for text, seconds in stacks.items()
    ]
    root = _Call("all", 0, paths)
    if (total := root.seconds) <= 0:
        return None
    # A caller is at least as wide as its callees, and the sort is stable, so no frame loses its caller.
    drawn = set(sorted(root.at_least(_NARROWEST * total), key=lambda call: -call.seconds)[:most])

    def frames(call: _Call, start: float) -> Iterator[FlameFrame]:
        rest = [callee for callee in call.callees if callee not in drawn]
        rest_width = sum(callee.seconds for callee in rest) / total
        rest_stacks = [stack.text for callee in rest for stack in callee.stacks]
        own = [stack.text for stack in call.stacks if len(stack.names) == call.depth]
        if rest_width < _NARROWEST:
            own += rest_stacks
        yield FlameFrame(call.name, call.depth, start, call.seconds / total, own)
        for callee in call.callees:
            if callee in drawn:
                yield from frames(callee, start)
                start += callee.seconds / total
        if rest_width >= _NARROWEST:
            name = counted(len(rest), "more function")
            yield FlameFrame(name, call.depth + 1, start, rest_width, rest_stacks, is_rest=True)

    return Flame(total, [*frames(root, 0)])


def _within_depth(names: list[str]) -> list[str]:
    """Fold recursion, and then the middle of a stack that is still too deep. Its leaf always stays."""
    if len(names) > _DEEPEST:
        names = [name if len([*calls]) == 1 else name + _RECURSIVE for name, calls in groupby(names)]
    if len(names) > _DEEPEST:
        return [*names[: _DEEPEST // 2], _DEEPER, *names[1 - _DEEPEST // 2 :]]
    return names
