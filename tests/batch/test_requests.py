"""What is asked of each scheduler, as `plan` shows it."""

import re

import pytest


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
