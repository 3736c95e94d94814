"""Each twin at a small size. Its findings must answer its question."""

from pathlib import Path

import pytest

from support import OPEN_MPI, ROOT, missing, require
from support.clusters import Pbs

pytestmark = pytest.mark.slow


def run(project, study, *settings):
    return project.perfstudy("run", study, *(f"--set={setting}" for setting in settings)).out


def test_trilinos_local(project):
    if not Path("/usr/include/trilinos").is_dir():
        missing("Trilinos", "apt-get install trilinos-all-dev")
    said = run(project, "trilinos-local", "points=20", "repeats=1", "opt=-O0", "tools=[teuchos]")
    assert "is wrong, as expected: three iterations are too few" in said
    assert "From 1 to 2 ranks, poisson" in said
    assert {"Assembly", "Multigrid setup"} <= {
        row["name"] for row in project.rows("hotspots", "trilinos-local")
    }


def test_offload_local(project):
    run(project, "offload-local", "length=100000", "mesh=128", "repeats=1", "tools=[]")
    assert project.statuses("offload-local") == {"passed": 14}


def test_columns_local_and_its_ctest_hooks(project):
    require("cmake", "cmake")
    said = run(project, "columns-local", "columns=512", "steps=1", "repeats=1", "tools=[]")
    assert "block=256 fails, as expected" in said
    assert "is wrong, as expected: single precision" in said
    (build,) = project.results.glob("store/local/builds/*double*/build")
    assert "0 tests failed out of 6" in project.call(["ctest"], cwd=build).out


def test_columns_compiles_for_an_mi250x(project):
    require("hipcc", "hipcc libamdhip64-dev")
    settings = ["backend=hip", "node.gpu=gfx90a", "launch_bound=128", "tools=[]"]
    project.perfstudy("run", "columns-gpu", "--until", "build", *(f"--set={setting}" for setting in settings))
    (program,) = project.results.glob("store/local/builds/*/build/columns")
    assert b"amdhsa--gfx90a" in program.read_bytes()


def test_papi_local(project):
    if not Path("/usr/include/papi.h").exists():
        missing("PAPI", "apt-get install libpapi-dev")
    done = project.perfstudy("run", "papi-local", "--set=repeats=1", code=None)
    rows = project.rows("runs", "papi-local")
    # On a busy virtual machine, the two clocks that cpu-time compares can be over 5 % apart.
    clocks = [row for row in rows if row["event"] == "cpu-time"]
    assert len(clocks) == 2 and all(float(row["miscount"]) < 100 for row in clocks)
    assert done.code == any(row["status"] == "wrong" for row in clocks), done.text
    assert [row["status"] for row in rows if row["event"] == "page-faults"] == ["passed"] * 2


def test_heat_devcloud_runs_through_torque_though_mpiicc_complains(project):
    """The stand-in's Torque, with MPICH behind the names of Intel's commands."""
    torque = Pbs(project, "torque")
    project.write("bin/mpiicc", '#!/bin/sh\necho "mpiicc: 17: [: unexpected operator" >&2\nexec mpicc "$@"\n')
    oneapi = {"conda": str(ROOT / "envs/gnu.yaml"), "setup": f"PATH={project.folder}/bin:$PATH"}
    oneapi["env"] = {"HYDRA_LAUNCHER": "fork"}  # the stand-in's node is no host
    project.write("config/machines/devcloud.yaml", {"extends": "devcloud", "toolchains": {"oneapi": oneapi}})
    run(project, "heat-devcloud", "png=false", "size=100", "steps=50", "repeats=1", "tools=[]")
    assert project.statuses("heat-devcloud") == {"passed": 2}
    assert torque.accepted() == 2  # one job builds, and the two cases share the other


def test_mpi_latency(project):
    assert "latency ranges from" in run(project, "mpi-latency", "largest=1024", "repeats=1", "bind=none")
    points = {
        (row["metric"], int(row["at"])): float(row["median"]) for row in project.rows("series", "mpi-latency")
    }
    assert len(points) == 2 * 11
    assert points["bandwidth", 1024] == pytest.approx(1024 / points["latency", 1024])


def test_hpcc_reads_its_deck(project):
    require("hpcc", "hpcc")
    project.env |= OPEN_MPI
    run(project, "hpcc", "order=300", "repeats=1", "tools=[]", "ranks=2")
    (row,) = project.rows("runs", "hpcc")
    assert (row["rows"], row["columns"], row["solved"]) == ("1", "2", "300") and float(row["hpl"]) > 0
