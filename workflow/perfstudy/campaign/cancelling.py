"""Stops all that runs of a study: its driver, its jobs, and the steps that have outlived a killed driver."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from perfstudy import exits
from perfstudy.batch import control
from perfstudy.batch.ledger import Ledger
from perfstudy.remote.routes import ways_to
from perfstudy.results.loading import machine_names, output_folder
from perfstudy.spec.request import Request
from perfstudy.store import lock
from perfstudy.store.stock_jobs import StockJobs

_DRIVER_WAIT = 90  # seconds for a driver to cancel its jobs and write the report
_STEPS_WAIT = 20  # seconds for steps to end


@dataclass
class Cancelled:
    study: str
    was_running: bool = False  # on this host
    alive: list[str] = field(default_factory=list)  # what could not be stopped
    has_remote_machines: bool = False
    remote_code: int = exits.PASSED


def cancel(request: Request, tell: Callable[[str], None]) -> Cancelled:
    output, wanted = output_folder(request), machine_names(request.machines)
    ways, outcome = ways_to(request, output), Cancelled(output.name)
    for folder in sorted(output.parent.glob("store/*/")):
        if folder.name not in ways and (not wanted or folder.name in wanted):
            _cancel_on(folder, outcome, tell)
    if ways:
        from perfstudy.remote import commands

        outcome.has_remote_machines = True
        outcome.remote_code = commands.cancel(request, output.name, ways, tell)
    return outcome


def _cancel_on(folder: Path, outcome: Cancelled, tell: Callable[[str], None]) -> None:
    study, ledger = outcome.study, Ledger(folder)
    outcome.was_running |= bool(ledger.jobs(study))
    own = lock.study_folder(folder, study)
    if lock.is_driven(folder, study):
        tell(f"Stopping the driver on {folder.name}, which cancels its jobs.")
        outcome.was_running = True
        lock.ask_to_stop(own)
        if not _ends_within(_DRIVER_WAIT, lambda: lock.is_driven(folder, study)):
            outcome.alive.append(f"the driver on {folder.name}")
    outcome.alive += [job.job_id or job.token for job in control.cancel(ledger, study, tell)]
    stock_jobs, owns_stock_jobs = StockJobs(folder), lock.last_alone(folder) == study
    if owns_stock_jobs:
        stock_jobs.ask_to_stop()

    def has_steps() -> bool:
        return lock.has_steps(own) or (owns_stock_jobs and stock_jobs.any_alive())

    if has_steps():
        tell("Stopping the steps that outlived their driver.")
        outcome.was_running = True
        _ask_supervisors_to_end(own)
        if _ends_within(_STEPS_WAIT, has_steps):
            return
        if lock.has_steps(own):
            outcome.alive.append(f"steps on {lock.last_driver(own)[1]}, which only a cancel there can stop")
        else:
            outcome.alive.append("steps in a stock executor's jobs, which do not answer")


def _ends_within(seconds: float, is_alive: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while is_alive():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _ask_supervisors_to_end(study_folder: Path) -> None:
    """A process that holds the study's lock is ours. psutil checks its start time as it signals."""
    file = str(lock.steps_file(study_folder))
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_step = process.name() == "bash" and "--driven" in process.cmdline()
            is_supervisor = is_step and process.cmdline() != _command_of(process.parent())
            if is_supervisor and any(opened.path == file for opened in process.open_files()):
                process.terminate()


def _command_of(process: psutil.Process | None) -> list[str]:
    with suppress(psutil.Error):
        return process.cmdline() if process else []
    return []
