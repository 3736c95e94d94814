"""A job gets what was planned, no run runs twice, and every wait and failure has a cause."""

import os
import random
import re
import time

import pytest
import yaml

from perfstudy.batch.schedulers import slurm as slurm_module
from support import sample
from support.clusters import Pbs
from support.project import wait_for

pytestmark = pytest.mark.slow


def write_study(cluster, application, sweep=None, launcher="", **scheduler):
    machine = cluster.machine(**scheduler) | {"launcher": launcher}
    keys = {"machines": machine, "sweep": sweep or {}, "repeats": 1, "time_limit": "30s"}
    cluster.project.write("s.yaml", {"application": {"name": "app", "run": "true", **application}, **keys})


@pytest.fixture
def pbs(project):
    made = Pbs(project, "pbs")
    yield made
    made.close()


def test_no_run_runs_twice_while_drivers_die_and_start(project, slurm):
    setup = '[ -n "${SLURM_JOB_ID-}" ] || sleep 0.5'  # runs end while a driver is checking
    application = {"parameters": {"k": 1}, "setup": setup, "prepare": "echo $k >> $TRACE", "run": "sleep 0.4"}
    write_study(slurm, application, {"k": [*range(30)]})
    chance = random.Random(1)
    for _ in range(3):
        driver = project.start("run", "s.yaml")
        wait_for(project.trace)
        time.sleep(chance.uniform(0, 4))
        driver.kill()
        driver.wait()
    project.perfstudy("run", "s.yaml")
    assert sorted(map(int, project.trace())) == [*range(30)]


def test_the_job_and_the_program_get_what_was_planned_whatever_the_shell_holds(project, slurm):
    run = "sh -c 'echo $OMP_NUM_THREADS $MODE $SLURM_JOB_PARTITION $SLURM_JOB_ID >> $TRACE'"
    launcher = "srun -N $nodes -n $ranks -c $threads"
    write_study(
        slurm, {"env": {"MODE": "$MINE"}, "run": run}, {"threads": 3}, launcher, options=["--export=NONE"]
    )
    project.env |= {"MINE": "fast", "SBATCH_TIMELIMIT": "1", "SBATCH_PARTITION": "elsewhere"}
    project.env |= {
        "SLURM_JOB_ID": "999",
        "SLURM_MEM_PER_NODE": "1",
        "SLURM_CLUSTERS": "far",
        "SLURM_NTASKS": "9",
    }
    project.perfstudy("run", "s.yaml")
    *seen, job = project.trace()[0].split()
    assert seen == ["3", "fast", "batch"]
    del project.env["SLURM_CLUSTERS"]
    described = slurm.directly("scontrol", "show", "job", job).out
    assert "TimeLimit=00:02:00" in described
    assert re.search(r"ReqB:S:C:T=\S+:1\b", described)  # one thread of each core


def test_a_job_on_another_cluster_is_followed_and_cancelled_there(project, slurm):
    """The test cluster has no database, which --clusters needs. So its clients take that option off."""
    write_study(slurm, {"prepare": "echo >> $TRACE", "run": "sleep 60"})
    slurm.fault("submit", 'echo "$(real "$@");far"; exit')
    far = '[[ $* == *--clusters=far* ]] || exit 0; echo "CLUSTER: far"; real ${*/--clusters=far}; exit'
    for role in ("query", "cancel"):
        slurm.fault(role, far)
    driver = project.start("run", "s.yaml")
    wait_for(project.trace)
    assert re.search(r"\d+;far +1 +RUNNING", project.perfstudy("status", "s.yaml").out)
    driver.press_ctrl_c()
    driver.end(130)
    wait_for(lambda: not slurm.live())


@pytest.mark.parametrize(
    ("launcher", "ranks", "cause"),
    [
        ("srun -N 1 -n $ranks", 2, "on 1 of 2 nodes"),
        ("srun -N 2 -n $ranks -m plane=3", 4, "3 ranks on one node"),
    ],
)
def test_ranks_that_land_elsewhere_block_the_runs(project, slurm, launcher, ranks, cause):
    application = {"parameters": {"k": 1}, "run": "bash -c 'echo >> $TRACE'"}
    sweep = {"nodes": 2, "ranks": ranks, "k": [1, 2]}
    write_study(slurm, application, sweep, f"unset SLURM_NTASKS_PER_NODE; {launcher}")
    assert cause in project.perfstudy("run", "s.yaml", code=1).out
    assert (project.statuses(), project.trace()) == ({"blocked": 2}, [])


def test_an_mpi_that_cannot_start_stops_the_allocation_at_the_first_run(project, slurm):
    project.write("src/m.c", "#include <mpi.h>\nint main() { MPI_Init(0, 0); return MPI_Finalize(); }")
    application = {"source": {"path": "src"}, "build": "mpicc.openmpi $source/m.c -o m", "run": "$build/m"}
    application |= {"parameters": {"k": 1}, "prepare": "echo >> $TRACE", "env": {"CC": "cc"}}
    write_study(slurm, application, {"ranks": 2, "k": [1, 2, 3]}, "srun --mpi=pmi2 -n $ranks")
    assert "--mpi=pmix for Open MPI" in project.perfstudy("run", "s.yaml", code=1).out
    assert (project.statuses(), len(project.trace())) == ({"failed": 1, "blocked": 2}, 1)


