"""The jobs of a stock executor outlive a killed driver. No run may start beside itself, or be lost."""

import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow

STUDY = """
    machines: {name: big, node: {cores: 8}, scheduler: {kind: generic, record_wait: 1s}, launcher: ""}
    repeats: 1
    application:
      name: app
      prepare: echo start >> $TRACE
      run: bash -c 'until [[ -e $TRACE.go ]]; do sleep 0.1; done'
"""
SUBMIT = """
    #!/bin/sh
    echo "$1" | tee -a queue
    cp "$1" draft && mv draft "job.$(wc -l < queue)"
"""
SILENCE = 6  # seconds, for that record_wait


class Queue:
    """A scheduler whose jobs start when the test says so. They share nothing with a driver but the files."""

    def __init__(self, project):
        self.project, self._started = project, []
        project.write("s.yaml", STUDY)
        project.write("submit", SUBMIT)

    def drive(self, *options):
        flags = ["--jobs=2", "--seconds-between-status-checks=1", "--cluster-generic-submit-cmd=./submit"]
        return self.project.start("run", "s.yaml", *options, "--", "--executor=cluster-generic", *flags)

    def submitted(self, number):
        return (self.project.folder / f"job.{number}").exists()

    def start(self, number):
        wait_for(lambda: self.submitted(number))
        where = {"cwd": self.project.folder, "env": self.project.env, "start_new_session": True}
        self._started.append(subprocess.Popen(["sh", f"job.{number}"], **where))
        return self._started[-1]

    def kill_the_driver_of_a_queued_job(self):
        driver = self.drive()
        wait_for(lambda: self.submitted(1))
        driver.kill()
        driver.wait()

    def kill_the_driver_of_a_running_job(self):
        self.kill_the_driver_of_a_queued_job()
        job = self.start(1)
        wait_for(self.project.trace)
        return job

    def close(self):
        self.project.close()
        for job in self._started:
            job.wait()


@pytest.fixture
def queue(project):
    made = Queue(project)
    yield made
    made.close()


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def test_a_running_job_is_awaited_for_as_long_as_it_lives(project, queue):
    queue.kill_the_driver_of_a_running_job()
    second = queue.drive()
    assert "1 pending" in project.perfstudy("status", "s.yaml").out
    wait_for(lambda: "Waiting for the runs" in second.text)
    time.sleep(SILENCE + 2)
    project.write("trace.go", "")
    second.end(0)
    assert project.trace() == ["start"]
    assert not queue.submitted(2)


def test_a_job_that_died_is_retried(project, queue):
    queue.kill_the_driver_of_a_running_job()
    signal_all(project.processes(), signal.SIGSTOP)  # as when a node is lost, none can see the others end
    signal_all(project.processes(), signal.SIGKILL)
    project.write("trace.go", "")
    second = queue.drive()
    queue.start(2)
    second.end(0)
    assert project.trace() == ["start", "start"]


def test_a_job_that_was_given_up_ends_when_it_resumes(project, queue):
    first = queue.kill_the_driver_of_a_running_job()
    signal_all(suspended := project.processes(), signal.SIGSTOP)
    time.sleep(SILENCE)
    assert "1 interrupted" in project.perfstudy("status", "s.yaml", code=1).out
    queue.drive()
    wait_for(lambda: queue.submitted(2))
    signal_all(suspended, signal.SIGCONT)
    assert first.wait(30) != 0


def test_of_two_jobs_for_one_run_the_second_waits_for_the_first(project, queue):
    queue.kill_the_driver_of_a_queued_job()
    driver = queue.drive()
    wait_for(lambda: queue.submitted(2))
    queue.start(1)
    wait_for(project.trace)
    second = queue.start(2)
    with pytest.raises(subprocess.TimeoutExpired):
        second.wait(SILENCE)
    project.write("trace.go", "")
    driver.end(0)
    assert project.trace() == ["start"]


def test_a_queued_job_does_nothing_once_another_campaign_has_begun(project, queue):
    queue.kill_the_driver_of_a_queued_job()
    project.write("trace.go", "")
    queue.drive("--only", "application=app")
    wait_for(lambda: queue.submitted(2))
    queue.start(1).wait(60)
    assert project.trace() == []


def test_cancel_ends_a_running_job(project, queue):
    job = queue.kill_the_driver_of_a_running_job()
    assert "outlived" in project.perfstudy("cancel", "s.yaml").out
    job.wait(30)
    assert "1 interrupted" in project.perfstudy("status", "s.yaml", code=1).out


def test_cancel_keeps_a_queued_job_from_running(project, queue):
    queue.kill_the_driver_of_a_queued_job()
    project.write("trace.go", "")
    project.perfstudy("cancel", "s.yaml")
    queue.start(1).wait(60)
    assert project.trace() == []
