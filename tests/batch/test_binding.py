"""`bind` is kept or the case is blocked, on a Slurm that pins tasks and with real launchers."""

import os
import re

import pytest

from perfstudy.spec.cores import host_cores
from support import OPEN_MPI, require

pytestmark = pytest.mark.slow

# Each rank says its case, its node, and the first hardware thread of each core that it may use.
TELL = """#!/bin/bash
for range in $(grep Cpus_allowed_list /proc/self/status | cut -f 2 | tr , ' '); do
    for cpu in $(seq "${range%-*}" "${range#*-}"); do
        grep -o '^[0-9]*' /sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list
    done
done | sort -u | paste -sd , | sed "s/^/$1 ${SLURMD_NODENAME:-here} /" >> $TRACE
"""
MPI_PROGRAM = """#include <mpi.h>
int main() { MPI_Init(0, 0); return MPI_Finalize(); }
"""


def launcher_of(mpi):
    if mpi == "srun":
        return None  # our default
    return f"{require(f'mpiexec.{mpi}', {'openmpi': 'openmpi-bin'}.get(mpi, mpi))} -n $ranks"


def write_study(project, machine, launcher, run=None, **keys):
    machine = {key: value for key, value in machine.items() if key not in ("launcher", "node")}
    machine["toolchains"] = {"plain": {"env": {"CC": "cc", **OPEN_MPI}}}
    if launcher:
        machine["launcher"] = launcher
    application = {"name": "app", "run": run or f"{project.write('tell', TELL)} $bind-$ranks-$threads"}
    project.write("s.yaml", {"application": application, "machines": machine, "repeats": 1, **keys})


def cores_by_case(project):
    found = {}
    for case, _, cores in map(str.split, project.trace()):
        found.setdefault(case, []).append(set(cores.split(",")))
    return found


@pytest.fixture
def two_cores():
    if len(host_cores()) < 2:
        pytest.skip("binding shows only on two cores")


@pytest.mark.parametrize("mpi", ["srun", "openmpi", "mpich"])
def test_every_value_is_kept_in_one_job_of_several_shapes(project, pinning_slurm, mpi):
    cases = [{"ranks": 1, "threads": 1}, {"ranks": 2, "threads": 1}, {"ranks": 1, "threads": 2}]
    sweep = {"bind": ["default", "none", "cores", "sockets"]}
    write_study(project, pinning_slurm.machine(), launcher_of(mpi), sweep=sweep, cases=cases)
    project.perfstudy("run", "s.yaml")
    assert pinning_slurm.accepted() == 1
    found = cores_by_case(project)
    assert len(found) == 12
    for case, ranks in found.items():
        bind, count, threads = case.split("-")
        assert len(ranks) == int(count) and len(set().union(*ranks)) >= int(count) * int(threads), case
        if bind != "default":
            assert all(len(own) == int(threads) if bind == "cores" else len(own) >= 2 for own in ranks), case


@pytest.mark.parametrize(
    ("launcher", "sweep", "mended"),
    [
        ("srun -n $ranks -c 2 --hint=nomultithread", {"bind": "cores"}, "without --hint"),
        ("srun -n $ranks -c $threads", {"bind": "none"}, "without -c"),
        ("srun -n $ranks --cpu-bind=map_cpu:0,0", {"ranks": 2}, "take the binding out of the launcher"),
        ("srun -n $ranks --cpu-bind=none", {"bind": "cores", "ranks": 2}, "--cpu-bind; take that out"),
        ("srun -n 1", {"ranks": 2}, "starts 1 ranks, and the case has 2; give the launcher -n $ranks"),
    ],
)
def test_a_launcher_that_overrules_the_case_blocks_it_until_the_advice_is_taken(
    project, pinning_slurm, launcher, sweep, mended
):
    write_study(project, pinning_slurm.machine(), launcher, sweep=sweep)
    assert mended in project.perfstudy("run", "s.yaml", code=1).out
    assert (project.statuses(), project.trace()) == ({"blocked": 1}, [])
    project.perfstudy(
        "run", "s.yaml", "--set", "launcher=srun -n $ranks" + " -c $threads" * (sweep.get("bind") == "cores")
    )


def test_a_request_of_too_few_cores_blocks_the_case_until_the_advice_is_taken(project, pinning_slurm):
    machine = pinning_slurm.machine(exclusive=False, request="--ntasks=$ranks")
    write_study(project, machine, "srun -n $ranks", sweep={"threads": 2})
    assert "let scheduler.request ask for $threads cores" in project.perfstudy("run", "s.yaml", code=1).out
    project.perfstudy("run", "s.yaml", "--set", "scheduler.request=--ntasks=$ranks --cpus-per-task=$threads")


