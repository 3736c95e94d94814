"""Following the jobs of a stock executor, which outlive their driver and are in no ledger.

They may run on any host, and their scheduler cannot be asked, so files in MACHINE/stock speak for them:

    permit              names the driver whose jobs may start. Other jobs do nothing
    STEP.SECONDS.pulse  exists while a step runs, and its supervisor rewrites it well within those seconds
    STEP.SECONDS.stop   asks that supervisor to end its step

A job creates its pulse before it reads the permit, and a driver removes the permit before it looks for
pulses. So a driver that finds no pulse knows that no earlier job will start a step.
"""

import os
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from perfstudy.store import files

_TICK = 0.2  # seconds between two looks at a pulse
_LEAST_SILENCE = 6  # seconds
_BEATS = 6  # in the time for which a pulse may be silent


class StockJobs:
    def __init__(self, machine_folder: Path) -> None:
        self._folder = machine_folder / "stock"

    def permit(self) -> str:
        """Return the token with which this driver's jobs may start. The caller holds the machine's lock."""
        self._folder.mkdir(exist_ok=True)
        files.write(self._folder / "permit", token := secrets.token_hex(8))
        return token

    def revoke(self) -> None:
        """Keep the jobs that are still queued from starting their steps."""
        (self._folder / "permit").unlink(missing_ok=True)

    def ask_to_stop(self) -> None:
        self.revoke()
        for pulse in self._pulses():
            pulse.with_suffix(".stop").touch()

    def any_alive(self) -> bool:
        """Answer at once, which trusts the clocks of other hosts. Nothing is started on this answer alone."""
        beats = ((pulse, _last_beat(pulse)) for pulse in self._pulses())
        return any(beat is not None and time.time() - beat < _silence(pulse) for pulse, beat in beats)

    def any_started(self) -> bool:
        """Whether a step has started and not said that it ended."""
        return bool(self._pulses())

    def wait(self, sleep: Callable[[float], None] = time.sleep) -> None:
        """Wait until each step has ended, or has been silent for so long that it must have died."""
        _wait_for(self._pulses(), sleep)

    @contextmanager
    def running(self, step: str, token: str, record_wait: float) -> Iterator[dict[str, str] | None]:
        """In a job, yield the variables that make a supervisor keep the pulse, or None without a permit."""
        silence = max(_LEAST_SILENCE, round(2 * record_wait))
        pulse = self._folder / f"{step}.{silence}.pulse"
        while not _create(pulse):  # the job of an earlier driver has this step
            _wait_for([pulse], time.sleep)
        try:
            variables = {"PERFSTUDY_PULSE": str(pulse), "PERFSTUDY_BEAT": str(silence // _BEATS)}
            yield variables if self._token() == token else None
        finally:
            _remove(pulse)

    def _token(self) -> str:
        with suppress(FileNotFoundError):
            return (self._folder / "permit").read_text()
        return ""

    def _pulses(self) -> list[Path]:
        return list(self._folder.glob("*.pulse"))


def _create(pulse: Path) -> bool:
    with suppress(FileExistsError):
        pulse.touch(exist_ok=False)
        return True
    return False


def _remove(pulse: Path) -> None:
    pulse.unlink(missing_ok=True)
    pulse.with_suffix(".stop").unlink(missing_ok=True)


def _silence(pulse: Path) -> int:
    return int(pulse.suffixes[-2].removeprefix("."))


def _last_beat(pulse: Path) -> float | None:
    with suppress(FileNotFoundError), pulse.open("rb") as file:  # opening it makes NFS ask its server
        return os.fstat(file.fileno()).st_mtime
    return None


def _wait_for(pulses: Iterable[Path], sleep: Callable[[float], None]) -> None:
    """Count silence in our own sleeps, so that a wrong clock or a stalled disk is not taken for it."""
    watched = {pulse: (_last_beat(pulse), 0.0) for pulse in pulses}  # each with its seconds of silence
    while watched:
        sleep(_TICK)
        for pulse, (earlier, silent) in list(watched.items()):
            beat = _last_beat(pulse)
            if beat is None:
                del watched[pulse]
            elif beat == earlier and silent > _silence(pulse):
                _remove(pulse)  # a step that was only suspended sees this, and ends
                del watched[pulse]
            else:
                watched[pulse] = beat, silent + _TICK if beat == earlier else 0.0
