"""Torque. It answers like PBS, but asks for nodes in its own way."""

import shutil
from pathlib import Path

from perfstudy.batch.packing import JobRequest
from perfstudy.batch.schedulers import pbs

PROFILE, LAUNCHER, SUBMIT, DIRECTIVE = pbs.PROFILE, pbs.LAUNCHER, pbs.SUBMIT, pbs.DIRECTIVE
JOB_ID_VARIABLE, RANK_VARIABLE, NODE_VARIABLE = pbs.JOB_ID_VARIABLE, pbs.RANK_VARIABLE, pbs.NODE_VARIABLE
BIND_VARIABLE, STEP_VARIABLES, OVERRIDING = pbs.BIND_VARIABLE, pbs.STEP_VARIABLES, pbs.OVERRIDING
WIDE_LAUNCHER = pbs.WIDE_LAUNCHER
resources, job_id, refusal, query, cancel = pbs.resources, pbs.job_id, pbs.refusal, pbs.query, pbs.cancel
describe_site, has_other_jobs, whole_cores = pbs.describe_site, pbs.has_other_jobs, pbs.whole_cores
exports_variables, fixed_by_job, as_own_job = pbs.exports_variables, pbs.fixed_by_job, pbs.as_own_job


def final_refusal(job_id: str) -> str:
    return ""


def is_here() -> bool:
    return bool(shutil.which("qsub")) and not pbs.is_here()


def options(request: JobRequest, log: Path) -> list[str]:
    shape = request.shape
    gpus = f":gpus={shape.gpus_per_node}" if shape.gpus else ""
    return [
        *pbs.common_options(request, log),
        f"-d {log.parent}",
        request.own_size or f"-l nodes={shape.nodes}:ppn={request.cores_per_node}{gpus}",
        *(["-n"] if request.scheduler.exclusive else []),
    ]
