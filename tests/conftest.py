import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support.browser", "support.project")

from perfstudy import cli  # noqa: E402
from perfstudy.spec.cores import host_cores  # noqa: E402
from support import ROOT, missing, require  # noqa: E402
from support.clusters import Slurm  # noqa: E402
from support.project import Done, Project  # noqa: E402
from support.sshd import Sshd  # noqa: E402


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.close()


@pytest.fixture
def command(project, monkeypatch, capsys):
    """Like `project.perfstudy`, but in this process: quick, and good for all that starts no step."""
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("XDG_CONFIG_HOME", project.env["XDG_CONFIG_HOME"])

    def call(*arguments, code=0):
        monkeypatch.setattr("sys.argv", ["perfstudy", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            cli.main()
        done = Done(end.value.code, *capsys.readouterr())
        assert code in (None, done.code), done.text
        return done

    return call


@pytest.fixture
def open_project():
    """In a folder that another user can enter."""
    with tempfile.TemporaryDirectory(prefix="perfstudy-user-") as folder:
        Path(folder).chmod(0o777)
        yield Project(Path(folder))


@contextmanager
def _real_slurm(pins):
    for program, package in {
        "slurmctld": "slurmctld",
        "slurmd": "slurmd",
        "sbatch": "slurm-client",
        "munged": "munge",
    }.items():
        require(program, package)
    if socket.gethostbyname(socket.gethostname()) != "127.0.0.1":
        missing("a host name that resolves to 127.0.0.1", "add it to that line of /etc/hosts")
    script = ROOT / "tests/batch/local-slurm"
    port = 20000 + os.getpid() % 2000 * 6 + 3 * pins
    settings = {"LOCAL_SLURM_PORT": str(port), "LOCAL_SLURM_PINS": "1" if pins else ""}
    with tempfile.TemporaryDirectory(prefix="slurm-") as home:
        subprocess.run([script, "up", home], env=os.environ | settings, check=True)
        yield Path(home)
        subprocess.run([script, "down", home], check=True)


@pytest.fixture(scope="session")
def slurm_home():
    """A real Slurm of two nodes, one for each process of the test run."""
    with _real_slurm(pins=False) as home:
        yield home


@pytest.fixture(scope="session")
def pinning_slurm_home():
    """Another, which pins tasks to the two real cores of each node."""
    if len(host_cores()) < 2:
        pytest.skip("binding shows only on two cores")
    with _real_slurm(pins=True) as home:
        yield home


@pytest.fixture
def pinning_slurm(project, pinning_slurm_home):
    made = Slurm(project, pinning_slurm_home)
    yield made
    made.close()


@pytest.fixture
def slurm(project, slurm_home):
    made = Slurm(project, slurm_home)
    yield made
    made.close()


@pytest.fixture
def sshd(project):
    made = Sshd(project)
    yield made
    made.close()
