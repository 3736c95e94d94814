import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import missing, require
from support.clusters import Pbs, Slurm


@pytest.fixture(scope="session")
def slurm_home():
    """A real Slurm of two nodes, one for each process of the test run."""
    for program, package in {
        "slurmctld": "slurmctld",
        "slurmd": "slurmd",
        "sbatch": "slurm-client",
        "munged": "munge",
    }.items():
        require(program, package)
    if socket.gethostbyname(socket.gethostname()) != "127.0.0.1":
        missing("a host name that resolves to 127.0.0.1", "add it to that line of /etc/hosts")
    script = Path(__file__).with_name("local-slurm")
    port = 20000 + os.getpid() % 4000 * 3
    with tempfile.TemporaryDirectory(prefix="slurm-") as home:
        subprocess.run([script, "up", home], env={**os.environ, "LOCAL_SLURM_PORT": str(port)}, check=True)
        yield Path(home)
        subprocess.run([script, "down", home], check=True)


@pytest.fixture
def slurm(project, slurm_home):
    made = Slurm(project, slurm_home)
    yield made
    made.close()


@pytest.fixture(params=["slurm", "pbs", "torque"])
def cluster(request, project):
    if request.param == "slurm":
        yield request.getfixturevalue("slurm")
        return
    made = Pbs(project, request.param)
    yield made
    made.close()
