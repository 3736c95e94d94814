"""Packing against a hand-written batch script, and the driver's cost while it waits."""

import os
import signal
import subprocess
import time
from pathlib import Path

import psutil

import perfstudy
from common import PERFSTUDY, measure, scratch, write_study

LOCAL_SLURM = Path(__file__).resolve().parents[1] / "tests" / "batch" / "local-slurm"
MACHINE = {"name": "cluster", "node": {"cores": 8}, "scheduler": {"kind": "slurm"}}
NAP = {"name": "nap", "parameters": {"size": 1}, "run": "sleep 1"}


def against_a_script() -> None:
    Path("by-hand.sh").write_text("#!/bin/bash\n" + "srun -N 1 -n 1 -c 1 sleep 1\n" * 60 + "touch finished\n")
    # `sbatch --wait` asks ever more seldom, and would be told of the end late.
    by_hand = measure(
        "bash", "-c", "sbatch --exclusive by-hand.sh; until [[ -e finished ]]; do sleep 0.1; done"
    )
    write_study(60, application=NAP, machines=MACHINE, time_limit="30s")
    ours = measure(PERFSTUDY, "run", "s.yaml")
    jobs = perfstudy.load("results/s")["runs"]["job_id"].nunique()
    print(f"60 runs: {ours.seconds:.1f} s in {jobs} allocation, against {by_hand.seconds:.1f} s by hand")
    print(f"ratio: {ours.seconds / by_hand.seconds:.2f}")


def while_waiting() -> None:
    subprocess.run(["scontrol", "update", "PartitionName=batch", "State=DOWN"], check=True)
    write_study(1000, application=NAP, machines=MACHINE, time_limit="30s")
    driver = psutil.Popen([PERFSTUDY, "run", "s.yaml", "--results", "waiting"], stdout=subprocess.DEVNULL)
    time.sleep(20)
    before = sum(driver.cpu_times()[:4])
    time.sleep(60)
    share, memory = (sum(driver.cpu_times()[:4]) - before) / 60, driver.memory_info().rss
    print(f"waiting on 1,000 runs: {share:.1%} of a core, with its squeue calls, and {memory / 1e6:.0f} MB")
    driver.send_signal(signal.SIGINT)
    driver.wait()


def main() -> None:
    with scratch() as folder:
        home = folder / "slurm"
        subprocess.run([LOCAL_SLURM, "up", home], check=True, stdout=subprocess.DEVNULL)
        os.environ |= {"SLURM_CONF": f"{home}/slurm.conf", "PATH": f"{home}/bin:{os.environ['PATH']}"}
        try:
            against_a_script()
            while_waiting()
        finally:
            subprocess.run([LOCAL_SLURM, "down", home], check=True)


if __name__ == "__main__":
    main()
