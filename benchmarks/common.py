"""What the benchmarks share: a scratch folder, one small study, and a stopwatch for whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

PERFSTUDY = Path(sys.executable).with_name("perfstudy")
PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) { return printf("result: %d\\n", 2 * atoi(argv[1])) < 0; }
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of its largest process


@contextmanager
def scratch() -> Iterator[Path]:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder, chdir(folder):
        yield Path(folder)


def write_study(cases: int, **keys: object) -> None:
    """One small C program, built once, swept over some values, with one number extracted."""
    Path("src").mkdir(exist_ok=True)
    Path("src/twice.c").write_text(PROGRAM)
    application = {
        "name": "twice",
        "source": {"path": "src"},
        "build": "cc $source/twice.c -o twice",
        "parameters": {"size": 1},
        "run": "$build/twice $size",
        "metrics": {"result": {"pattern": r"result: (\d+)"}},
    }
    study = {"application": application, "sweep": {"size": [*range(1, cases + 1)]}, "repeats": 1, **keys}
    Path("s.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


def measure(*command: object) -> Cost:
    with Path("printed").open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed:\n{Path('printed').read_text()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)
