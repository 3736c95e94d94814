"""After any interruption, the same command finishes the study."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

# The third run to start waits until the test lets it go.
STUDY = """
    application:
      name: app
      parameters: {case: 1}
      prepare: echo start $case >> $TRACE
      run: bash -c 'until [[ $(grep -c start $TRACE) != 3 || -e $TRACE.go ]]; do sleep 0.05; done'
      finish: echo end $case >> $TRACE
    sweep: {case: [1, 2, 3, 4]}
    repeats: 1
"""


@pytest.fixture
def driver(project):
    project.write("s.yaml", STUDY)
    started = project.start("run", "s.yaml")
    wait_for(lambda: len(project.trace()) == 5)
    return started


def ends_of(project):
    return sorted(line for line in project.trace() if line.startswith("end"))


@pytest.mark.parametrize("how", ["ctrl-c", "cancel", signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_driver_ends_its_step_and_the_same_command_goes_on(project, driver, how):
    if how == "ctrl-c":
        driver.press_ctrl_c()
    elif how == "cancel":
        project.perfstudy("cancel", "s.yaml")
    else:
        driver.send_signal(how)
    driver.end(130)
    assert project.statuses() == {"passed": 2, "interrupted": 1, "pending": 1}
    assert project.processes() == []
    project.perfstudy("run", "s.yaml")
    assert ends_of(project) == ["end 1", "end 2", "end 3", "end 4"]


def test_the_step_of_a_killed_driver_is_awaited_and_kept(project, driver):
    driver.kill()
    second = project.start("run", "s.yaml")
    wait_for(lambda: "Waiting for the steps" in second.text)
    assert len(project.trace()) == 5
    project.write("trace.go", "")
    second.end(0)
    assert len(project.trace()) == 8


def test_a_step_holds_the_lock_of_its_own_machine(project):
    machines = [{"name": "quick"}, {"name": "slow", "toolchains": {"plain": {"env": {"WAIT": "60"}}}}]
    application = {"name": "app", "prepare": "[[ ! ${WAIT-} ]] || echo >> $TRACE", "run": "sleep ${WAIT-0}"}
    project.write("s.yaml", {"application": application, "machines": machines, "repeats": 1})
    driver = project.start("run", "s.yaml")
    wait_for(project.trace)
    driver.kill()
    driver.wait()
    assert "outlived" not in project.perfstudy("cancel", "s.yaml", "--machine", "quick").out
    assert "outlived" in project.perfstudy("cancel", "s.yaml", "--machine", "slow").out


def test_a_second_driver_is_refused(project, driver):
    refusal = project.perfstudy("run", "s.yaml", code=1).err
    assert f"already running s on local in this store (process {driver.pid}" in refusal


def test_status_and_report_work_beside_a_driver(project, driver):
    assert "2 passed, 2 pending" in project.perfstudy("status", "s.yaml").out
    project.perfstudy("report", "s.yaml")
    assert project.statuses() == {"passed": 2, "pending": 2}
    project.write("trace.go", "")
    driver.end(0)


CHAOS = """
    application:
      name: app
      source: {path: src}
      options: {flavour: a}
      configure: sleep 0.1; cp $source/app .
      build: sleep 0.1; [[ $flavour != broken ]]
      parameters: {case: 1}
      prepare: |
        exec 9> $TRACE.$flavour.$case
        flock -n 9 || echo "twice at once" >> $TRACE
      run: $build/app $case
      checks: {contains: right}
    sweep: {flavour: [a, b, broken], case: CASES}
    repeats: 1
"""


def test_fifty_random_kills_change_no_status(project):
    project.write(
        "src/app", "#!/bin/bash\nsleep 0.03\ncase $1 in 3) exit 3 ;; 5) echo no ;; *) echo right ;; esac\n"
    )
    project.write("s.yaml", CHAOS.replace("CASES", str([*range(55)])))
    chance, kills = random.Random(7), Counter()

    def outcomes():
        return sorted((row["flavour"], row["case"], row["status"]) for row in project.rows("runs"))

    def records():
        return [*project.results.glob("store/local/*/*/*record")]

    def finished_runs():
        return [path for path in records() if "/runs/" in str(path) and "ending=ok" in path.read_text()]

    while kills.total() < 50:
        before = len(records())
        driver = project.start("run", "s.yaml")
        if chance.random() < 0.3:
            time.sleep(chance.uniform(0, 1.5))  # while it plans, checks or writes scripts
        else:
            wait_for(lambda: len(records()) > before)  # noqa: B023
            for _ in range(3):
                time.sleep(chance.uniform(0, 0.1))
                if steps := [process for process in project.processes() if process.pid != driver.pid]:
                    with suppress(psutil.Error):
                        chance.choice(steps).kill()
                        kills["step"] += 1
        with suppress(ProcessLookupError):
            chance.choice([os.kill, os.killpg])(driver.pid, signal.SIGKILL)
        kills["driver"] += driver.wait() == -signal.SIGKILL

    project.perfstudy("run", "s.yaml", code=1)
    disturbed = outcomes()
    assert project.trace() == []
    assert max(Counter(path.parent.name.partition(".")[0] for path in finished_runs()).values()) == 1
    project.results.rename(project.folder / "disturbed")
    project.perfstudy("run", "s.yaml", code=1)
    assert disturbed == outcomes()
    assert project.statuses() == {"passed": 106, "blocked": 55, "failed": 2, "wrong": 2}
