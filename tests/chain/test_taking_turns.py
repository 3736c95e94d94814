"""The next step's bash starts early, and still no two local runs overlap."""

import signal
from contextlib import suppress

import psutil
import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow


def write_study(project, cases=4, **application):
    application = {"name": "app", "parameters": {"size": 1}, **application}
    project.write("s.yaml", {"application": application, "sweep": {"size": [*range(cases)]}, "repeats": 1})


def test_no_other_steps_bash_is_there_while_a_program_runs(project):
    """The driver is the supervisor's parent."""
    shells = 'grep -ls "(bash) . $PPID " /proc/[0-9]*/stat || true'  # any process may end meanwhile
    write_study(project, run=f"(sleep 0.1; {shells}) | wc -l >> $TRACE")
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["1"] * 4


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
