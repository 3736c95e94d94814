"""The locks in one machine's part of a store. All die with their holders.

driver.lock       shared by the campaigns; a clean-up or an import has it alone
turn.lock         held by the campaign that prepares a round, or that needs the machine to itself
drivers/STUDY/    the `Lock` of one study, which keeps a second driver off it
../HOST.lock      held by the process whose machines have no scheduler, whatever they are called
"""

import fcntl
import json
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from perfstudy.spec.errors import InputError
from perfstudy.store.stock_jobs import StockJobs

_DRIVER = "driver.lock"  # held by the driver alone
_STEPS = "steps.lock"  # held by its steps too, which may outlive it
_TURN = "turn.lock"
_STUDIES = "drivers"
_STOP = "stop"


class Busy(Exception):
    """Another driver is at work."""


class Lock:
    def __init__(self, folder: Path, study: str, machine: str = "", is_local: bool = False) -> None:
        """A study `is_local` if its machine has no scheduler."""
        self._folder, self._driver = folder, _opened(folder / _DRIVER)
        # A `status` holds the lock for an instant, so one refusal proves nothing.
        for _ in range(10):
            if _take(self._driver, fcntl.LOCK_EX):
                break
            time.sleep(0.05)
        else:
            os.close(self._driver)
            sharing = driven_studies(folder)
            holder = _holder(study_folder(folder, sharing[0]) if sharing else folder)
            raise Busy(
                f"another perfstudy is already running {holder.get('study', 'a study')} on "
                f"{machine or folder.name} in this store (process {holder.get('pid', '?')} on "
                f"{holder.get('host', '?')}). "
                "Wait for it, stop it with `perfstudy cancel`, or choose another --results."
            )
        (folder / _STOP).unlink(missing_ok=True)
        os.ftruncate(self._driver, 0)
        holder = {"study": study, "pid": os.getpid(), "host": socket.gethostname(), "is_local": is_local}
        os.write(self._driver, json.dumps(holder).encode())
        self.steps = _opened(folder / _STEPS)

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


class SharedLock:
    """The locks by which several campaigns share a machine's folder."""

    def __init__(self, folder: Path) -> None:
        self._driver, self._turn = _opened(folder / _DRIVER), _opened(folder / _TURN)

    def __enter__(self) -> "SharedLock":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._turn)
        os.close(self._driver)

    def join(self) -> bool:
        """Return False while somebody has the folder's `Lock`."""
        return _take(self._driver, fcntl.LOCK_SH)

    def take_turn(self, alone: str = "") -> bool:
        """A study that will keep the machine to itself passes its name as `alone`."""
        if not _take(self._turn, fcntl.LOCK_EX):
            return False
        if alone:
            os.ftruncate(self._turn, 0)
            os.pwrite(self._turn, alone.encode(), 0)
        return True

    def end_turn(self) -> None:
        fcntl.flock(self._turn, fcntl.LOCK_UN)


class HostLock:
    """Unlike the others it belongs to the process, so one command's machines never wait for each other.

    Closing the file anywhere in the process releases it.
    """

    def __init__(self, store: Path) -> None:
        self._store, self._file = store, _opened(store / f"{socket.gethostname()}.lock")

    def close(self) -> None:
        os.close(self._file)

    def take(self) -> bool:
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def others_at_work(self) -> list[Path]:
        """Return the folders of the studies that another process runs here, or whose steps outlive it."""
        found = []
        for folder in sorted(self._store.glob(f"*/{_STUDIES}/*")):
            holder = _holder(folder)
            is_here = holder.get("is_local") and holder.get("host") == socket.gethostname()
            if is_here and holder.get("pid") != os.getpid() and has_steps(folder):
                found.append(folder)
        return found


def study_folder(machine_folder: Path, study: str) -> Path:
    return machine_folder / _STUDIES / study


def is_driven(machine_folder: Path, study: str) -> bool:
    return _held(study_folder(machine_folder, study) / _DRIVER)


def driven_studies(machine_folder: Path) -> list[str]:
    """Return the studies that have a live driver, which may be waiting for its turn."""
    return sorted(path.parent.name for path in machine_folder.glob(f"{_STUDIES}/*/{_DRIVER}") if _held(path))


def refuse_own_process(machine_folder: Path) -> None:
    """A Snakemake that imports two studies would have one of them wait for the other for ever."""
    for study in driven_studies(machine_folder):
        holder = _holder(study_folder(machine_folder, study))
        if (holder.get("pid"), holder.get("host")) == (os.getpid(), socket.gethostname()):
            raise Busy(
                f"this process is already running {study} on {machine_folder.name} in this store. "
                "Give each imported study its own `results` folder."
            )


def studies_at_work(machine_folder: Path) -> list[str]:
    """Return the studies whose driver may start steps, or whose steps have outlived it."""
    return sorted(path.name for path in machine_folder.glob(f"{_STUDIES}/*") if has_steps(path))


def last_alone(machine_folder: Path) -> str:
    """Return the last study that had the machine to itself, which may have ended."""
    with suppress(OSError):
        return (machine_folder / _TURN).read_text(errors="replace")
    return ""


def has_steps(folder: Path) -> bool:
    return _held(folder / _STEPS)


def driven_study(folder: Path) -> str | None:
    """Return the study that a live driver is working on."""
    return str(_holder(folder).get("study", "")) if _held(folder / _DRIVER) else None


def in_use(machine_folder: Path) -> bool:
    """Whether any driver, or a step that outlived one, is alive."""
    if has_steps(machine_folder) or studies_at_work(machine_folder):
        return True
    return StockJobs(machine_folder).any_alive()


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


def _opened(path: Path) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)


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
