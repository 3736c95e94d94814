"""`max_node_hours`, and the repeats of a case that only times out. With a scheduler and without."""

import re

import pytest

from support import history
from support.clusters import Pbs
from support.project import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(params=["local", "slurm", "pbs"])
def machine(request, project):
    if request.param == "pbs":
        pbs = Pbs(project, "pbs")
        request.addfinalizer(pbs.close)
        return pbs.machine()
    return request.getfixturevalue("slurm").machine() if request.param == "slurm" else {"name": "desk"}


def write_study(project, machine, run, **keys):
    application = {"name": "app", "parameters": {"k": 1}, "prepare": "echo $k >> $TRACE", "run": run}
    project.write("s.yaml", {"application": application, "machines": machine, **keys})


def advice_in(said):
    return ["--set", re.search(r"--set (\S+=[\w.]*\w)", said)[1]]


def seconds_spent(project):
    return 3600 * project.perfstudy("status", "s.yaml", "--json", code=None).json()["node_hours"]["spent"]


def test_the_campaign_stops_with_a_report_and_its_advice_finishes_it(project, machine):
    write_study(project, machine, "sleep 1", time_limit="4s", repeats=4, max_node_hours=5.9 / 3600)
    said = project.perfstudy("run", "s.yaml", code=1).out
    assert project.statuses() == {"passed": 2, "pending": 2}
    assert "Finishing would cost about" in said
    assert 2 < seconds_spent(project) < 4
    project.perfstudy("run", "s.yaml", *advice_in(said))
    assert len(project.trace()) == 4


def test_what_earlier_states_of_the_study_spent_counts_although_their_runs_are_gone(project):
    write_study(project, {"name": "desk"}, "sleep 1", time_limit="3s", repeats=1, max_node_hours=3.9 / 3600)
    project.perfstudy("run", "s.yaml")
    project.edit("s.yaml", "sleep 1", "sleep 0")
    project.perfstudy("run", "s.yaml", code=1)
    assert "Removed" in project.perfstudy("clean", "--yes").out
    assert "Stopped by max_node_hours" in project.perfstudy("run", "s.yaml", code=1).out
    assert len(project.trace()) == 1


def test_what_a_job_spends_after_its_driver_was_killed_counts(project, slurm):
    keys = {
        "time_limit": "4s",
        "repeats": 9,
        "sweep": {"nodes": 2, "ranks": 2},
        "max_node_hours": 13.9 / 3600,
    }
    write_study(project, slurm.machine(), "sleep 1", **keys)
    driver = project.start("run", "s.yaml")
    wait_for(project.trace)
    driver.kill()
    wait_for(lambda: not slurm.live())
    assert len(project.trace()) <= 3
    project.perfstudy("run", "s.yaml", code=1)
    assert project.statuses() == {"passed": 3, "pending": 6}


def test_a_stock_executor_is_refused_what_could_pass_the_brake(project, slurm):
    write_study(project, slurm.machine(), "true", max_node_hours=0.2)
    said = project.perfstudy("run", "s.yaml", "--", "--executor", "slurm", "--jobs=1", code=2).err
    assert "cannot stop at max_node_hours" in said and slurm.accepted() == 0


@pytest.mark.parametrize("machine", ["local", "slurm"], indirect=True)
def test_after_a_timeout_the_other_repeats_wait_for_the_limit_that_is_proposed(project, machine):
    write_study(project, machine, "sleep $k", sweep={"k": [0, 1.1]}, time_limit="1s", repeats=3)
    said = project.perfstudy("run", "s.yaml", code=1).out
    assert project.statuses() == {"passed": 3, "timeout": 1, "blocked": 2}
    assert project.trace().count("1.1") == 1
    project.perfstudy("run", "s.yaml", *advice_in(said))


def test_repeats_that_have_jobs_of_their_own_wait_too(project, slurm):
    keys = {"time_limit": "1s", "repeats": 3, "sweep": {"nodes": 2, "ranks": 2}}
    write_study(project, slurm.machine(pack_time=0), "sleep 9", **keys)
    project.perfstudy("run", "s.yaml", code=1)
    assert (project.statuses(), len(project.trace())) == ({"timeout": 1, "blocked": 2}, 1)
    wait_for(lambda: not slurm.live())


@pytest.mark.parametrize("machine", ["local", "slurm"], indirect=True)
def test_a_case_that_has_passed_once_runs_all_its_repeats(project, machine):
    write_study(project, machine, "sleep $(($(wc -l < $TRACE) == 2 ? 9 : 0))", time_limit="1s", repeats=3)
    project.perfstudy("run", "s.yaml", code=1)
    assert project.statuses() == {"passed": 2, "timeout": 1}


def test_a_timeout_that_is_expected_holds_nothing_back(project):
    write_study(project, {"name": "desk"}, "sleep 9", time_limit="0.2s", expect={"status": "timeout"})
    project.perfstudy("run", "s.yaml")
    assert project.statuses() == {"timeout": 3}


def test_a_gate_that_the_brake_stops_does_not_pass(project):
    old, _ = (history.commit(project, f"v{n}", seconds) for n, seconds in enumerate([10, 10]))
    project.write("s.yaml", {"application": history.APPLICATION, "max_node_hours": 0.1})
    assert "max_node_hours" in project.perfstudy("gate", "s.yaml", "--against", old, code=1).text


def test_the_time_that_a_run_takes_to_die_counts(project):
    run = "bash -c 'trap \"\" TERM; sleep 2.5'"
    write_study(project, {"name": "desk"}, run, time_limit="1s", repeats=1)
    project.perfstudy("run", "s.yaml", code=1)
    assert seconds_spent(project) > 2.4


def test_plan_says_what_the_brake_will_not_start(project):
    write_study(project, {"name": "desk"}, "true", max_node_hours=0.01)
    assert "Will not start: 3 steps" in project.perfstudy("plan", "s.yaml").out
