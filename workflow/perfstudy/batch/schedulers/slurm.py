"""Slurm. Only squeue is asked, so it does not matter whether accounting works."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from perfstudy.batch.dialect import Job, NoAnswer, Refusal, ask, one_line, refusal_by
from perfstudy.batch.site import Request

SUBMIT = ("sbatch", "--parsable")
CANCEL = ("scancel",)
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


def options(request: Request, size: str | None, log: Path) -> list[str]:
    shape, site = request.shape, request.site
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
        *([size] if size else usual),
        *([f"--account={site.account}"] if site.account else []),
        *([f"--partition={request.queue.name}"] if request.queue.name else []),
        *(["--exclusive"] if site.exclusive else []),
    ]


def job_id(answer: str) -> str | None:
    """Some sites print notices around the id."""
    found = re.findall(r"^(?:Submitted batch job )?(\d+)(?:;\S+| on cluster \S+)?\n", answer, re.MULTILINE)
    return found[-1] if found else None


def refusal(words: str) -> Refusal:
    return refusal_by(_REFUSALS, words)


def query(ids: Sequence[str] | None) -> list[Job]:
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
                jobs.append(Job(absent, "ended", "no longer known to Slurm"))
    return jobs


def _squeue(which: str) -> list[Job]:
    answer = ask("squeue", "--noheader", "--all", "--states=all", which, "--format=%i|%T|%r|%N|%o|")
    if answer.returncode:
        raise NoAnswer(one_line(answer.stderr))
    if answer.stdout and not answer.stdout.endswith("|\n"):
        raise NoAnswer("the answer of squeue was cut off")
    rows = (line.split("|", 4) for line in answer.stdout.splitlines())
    return [_job(*row) for row in rows if len(row) == 5]


def _job(identifier: str, state: str, reason: str, nodes: str, command: str) -> Job:
    reason = "" if reason == "None" else reason
    if state in _ENDED:
        return Job(
            identifier, "ended", state, reason, command, may_have_run=bool(nodes) or state != "CANCELLED"
        )
    if state != "PENDING":
        return Job(identifier, "running", state, reason, command)
    if _NEVER.search(reason):
        return Job(identifier, "never", state, reason, command)
    return Job(identifier, "held" if "held" in reason.lower() else "waiting", state, reason, command)
