"""Stopping the local steps that have outlived a killed driver."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from perfstudy.store import lock

_LONGEST_WAIT = 20  # seconds


def stop(machine_folder: Path) -> bool:
    """Ask each step's supervisor on this host to end it. Return whether none is left on any host."""
    file = str(lock.steps_file(machine_folder))
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_step = "--driven" in process.cmdline() and process.name() == "bash"
            is_supervisor = is_step and process.cmdline() != _command_of(process.parent())
            if is_supervisor and any(opened.path == file for opened in process.open_files()):
                process.terminate()
    deadline = time.monotonic() + _LONGEST_WAIT
    while lock.in_use(machine_folder) and time.monotonic() < deadline:
        time.sleep(0.1)
    return not lock.in_use(machine_folder)


def _command_of(process: psutil.Process | None) -> list[str]:
    with suppress(psutil.Error):
        return process.cmdline() if process else []
    return []
