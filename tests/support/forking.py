"""Runs `perfstudy` in forks of a process that has done its imports, half of a small study's time."""

import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

_MODULES = (
    *("snakemake.api", "snakemake.workflow", "snakemake.cli", "pandas", "matplotlib.figure", "psutil"),
    *("perfstudy.cli", "perfstudy.campaign.driver", "perfstudy.report.outputs"),
)
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "HOME", "MPL")


def _at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


_ENVIRONMENT = dict(os.environ)


def can_run(environment):
    """A variable that Python reads as it starts has no effect on a fork."""
    return _at_start(environment) == _at_start(_ENVIRONMENT)


@cache
def _server():
    environment = _ENVIRONMENT | {"OPENBLAS_NUM_THREADS": "1"}  # threads do not survive a fork
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-P", __file__], env=environment, text=True, **pipes)


def run(command, folder, environment):
    """Return the exit code, the output and the errors."""
    os.umask(umask := os.umask(0))
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, "out"), Path(scratch, "err")]
        request = json.dumps([command, folder, environment, umask, outputs], default=str)
        print(request, file=_server().stdin, flush=True)
        return int(_server().stdout.readline()), *(file.read_text() for file in outputs)


def _serve():
    for module in _MODULES:
        import_module(module)
    gc.freeze()
    while request := sys.stdin.readline():
        if not (fork := os.fork()):
            _become_perfstudy(*json.loads(request))
        print(os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]), flush=True)


def _become_perfstudy(command, folder, environment, umask, outputs):
    for number, name in enumerate([os.devnull, *outputs]):
        with Path(name).open("a" if number else "r") as file:
            os.dup2(file.fileno(), number)
    os.chdir(folder)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv, tempfile.tempdir = command, None
    import_module("perfstudy.spec.errors")._START = Path.cwd()  # it is noted on import
    signal.alarm(600)
    sys.exit(import_module("perfstudy.cli").main())


if __name__ == "__main__":
    _serve()
