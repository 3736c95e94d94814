"""The CPU time that the driver spends before its first `sbatch`. A shim in its place ends the driver."""

import os
import resource
import subprocess
from pathlib import Path

from common import PERFSTUDY, scratch, write_study

MACHINE = {"name": "cluster", "node": {"cores": 8}, "scheduler": {"kind": "slurm"}}


def cpu_seconds(runs: int) -> float:
    with scratch() as folder:
        write_study(runs, machines=MACHINE, time_limit="30s")
        Path("sbatch").write_text(f"#!/bin/sh\ntouch {folder}/submitted\nkill -KILL $PPID\n")
        Path("sbatch").chmod(0o755)
        environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([PERFSTUDY, "run", "s.yaml"], env=environment, stdout=subprocess.DEVNULL, check=False)
        assert Path("submitted").exists()
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    for size in (1250, 2500, 5000, 10_000):
        print(f"{size:,} runs: {cpu_seconds(size):.1f} s")
