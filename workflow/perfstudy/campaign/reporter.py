"""Writes the report in a second process, which has imported its libraries while Snakemake imported its own.

In a small study the two imports take most of the time. The second process is idle during every run. It only
works ahead: if it fails in any way, the ending finds no current report and writes one itself.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Self

from perfstudy import report
from perfstudy.campaign.planning import Planned
from perfstudy.results.outcomes import Results
from perfstudy.store.paths import share_with_group

_MOST_RUNS = 3000  # handing over more results takes longer than the imports


class Reporter:
    """Make it before any lock is taken and any thread starts, since a fork would have their state."""

    def __init__(self, planned: Planned) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(target=_serve, args=(theirs, self._pipe))
        if _is_worthwhile(planned):
            with suppress(OSError):  # the user may have no process to spare
                self._process.start()
        theirs.close()
        self._is_idle, self._waiting = False, threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pipe.close()
        if self._process.pid:
            self._process.terminate()
            self._process.join()

    def await_idle(self) -> None:
        """Wait for the imports to end, so that nothing works beside a timed run."""
        with self._waiting:
            if not self._is_idle:
                with suppress(EOFError, OSError):
                    self._pipe.recv()
                self._is_idle = True

    @contextmanager
    def writing(self, results: Results) -> Iterator[None]:
        """Have it write the report after the block. It unpacks the results meanwhile."""
        self.await_idle()
        has_results = False
        with suppress(OSError):
            if self._process.is_alive():
                self._pipe.send(results)
                has_results = True
        yield
        if has_results:
            with suppress(EOFError, OSError):
                self._pipe.send(None)
                self._pipe.recv()


def _is_worthwhile(planned: Planned) -> bool:
    """Whether some runs are new, and all will run here, where no queue's wait dwarfs an import."""
    if any(here.plan.machine.scheduler for here in planned.machines):
        return False
    runs = [(planned.view.store(here.name), run) for here in planned.machines for run in here.selected]
    return len(runs) <= _MOST_RUNS and any(run.digest not in store.hashes("runs") for store, run in runs)


def _serve(pipe: Connection, drivers_end: Connection) -> None:
    try:
        drivers_end.close()  # so that the driver's death shows as the end of the pipe
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it leaves no half-written file
        from perfstudy.report import figures, outputs  # noqa: F401

        figures.warm_up()
        pipe.send(None)
        results = pipe.recv()
        pipe.recv()
        share_with_group(results.folder.parent)
        report.write(results)
        pipe.send(None)
    finally:
        os._exit(0)
