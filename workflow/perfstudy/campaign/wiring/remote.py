"""The Snakefile as a stock executor's job reads it on another host. It goes by the plan file."""

import json
import os
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from perfstudy.campaign.wiring.base import SnakemakeJob, Wiring, plan_file
from perfstudy.results.loading import output_folder
from perfstudy.spec.request import Request
from perfstudy.store.stock_jobs import StockJobs


class RemoteWiring(Wiring):
    def __init__(self, request: Request) -> None:
        file = plan_file(request.results, request)
        # A job of an importing workflow's own rule may come when there is no plan.
        plan = json.loads(file.read_bytes()) if file.exists() else {}
        study, self._jobs = plan.get("study") or output_folder(request).name, plan.get("jobs", {})
        names = {name for job in self._jobs.values() for name in job["resources"]}
        super().__init__(request.results / study, file, ("configure", "build", "run", "profile"), names)

    def _job(self, marker: str) -> SnakemakeJob:
        job = self._jobs.get(marker)
        return SnakemakeJob(partial(_run, job), resources=job["resources"] if job else {})


def _run(job: dict[str, Any] | None, _threads: int, log: str) -> None:
    """A job that a later driver has superseded succeeds, or Snakemake would delete that driver's marker."""
    if job is None:
        return
    script = Path(job["script"])
    step = f"{script.parent.name}.{script.stem}"
    with StockJobs(script.parents[2]).running(step, job["permit"], job["record_wait"]) as pulse:
        if pulse:
            Path(log).write_text(f"See {script.parent}\n", errors="surrogateescape")
            environment = _job_environment(job["job_id_variable"]) | pulse
            command = ["bash", str(script), "--driven"]
            subprocess.run(command, cwd=script.parent, env=environment, check=not job["may_fail"])


def _job_environment(job_id_variable: str) -> dict[str, str]:
    """Restore the scheduler's variables. An executor may remove them, and launchers then miss the nodes."""
    environment, prefix = dict(os.environ), job_id_variable.partition("_")[0]
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            if (theirs := parent.environ()).get(job_id_variable) == environment.get(job_id_variable, ""):
                environment |= {name: value for name, value in theirs.items() if name.startswith(prefix)}
    return environment
