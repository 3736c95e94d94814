"""Running perf and binutils, which read raw samples and machine code for us."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

_LONGEST = 3600  # seconds


class ProgramFailed(ValueError):
    """It is missing, or exited with an error."""


def lines_of(*command: str | Path, given: str = "", seconds: float = _LONGEST) -> Iterator[str]:
    """Yield what a command prints, which may be too much to hold. It is stopped after `seconds`."""
    environment = os.environ | {"LC_ALL": "C", "DEBUGINFOD_URLS": ""}
    with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile("w+", errors="replace") as stderr:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, env=environment, errors="replace"
            )
        except OSError:
            raise ProgramFailed(f"that takes the program {command[0]}, which is not on PATH") from None
        with process:
            timer = threading.Timer(seconds, process.kill)
            timer.start()
            try:
                yield from process.stdout or ()
            finally:
                timer.cancel()
        if process.returncode:
            stderr.seek(0)
            raise ProgramFailed(f"{command[0]} {command[1]} failed: {stderr.readline().strip()}")
