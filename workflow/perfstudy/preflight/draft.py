"""A first machine file, from what this host's scheduler, CPU and loaded modules say."""

import os
import re
import socket
from typing import Any

import psutil
import yaml

from perfstudy.batch.schedulers import SUBMITTERS
from perfstudy.batch.schedulers.base import NoAnswer
from perfstudy.inputs import processor
from perfstudy.spec.errors import InputError

_HEADING = """\
# Drafted by perfstudy from the host that it ran on. Still to do:
#  - Add `account` under `scheduler` if the site wants one, and keep only the queues of one kind of node.
#  - `cpu` is this host's. Change it if the compute nodes differ.
#  - Name the site's compilers under `env`, and set `launcher` if the site asks for more than the default.
"""


def draft(name: str) -> str:
    node: dict[str, Any] = {"cpu": processor.cpu()[0]}
    machine: dict[str, Any] = {"description": name, "hostname": _hostname_pattern(), "node": node}
    unknown = []
    present = [kind for kind, scheduler in SUBMITTERS.items() if scheduler.is_here()]
    for kind in present:  # a site may have the clients of a scheduler that it does not run
        try:
            queues = SUBMITTERS[kind].describe_site(node)
        except NoAnswer as error:
            unknown.append(f"{kind} does not answer ({error})")
            continue
        machine["scheduler"] = {"kind": kind, **({"queue": queues} if queues else {})}
        unknown = [] if queues else ["a queue that you can submit to"]
        if "cores" not in node:
            unknown.append("a node's cores")
        break
    if not present:
        node["cores"] = psutil.cpu_count(logical=False) or os.cpu_count()
    elif "scheduler" not in machine:
        raise InputError(f"{'; '.join(unknown)}. Try again when it is up, or write the file by hand.")
    modules = [module for module in os.environ.get("LOADEDMODULES", "").split(":") if module]
    toolchain: dict[str, Any] = {"modules": ["purge", *modules]} if modules else {}
    if "PE_ENV" in os.environ:  # Cray's programming environment
        toolchain["env"] = {"CC": "cc", "CXX": "CC", "FC": "ftn"}
    machine["toolchains"] = {"default": toolchain}
    notes = "".join(f"#  - Could not find out {what}. Add it.\n" for what in unknown)
    return _HEADING + notes + yaml.safe_dump(machine, sort_keys=False, default_flow_style=None, width=110)


def _hostname_pattern() -> str:
    """Turn the digits of this host's name into a pattern, so that it matches every login node."""
    first, dot, domain = socket.gethostname().partition(".")
    return re.sub(r"\d+", lambda _: r"\d+", re.escape(first)) + re.escape(dot + domain)
