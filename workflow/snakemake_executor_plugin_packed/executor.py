"""The bridge between Snakemake and the dispatchers."""

import queue
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

from snakemake_interface_executor_plugins.executors.base import AbstractExecutor, SubmittedJobInfo
from snakemake_interface_executor_plugins.settings import CommonSettings

from perfstudy.batch.dispatcher import Dispatcher, Entry
from perfstudy.batch.task import Destination

common_settings = CommonSettings(
    non_local_exec=True,
    implies_no_shared_fs=False,
    job_deploy_sources=False,
    auto_deploy_default_storage_provider=False,
)

_TICK = 0.1  # seconds between two looks at the records
_IDLE_TICK = 0.5  # the same once nothing has changed for a while
_WAVE = 60  # the longest that a job waits for local builds to release the rest of its wave


class Executor(AbstractExecutor):  # type: ignore[misc]
    def __init__(self, workflow: Any, logger: Any) -> None:
        super().__init__(workflow, logger)
        self._arrivals: queue.SimpleQueue[list[Entry]] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._last_change = time.monotonic()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def run_jobs(self, jobs: list[Any]) -> None:
        for job in jobs:
            self.run_job_pre(job)
            for output in job.output:
                Path(output).parent.mkdir(parents=True, exist_ok=True)
        self._arrivals.put(
            [Entry(job.params.task, job.shellcmd.strip(), partial(self._report, job)) for job in jobs]
        )

    def run_job(self, job: Any) -> None:
        self.run_jobs([job])

    def shutdown(self) -> None:
        self._stop.set()
        self._thread.join()

    def cancel(self) -> None:
        """Stops submitting. Whether the jobs go on is the client's choice, which it makes from the ledger."""
        self.shutdown()

    def handle_job_success(self, job: Any) -> None:
        """Nothing is left to tidy."""

    def handle_job_error(self, job: Any) -> None:
        """Nothing is left to tidy."""

    def _report(self, job: Any, succeeded: bool) -> None:
        self._last_change = time.monotonic()
        (self.report_job_success if succeeded else self.report_job_error)(SubmittedJobInfo(job))

    def _serve(self) -> None:
        dispatchers: dict[Destination, Dispatcher] = {}
        wave_began: float | None = None
        try:
            while not self._stop.wait(_TICK if time.monotonic() - self._last_change < 5 else _IDLE_TICK):
                arriving = not self._arrivals.empty()
                while not self._arrivals.empty():
                    self._last_change = time.monotonic()
                    wave_began = wave_began or self._last_change
                    for entry in self._arrivals.get():
                        destination = entry.task.destination
                        if destination not in dispatchers:
                            dispatchers[destination] = Dispatcher(destination)
                        dispatchers[destination].add(entry)
                if (
                    wave_began
                    and not arriving
                    and (self._wave_is_whole() or time.monotonic() - wave_began > _WAVE)
                ):
                    wave_began = None
                for dispatcher in dispatchers.values():
                    dispatcher.step(submit=wave_began is None)
            for dispatcher in dispatchers.values():
                dispatcher.close()
        except Exception as error:
            self.workflow.scheduler.executor_error_callback(error)

    def _wave_is_whole(self) -> bool:
        """Whether Snakemake has nothing more to hand us soon."""
        busy = any(job.is_local for job in list(self.workflow.scheduler.running))
        return not busy and not self.dag.ready_jobs and self._arrivals.empty()