def test_a_suspended_run_is_no_timing(project, slurm):
    write_study(slurm, {"run": "sh -c 'echo $SLURM_JOB_ID >> $TRACE; sleep 4'"})
    driver = project.start("run", "s.yaml")
    (job,) = wait_for(project.trace)
    slurm.directly("scontrol", "suspend", job)
    time.sleep(3)
    slurm.directly("scontrol", "resume", job)
    driver.end(1)
    assert project.statuses() == {"interrupted": 1}
    assert "suspended" in driver.text


def test_a_run_that_is_suspended_past_its_limit_is_no_timeout(project, pbs):
    write_study(pbs, {"run": "sh -c 'echo $$ >> $TRACE; sleep 60'"})
    driver = project.start("run", "s.yaml", "--set", "time_limit=2s")
    session = os.getsid(int(wait_for(project.trace)[0]))
    project.call(["pkill", "-STOP", "--session", session])
    time.sleep(2.5)
    project.call(["pkill", "-CONT", "--session", session])
    driver.end(1)
    assert project.statuses() == {"interrupted": 1}


@pytest.mark.parametrize(
    ("scheduler", "code", "words"),
    [
        ({"queue": "acl"}, 2, "Change scheduler.queue"),
        ({"queue": "res"}, 2, "although you have no other job"),
        ({"queue": "route"}, 1, "rejected by all possible destinations"),
        ({"options": ["-S /bin/nosuch"]}, 1, "exec of /bin/nosuch failed"),
    ],
    ids=str,
)
def test_a_final_refusal_stops_with_its_cause(project, pbs, scheduler, code, words):
    write_study(pbs, {}, **scheduler)
    assert words in project.perfstudy("run", "s.yaml", code=code).text
    assert pbs.accepted() <= 1


def test_the_jobs_log_says_why_it_died(project, pbs):
    write_study(pbs, {"prepare": "echo $PBS_JOBID >> $TRACE", "run": "sleep 60"})
    driver = project.start("run", "s.yaml")
    pbs.expire(wait_for(project.trace)[0])
    driver.end(1)
    wait_for(lambda: any(project.results.glob("store/big/jobs/*.log")))
    assert (
        "SIGTERM: PBS: job killed: walltime 40 exceeded limit 30"
        in project.perfstudy("status", "s.yaml", code=1).out
    )


def test_check_sees_the_path_of_a_job_and_not_that_of_the_shell(project, pbs):
    project.write("cluster/mine", "#!/bin/sh\n")
    write_study(pbs, {"setup": "command -v mine"})
    assert "setup fails" in project.perfstudy("check", "s.yaml", code=1).out
    write_study(pbs, {"setup": "command -v mine"}, options=["-V"])
    project.perfstudy("check", "s.yaml")


def test_too_many_nodes_end_the_wait_and_drained_ones_do_not(project, slurm, monkeypatch):
    for name in ("PATH", "SLURM_CONF"):
        monkeypatch.setenv(name, project.env[name])
    submit = ["--parsable", "--output=/dev/null", "--wrap=true"]
    slurm.directly("scontrol", "update", "PartitionName=batch", "MaxNodes=1")
    try:
        job = slurm.directly("sbatch", "--nodes=2", *submit).out.strip()
        assert wait_for(lambda: slurm_module.query([job])[0].phase == "never")
        slurm.directly("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=test")
        slurm.directly("scontrol", "update", "PartitionName=batch", "MaxNodes=UNLIMITED")
        slurm.fault("query", 'real "$@" | sed "s/|PENDING|[^|]*|/|PENDING|PartitionNodeLimit|/"; exit')
        assert slurm_module.query([job])[0].phase == "waiting"
    finally:
        slurm.directly("scontrol", "update", "PartitionName=batch", "MaxNodes=UNLIMITED")
        slurm.directly("scontrol", "update", "NodeName=n2", "State=RESUME", code=None)


def test_init_drafts_only_queues_that_take_our_jobs(project, pbs):
    transcript = sample("pbs/qstat-Qf-and-Bf-routing.txt")
    queues, server = transcript.read_text().replace("= root", "= other").split("Server:")
    project.write("cluster/-Qf", queues)
    project.write("cluster/-Bf", f"Server:{server}")
    pbs.fault("query", f"[[ $1 == --version ]] || exec cat {pbs.folder}/$1")
    project.write("cluster/sinfo", "#!/bin/sh\necho no controller >&2; exit 1")
    project.write("cluster/sbatch", "#!/bin/sh\nexit 1")
    assert "Could not find out a node's cores" in project.perfstudy("init", "--machine", "m").out
    assert yaml.safe_load((project.folder / "config/machines/m.yaml").read_text())["scheduler"]["queue"] == [
        {"name": "route", "min_nodes": 1, "max_time": "00:10:00"},
        {"name": "capped", "min_nodes": 10, "min_time": "00:05:00", "max_time": "00:20:00"},
        {"name": "res", "max_time": "00:20:00"},
        {"name": "runres", "max_time": "00:20:00"},
    ]


def test_init_says_that_the_scheduler_does_not_answer(project, pbs):
    project.write("cluster/sinfo", "#!/bin/sh\necho no controller >&2; exit 1")
    project.write("cluster/sbatch", "#!/bin/sh\nexit 1")
    pbs.go_down()
    assert "does not answer" in project.perfstudy("init", "--machine", "n", code=2).err
