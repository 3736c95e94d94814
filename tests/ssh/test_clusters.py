"""A laptop drives a real Slurm through a real sshd."""

import signal

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

# A run goes on once the file `go` exists, or else after a minute.
PROGRAM = """#!/bin/bash
echo "$1 started" >> "$TRACE"
for _ in {1..600}; do [[ $1 == 1 || -e $TRACE.go ]] || sleep 0.1; done
echo "value: VALUE"
"""


@pytest.fixture
def write_study(project, slurm, sshd):
    def write(*hosts, sizes=(1, 2)):
        machines = [
            slurm.machine() | {"name": f"m{number}", "ssh": sshd.block(host, path=[slurm.folder])}
            for number, host in enumerate(hosts, 1)
        ]
        application = {
            "name": "app",
            "source": {"path": "src"},
            "parameters": {"size": 1},
            "run": "$source/program $size",
            "metrics": {"v": {"pattern": r"value: (\d+)"}},
        }
        project.write("src/program", PROGRAM.replace("VALUE", "7"))
        study = {"application": application, "machines": machines, "sweep": {"size": [*sizes]}}
        project.write("s.yaml", study | {"repeats": 1, "time_limit": "100s"})

    return write


def go(project):
    (project.folder / "trace.go").touch()


def values(project):
    return sorted((row["machine"], row["size"], row["v"]) for row in project.rows("runs"))


def test_two_machines_run_at_once_over_one_login(project, sshd, write_study):
    write_study("one", "one", sizes=[2])
    driver = project.start("run", "s.yaml")
    wait_for(lambda: project.trace().count("2 started") == 2)
    go(project)
    driver.end(0)
    assert values(project) == [("m1", "2", "7"), ("m2", "2", "7")]
    assert all(row["job_id"] for row in project.rows("runs")) and sshd.logins == 1
    assert "m2: [2/2] app repeat 1" in driver.text


def test_an_unreachable_machine_stops_no_other(project, write_study):
    write_study("one", "down", sizes=[1])
    said = project.perfstudy("run", "s.yaml", code=1).out
    assert values(project) == [("m1", "1", "7")]
    assert "m2: it cannot be reached: ssh: connect to host 127.0.0.1" in said
    assert "Not finished on m2" in said
    assert "m2 has not reported" in (project.results / "s/summary.md").read_text()


@pytest.fixture
def cut_off(project, sshd, write_study):
    """A driver whose connection was lost while a run was in its job."""
    write_study("one", sizes=[2])
    driver = project.start("run", "s.yaml")
    wait_for(lambda: "2 started" in project.trace())
    sshd.cut()
    driver.end(1)
    return driver


def test_after_a_cut_connection_the_same_command_re_attaches(project, slurm, cut_off):
    assert "The study goes on there, and the same command re-attaches." in cut_off.text
    driver = project.start("run", "s.yaml")
    wait_for(lambda: "m1: re-attached" in driver.text)
    go(project)
    driver.end(0)
    assert project.trace() == ["2 started"] and slurm.accepted() == 1


def test_status_finds_a_campaign_by_the_way_that_started_it(project, cut_off):
    project.perfstudy("run", "s.yaml", "--set", "ssh={host: down, folder: typo}", code=1)
    said = project.perfstudy("status", "s").out
    assert "1 pending" in said and "A driver is running it now." in said and "running" in said


def test_closing_the_terminal_leaves_the_jobs_alone(project, slurm, write_study):
    write_study("one", sizes=[2])
    driver = project.start("run", "s.yaml")
    wait_for(lambda: "2 started" in project.trace())
    driver.send_signal(signal.SIGHUP)
    driver.end(130)
    assert len(slurm.live()) == 1


def test_a_source_that_was_changed_meanwhile_runs_afterwards(project, slurm, cut_off):
    project.edit("src/program", "7", "8")
    driver = project.start("run", "s.yaml")
    wait_for(lambda: "an earlier state of the study is still running" in driver.text)
    go(project)
    driver.end(0)
    assert values(project) == [("m1", "2", "8")]
    assert project.trace() == ["2 started"] * 2 and slurm.accepted() == 2


@pytest.mark.parametrize("way", ["cancel", "Ctrl-C"])
def test_cancelling_ends_the_jobs_and_brings_back_what_has_finished(project, slurm, write_study, way):
    write_study("one", sizes=[1])
    project.edit("s.yaml", "kind: slurm", "kind: slurm\n    pack_time: 0")
    driver = project.start("run", "s.yaml", "--set", "size=[1,2]")
    wait_for(lambda: "2 started" in project.trace() and "size=1 repeat 1 (" in driver.text)
    if way == "cancel":
        assert "m1: Nothing of s is running any more." in project.perfstudy("cancel", "s").out
    else:
        driver.press_ctrl_c()
    driver.end(130)
    assert not slurm.live()
    assert project.statuses() == {"passed": 1, "interrupted": 1}


def test_status_gives_the_running_step_and_the_node_hours_of_the_other_machine(project, write_study):
    write_study("one", sizes=[2])
    project.start("run", "s.yaml")
    wait_for(project.trace)
    now = project.perfstudy("status", "s.yaml", "--json").json()
    assert [each["step"] for each in now["running"]] == ["app repeat 1"]
    assert now["node_hours"]["spent"] > 0
    go(project)
