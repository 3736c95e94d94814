"""Studies that share a store."""

import socket
from contextlib import closing

import pytest

from perfstudy.store.lock import HostLock
from support.project import wait_for

pytestmark = pytest.mark.slow

UNTIL_GO = "bash -c 'until [[ -e $TRACE.go ]]; do sleep 0.05; done'"


def write_studies(project, machine, build="true", run=UNTIL_GO):
    """Both need the build, and the case k=2."""
    application = {"name": "app", "parameters": {"k": 1}, "build": f"echo build >> $TRACE; {build}"}
    application |= {"prepare": "echo $k >> $TRACE", "run": run}
    for name, values in {"a": [1, 2], "b": [2, 3]}.items():
        keys = {"machines": machine, "sweep": {"k": values}, "repeats": 1}
        project.write(f"{name}.yaml", {"application": application, **keys})


def both_under_way(project, cluster):
    write_studies(project, cluster.machine())
    first = project.start("run", "a.yaml")
    wait_for(lambda: len(project.trace()) == 2)
    second = project.start("run", "b.yaml")
    wait_for(lambda: "3" in project.trace())
    return first, second


def test_under_a_scheduler_they_run_at_once_and_a_run_of_both_runs_once(project, slurm):
    drivers = both_under_way(project, slurm)
    project.write("trace.go", "")
    for driver in drivers:
        driver.end(0)
    assert sorted(project.trace()) == ["1", "2", "3", "build"]
    assert project.statuses("a") == project.statuses("b") == {"passed": 2}


def test_a_build_of_both_is_waited_for(project, slurm):
    write_studies(project, slurm.machine(), build=UNTIL_GO, run="true")
    first = project.start("run", "a.yaml")
    wait_for(project.trace)
    second = project.start("run", "b.yaml")
    wait_for(lambda: "that this study shares with a" in second.text)
    project.write("trace.go", "")
    first.end(0)
    second.end(0)
    assert sorted(project.trace()) == ["1", "2", "3", "build"]


def test_a_cancel_spares_the_other_study_which_takes_over_what_it_needs(project, slurm):
    first, second = both_under_way(project, slurm)
    project.perfstudy("cancel", "a.yaml")
    first.end(130)
    assert len(slurm.live()) == 1
    project.write("trace.go", "")
    second.end(0)
    assert (project.statuses("b"), project.trace().count("3")) == ({"passed": 2}, 1)


def test_the_job_of_a_killed_driver_still_serves_the_other_study(project, slurm):
    first, second = both_under_way(project, slurm)
    first.kill()
    project.write("trace.go", "")
    second.end(0)
    assert project.trace().count("2") == 1


def test_without_a_scheduler_the_second_waits_its_turn_and_says_so(project):
    write_studies(project, {"name": "desk"})
    first = project.start("run", "a.yaml")
    wait_for(lambda: len(project.trace()) == 2)
    second = project.start("run", "b.yaml")
    wait_for(lambda: "Waiting until a has had its turn on desk" in second.text)
    assert "A driver is running it now" in project.perfstudy("status", "b.yaml").out
    assert len(project.trace()) == 2
    project.write("trace.go", "")
    first.end(0)
    second.end(0)
    assert sorted(project.trace()) == ["1", "2", "3", "build"]


@pytest.mark.parametrize("is_killed", [False, True])
def test_two_machine_names_for_one_host_take_turns(project, is_killed):
    write_studies(project, {"name": "desk"})
    for name in ("one", "two"):
        project.write(f"{name}.yaml", {"name": name})
    first = project.start("run", "a.yaml")
    wait_for(lambda: len(project.trace()) == 2)
    if is_killed:
        first.kill()
    second = project.start("run", "b.yaml", "--machine", "one.yaml", "--machine", "two.yaml")
    news = "the steps of a killed driver" if is_killed else "until a has had its turn on desk"
    wait_for(lambda: news in second.text)
    assert len(project.trace()) == 2
    project.write("trace.go", "")
    second.end(0)
    assert project.statuses("b") == {"passed": 4}


def test_another_host_does_not_wait(project, monkeypatch):
    write_studies(project, {"name": "desk"})
    first = project.start("run", "a.yaml")
    wait_for(lambda: len(project.trace()) == 2)
    store = project.results / "store"
    for host, is_free in {socket.gethostname(): False, "another-host": True}.items():
        monkeypatch.setattr(socket, "gethostname", lambda host=host: host)
        with closing(HostLock(store)) as turn:
            assert (turn.take(), not turn.others_at_work()) == (is_free, is_free)
    project.write("trace.go", "")
    first.end(0)


def test_a_study_that_waits_its_turn_can_be_cancelled_by_itself(project):
    write_studies(project, {"name": "desk"})
    first = project.start("run", "a.yaml")
    wait_for(project.trace)
    second = project.start("run", "b.yaml")
    wait_for(lambda: "Waiting" in second.text)
    project.perfstudy("cancel", "b.yaml")
    second.end(130)
    project.write("trace.go", "")
    first.end(0)


def test_a_timed_run_waits_for_the_step_of_another_studys_killed_driver(project):
    write_studies(project, {"name": "desk"})
    first = project.start("run", "a.yaml")
    wait_for(lambda: len(project.trace()) == 2)
    first.kill()
    second = project.start("run", "b.yaml")
    wait_for(lambda: "Waiting for the steps of a killed driver" in second.text)
    project.write("trace.go", "")
    second.end(0)


def test_a_lock_file_that_is_a_link_to_another_machines_is_not_waited_for(project):
    project.write(
        "s.yaml", {"application": {"name": "app", "run": "true"}, "machines": [{"name": "x"}, {"name": "y"}]}
    )
    project.write("results/store/format", "1\n")
    lock = project.write("results/store/x/steps.lock", "")
    (project.results / "store/y").mkdir()
    (project.results / "store/y/steps.lock").symlink_to(lock)
    assert "Waiting" not in project.perfstudy("run", "s.yaml").out


def test_a_run_that_the_other_study_has_cut_short_gets_our_longer_limit(project, slurm):
    application = {"name": "app", "prepare": "echo >> $TRACE", "run": UNTIL_GO}
    for name, limit in {"a": "6s", "b": "1m"}.items():
        keys = {"machines": slurm.machine(), "time_limit": limit, "repeats": 1}
        project.write(f"{name}.yaml", {"application": application, **keys})
    first = project.start("run", "a.yaml")
    wait_for(project.trace)
    second = project.start("run", "b.yaml")
    wait_for(lambda: len(project.trace()) == 2)
    project.write("trace.go", "")
    second.end(0)
    first.wait()
