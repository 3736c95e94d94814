"""A first machine file, from what this host's scheduler, CPU and loaded modules say."""

import os
import re
import shutil
import socket
from contextlib import suppress
from typing import Any

import yaml

from perfstudy.batch.dialect import NoAnswer, ask
from perfstudy.plan import host

_HEADING = """\
# Drafted by perfstudy from the host that it ran on. Still to do:
#  - Add `account` under `scheduler` if the site wants one, and keep only the queues of one kind of node.
#  - `cpu` is this host's. Change it if the compute nodes differ.
#  - Name the site's compilers under `env`, and set `launcher` if the site asks for more than the default.
"""


def draft(name: str) -> str:
    node: dict[str, Any] = {"cpu": host.cpu()[0]}
    machine: dict[str, Any] = {"description": name, "hostname": _hostname_pattern(), "node": node}
    if shutil.which("sbatch"):
        machine["scheduler"] = {"kind": "slurm", **_slurm(node)}
    elif shutil.which("qsub"):
        kind = "pbs" if "pbs_version" in _said("qstat", "--version") else "torque"
        machine["scheduler"] = {"kind": kind, **_pbs(node)}
    else:
        node["cores"] = os.cpu_count()
    modules = [module for module in os.environ.get("LOADEDMODULES", "").split(":") if module]
    toolchain: dict[str, Any] = {"modules": ["purge", *modules]} if modules else {}
    if "PE_ENV" in os.environ:  # Cray's programming environment
        toolchain["env"] = {"CC": "cc", "CXX": "CC", "FC": "ftn"}
    machine["toolchains"] = {"default": toolchain}
    return _HEADING + yaml.safe_dump(machine, sort_keys=False, default_flow_style=None, width=110)


def _hostname_pattern() -> str:
    """login3 stands for every login node."""
    first, dot, domain = socket.gethostname().partition(".")
    return re.sub(r"\d+", lambda _: r"\d+", re.escape(first)) + re.escape(dot + domain)


def _said(*command: str) -> str:
    with suppress(NoAnswer):
        answer = ask(*command)
        return answer.stdout + answer.stderr
    return ""


def _slurm(node: dict[str, Any]) -> dict[str, Any]:
    """The default partition, which sinfo marks with a star, or else the first."""
    answer = _said("sinfo", "--noheader", "--format=%P|%l|%X|%Y|%G")
    rows = sorted(
        re.findall(r"^(\S+?)(\*?)\|(\S+)\|(\d+)\S*\|(\d+)\S*\|(.*)$", answer, re.M),
        key=lambda row: not row[1],
    )
    if not rows:
        return {}
    name, _, limit, sockets, cores, resources = rows[0]
    node["cores"] = int(sockets) * int(cores)
    if gpus := re.search(r"gpu:(?:[^:,(]+:)?(\d+)(?![\w:])", resources):
        node["gpus"] = int(gpus[1])
    queue = {"name": name}
    if time := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", limit):
        days, hours, minutes, seconds = (int(part or 0) for part in time.groups())
        queue["max_time"] = f"{24 * days + hours:02}:{minutes:02}:{seconds:02}"
    return {"queue": [queue]}


def _pbs(node: dict[str, Any]) -> dict[str, Any]:
    nodes = _said("pbsnodes", "-a")
    for key, names in (
        ("cores", r"resources_available\.ncpus|np"),
        ("gpus", r"resources_available\.ngpus|gpus"),
    ):
        if count := max(map(int, re.findall(rf"^\s+(?:{names}) = (\d+)$", nodes, re.M)), default=0):
            node[key] = count
    queues = []
    for block in _said("qstat", "-Qf").split("Queue: ")[1:]:
        queue: dict[str, Any] = {"name": block.split()[0]}
        if walltime := re.search(r"resources_max\.walltime = (\S+)", block):
            queue["max_time"] = walltime[1]
        if nodect := re.search(r"resources_max\.nodect = (\d+)", block):
            queue["max_nodes"] = int(nodect[1])
        queues.append(queue)
    return {"queue": queues} if queues else {}
