"""What is asked of each scheduler, as `plan` shows it."""

import re

import pytest

from perfstudy.batch.packing import BatchStep, Shape, pack
from perfstudy.batch.schedulers import slurm
from perfstudy.spec.machine import Scheduler


@pytest.fixture
def plan(project, command):
    def of(scheduler, *arguments, code=0, **keys):
        machine = {
            "name": "big",
            "node": {"cores": 8, "gpus": 2},
            "scheduler": {"kind": "slurm", **scheduler},
        }
        application = {"name": "app", "parameters": {"note": "a"}, "run": "app"}
        project.write("s.yaml", {"application": application, "machines": machine, "repeats": 1, **keys})
        return command("plan", "s.yaml", *arguments, code=code)

    return of


def directives(done):
    return re.findall(r"^#(?:SBATCH|PBS) (.*)", done.out, re.MULTILINE)


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        (
            "slurm",
            "--nodes=2 --ntasks=4 --cpus-per-task=3 --gpus-per-node=2 --account=a1 --partition=q --exclusive",
        ),
        ("pbs", "select=2:ncpus=6:mpiprocs=2:ompthreads=3:ngpus=2 place=scatter:excl a1 q"),
        ("torque", "nodes=2:ppn=6:gpus=2 -n -d a1 q"),
    ],
)
def test_the_node_count_is_derived_and_the_request_carries_every_count(plan, kind, wanted):
    scheduler = {"kind": kind, "account": "a1", "queue": "q", "options": ["--site-option"]}
    tool = {"name": "tool", "scheduler_options": ["--tool-option"]}
    done = plan(scheduler, "--scripts", sweep={"ranks": 4, "threads": 3, "gpus": "ranks"}, tools=tool)
    words = " ".join(directives(done)).split()
    assert set(wanted.split()) <= set(words)
    assert (words.count("--site-option"), words.count("--tool-option")) == (2, 1)


def test_srun_is_told_the_cores_too(plan):
    assert "srun -N $nodes -n $ranks -c $threads app" in plan({}, "--scripts").out


def test_a_sites_own_request_replaces_the_size(plan):
    done = plan(
        {"kind": "torque", "request": "-l nodes=$nodes:batch:ppn=2"}, "--scripts", sweep={"ranks": 16}
    )
    assert [line for line in directives(done) if "nodes=" in line] == ["-l nodes=2:batch:ppn=2"]


def test_a_value_never_reaches_a_directive(plan):
    done = plan({}, "--scripts", sweep={"note": ["x\n#SBATCH --mail-user=someone", "y"]})
    assert "--mail-user" not in done.out.rpartition("#!/usr/bin/env bash")[2]


def test_the_first_queue_that_fits_is_taken_and_a_case_that_fits_none_is_named(plan):
    queues = [{"name": "debug", "max_nodes": 1, "max_time": "30m"}, {"name": "wide", "max_nodes": 4}]
    done = plan({"queue": queues}, "--scripts", sweep={"ranks": [8, 16, 64]})
    assert sorted(re.findall(r"--partition=(\w+)", done.out)) == ["debug", "wide"]
    assert "no queue of big takes nodes=8" in done.out
    assert "too large" in plan({"queue": queues}, sweep={"ranks": 64}, code=1).out


@pytest.mark.parametrize(
    ("scheduler", "allocations", "node_hours"),
    [
        ({}, 1, 4.0),
        ({"pack_time": "3h"}, 1, 4.0333),
        ({"pack_time": 0}, 12, 4.4),
        ({"max_time": "30m"}, 1, 4.0),
    ],
)
def test_runs_share_allocations_up_to_the_caps_and_the_most_covers_every_limit(
    plan, scheduler, allocations, node_hours
):
    totals = plan(scheduler, "--json", sweep={"ranks": 16}, repeats=12).json()
    assert (totals["allocations"], totals["node_hours"]) == (allocations, node_hours)


