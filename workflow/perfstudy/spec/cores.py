"""The cores of this host that we may use."""

import os
from functools import cache
from pathlib import Path


def is_linux() -> bool:
    """Only Linux runs steps. Any other system can still plan, report, and drive a cluster."""
    return hasattr(os, "sched_getaffinity")


@cache
def host_cores() -> tuple[frozenset[int], ...]:
    """Return the CPUs of each physical core."""
    cores: dict[str, set[int]] = {}
    cpus = os.sched_getaffinity(0) if is_linux() else range(os.cpu_count() or 1)
    for cpu in sorted(cpus):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), set()).add(cpu)
    return tuple(map(frozenset, cores.values()))
