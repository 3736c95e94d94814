"""Recognises perfstudy's own output, which users save beside a study whose source is `path: .`."""

import os
import re
import stat
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from perfstudy.store import archive
from perfstudy.store.paths import cache_folder

_STARTED = time.time()
_TEXT_SUFFIXES = {"", ".log", ".txt", ".out", ".err", ".json", ".csv", ".html", ".xml"}
_SIGNS = re.compile(
    rb"^(\S+: )?\[ *\d+/\d+\] \S|^Report: .*/report\.html$"  # run, report
    rb"|^\S+ on \S+(: \d+ (case|run)s?\b|\n\ntoolchain )"  # plan, status, check
    rb'|\A\{\s*"builds": \{\s*"new"|\AA: .*\nB: '  # plan --json, compare
    rb"|^Wrote .*\d+ runs? to |: perfstudy report</title>|\A(\xef\xbb\xbf)?machine,application,"
    rb"|^Interrupted\. The same command goes on",
    re.MULTILINE,
)


def own_folders() -> set[Path]:
    """Return where we and our libraries keep caches and settings."""
    cache, settings = (
        cache_folder().parent,
        Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser(),
    )
    names = ("perfstudy", "snakemake", "matplotlib", "fontconfig", "rattler")
    return {path.resolve() for path in (*(cache / name for name in names), settings / "matplotlib")}


def is_own_output(path: Path) -> bool:
    with suppress(OSError):
        if path.is_dir():  # a copy of a study's output folder
            return (path / "context.json").is_file() and any(path.glob("manifest.*.json"))
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(4096)
                file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
                ends = head + b"\n" + file.read()
            if head.startswith(b"\x1f\x8b"):
                return archive.is_export(path)
            return bool(path.suffix in _TEXT_SUFFIXES and _SIGNS.search(ends))
    return False


def is_being_written(path: Path, status: os.stat_result) -> bool:
    """Whether this command's output goes into the file, by a redirection or through `tee`."""
    recent = status.st_mtime > _STARTED - 10 and stat.S_ISFIFO(os.fstat(1).st_mode)
    return (status.st_dev, status.st_ino) in _own_streams() or (recent and str(path) in _tee_files())


@cache
def _own_streams() -> set[tuple[int, int]]:
    found = set()
    for descriptor in (1, 2):
        with suppress(OSError):
            found.add((os.fstat(descriptor).st_dev, os.fstat(descriptor).st_ino))
    return found


@cache
def _tee_files() -> set[str]:
    import psutil

    found: set[str] = set()
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getpgid(process.pid) == os.getpgrp() and process.name() == "tee":
                found.update(file.path for file in process.open_files())
    return found