@pytest.mark.parametrize(
    ("scheduler", "sweep", "allocations"),
    [
        ({}, {"ranks": [1, 2, 4], "threads": [1, 2]}, 1),
        ({}, {"ranks": [2, 16]}, 2),
        ({}, {"gpus": [1, 2]}, 2),
        ({"exclusive": False}, {"ranks": [1, 2]}, 2),
        ({"request": "--nodes=$nodes --ntasks-per-node=$ranks_per_node"}, {"ranks": [1, 2]}, 1),
        ({"request": "--nodes=$nodes --mem=${ranks}G"}, {"ranks": [1, 2]}, 2),
        ({"kind": "pbs"}, {"ranks": [1, 2, 4], "threads": [1, 2]}, 1),
        ({"kind": "pbs"}, {"ranks": [2, 4], "nodes": 2}, 2),  # mpiexec would fill the first node's slots
    ],
    ids=str,
)
def test_on_whole_nodes_cases_share_a_job_whatever_their_ranks_and_threads(
    plan, scheduler, sweep, allocations
):
    assert plan(scheduler, "--json", sweep=sweep).json()["allocations"] == allocations


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [("slurm", "--ntasks=6 --mincpus=8"), ("pbs", "ncpus=8:mpiprocs=6"), ("torque", "ppn=8")],
)
def test_a_shared_job_covers_the_most_ranks_and_the_most_cores(plan, kind, wanted):
    cases = [{"ranks": 6, "threads": 1}, {"ranks": 1, "threads": 8}]
    assert wanted in " ".join(directives(plan({"kind": kind}, "--scripts", cases=cases)))


@pytest.mark.parametrize(
    ("scheduler", "fix"),
    [
        ({"options": ["--constraint=$note"]}, "Write the value out"),
        ({"request": "--nodes=$nodes -C ${note}"}, "Write the value out"),
        ({"options": ["--ntasks-per-socket=$ranks"]}, "scheduler.request"),
    ],
)
def test_a_variable_that_a_directive_would_not_expand_is_refused(plan, scheduler, fix):
    said = plan(scheduler, code=2).err
    assert re.search(r"s.yaml:\d+: .*would reach the scheduler as it stands", said) and fix in said


def test_a_time_limit_may_be_an_expression(plan):
    done = plan({"pack_time": 0}, "--scripts", sweep={"ranks": [8, 16]}, time_limit="7200 / nodes")
    assert sorted(re.findall(r"harness\S+ record (\d+)", done.out)) == ["3600", "7200"]
    assert sorted(re.findall(r"--time=(\S+)", done.out)) == ["01:01:00", "02:01:00"]


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        (600, "is not a duration"),
        ("60 / node", 'Did you mean "nodes"'),
        ("60 * (nodes - 1)", "with nodes=1: 0 is out of range"),
        ("60 / (nodes - 1)", "zero"),
        ("note", "a is no number of seconds"),
    ],
)
def test_a_time_limit_that_gives_no_time_is_refused(plan, limit, words):
    assert words in plan({}, time_limit=limit, code=2).err


def test_options_that_the_stock_executor_refuses_become_its_resources():
    options = ["--mem=2GB -C a100", "--gres gpu:a100:4", "--job-name=mine", "--gpu-bind=none"]
    scheduler = Scheduler(
        kind="slurm", request="-N $nodes --ntasks-per-node=$ranks_per_node", options=options
    )
    (request,) = pack(scheduler, [BatchStep("", "", Shape(nodes=2, ranks=4, gpus=8), 60, (0, ""))])
    wanted = {"mem_mb": 2048, "constraint": "a100", "gres": "gpu:a100:4", "gpu": 0, "nodes": 2}
    wanted["slurm_extra"] = "--exclusive --ntasks-per-node=2 --gpu-bind=none"
    assert slurm.resources(request).items() >= wanted.items()


@pytest.mark.parametrize(
    ("reason", "phase"),
    [
        *((reason, "never") for reason in ("QOSMaxCpuPerNode", "AssocMaxMemPerNode", "MaxMemPerLimit")),
        *(
            (reason, "waiting")
            for reason in ("QOSMaxNodePerUserLimit", "MaxNodePerAccount", "QOSGrpNodeLimit")
        ),
    ],
)
def test_a_limit_for_each_node_is_final_and_one_that_other_jobs_use_up_is_not(reason, phase):
    assert slurm._job("1", "PENDING", reason, "", "").phase == phase
