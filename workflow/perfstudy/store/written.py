"""What perfstudy has written outside the store. Where it lies in a source, it must not count as an input.

Reports and exports are noted by checksum, and saved terminal output by its path and time. So is what a
run has written beside its script.
"""

import atexit
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from perfstudy.spec.lookup import settings_folder
from perfstudy.store import files
from perfstudy.store.paths import cache_folder

_MOST_BYTES = 2_000_000  # of the notes, above which the older half is dropped
_TEE_LAG = 0.5  # seconds for which `tee` may still write after we have ended


class Written:
    def __init__(self) -> None:
        lines = _lines()
        self._checksums = {line for line in lines if " " not in line}
        self._logs: dict[str, float] = {}  # each with the time of our last word in it
        self._outputs: dict[str, float] = {}
        for mark, path in (line.split(" ", 1) for line in lines if " " in line):
            try:
                (self._outputs if mark.startswith(">") else self._logs)[path] = float(mark.lstrip(">"))
            except ValueError:  # two writers have mixed their lines
                continue
        self._logs |= dict.fromkeys(_open_logs(), float("inf"))

    def is_log(self, path: Path, status: os.stat_result) -> bool:
        return status.st_mtime <= self._logs.get(str(path), -1)

    def is_output(self, path: Path, status: os.stat_result) -> bool:
        return status.st_mtime <= self._outputs.get(str(path), -1)

    def has(self, sha256: str) -> bool:
        return sha256 in self._checksums


def note(sha256: str) -> None:
    _add([sha256])


def note_logs() -> None:
    """Note the files that this command's output goes into, now and again when it ends."""
    if logs := _open_logs():
        _add([f"inf {path}" for path in logs])
        atexit.register(lambda: _add([f"{time.time() + _TEE_LAG} {path}" for path in logs]))


def own_folders() -> set[Path]:
    """Return where we and our libraries keep caches and settings."""
    names = ("perfstudy", "snakemake", "matplotlib", "fontconfig", "rattler")
    caches = [cache_folder().with_name(name) for name in names]
    return {path.resolve() for path in (*caches, settings_folder() / "matplotlib")}


def _open_logs() -> set[str]:
    """Return the files that our output is redirected to, or that a `tee` of our pipeline writes."""
    modes = []
    for descriptor in (1, 2):
        with suppress(OSError):
            modes.append(os.fstat(descriptor).st_mode)
    if not any(stat.S_ISREG(mode) or stat.S_ISFIFO(mode) for mode in modes):
        return set()
    import psutil

    found = {file.path for file in psutil.Process().open_files() if file.fd in (1, 2)}
    if any(map(stat.S_ISFIFO, modes)):
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == os.getpgrp() and psutil.Process(pid).name() == "tee":
                    found.update(file.path for file in psutil.Process(pid).open_files())
    return found


def file() -> Path:
    return cache_folder() / "written"


def _lines() -> list[str]:
    with suppress(OSError):
        return os.fsdecode(file().read_bytes()).split("\n")[:-1]
    return []


def _add(lines: list[str]) -> None:
    with suppress(OSError):  # in a read-only home, `source.exclude` must do
        file().parent.mkdir(parents=True, exist_ok=True)
        with file().open("ab") as notes:
            notes.write(os.fsencode("".join(f"{line}\n" for line in lines)))
        if file().stat().st_size > _MOST_BYTES:
            kept = _lines()
            files.write(file(), "".join(f"{line}\n" for line in kept[len(kept) // 2 :]))
