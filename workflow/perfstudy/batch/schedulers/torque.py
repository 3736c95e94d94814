"""Torque. It answers like PBS, but asks for nodes in its own way."""

from pathlib import Path

from perfstudy.batch.schedulers.pbs import (
    CANCEL,
    DIRECTIVE,
    JOB_ID_VARIABLE,
    SUBMIT,
    common_options,
    job_id,
    query,
    refusal,
)
from perfstudy.batch.site import Request

__all__ = ["CANCEL", "DIRECTIVE", "JOB_ID_VARIABLE", "SUBMIT", "job_id", "options", "query", "refusal"]


def options(request: Request, size: str | None, log: Path) -> list[str]:
    shape = request.shape
    gpus = f":gpus={shape.gpus_per_node}" if shape.gpus else ""
    return [
        *common_options(request, log),
        f"-d {log.parent}",
        size or f"-l nodes={shape.nodes}:ppn={shape.ranks_per_node * shape.threads}{gpus}",
        *(["-n"] if request.site.exclusive else []),
    ]
