"""MPI, GPUs and the workflow's own profile on a real Slurm."""

import re

import pytest
import yaml

from support.workflow import snakemake

pytestmark = pytest.mark.slow


def heat_study(project, slurm, launcher, **scheduler):
    gnu = {"conda": "gnu", "env": {"UCX_TLS": "self,sm", "UCX_MEM_EVENTS": "no"}}
    machine = slurm.machine(**scheduler) | {"launcher": launcher, "toolchains": {"gnu": gnu}}
    sweep = {"ranks": 2, "nodes": 2, "size": 200, "steps": 100}
    project.write(
        "s.yaml", {"application": "heat", "machines": machine, "sweep": sweep, "repeats": 2, "tools": "mpi"}
    )


def test_heat_runs_as_one_mpi_job_across_two_nodes(project, slurm):
    heat_study(project, slurm, "srun --mpi=pmi2 -N $nodes -n $ranks -c $threads")
    assert project.perfstudy("plan", "s.yaml", "--json").json()["allocations"] == 1
    project.perfstudy("run", "s.yaml")
    assert project.statuses() == {"passed": 3}
    (job,) = {row["job_id"] for row in project.rows("runs")}
    assert slurm.directly("squeue", "-h", "--states=all", f"--jobs={job}", "--format=%N").out == "n[1-2]\n"
    assert len([*project.results.rglob("mpi-timer.*.json")]) == 2


def test_a_launcher_that_starts_separate_copies_blocks_the_runs(project, slurm):
    heat_study(project, slurm, "srun --mpi=none -N $nodes -n $ranks")
    assert "separate MPI jobs of size 1" in project.perfstudy("run", "s.yaml", code=1).out
    assert project.statuses() == {"blocked": 3}


def test_one_rank_with_two_gpus_starts_once_and_gets_its_cores(project, slurm):
    machine = slurm.machine(build_on="compute", exclusive=False) | {"node": {"cores": 8, "gpus": 2}}
    del machine["launcher"]
    application = {
        "name": "app",
        "build": "echo build >> $TRACE",
        "run": "bash -c 'echo run $SLURM_CPUS_PER_TASK $CUDA_VISIBLE_DEVICES >> $TRACE'",
    }
    tool = {
        "name": "tool",
        "wrap": "env",
        "process": "echo process >> $TRACE",
        "scheduler_options": ["--comment=tool"],
    }
    sweep = {"gpus": 2, "threads": 3}
    project.write(
        "s.yaml",
        {"application": application, "machines": machine, "sweep": sweep, "repeats": 0, "tools": tool},
    )
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["build", "run 3 0,1", "process"]
    job = project.rows("runs")[0]["job_id"]
    assert slurm.directly("squeue", "-h", "--states=all", f"--jobs={job}", "--format=%k").out == "tool\n"


def test_plain_snakemake_packs_interleaved_repeats_and_submits_no_skipped_run(project, slurm):
    application = {"name": "app", "build": "true", "parameters": {"case": 1}, "run": "echo $case >> $TRACE"}
    absent = {"tool": {"name": "absent", "probe": "false"}, "optional": True}
    keys = {"machines": slurm.machine(), "sweep": {"case": [1, 2, 3]}, "time_limit": "10s", "tools": absent}
    project.write("s.yaml", {"application": application, **keys})
    snakemake(project, profile="slurm")
    assert project.statuses() == {"passed": 9, "skipped": 3}
    assert [sorted(project.trace()[first : first + 3]) for first in (0, 3, 6)] == [["1", "2", "3"]] * 3
    assert slurm.accepted() == 1


def test_a_wrong_account_names_the_setting(project, slurm):
    """The test cluster has no accounts, so these are the words of one that has."""
    words = "Batch job submission failed: Invalid account or account/partition combination specified"
    slurm.fault("submit", f"echo '{words}' >&2; exit 1")
    project.write(
        "s.yaml", {"application": {"name": "app", "run": "true"}, "machines": slurm.machine(account="x")}
    )
    refusal = project.perfstudy("run", "s.yaml", code=2).err
    assert words in refusal
    assert "--set scheduler.account=NAME" in refusal


