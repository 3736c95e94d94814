"""The cores of this host that we may use."""

import os
from functools import cache
from pathlib import Path


@cache
def host_cores() -> tuple[frozenset[int], ...]:
    """Return the CPUs of each physical core."""
    cores: dict[str, set[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), set()).add(cpu)
    return tuple(map(frozenset, cores.values()))
