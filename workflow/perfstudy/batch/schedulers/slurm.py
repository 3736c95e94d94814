"""Slurm. Only squeue is asked, so it does not matter whether accounting works."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil, inf
from pathlib import Path
from typing import Any

from perfstudy.batch.packing import JobRequest, Shape
from perfstudy.batch.schedulers.base import JobState, NoAnswer, Refusal, ask, one_line, refusal_by

PROFILE = "slurm"
LAUNCHER = "srun -N $nodes -n $ranks -c $threads"
WIDE_LAUNCHER = "srun -N $nodes -n $ranks"  # -c would keep the step to that many cores
RANK_VARIABLE = "SLURM_PROCID"
NODE_VARIABLE = "SLURMD_NODENAME"
BIND_VARIABLE = "SLURM_CPU_BIND"
STEP_VARIABLES = {"SLURM_EXPORT_ENV": "ALL"}  # or srun inherits the job's --export=NONE
# A driver in a job has that job's SLURM_* too. The exceptions say how to reach Slurm and start MPI.
OVERRIDING = re.compile(
    r"(SBATCH|SRUN|SALLOC|SQUEUE|SCANCEL|SINFO)_\w+|SLURMD?_(?!CONF$|CONF_SERVER$|JWT$|MPI_TYPE$)\w+"
)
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
    r"Partition(TimeLimit|Config)|BadConstraints|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|DependencyNeverSatisfied|(QOS|Assoc)Max\w+Per(Job|Node)|QOSMin|MaxMemPerLimit"
)
_TASK_OPTION = re.compile(r"(?<!\S)(--ntasks(-per-node)?[= ]|-n ?)\$\{?ranks(_per_node)?\}?(?!\S)")
# The stock executor refuses these options in `slurm_extra`. It takes them as resources, or sets them itself.
_AS_RESOURCES = {
    "constraint": ("--constraint", "-C"),
    "qos": ("--qos", "-q"),
    "clusters": ("--clusters", "-M"),
    "slurm_account": ("--account", "-A"),
    "slurm_partition": ("--partition", "-p"),
    "gres": ("--gres",),
    "gpu": ("--gpus", "-G"),
    "nodes": ("--nodes", "-N"),
    "tasks": ("--ntasks", "-n"),
    "tasks_per_gpu": ("--ntasks-per-gpu",),
    "cpus_per_task": ("--cpus-per-task", "-c"),
    "cpus_per_gpu": ("--cpus-per-gpu",),
    "mem_mb": ("--mem",),
    "mem_mb_per_cpu": ("--mem-per-cpu",),
    "": (
        "--job-name",
        "-J",
        "--output",
        "-o",
        "--error",
        "-e",
        "--comment",
        "--export",
        "--time",
        "-t",
        "-D",
    ),
}
_MEGABYTES = {"K": 1 / 1024, "M": 1, "G": 1024, "T": 1024**2}
_DOUBTFUL_FOR = 120  # seconds; without accounting, Slurm 23.11 calls every account invalid at first
_REFUSALS = {
    Refusal.FULL: r"SubmitJob",
    Refusal.BUSY: r"temporarily unavailable|temporarily unable",
    Refusal.UNREACHABLE: r"Unable to contact|timed out|Connection (refused|reset)|Zero Bytes|standby mode",
    Refusal.REQUEST: r"(QOS|Assoc)(Max\w+Per|Min)",
    Refusal.POLICY: r"violates accounting/QOS policy",
    Refusal.ACCOUNT: r"account|project",
    Refusal.QUEUE: r"invalid partition|No partition specified|permission to use this partition",
}
_ask = partial(ask, ignoring=OVERRIDING)


def exports_variables(options: Sequence[str]) -> bool:
    exported = re.findall(r"--export[= ]['\"]?(\w+)", " ".join(options))
    return not exported or exported[-1].upper() == "ALL"


def whole_cores(settings: str) -> tuple[str, ...]:
    """--cpus-per-task counts hardware threads. A launcher that computes its own count is left to it."""
    is_settled = re.search(r"threads-per-core|--hint|(-c |--cpus-per-task[= ])\"?\$\(\(|_cpu:", settings)
    return () if is_settled else ("--threads-per-core=1",)


def fixed_by_job(shape: Shape, request: str, launcher: str) -> object:
    return shape.filled_in(_TASK_OPTION.sub("", request))


def as_own_job(request: JobRequest, shape: Shape) -> list[str]:
    """srun, Open MPI and Hydra all read a job's tasks from these variables."""
    fewer, extra = divmod(shape.ranks, shape.nodes)
    if request.own_size:
        if shape.filled_in(request.scheduler.request) == request.own_size:
            return []
    elif not request.is_mixed and not extra:
        return []
    spread = f"{fewer}(x{shape.nodes - extra})"
    counts = f"SLURM_NTASKS={shape.ranks} SLURM_NPROCS={shape.ranks}"
    if not request.own_size:
        counts += f" SLURM_CPUS_PER_TASK={shape.threads}"
    if extra:
        return [
            f"export {counts} SLURM_TASKS_PER_NODE='{fewer + 1}(x{extra}),{spread}'",
            "unset SLURM_NTASKS_PER_NODE",
        ]
    return [f"export {counts} SLURM_TASKS_PER_NODE='{spread}' SLURM_NTASKS_PER_NODE={fewer}"]


