"""What perfstudy itself costs: its start, its share of a measured time, and its load on a file system.

Needs strace.
"""

import re
import shutil
from collections import Counter
from pathlib import Path
from statistics import median

import perfstudy
from common import PERFSTUDY, measure, scratch, write_study

KINDS = {
    "new processes": r"clone3?|v?fork",
    "programs started": r"execve",
    "stat calls in the results": r"\w*stat\w*(?=.*results)",
    "files opened in the results": r"openat(?=.*results)",
}


def added_to_wall_time() -> None:
    application = {"name": "nap", "run": "sleep 0.1"}
    write_study(1, application=application, sweep={}, repeats=30)
    measure(PERFSTUDY, "run", "s.yaml")
    excess = 1000 * (perfstudy.load("results/s")["runs"]["wall_time"] - 0.1)
    print(f"wall_time of `sleep 0.1`: {excess.median():.1f} ms too long, at most {excess.max():.1f} ms")


def calls(cases: int) -> Counter[str]:
    shutil.rmtree("results")
    write_study(cases)
    measure("strace", "-f", "-qq", "-e", "trace=%process,%file", "-o", "calls", PERFSTUDY, "run", "s.yaml")
    trace = Path("calls").read_text()
    counts = {
        kind: len(re.findall(rf"^\d+ +(?:{call})\(", trace, re.MULTILINE)) for kind, call in KINDS.items()
    }
    return Counter({**counts, "files and folders kept": len([*Path("results").rglob("*")])})


def large_log() -> None:
    with Path("large.log").open("w") as log:
        for _ in range(2000):
            log.write("step 123456: the residual is 1.0e-03 and it falls\n" * 20_000)
        log.write("solve time: 1 s\nrate: 1 Mcell/s\nerror: 0\n")
    cost = measure(PERFSTUDY, "read", "--application", "heat", "large.log")
    print(f"judging a log of 2 GB by three patterns: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB")


def main() -> None:
    with scratch():
        print(f"--help: {median(measure(PERFSTUDY, '--help').seconds for _ in range(9)):.2f} s")
        added_to_wall_time()
        few, many = calls(500), calls(1000)
        for kind in many:
            print(f"{kind}, for each further run: {(many[kind] - few[kind]) / 500:.1f}")
        large_log()


if __name__ == "__main__":
    main()
