"""Binding through real launchers, and what is found where the ranks landed."""

import os

import psutil
import pytest

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import Topic, findings_of
from perfstudy.report.wording import text_of
from support import OPEN_MPI, require
from support.stores import MadeUpStudy, around


@pytest.mark.slow
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_bind_moves_the_ranks_and_the_launcher_is_asked_once_for_each_shape(project, mpi):
    if min(len(os.sched_getaffinity(0)), psutil.cpu_count(logical=False)) < 2:
        pytest.skip("binding shows only on two cores")
    if mpi == "openmpi":
        toolchain = {"env": OPEN_MPI, "launcher": f"{require('mpiexec.openmpi', 'openmpi-bin')} -n $ranks"}
    else:
        toolchain = {"conda": "gnu", "launcher": "mpiexec -n $ranks"}
    application = {
        "name": "app",
        "run": "sh -c 'unset OMP_NUM_THREADS; echo $0 $(nproc) >> $TRACE' $bind-$threads",
    }
    sweep = {"bind": ["none", "cores", "sockets"], "threads": [1, 2]}
    machine = {"name": "here", "toolchains": {"mpi": toolchain}}
    project.write("s.yaml", {"application": application, "machines": machine, "sweep": sweep, "repeats": 2})
    assert "share" not in project.perfstudy("run", "s.yaml").out
    cpus = {case: int(count) for case, count in map(str.split, project.trace())}
    assert cpus["cores-2"] == 2 * cpus["cores-1"] <= cpus["sockets-1"] <= cpus["none-1"]
    assert len([*project.results.glob("store/here/placements/*.sh")]) == 6
    assert 'class="cores"' in (project.results / "s/report.html").read_text()
    if mpi == "openmpi":
        project.perfstudy("run", "s.yaml", "--set", "bind=default", "--set", "threads=2")
        assert project.trace()[-1] == f"default-2 {cpus['cores-2']}"


def test_bind_reaches_the_script_and_its_default_keeps_the_hash(project, command):
    def scripts(application, *arguments, code=0):
        project.write("s.yaml", {"application": {"name": "app", "run": "true", **application}, "repeats": 1})
        return command("plan", "s.yaml", "--scripts", *arguments, code=code).text

    assert "ps_place" in scripts({}, "--set", "bind=cores")
    assert scripts({}, "--set", "bind=default").split("runs/")[1][:30] == scripts({}).split("runs/")[1][:30]
    assert 'Did you mean "cores"' in scripts({}, "--set", "bind=core", code=2)
    assert "cannot act" in scripts(
        {}, "--set", "bind=cores", "--set", "launcher=srun --cpu-bind=none", code=1
    )


@pytest.mark.parametrize(
    ("placement", "gpus", "words"),
    [
        ("0 a 0 0-0 -;1 a 0 0-0 -", 0, "ranks 0 and 1 share 1 core of a"),
        ("0 a 0 0-0 -;1 b 0 0-0 -", 0, ""),
        ("0 a 0 0-0 -;1 a@b 0 0-0 -", 0, ""),
        ("0 a 0-1 0-1 0;1 a 0-1 0-1 0", 2, "ranks 0 and 1 share GPU 0"),
        ("0 a 0-1 0-1 0;1 a 0-1 0-1 0", 1, ""),
        ("0 a 0-1 0-1 0,1;1 a 0-1 0-1 0,1", 2, ""),
    ],
)
def test_sharing_is_a_finding_unless_it_was_asked_for(project, placement, gpus, words):
    made = MadeUpStudy(project.results).case(around(1), ranks=2, gpus=gpus, notes={"placement": placement})
    found = [
        text_of(finding)
        for finding in findings_of(Analysis(made.results()))
        if finding.topic is Topic.PLACEMENT
    ]
    assert [words in text for text in found] == [True] * bool(words)
