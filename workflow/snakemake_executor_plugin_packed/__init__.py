"""A Snakemake executor for Slurm, PBS and Torque that packs jobs into shared allocations and loses none.

Each job brings a `Task` as its `task` parameter. Only `executor.py` needs Snakemake, so the rest can be
used to plan, list and cancel jobs without the cost of importing it.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name in ("Executor", "common_settings"):
        return getattr(import_module(f"{__name__}.executor"), name)
    raise AttributeError(name)