def test_a_study_on_a_cluster_and_on_this_host_runs_in_one_command(project, slurm):
    application = {"name": "app", "run": "echo ${SLURM_JOB_ID:+in a job} >> $TRACE"}
    project.write(
        "s.yaml", {"application": application, "machines": [slurm.machine(), "local"], "repeats": 1}
    )
    project.perfstudy("run", "s.yaml")
    assert sorted(project.trace()) == ["", "in a job"]


def test_init_drafts_a_machine_that_works(project, slurm):
    project.perfstudy("init", "--machine", "mine")
    draft = yaml.safe_load((project.folder / "config/machines/mine.yaml").read_text())
    assert draft["scheduler"] == {"kind": "slurm", "queue": [{"name": "batch", "max_time": "01:00:00"}]}
    assert (draft["node"]["cores"], draft["node"]["gpus"]) == (8, 2)
    project.write("s.yaml", {"application": {"name": "app", "run": "true"}, "repeats": 1})
    project.perfstudy("run", "s.yaml")
    assert [(row["machine"], row["job_id"] != "") for row in project.rows("runs")] == [("mine", True)]


SBATCH = (
    "sbatch --parsable -N {resources.nodes} -n {resources.tasks} -c {resources.cpus_per_task} "
    "--gpus={resources.gpu} -t {resources.runtime} -p {resources.queue} -A {resources.account}"
)
STOCK_EXECUTORS = {
    # The test cluster has no accounting, which this executor would otherwise ask.
    "slurm": ["--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=1"],
    "cluster-generic": ["--cluster-generic-submit-cmd", SBATCH],
}


@pytest.mark.parametrize("executor", STOCK_EXECUTORS)
def test_a_stock_executor_asks_for_what_the_case_needs_and_runs_mpi_on_two_nodes(project, slurm, executor):
    launcher = "srun --mpi=pmi2 -N $nodes -n $ranks -c $threads"
    heat_study(project, slurm, launcher, queue="batch", account="lab", exclusive=False)
    settings = ["--set", "threads=3", "--set", "gpus=2", "--set", "time_limit=4m", "--set", "repeats=1"]
    flags = ["--executor", executor, "--jobs=2", "--seconds-between-status-checks=1"]
    project.perfstudy("run", "s.yaml", *settings, "--", *flags, *STOCK_EXECUTORS[executor])
    assert project.statuses() == {"passed": 2}
    assert len([*project.results.rglob("mpi-timer.*.json")]) == 2
    jobs = {row["job_id"] for row in project.rows("runs")}
    assert len(jobs) == 2
    for job in jobs:
        described = slurm.directly("scontrol", "show", "job", job).out
        asked = "NumNodes=2 NumTasks=2 CPUs/Task=3 TimeLimit=00:05:00 Partition=batch Account=lab"
        assert set(asked.split()) <= set(described.split())
        assert re.search(r"TresPerJob=gres:gpu:2|TresPerNode=gres:gpu:1", described)


def test_a_changed_variable_makes_submitted_runs_stale_and_what_slurm_sets_does_not(project, slurm):
    machine = slurm.machine(exclusive=False) | {"node": {"cores": 8, "gpus": 2}}
    application = {"name": "app", "run": "echo $OMP_PROC_BIND >> $TRACE"}
    project.write(
        "s.yaml", {"application": application, "machines": machine, "sweep": {"gpus": 1}, "repeats": 1}
    )
    project.env["OMP_PROC_BIND"] = "close"
    project.perfstudy("run", "s.yaml")
    assert "stale" not in project.perfstudy("run", "s.yaml").out
    project.env["OMP_PROC_BIND"] = "spread"
    assert (
        ":\n  variable OMP_PROC_BIND (then close, now spread)\n  Stale"
        in project.perfstudy("run", "s.yaml").out
    )
    for _ in range(2):
        project.perfstudy("run", "s.yaml", "--rerun", "stale")
    assert project.trace() == ["close", "spread"]
