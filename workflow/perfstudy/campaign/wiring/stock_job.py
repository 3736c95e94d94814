"""The Snakefile as a stock executor's job reads it on another host. It goes by the plan file."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
from pydantic import BaseModel

from perfstudy.campaign.step_table import Row, Table
from perfstudy.campaign.wiring.interface import Wiring, plan_file
from perfstudy.results.loading import output_folder
from perfstudy.spec.request import Request
from perfstudy.store.stock_jobs import StockJobs


class StockStep(BaseModel):
    """What a job needs to run its step, beside the row."""

    script: Path
    may_fail: bool
    permit: str
    record_wait: float
    job_id_variable: str


class PlanFile(BaseModel):
    study: str
    table: Table = {}  # the submitted rows, without what they need: that is there before their jobs start
    steps: dict[str, StockStep] = {}  # by marker


class StockJobWiring(Wiring):
    def __init__(self, request: Request) -> None:
        file = plan_file(request.results, request)
        try:
            plan = PlanFile.model_validate_json(file.read_bytes())
        except FileNotFoundError:  # this job is of an importing workflow's own rule, or its driver has ended
            plan = PlanFile(study=output_folder(request).name)
        resources = {name for row in plan.table.values() for name in row.resources}
        submitted = ("configure", "build", "run", "profile")
        super().__init__(request.results / plan.study, file, submitted, resources, plan.table)
        self._steps = plan.steps

    def row(self, machine: str, rule: str, step: str) -> Row:
        """A later driver's plan lacks the steps that have ended meanwhile."""
        empty = Row(machine, rule, step)
        return self.table.get(empty.marker, empty)

    def run(self, row: Row, threads: int, log: str) -> None:
        """A job that is no longer wanted succeeds, or Snakemake would delete a later driver's marker."""
        if not (step := self._steps.get(row.marker)):
            return
        folder = step.script.parent
        jobs = StockJobs(folder.parents[1])
        with jobs.running(f"{folder.name}.{row.rule}", step.permit, step.record_wait) as pulse:
            if pulse:
                Path(log).write_text(f"See {folder}\n", errors="surrogateescape")
                environment = _job_environment(step.job_id_variable) | pulse
                command = ["bash", str(step.script), "--driven"]
                subprocess.run(command, cwd=folder, env=environment, check=not step.may_fail)


def _job_environment(job_id_variable: str) -> dict[str, str]:
    """Restore the scheduler's variables. An executor may remove them, and launchers then miss the nodes."""
    environment, prefix = dict(os.environ), job_id_variable.partition("_")[0]
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            if (theirs := parent.environ()).get(job_id_variable) == environment.get(job_id_variable, ""):
                environment |= {name: value for name, value in theirs.items() if name.startswith(prefix)}
    return environment
