"""Call stacks laid out as a flame graph, the root on top."""

import sys
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from perfstudy.results.grouping import grouped

_NARROWEST = 0.001  # the smallest share of the time that is drawn
_MOST_FRAMES = 1200
_DEEPEST = 64


@dataclass(frozen=True, slots=True)
class FlameFrame:
    name: str
    depth: int
    start: float  # from 0 to 1
    width: float

    @property
    def shade(self) -> str:
        """The colour, which is the same for a name in every graph."""
        in_mpi = self.name.startswith(("MPI", "PMPI"))
        return "m" if in_mpi else str(zlib.crc32(ascii(self.name).encode()) % 4)


def flame_of(stacks: Mapping[str, float]) -> dict[str, object] | None:
    if (total := sum(stacks.values())) <= 0:
        return None

    def callees(inside: list[tuple[list[str], float]], depth: int, start: float) -> Iterator[FlameFrame]:
        calls = grouped((stack for stack in inside if len(stack[0]) > depth), lambda stack: stack[0][depth])
        times = {name: sum(seconds for _, seconds in own) for name, own in calls.items()}
        for name in sorted(times, key=lambda name: -times[name]):
            if times[name] >= _NARROWEST * total:
                yield FlameFrame(name, depth + 1, start, times[name] / total)
                yield from callees(calls[name], depth + 1, start)
                start += times[name] / total

    paths = [
        (_within_depth([*map(sys.intern, stack.split(";"))]), seconds) for stack, seconds in stacks.items()
    ]
    # A caller is at least as wide as its callees, and the sort is stable, so no frame loses its caller.
    frames = sorted([FlameFrame("all", 0, 0, 1), *callees(paths, 0, 0)], key=lambda f: -f.width)[
        :_MOST_FRAMES
    ]
    return {"seconds": total, "frames": frames, "height": 1 + max(frame.depth for frame in frames)}


def _within_depth(names: list[str]) -> list[str]:
    """Fold recursion, and then the middle of a stack that is still too deep. Its leaf always stays."""
    if len(names) > _DEEPEST:
        names = [name if len([*calls]) == 1 else f"{name} (recursive)" for name, calls in groupby(names)]
    if len(names) > _DEEPEST:
        return [*names[: _DEEPEST // 2], "… deeper frames left out …", *names[1 - _DEEPEST // 2 :]]
    return names
