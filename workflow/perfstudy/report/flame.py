"""Call stacks laid out as a flame graph, the root on top."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

_NARROWEST = 0.001  # of the whole
_MOST_FRAMES = 1200
_DEEPEST = 48


@dataclass(frozen=True, slots=True)
class Frame:
    name: str
    depth: int
    start: float  # from 0 to 1
    width: float

    @property
    def shade(self) -> str:
        """The same for a name in every graph."""
        return (
            "m" if self.name.startswith(("MPI", "PMPI")) else str(zlib.crc32(ascii(self.name).encode()) % 4)
        )


@dataclass(frozen=True)
class Flame:
    seconds: float
    frames: list[Frame]

    @property
    def height(self) -> int:
        return 1 + max(frame.depth for frame in self.frames)


@dataclass(slots=True)
class _Call:
    seconds: float = 0.0
    callees: dict[str, "_Call"] = field(default_factory=dict)


def flame_of(stacks: Mapping[str, float]) -> Flame | None:
    root = _Call(sum(stacks.values()))
    if root.seconds <= 0:
        return None
    for stack, seconds in stacks.items():
        call = root
        for name in stack.split(";")[:_DEEPEST]:
            call = call.callees.setdefault(name, _Call())
            call.seconds += seconds
    frames: list[Frame] = []

    def place(name: str, call: _Call, depth: int, start: float) -> None:
        frames.append(Frame(name, depth, start, call.seconds / root.seconds))
        for callee_name, callee in sorted(call.callees.items(), key=lambda entry: -entry[1].seconds):
            if callee.seconds >= _NARROWEST * root.seconds:
                place(callee_name, callee, depth + 1, start)
                start += callee.seconds / root.seconds

    place("all", root, 0, 0.0)
    # A caller is at least as wide as its callees, and the sort is stable, so no frame loses its caller.
    return Flame(root.seconds, sorted(frames, key=lambda frame: -frame.width)[:_MOST_FRAMES])
