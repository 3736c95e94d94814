"""A first machine file, from what this host's scheduler, CPU and loaded modules say."""

import os
import re
import socket
from typing import Any

import yaml

from perfstudy.batch.schedulers import SUBMITTERS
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
    if kind := next((kind for kind, scheduler in SUBMITTERS.items() if scheduler.is_here()), None):
        queues = SUBMITTERS[kind].describe_site(node)
        machine["scheduler"] = {"kind": kind, **({"queue": queues} if queues else {})}
    else:
        node["cores"] = os.cpu_count()
    modules = [module for module in os.environ.get("LOADEDMODULES", "").split(":") if module]
    toolchain: dict[str, Any] = {"modules": ["purge", *modules]} if modules else {}
    if "PE_ENV" in os.environ:  # Cray's programming environment
        toolchain["env"] = {"CC": "cc", "CXX": "CC", "FC": "ftn"}
    machine["toolchains"] = {"default": toolchain}
    return _HEADING + yaml.safe_dump(machine, sort_keys=False, default_flow_style=None, width=110)


def _hostname_pattern() -> str:
    """Turn the digits of this host's name into a pattern, so that it matches every login node."""
    first, dot, domain = socket.gethostname().partition(".")
    return re.sub(r"\d+", lambda _: r"\d+", re.escape(first)) + re.escape(dot + domain)