def options(request: JobRequest, log: Path) -> list[str]:
    shape, scheduler = request.shape, request.scheduler
    usual = [f"--nodes={shape.nodes}", f"--ntasks={shape.ranks}"]
    if request.is_mixed:
        usual.append(f"--mincpus={request.cores_per_node}")
    else:
        usual += [f"--cpus-per-task={shape.threads}", f"--ntasks-per-node={shape.ranks_per_node}"]
    if shape.gpus:
        usual.append(f"--gpus-per-node={shape.gpus_per_node}")
    account = scheduler.account or shlex.quote(os.environ.get("SBATCH_ACCOUNT", "")).removesuffix("''")
    found = [f"--job-name={log.stem}", f"--output={log.name}", f"--time={request.walltime}", "--no-requeue"]
    found += [request.own_size] if request.own_size else usual
    if account and account.isprintable():
        found.append(f"--account={account}")
    if request.queue.name:
        found.append(f"--partition={request.queue.name}")
    if scheduler.exclusive:
        found.append("--exclusive")
    return found


def resources(request: JobRequest) -> dict[str, int | str]:
    shape, scheduler = request.shape, request.scheduler
    found: dict[str, int | str] = {
        "slurm_partition": request.queue.name,
        "slurm_account": scheduler.account or "",
        **dict.fromkeys(("constraint", "qos", "clusters", "gres"), ""),
        **dict.fromkeys(("tasks_per_gpu", "cpus_per_gpu", "mem_mb_per_cpu"), 0),
        # Even an empty `mpi` keeps the executor from starting its own srun, under which ours would hang.
        "mpi": "srun" if shape.ranks > 1 else "",
    }
    extra = ["--exclusive"] if scheduler.exclusive else []
    if request.own_size:
        found["gpu"] = 0  # the request says which GPUs it wants
    else:
        found["gres"] = f"gpu:{shape.gpus_per_node}" if shape.gpus else ""
        extra.append(f"--ntasks-per-node={shape.ranks_per_node}")
    words = iter([word for line in (request.own_size, *request.own_options) for word in shlex.split(line)])
    for word in words:
        option, value = word.partition("=")[::2] if word.startswith("--") else (word[:2], word[2:])
        name = next((name for name, options in _AS_RESOURCES.items() if option in options), None)
        if name is None:
            extra.append(word)
            continue
        value = value or next(words, "")
        if (resource := _as_resource(name, value)) is None:
            extra += [option, value]  # for the executor to refuse, since leaving it out would change the job
        elif name:
            found[name] = resource
    return found | {"slurm_extra": shlex.join(extra)}


def _as_resource(name: str, value: str) -> int | str | None:
    if name in ("", "constraint", "qos", "clusters", "gres", "slurm_account", "slurm_partition"):
        return value
    if not name.startswith("mem"):
        return int(value) if value.isdecimal() else None
    size = re.fullmatch(r"0*([1-9]\d*)(?:([KMGT])B?)?", value.upper())
    return ceil(int(size[1]) * _MEGABYTES[size[2] or "M"]) if size else None


def job_id(answer: str) -> str | None:
    """Find the id among the notices that some sites print around it. On another cluster it is ID;CLUSTER."""
    pattern = r"^(?:Submitted batch job )?(\d+)(?:(?:;| on cluster )(\S+))?\n"
    found = re.findall(pattern, answer, re.MULTILINE)
    return ";".join(filter(None, found[-1])) if found else None


