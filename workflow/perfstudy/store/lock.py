"""Keeping two drivers off one machine's part of a store. Both locks die with their holders."""

import fcntl
import json
import os
import socket
import time
from pathlib import Path

from perfstudy.spec.errors import InputError
from perfstudy.store.stock_jobs import StockJobs

_DRIVER = "driver.lock"  # held by the driver alone
_STEPS = "steps.lock"  # held by its steps too, which may outlive it
_STOP = "stop"


class Busy(Exception):
    """Another driver is at work."""


class Lock:
    def __init__(self, folder: Path, study: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._driver = os.open(folder / _DRIVER, os.O_RDWR | os.O_CREAT, 0o666)
        # A `status` holds the lock for an instant, so one refusal proves nothing.
        for _ in range(10):
            if _take(self._driver, fcntl.LOCK_EX):
                break
            time.sleep(0.05)
        else:
            os.close(self._driver)
            holder = _holder(folder)
            raise Busy(
                f"another perfstudy is already running {holder.get('study', 'a study')} on {folder.name} "
                f"in this store (process {holder.get('pid', '?')} on {holder.get('host', '?')}). "
                "Wait for it, stop it with `perfstudy cancel`, or choose another --results."
            )
        (folder / _STOP).unlink(missing_ok=True)
        os.ftruncate(self._driver, 0)
        os.write(
            self._driver,
            json.dumps({"study": study, "pid": os.getpid(), "host": socket.gethostname()}).encode(),
        )
        self.steps = os.open(folder / _STEPS, os.O_RDWR | os.O_CREAT, 0o666)

    def __enter__(self) -> "Lock":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def take_steps(self) -> bool:
        """Return False while steps of a killed driver are still alive."""
        return _take(self.steps, fcntl.LOCK_EX)

    @property
    def asked_to_stop(self) -> bool:
        return (self._folder / _STOP).exists()

    def release(self) -> None:
        fcntl.flock(self.steps, fcntl.LOCK_UN)
        os.close(self.steps)
        os.close(self._driver)


def driven_study(folder: Path) -> str | None:
    """Return the study that a live driver is working on."""
    return str(_holder(folder).get("study", "")) if _held(folder / _DRIVER) else None


def in_use(folder: Path) -> bool:
    """Whether a driver, or a step that outlived one, is alive."""
    return _held(folder / _STEPS) or StockJobs(folder).any_alive()


def last_driver(folder: Path) -> tuple[str, str]:
    """Return the study and the host of the driver that came last, which may be dead."""
    holder = _holder(folder)
    return str(holder.get("study", "")), str(holder.get("host", ""))


def steps_file(folder: Path) -> Path:
    """Return the file that every local step holds open."""
    return (folder / _STEPS).resolve()


def ask_to_stop(folder: Path) -> None:
    """Ask through a file, since the driver may be on another login node."""
    (folder / _STOP).touch()


def _take(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if mode == fcntl.LOCK_SH:  # a mere question; where nobody can lock, no driver is at work
            return True
        raise InputError(
            f"the file system of the results has no flock ({error.strerror}), which keeps two drivers apart. "
            "Choose another --results, or ask the site to mount it with the option flock."
        ) from None
    return True


def _held(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return not _take(file.fileno(), fcntl.LOCK_SH)


def _holder(folder: Path) -> dict[str, object]:
    try:
        return dict(json.loads((folder / _DRIVER).read_bytes()))
    except (OSError, ValueError, TypeError):  # it is being written, or damaged
        return {}
