"""Slurm. Only squeue is asked, so it does not matter whether accounting works."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from perfstudy.batch.packing import JobRequest
from perfstudy.batch.schedulers.base import JobState, NoAnswer, Refusal, ask, one_line, output_of, refusal_by

PROFILE = "slurm"
LAUNCHER = "srun -N $nodes -n $ranks -c $threads"
RANK_VARIABLE = "SLURM_PROCID"
EXPORTS_VARIABLES = True
SUBMIT: tuple[str, ...] = ("sbatch", "--parsable")
DIRECTIVE = "#SBATCH"
JOB_ID_VARIABLE = "SLURM_JOB_ID"

_ENDED = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
_NEVER = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|BadConstraints|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|DependencyNeverSatisfied|(QOS|Assoc)Max\w+PerJob|QOSMin"
)
_REFUSALS = {
    Refusal.FULL: r"SubmitJob|temporarily unavailable|temporarily unable",
    Refusal.UNREACHABLE: r"Unable to contact|timed out|Connection (refused|reset)|Zero Bytes|standby mode",
    Refusal.REQUEST: r"(QOS|Assoc)(Max\w+Per|Min)",
    Refusal.POLICY: r"violates accounting/QOS policy",
    Refusal.ACCOUNT: r"account|project",
    Refusal.QUEUE: r"invalid partition|No partition specified|permission to use this partition",
}


def options(request: JobRequest, log: Path) -> list[str]:
    shape, scheduler = request.shape, request.scheduler
    usual = [f"--nodes={shape.nodes}", f"--ntasks={shape.ranks}", f"--cpus-per-task={shape.threads}"]
    if shape.ranks % shape.nodes == 0:
        usual.append(f"--ntasks-per-node={shape.ranks_per_node}")
    if shape.gpus:
        usual.append(f"--gpus-per-node={shape.gpus_per_node}")
    return [
        f"--job-name={log.stem}",
        f"--output={log.name}",
        f"--time={request.walltime}",
        "--no-requeue",
        *([request.own_size] if request.own_size else usual),
        *([f"--account={scheduler.account}"] if scheduler.account else []),
        *([f"--partition={request.queue.name}"] if request.queue.name else []),
        *(["--exclusive"] if scheduler.exclusive else []),
    ]


def resources(request: JobRequest) -> dict[str, int | str]:
    shape, scheduler = request.shape, request.scheduler
    options = [word for line in (request.own_size, *request.own_options) for word in shlex.split(line)]
    options += ["--exclusive"] * scheduler.exclusive
    options += [f"--ntasks-per-node={shape.ranks_per_node}"] * (shape.ranks % shape.nodes == 0)
    # The stock executor takes these two options only as resources of their own.
    own = {name: option for name in ("constraint", "qos") for option in options if f"--{name}=" in option}
    return {
        "slurm_partition": request.queue.name,
        "slurm_account": scheduler.account or "",
        "slurm_extra": shlex.join(option for option in options if option not in own.values()),
        **{name: own[name].partition("=")[2] if name in own else "" for name in ("constraint", "qos")},
        "gres": f"gpu:{shape.gpus_per_node}" * bool(shape.gpus),
        "tasks_per_gpu": 0,
        # Even an empty `mpi` keeps the executor from starting its own srun, under which ours would hang.
        "mpi": "srun" * (shape.ranks > 1),
    }


def job_id(answer: str) -> str | None:
    """Find the id among the notices that some sites print around it."""
    found = re.findall(r"^(?:Submitted batch job )?(\d+)(?:;\S+| on cluster \S+)?\n", answer, re.MULTILINE)
    return found[-1] if found else None


def refusal(words: str) -> Refusal:
    return refusal_by(_REFUSALS, words)


def query(ids: Sequence[str] | None) -> list[JobState]:
    jobs = _squeue(f"--user={os.getuid()}")
    if ids is None:
        return jobs
    jobs = [job for job in jobs if job.id in ids]
    # A job that the list lacks is forgotten only if Slurm says so; the list may have been cut short.
    for absent in sorted(set(ids) - {job.id for job in jobs}):
        try:
            jobs += _squeue(f"--jobs={absent}")
        except NoAnswer as error:
            if "Invalid job id" in str(error):
                jobs.append(JobState(absent, "ended", "no longer known to Slurm"))
    return jobs


def cancel(job_id: str) -> bool:
    return not ask("scancel", job_id, ignoring="SCANCEL_").returncode


def is_here() -> bool:
    return bool(shutil.which("sbatch"))


def describe_site(node: dict[str, Any]) -> list[dict[str, Any]]:
    """Describe the default partition, which sinfo marks with a star, or else the first."""
    answer = output_of("sinfo", "--noheader", "--format=%P|%l|%X|%Y|%G")
    rows = sorted(
        re.findall(r"^(\S+?)(\*?)\|(\S+)\|(\d+)\S*\|(\d+)\S*\|(.*)$", answer, re.M),
        key=lambda row: not row[1],
    )
    if not rows:
        return []
    name, _, limit, sockets, cores, resources = rows[0]
    node["cores"] = int(sockets) * int(cores)
    if gpus := re.search(r"gpu:(?:[^:,(]+:)?(\d+)(?![\w:])", resources):
        node["gpus"] = int(gpus[1])
    queue = {"name": name}
    if time := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", limit):
        days, hours, minutes, seconds = (int(part or 0) for part in time.groups())
        queue["max_time"] = f"{24 * days + hours:02}:{minutes:02}:{seconds:02}"
    return [queue]


def _squeue(which: str) -> list[JobState]:
    options = ["--noheader", "--all", "--states=all", which, "--format=%i|%T|%r|%N|%o|"]
    answer = ask("squeue", *options, ignoring="SQUEUE_")  # users narrow its list through these
    if answer.returncode:
        raise NoAnswer(one_line(answer.stderr))
    if answer.stdout and not answer.stdout.endswith("|\n"):
        raise NoAnswer("the answer of squeue was cut off")
    rows = (line.split("|", 4) for line in answer.stdout.splitlines())
    return [_job(*row) for row in rows if len(row) == 5]


def _job(identifier: str, state: str, reason: str, nodes: str, command: str) -> JobState:
    reason = "" if reason == "None" else reason
    if state in _ENDED:
        return JobState(
            identifier, "ended", state, reason, command, may_have_run=bool(nodes) or state != "CANCELLED"
        )
    if state != "PENDING":
        return JobState(identifier, "running", state, reason, command)
    if _NEVER.search(reason):
        return JobState(identifier, "never", state, reason, command)
    return JobState(identifier, "held" if "held" in reason.lower() else "waiting", state, reason, command)
