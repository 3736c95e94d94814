"""Jobs that are sized by what their runs take. Slurm is real; PBS and Torque are the stand-in."""

import re

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow


def write_study(cluster, run, machine=None, scheduler=None, **keys):
    application = {"name": "app", "parameters": {"k": 1}, "run": run}
    machines = cluster.machine(**scheduler or {}) | (machine or {})
    cluster.project.write("s.yaml", {"application": application, "machines": machines, **keys})


def asked_seconds(slurm, said):
    """What Slurm has on record for each job that a campaign submitted."""
    jobs = ",".join(re.findall(r"Submitted job (\d+)", said))
    limits = slurm.directly("squeue", "-h", "--states=all", f"--jobs={jobs}", "--format=%l").out.split()
    return [sum(int(part) * 60**n for n, part in enumerate(reversed(each.split(":")))) for each in limits]


def test_a_sweep_of_120_short_runs_is_one_job_and_asks_for_less_once_its_times_are_known(project, slurm):
    sweep = {"ranks": [1, 2, 3, 4], "threads": [1, 2], "k": [1, 2, 3]}
    launcher = {"launcher": "srun -N $nodes -n $ranks -c $threads"}
    write_study(slurm, "sh -c 'echo $0 $SLURM_NTASKS >> $TRACE' $ranks", launcher, sweep=sweep, repeats=5)
    assert project.perfstudy("plan", "s.yaml", "--json").json()["expected_node_hours"] is None
    assert asked_seconds(slurm, project.perfstudy("run", "s.yaml").out) == [3600]
    assert project.statuses() == {"passed": 120}
    assert set(project.trace()) == {"1 1", "2 2", "3 3", "4 4"}
    more = ["s.yaml", "--set", "repeats=6"]
    work = 3600 * project.perfstudy("plan", *more, "--json").json()["expected_node_hours"]
    (seconds,) = asked_seconds(slurm, project.perfstudy("run", *more).out)
    assert 0 < work < 60 and seconds == 660  # Slurm counts whole minutes


def test_a_launcher_that_goes_by_the_job_sees_each_case_as_if_it_had_its_own(project, slurm):
    sweep = {"ranks": [2, 3, 6], "nodes": 2}
    write_study(
        slurm,
        "sh -c 'echo $0 $SLURMD_NODENAME >> $TRACE' $ranks",
        {"launcher": "srun"},
        sweep=sweep,
        repeats=1,
    )
    project.perfstudy("run", "s.yaml")
    assert slurm.accepted() == 1
    assert sorted(project.trace()) == ["2 n1", "2 n2", "3 n1", "3 n1", "3 n2", *["6 n1"] * 3, *["6 n2"] * 3]


@pytest.mark.parametrize("cluster", ["pbs"], indirect=True)
def test_under_pbs_each_case_of_a_shared_job_has_its_own_node_file(project, cluster):
    write_study(cluster, "echo $ranks $(wc -l < $PBS_NODEFILE) >> $TRACE", sweep={"ranks": [1, 3]}, repeats=1)
    project.perfstudy("run", "s.yaml")
    assert (sorted(project.trace()), cluster.accepted()) == (["1 1", "3 3"], 1)


@pytest.mark.parametrize("cluster", ["slurm", "pbs"], indirect=True)
def test_what_does_not_fit_goes_into_another_job(project, cluster):
    scheduler = {"max_time": "12s", "max_jobs": 1}  # a second run's limit never fits
    write_study(cluster, "sh -c 'sleep 1; echo >> $TRACE'", scheduler=scheduler, time_limit="10s", repeats=2)
    said = project.perfstudy("run", "s.yaml").out
    assert "Submitted job" in said and "again" not in said
    assert (project.statuses(), len(project.trace()), cluster.accepted()) == ({"passed": 2}, 2, 2)


@pytest.mark.parametrize("cluster", ["slurm"], indirect=True)
def test_runs_that_turn_out_long_move_to_a_second_job_while_the_first_of_them_still_runs(project, cluster):
    run = "bash -c 'echo start >> $TRACE; until [[ -e $TRACE.go ]]; do sleep 0.05; done'"
    write_study(cluster, run, sweep={"ranks": [1, 2]}, time_limit="20s", repeats=2)
    driver = project.start("run", "s.yaml")
    wait_for(lambda: len(project.trace()) == 2)
    project.write("trace.go", "")
    driver.end(0)
    assert (len(project.trace()), cluster.accepted()) == (4, 2)
    assert len({(row["ranks"], row["job_id"]) for row in project.rows("runs")}) == 4


def test_nine_ranks_land_evenly_on_two_shared_nodes(project, slurm):
    machine = slurm.machine(exclusive=False)
    del machine["launcher"]
    application = {"name": "app", "run": "sh -c 'echo $SLURMD_NODENAME >> $TRACE'"}
    project.write(
        "s.yaml", {"application": application, "machines": machine, "sweep": {"ranks": 9}, "repeats": 1}
    )
    project.perfstudy("run", "s.yaml")
    assert sorted(project.trace()) == ["n1"] * 5 + ["n2"] * 4
