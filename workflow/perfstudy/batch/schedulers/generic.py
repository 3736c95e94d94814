"""Any other scheduler, such as LSF, Flux or Grid Engine. One of Snakemake's own executors submits to it."""

from perfstudy.batch.packing import JobRequest

LAUNCHER = "mpiexec -n $ranks"
JOB_ID_VARIABLE = "LSB_JOBID"
RANK_VARIABLE = "FLUX_TASK_RANK"
EXPORTS_VARIABLES = True


def resources(request: JobRequest) -> dict[str, int | str]:
    return {"mpi": "mpiexec" * (request.shape.ranks > 1)}