@pytest.mark.parametrize(("mpi", "option"), [("openmpi", r"--map-by \S+"), ("mpich", r"-ppn \S+")])
def test_the_option_that_we_advise_spreads_the_ranks_and_keeps_bind(project, pinning_slurm, mpi, option):
    machine = pinning_slurm.machine(request="--nodes=$nodes --ntasks-per-node=2")
    launcher = launcher_of(mpi) if mpi == "openmpi" else "mpiexec -n $ranks"
    write_study(project, machine, launcher, sweep={"nodes": 2, "ranks": 2})
    if mpi == "mpich":  # Debian's tells each rank the name of the first node, and the two share a host name
        project.edit("s.yaml", "    plain:\n", "    plain:\n      conda: gnu\n")
    said = project.perfstudy("run", "s.yaml", code=1).out
    assert "on 1 of 2 nodes" in said
    advised = f"launcher={launcher} {re.search(option, said)[0]}"
    project.perfstudy("run", "s.yaml", "--set", advised, "--set", "threads=2", "--set", "bind=cores")
    assert sorted(line.split()[1] for line in project.trace()) == ["n1", "n2"]
    assert [len(cores) for cores in cores_by_case(project)["cores-2-2"]] == [2, 2]


@pytest.mark.usefixtures("two_cores")
def test_an_unknown_launcher_that_crowds_the_ranks_blocks_them_unless_that_is_meant(project):
    cpu = min(os.sched_getaffinity(0))
    mine = project.write("mine", f'#!/bin/bash\nfor _ in $(seq $1); do taskset -c {cpu} "${{@:2}}"; done\n')
    write_study(project, {"name": "desk"}, f"{mine} $ranks", sweep={"ranks": 2})
    said = project.perfstudy("run", "s.yaml", code=1).out
    assert "2 threads share 1 of the" in said and "set bind to shared" in said
    assert "share 1 core" in project.perfstudy("run", "s.yaml", "--set", "bind=shared").out


def test_more_ranks_than_the_host_has_cores_may_share_them(project):
    write_study(project, {"name": "desk"}, launcher_of("mpich"), sweep={"ranks": len(host_cores()) + 1})
    assert "too few cores" in project.perfstudy("run", "s.yaml").out


@pytest.mark.parametrize(("launcher", "code"), [("-n $ranks", 1), ("-n 1", 0)])
def test_further_programs_for_the_launcher_count_among_the_ranks(project, launcher, code):
    launcher = f"{require('mpiexec.mpich', 'mpich')} {launcher}"
    write_study(project, {"name": "desk"}, launcher, "true : -n $((ranks - 1)) true", sweep={"ranks": 2})
    assert ("starts 3 ranks" in project.perfstudy("run", "s.yaml", code=code).out) == bool(code)


@pytest.mark.parametrize(("compiler", "code"), [("mpich", 0), ("openmpi", 1)])
def test_an_installed_program_is_judged_by_its_own_mpi(project, compiler, code):
    """The launcher is MPICH's, and $CC is Open MPI's."""
    project.call(
        [require(f"mpicc.{compiler}", f"lib{compiler}-dev"), project.write("p.c", MPI_PROGRAM), "-o", "p"]
    )
    write_study(project, {"name": "desk"}, launcher_of("mpich"), f"{project.folder}/p", sweep={"ranks": 2})
    project.edit("s.yaml", "CC: cc", "CC: mpicc.openmpi")
    assert ("separate MPI jobs" in project.perfstudy("run", "s.yaml", code=code).out) == bool(code)


@pytest.mark.usefixtures("two_cores")
@pytest.mark.parametrize(
    "keys",
    [
        {"env": {"HYDRA_BINDING": "$map"}},
        {"prepare": "export HYDRA_BINDING=$map"},
        {"run": "HYDRA_BINDING=$map true"},
    ],
    ids=str,
)
def test_a_binding_of_the_studys_own_is_kept_or_blocked(project, keys):
    crowded = "user:{0},{0}".format(min(os.sched_getaffinity(0)))
    application = {"name": "app", "parameters": {"map": "core"}, "run": "true", **keys}
    machine = {"name": "desk", "launcher": launcher_of("mpich")}
    sweep = {"ranks": 2, "map": ["core", crowded]}
    project.write("s.yaml", {"application": application, "machines": machine, "sweep": sweep, "repeats": 1})
    assert "2 threads share 1 of the" in project.perfstudy("run", "s.yaml", code=1).out
    assert {row["map"]: row["status"] for row in project.rows("runs")} == {
        "core": "passed",
        crowded: "blocked",
    }
