"""What a laptop and an agent say to each other: lines of JSON, and files."""

import io
import json
import os
from base64 import b64encode
from pathlib import Path
from typing import IO, Any

_CHUNK = 1 << 20
_LINE = 2700  # bytes, which as base64 leave room for the relay's label


class Lost(Exception):
    """The other end is gone."""


class Channel:
    """What is sent may wait in a buffer until this end waits for an answer."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def receive(self) -> Any:
        self.flush()
        if not (line := self._incoming.readline()).endswith(b"\n"):
            raise Lost
        return json.loads(line)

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
        self._outgoing.write(data)

    def flush(self) -> None:
        self._outgoing.flush()


class ForTheRelay(io.RawIOBase):
    """An agent's output, as the short lines that relay.sh takes."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        piece = bytes(data[:_LINE])
        try:
            os.write(self._descriptor, b64encode(piece) + b"\n")
        except BrokenPipeError:
            raise Lost from None
        return len(piece)