def refusal(words: str) -> Refusal:
    return refusal_by(_REFUSALS, words)


def query(ids: Sequence[str] | None) -> list[JobState]:
    if ids is None:
        return _squeue(f"--user={os.getuid()}")
    clusters = {identifier.partition(";")[2] for identifier in ids}
    jobs = [job for cluster in clusters for job in _squeue(f"--user={os.getuid()}", cluster) if job.id in ids]
    # A job that the list lacks is forgotten only if Slurm says so; the list may have been cut short.
    for absent in sorted(set(ids) - {job.id for job in jobs}):
        number, _, cluster = absent.partition(";")
        try:
            jobs += _squeue(f"--jobs={number}", cluster)
        except NoAnswer as error:
            if "Invalid job id" in str(error):
                jobs.append(JobState(absent, "ended", "no longer known to Slurm"))
    return [replace(job, phase="never") if _exceeds_its_partition(job) else job for job in jobs]


def has_other_jobs() -> bool:
    return any(job.phase != "ended" for job in query(None))


def final_refusal(job_id: str) -> str:
    return ""


def cancel(job_id: str) -> bool:
    number, _, cluster = job_id.partition(";")
    return not _ask("scancel", *_on(cluster), number).returncode


def is_here() -> bool:
    return bool(shutil.which("sbatch"))


def describe_site(node: dict[str, Any]) -> list[dict[str, Any]]:
    """Describe the default partition, which sinfo marks with a star, or else the first that is up.

    sinfo leaves out hidden partitions, and those that the user's groups may not use.
    """
    asked = _ask("sinfo", "--noheader", "--format=%P|%l|%X|%Y|%G|%a")
    if asked.returncode:
        raise NoAnswer(one_line(asked.stderr))
    answer = re.sub(r"(?m)^.*\|(down|drain|inact)\w*$|\|[^|\n]*$", "", asked.stdout)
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


def _on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def _squeue(which: str, cluster: str = "") -> list[JobState]:
    options = ["--noheader", "--all", "--states=all", *_on(cluster), which, "--format=%i|%T|%r|%N|%o|"]
    answer = _ask("squeue", *options)
    if answer.returncode:
        raise NoAnswer(one_line(answer.stderr))
    lines = [line for line in answer.stdout.splitlines(keepends=True) if not line.startswith("CLUSTER: ")]
    if lines and not lines[-1].endswith("|\n"):
        raise NoAnswer("the answer of squeue was cut off")
    rows = (line.split("|", 4) for line in lines)
    return [_job(";".join(filter(None, [row[0], cluster])), *row[1:]) for row in rows if len(row) == 5]


def _exceeds_its_partition(job: JobState) -> bool:
    """PartitionNodeLimit is also the reason while nodes are drained, so compare the sizes."""
    if job.reason != "PartitionNodeLimit":
        return False
    number, _, cluster = job.id.partition(";")
    asked = _ask("squeue", "--noheader", *_on(cluster), f"--jobs={number}", "--format=%P|%D")
    if not (size := re.search(r"^(\S+)\|(\d+)$", asked.stdout, re.M)):
        return False
    options = ["--noheader", "--summarize", *_on(cluster), f"--partition={size[1]}", "--format=%s|%D"]
    limits = re.findall(r"^(\d+)(?:-(\w+))?\|(\d+)$", _ask("sinfo", *options).stdout, re.M)
    ranges = (
        (int(low), min(int(high or low) if high != "infinite" else inf, int(total)))
        for low, high, total in limits
    )
    return bool(limits) and not any(low <= int(size[2]) <= high for low, high in ranges)


def _job(identifier: str, state: str, reason: str, nodes: str, command: str) -> JobState:
    reason = "" if reason == "None" else reason
    if state in _ENDED:
        may_have_run = bool(nodes) or state != "CANCELLED"
        return JobState(identifier, "ended", state, reason, command, may_have_run)
    if state in ("REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"):
        return JobState(identifier, "held", state, reason, command)
    if state != "PENDING":
        return JobState(identifier, "running", state, reason, command)
    if _NEVER.search(reason):
        patience = _DOUBTFUL_FOR if reason.startswith("Invalid") else 0
        return JobState(identifier, "never", state, reason, command, patience=patience)
    return JobState(identifier, "held" if "held" in reason.lower() else "waiting", state, reason, command)
