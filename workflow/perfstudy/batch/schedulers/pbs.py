"""PBS Pro and OpenPBS.

qstat is asked for text, since its JSON can be invalid or hold the first job only, and without -x, which
fails even for a running job where the server keeps no history.
"""

import getpass
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from perfstudy.batch.packing import JobRequest, Shape
from perfstudy.batch.schedulers import generic, pbs_site
from perfstudy.batch.schedulers.base import JobState, NoAnswer, Refusal, ask, one_line, output_of, refusal_by
from perfstudy.spec.shell import mentioned

PROFILE = "pbs"
LAUNCHER = WIDE_LAUNCHER = generic.LAUNCHER
RANK_VARIABLE = "PALS_RANKID"
NODE_VARIABLE = BIND_VARIABLE = ""
STEP_VARIABLES: dict[str, str] = {}
# The first of these disables directives.
OVERRIDING = re.compile(r"PBS_DPREFIX|PBS_(JOBID|NODEFILE|ENVIRONMENT|ARRAY\w+)")
SUBMIT: tuple[str, ...] = ("qsub",)
DIRECTIVE = "#PBS"
JOB_ID_VARIABLE = "PBS_JOBID"

_REFUSALS = {
    Refusal.FULL: r"would exceed|maximum number of jobs",
    Refusal.UNREACHABLE: r"cannot connect|Connection (refused|reset)|timed out|End of File"
    r"|Communication failure",
    Refusal.ACCOUNT: r"account|project",
    Refusal.QUEUE: r"Unknown queue|Queue is not enabled|Access to queue|No default queue"
    r"|Unauthorized Request",
}
_GONE = re.compile(r"Unknown Job Id (?:Error )?(\d+)|(\d+)\S* Job has finished")


whole_cores, describe_site = generic.whole_cores, pbs_site.describe_site


def exports_variables(options: Sequence[str]) -> bool:
    return any("-V" in option.split() for option in options)


def fixed_by_job(shape: Shape, request: str, launcher: str) -> object:
    """Some launchers ask the server for the job's slots, and fill them in order unless they are told more."""
    named = mentioned(launcher)
    knows_the_count = not launcher or "ranks" in named
    knows_the_spread = shape.nodes == 1 or "ranks_per_node" in named
    slots = None if knows_the_count and knows_the_spread else shape.ranks_per_node
    return slots, shape.filled_in(request)


def as_own_job(request: JobRequest, shape: Shape) -> list[str]:
    if not request.is_mixed or request.own_size:
        return []
    each_slot = f'for ((slot = 0; slot < {shape.ranks_per_node}; slot++)); do echo "$host"; done'
    return [
        f"export NCPUS={shape.threads}",
        f'[[ ! -r ${{PBS_NODEFILE-}} ]] || {{ uniq "$PBS_NODEFILE" | while read -r host; do {each_slot}; done'
        ' >"$ledger.claims/nodes" && export PBS_NODEFILE=$ledger.claims/nodes; }',
    ]


def options(request: JobRequest, log: Path) -> list[str]:
    shape = request.shape
    ranks = shape.ranks_per_node
    chunk = f"ncpus={request.cores_per_node}:mpiprocs={ranks}:ompthreads={shape.threads}"
    gpus = f":ngpus={shape.gpus_per_node}" if shape.gpus else ""
    placed = any("place=" in option for option in (request.own_size, *request.own_options))
    place = "-l place=scatter:excl" if request.scheduler.exclusive else "-l place=scatter"
    return [
        *common_options(request, log),
        request.own_size or f"-l select={shape.nodes}:{chunk}{gpus}",
        *([] if placed else [place]),
    ]


def common_options(request: JobRequest, log: Path) -> list[str]:
    return [
        f"-N {log.stem}",
        f"-o {log.name}",
        "-j oe",
        "-r n",
        "-W umask=0022",  # the default makes every result private
        f"-l walltime={request.walltime}",
        *([f"-A {request.scheduler.account}"] if request.scheduler.account else []),
        *([f"-q {request.queue.name}"] if request.queue.name else []),
    ]


def resources(request: JobRequest) -> dict[str, int | str]:
    return {}


def job_id(answer: str) -> str | None:
    found = re.findall(r"^(\d+(?:\.[\w.-]+)?)\n", answer, re.MULTILINE)
    return found[-1] if found else None


def refusal(words: str) -> Refusal:
    return refusal_by(_REFUSALS, words)


def query(ids: Sequence[str] | None) -> list[JobState]:
    answer = ask("qstat", "-f", *(ids or ()))
    return jobs_in(answer.stdout, answer.stderr, answer.returncode, ids)


def has_other_jobs() -> bool:
    ours = re.compile(rf"Job_Owner = {re.escape(getpass.getuser())}@")
    return any(job.phase != "ended" and ours.search(job.description) for job in query(None))


def final_refusal(job_id: str) -> str:
    """Only the history has the comment. Without one, the job's end has no known cause."""
    history = output_of("qstat", "-x", "-f", job_id).replace("\n\t", "")
    comment = re.search(r"^ +comment = (.*rejected.*)$", history, re.M)
    return comment[1] if comment else ""


def cancel(job_id: str) -> bool:
    return not ask("qdel", job_id).returncode


def is_here() -> bool:
    return bool(shutil.which("qsub")) and "pbs_version" in output_of("qstat", "--version")


def jobs_in(stdout: str, stderr: str, code: int, ids: Sequence[str] | None) -> list[JobState]:
    """A finished job, an unknown one and a dead server all print nothing. Only stderr tells them apart."""
    gone = [unknown or finished for unknown, finished in _GONE.findall(stderr)]
    if code and not gone:
        raise NoAnswer(one_line(stderr))
    if stdout and not stdout.endswith("\n\n"):
        raise NoAnswer("the answer of qstat was cut off")
    # The server's name after the number is not always spelt as qsub spelt it.
    asked = {identifier.partition(".")[0]: identifier for identifier in ids or ()}
    jobs = [JobState(asked[number], "ended", "no longer in the queue") for number in gone if number in asked]
    for block in re.split(r"^Job Id: *", stdout.replace("\n\t", ""), flags=re.MULTILINE)[1:]:
        identifier = block.partition("\n")[0].strip()
        jobs.append(_job(asked.get(identifier.partition(".")[0], identifier), block))
    return jobs


def _job(identifier: str, block: str) -> JobState:
    fields = pbs_site.fields_in(block)
    state, comment = fields.get("job_state", "?"), fields.get("comment", "")
    if state in ("F", "C"):
        return JobState(identifier, "ended", state, comment, block)
    if "Can Never Run" in comment or "too many failed attempts" in comment:
        return JobState(identifier, "never", state, comment, block)
    if state in ("R", "E", "B", "S", "U"):
        return JobState(identifier, "running", state, "", block)
    return JobState(identifier, "held" if state == "H" else "waiting", state, comment, block)
