"""Content hashes of input files, cached so that a large mesh is read once."""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from perfstudy.store import files

_SETTLED_NS = 2_000_000_000  # a younger file could change again and keep its timestamp


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def without_mode(digest: str) -> str:
    return digest.removesuffix("x")


class Digests:
    def __init__(self, results: Path) -> None:
        self._file = results / "store" / "digests.json"
        self._changed = False
        self._known: dict[str, object] = {}
        with suppress(OSError, ValueError, TypeError):
            self._known = dict(json.loads(self._file.read_bytes()))

    def of(self, path: Path) -> str:
        """Return the hash of a file's content, plus an x if it is executable."""
        status = path.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        known = self._known.get(os.fspath(path))
        if isinstance(known, list) and known[:-1] == stamp:
            return str(known[-1])
        digest = sha256_of(path)
        if status.st_mode & stat.S_IXUSR:
            digest += "x"
        if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            self._known[os.fspath(path)] = [*stamp, digest]
            self._changed = True
        return digest

    def sha256(self, path: Path) -> str:
        return without_mode(self.of(path))

    def save(self) -> None:
        if self._changed:
            files.write(self._file, json.dumps(self._known))
