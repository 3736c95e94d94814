"""Any other scheduler, such as LSF, Flux or Grid Engine. One of Snakemake's own executors submits to it."""

from collections.abc import Sequence

from perfstudy.batch.packing import JobRequest, Shape

LAUNCHER = WIDE_LAUNCHER = "mpiexec -n $ranks"
JOB_ID_VARIABLE = "LSB_JOBID"
OTHER_JOB_ID = "${SGE_JOB_SPOOL_DIR:+${JOB_ID-}}"  # Grid Engine's name is one that others use too
RANK_VARIABLE = "FLUX_TASK_RANK"
NODE_VARIABLE = BIND_VARIABLE = ""
STEP_VARIABLES: dict[str, str] = {}


def exports_variables(options: Sequence[str]) -> bool:
    return True


def whole_cores(settings: str) -> tuple[str, ...]:
    return ()


def fixed_by_job(shape: Shape, request: str, launcher: str) -> object:
    return shape


def resources(request: JobRequest) -> dict[str, int | str]:
    return {"mpi": "mpiexec" if request.shape.ranks > 1 else ""}
