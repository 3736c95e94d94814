"""A step's bash starts early, and still no two local runs overlap."""

import signal
from contextlib import suppress

import psutil
import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow


def write_study(project, cases=4, **application):
    application = {"name": "app", "parameters": {"size": 1}, **application}
    project.write("s.yaml", {"application": application, "sweep": {"size": [*range(cases)]}, "repeats": 1})


def write_startup_file(project, commands):
    """Each step's bash runs the commands as it starts."""
    project.write("startup.sh", f"[[ $0 != */run.sh ]] || {{ {commands}\n}}")
    project.env["BASH_ENV"] = str(project.folder / "startup.sh")


def test_no_bash_is_starting_while_a_program_runs(project):
    write_startup_file(project, "sleep 0.3; echo started >> $TRACE")
    write_study(project, prepare="echo begin >> $TRACE", run="sleep 0.5", finish="echo end >> $TRACE")
    project.perfstudy("run", "s.yaml")
    run = ["begin", "end"]
    assert project.trace() == ["started", *run, "started", "started", *run, "started", *run, *run]


def test_waiting_for_another_bash_takes_nothing_from_the_time_limit(project):
    write_startup_file(project, "sleep 3")
    write_study(project, run="true")
    project.perfstudy("run", "s.yaml", "--set", "time_limit=2s")
    assert project.statuses() == {"passed": 4}


def test_a_daemon_of_the_startup_file_holds_up_no_run(project):
    write_startup_file(project, "setsid -f sleep 60 </dev/null &>/dev/null")
    write_study(project, 2, run="true")
    project.perfstudy("run", "s.yaml")
    assert project.statuses() == {"passed": 2}
    assert [process.name() for process in project.processes()].count("sleep") == 2


def test_a_run_begins_only_when_the_last_one_is_cleaned_up(project):
    """A failed step's daemon holds out until it is killed, long after the next bash has started."""
    last = project.folder / "last"
    prepare = f"""
        if grep -qs ') [RS] ' "/proc/$(cat {last})/stat"; then echo beside; else echo alone; fi >> $TRACE
        trap '' TERM
        sleep 60 & echo $! > {last}
    """
    last.write_text("none")
    write_study(project, 2, prepare=prepare, run="false")
    project.perfstudy("run", "s.yaml", code=1)
    assert project.trace() == ["alone", "alone"]


def waiting_for_its_turn(project):
    """Return a driver whose first run is slow to clean up, and the bash of its second."""
    write_study(project, 2, prepare="trap '' TERM; sleep 60 & echo $_ps_folder >> $TRACE", run="false")
    driver = project.start("run", "s.yaml")
    (first,) = wait_for(project.trace)

    def waiting():
        for child in psutil.Process(driver.pid).children():
            with suppress(psutil.Error):
                if "--driven" in (words := child.cmdline()) and first not in words[1]:
                    return child
        return None

    return driver, wait_for(waiting)


def test_a_waiting_bash_starts_nothing_if_the_driver_is_killed(project):
    driver, _ = waiting_for_its_turn(project)
    driver.kill()
    driver.end(-signal.SIGKILL)
    wait_for(lambda: not project.processes(), 10)
    assert len(project.trace()) == 1
    assert project.perfstudy("status", "s.yaml", "--json", code=1).json()["runs"] == {
        "failed": 1,
        "pending": 1,
    }


def test_a_run_is_made_although_its_waiting_bash_was_killed(project):
    driver, shell = waiting_for_its_turn(project)
    shell.kill()
    driver.end(1)
    assert project.statuses() == {"failed": 2}


def test_a_program_inherits_no_socket_of_the_drivers(project):
    write_study(project, run="find /proc/self/fd/ -lname 'socket:*' | wc -l >> $TRACE")
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["0"] * 4


@pytest.mark.parametrize("setting", ["export", "readonly"])
def test_a_sites_timeout_for_idle_shells_ends_no_run(project, setting):
    write_startup_file(project, f"{setting} TMOUT=1")
    write_study(project, 3, run="sleep 1.5")
    project.perfstudy("run", "s.yaml")
    assert project.statuses() == {"passed": 3}
