"""Decoding meta.db and profile.db, version 4, as HPCToolkit's doc/FORMATS.md lays them out."""

import mmap
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

_FOOTERS = {"meta": b"_meta.db", "prof": b"_prof.db"}
_ENTRY_POINTS = {1: "<main thread>", 2: "<application thread>"}
_RANK = 2  # among the kinds of identifier


@dataclass(frozen=True, eq=False)
class CallNode:
    """A function, as called along one path."""

    name: str
    caller: "CallNode | None"


class DatabaseFile:
    """A mapped database file, in which every pointer is checked against the file's size."""

    def __init__(self, file: Path, kind: str) -> None:
        with file.open("rb") as stream:
            self.data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        if self.data[:14] != f"HPCTOOLKIT{kind}".encode():
            raise ValueError("it does not start like one")
        if self.data[14] != 4:
            raise ValueError(f"its format is version {self.data[14]}, and only version 4 is known")
        if self.data[-8:] != _FOOTERS[kind]:
            raise ValueError("it is cut short")

    def at(self, offset: int, layout: str) -> tuple[Any, ...]:
        return struct.unpack_from(f"<{layout}", self.data, offset)

    def pointer(self, offset: int) -> int:
        return int(self.at(offset, "Q")[0])

    def string(self, offset: int) -> str:
        end = self.data.find(b"\0", offset) if offset < len(self.data) else -1
        if end < 0:
            raise ValueError("a name lies outside the file")
        return self.data[offset:end].decode(errors="replace")

    def array(self, start: int, count: int, stride: int) -> range:
        if count and (not stride or start + count * stride > len(self.data)):
            raise ValueError("an array lies outside the file")
        return range(start, start + count * stride, stride or 1)

    def records(self, start: int, count: int, layout: str) -> list[tuple[Any, ...]]:
        span = self.array(start, count, struct.calcsize(layout))
        return list(struct.iter_unpack(layout, self.data[span.start : span.stop]))


def inclusive_metrics(meta: DatabaseFile) -> dict[int, str]:
    """Map the id of each inclusive metric to its name."""
    start, count, stride, scope_stride = meta.at(meta.pointer(0x38), "QIBB")
    names = {}
    for metric in meta.array(start, count, stride):
        name, scopes, _, scope_count = meta.at(metric, "QQQH")
        for instance in meta.array(scopes, scope_count, scope_stride):
            scope, metric_id = meta.at(instance, "QH")
            if meta.string(meta.pointer(scope)) == "execution":
                names[metric_id] = meta.string(name)
    return names


def frames(meta: DatabaseFile) -> dict[int, CallNode]:
    """Map context ids to calls. Loops and lines are left out, since their time is their function's."""
    found, pending, seen = {}, [], set()
    for entry in meta.array(*meta.at(meta.pointer(0x48), "QHB")):
        size, children, context, kind = meta.at(entry, "QQIH")
        found[context] = CallNode(_ENTRY_POINTS.get(kind, "<unknown entry>"), None)
        pending.append((children, children + size, found[context]))
    while pending:
        offset, end, caller = pending.pop()
        while offset < end:
            if offset in seen:
                raise ValueError("its calling contexts form a loop")
            seen.add(offset)
            size, children, context, flags, relation, lexical, words = meta.at(offset, "QQIBBBB")
            frame = caller
            if lexical == 0 or relation != 0:
                frame = found[context] = CallNode(_name(meta, offset + 32, flags), caller)
            pending.append((children, children + size, frame))
            offset += 32 + 8 * words
    return found


def _name(meta: DatabaseFile, flex: int, flags: int) -> str:
    """A context may point to a function (one word), a source line (two) and an instruction, in that order."""
    module = offset = 0
    if flags & 1:
        name, module, offset = meta.at(meta.pointer(flex), "QQQ")
        if name:
            return meta.string(name)
    elif flags & 4:
        module, offset = meta.at(flex + (16 if flags & 2 else 0), "QQ")
    if not module:
        return "<unknown procedure>"
    return f"<unknown procedure> {offset:#x} [{Path(meta.string(meta.pointer(module + 8))).name}]"


def threads(profiles: DatabaseFile) -> Iterator[tuple[int, list[tuple[int, int, float]]]]:
    """Yield the rank of each thread or GPU stream, and its values as (context, metric, value)."""
    unread = len(profiles.data)
    for profile in profiles.array(*profiles.at(profiles.pointer(0x18), "QIB")):
        value_count, values_at, context_count, _, index_at, identifiers = profiles.at(profile, "QQIIQQ")
        if not identifiers:  # a summary of the others
            continue
        if (unread := unread - 10 * value_count - 12 * context_count) < 0:
            raise ValueError("its profiles overlap")
        values = profiles.records(values_at, value_count, "<Hd")
        index = [*profiles.records(index_at, context_count, "<IQ"), (0, value_count)]
        if any(start > end for (_, start), (_, end) in pairwise(index)):
            raise ValueError("its index is out of order")
        ids = dict(profiles.records(identifiers + 8, profiles.at(identifiers, "H")[0], "<B3xI8x"))
        spans = ((context, values[start:end]) for (context, start), (_, end) in pairwise(index))
        yield ids.get(_RANK, 0), [(context, *value) for context, span in spans for value in span]
