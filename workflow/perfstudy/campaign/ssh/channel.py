"""What the two ends of an ssh session say to each other: lines of JSON, and files."""

import io
import json
import os
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel

MARK = b"perfstudy says "  # a login prints what it likes before the first of these
_CHUNK = 1 << 20


class Lost(Exception):
    """The other end is gone."""


class Order(BaseModel):
    """A campaign that the other machine is to run. `study` is a file of its parcel."""

    study: str
    machine: str
    settings: list[str]
    only: list[str]
    rerun: list[str]
    builds_only: bool
    refetch: bool
    fingerprint: str
    snapshots: list[str]

    def is_like(self, other: "Order") -> bool:
        asked = {"fingerprint", "only", "rerun", "builds_only"}
        return self.model_dump(include=asked) == other.model_dump(include=asked)


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        self.write(MARK + json.dumps(message).encode() + b"\n")

    def receive(self) -> Any:
        for line in self._incoming:
            if MARK in line and line.endswith(b"\n"):
                return json.loads(line.partition(MARK)[2])
        raise Lost

    def send_file(self, content: Path | bytes) -> None:
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
            self.send(left := file.seek(0, os.SEEK_END))
            file.seek(0)
            while left:  # a file that shrinks meanwhile is padded, and then fails its checksum
                self.write(file.read(count := min(left, _CHUNK)).ljust(count, b"\0"))
                left -= count

    def receive_file(self, path: Path) -> None:
        left = self.receive()
        with path.open("wb") as file:
            while left:
                if not (chunk := self._incoming.read(min(left, _CHUNK))):
                    raise Lost
                left -= file.write(chunk)

    def write(self, data: bytes) -> None:
        try:
            self._outgoing.write(data)
            self._outgoing.flush()
        except (BrokenPipeError, ValueError):
            raise Lost from None
