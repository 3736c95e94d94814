"""The dispatcher's patience and its bounds, against a scheduler and a clock that the test turns by hand."""

import time
from subprocess import DEVNULL

import pytest

from perfstudy.batch import control
from perfstudy.batch.dispatcher import SUBMISSIONS, Dispatcher, Oversight
from perfstudy.batch.ledger import Ledger
from perfstudy.batch.packing import BatchStep, Shape
from perfstudy.batch.schedulers import slurm
from perfstudy.batch.schedulers.base import JobState
from perfstudy.spec.machine import Scheduler
from perfstudy.store import record


class World:
    """The scheduler, the records and the clock."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.now, self.phase = folder, 0.0, "waiting"
        self.submitted, self.questions, self.ends = [], [], {}
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        monkeypatch.setattr(control, "submit", self._submit)
        monkeypatch.setattr(control, "survey", self._survey)

    def start(self, steps, **keys):
        scheduler = Scheduler(kind="slurm", **keys)
        self.dispatcher = Dispatcher(scheduler, Ledger(self.folder), "s", print, DEVNULL, Oversight())
        for name in map(str, range(steps)):
            step = BatchStep(str(self.folder / name), "true", Shape(), 10, (1, name))
            self.dispatcher.add(
                step, lambda name=name: self.ends.update({name: record.read(self.folder / name)})
            )

    def succeed(self, names):
        for name in names:
            record.end(self.folder / name, "ok", "")

    def wait(self, seconds):
        for _ in range(2 * seconds):
            self.now += 0.5
            self.dispatcher.poll(submit=True)

    def _submit(self, ledger, job, request, lock):
        self.submitted.append(job)
        job.job_id = str(len(self.submitted))
        return ""

    def _survey(self, ledger, jobs):
        self.questions.append(self.now)
        return {job.token: JobState(job.job_id, self.phase, "NODE_FAIL") for job in jobs}


@pytest.fixture
def world(tmp_path, monkeypatch):
    return World(tmp_path, monkeypatch)


def test_one_question_a_round_for_all_jobs_backing_off_to_poll(world):
    world.start(5, pack_time=0, poll=30)
    world.wait(600)
    assert len(world.submitted) == 5
    assert world.questions[2] < 5
    assert world.questions[-1] - world.questions[-2] == 30
    assert len(world.questions) < 32


@pytest.mark.parametrize("cap", [{"max_jobs": 2}, {"queue": {"name": "debug", "max_jobs": 2}}])
def test_no_more_jobs_are_live_than_the_cap(world, cap):
    world.start(3, pack_time=0, **cap)
    world.wait(60)
    assert len(world.submitted) == 2
    world.succeed("01")
    world.phase = "ended"
    world.wait(3)
    assert len(world.submitted) == 3


def test_a_record_that_appears_late_still_counts(world):
    world.phase = "ended"
    world.start(1, record_wait=30)
    world.wait(25)
    world.succeed("0")
    world.wait(60)
    assert (world.ends["0"].ending, len(world.submitted)) == ("ok", 1)


def test_what_never_starts_is_submitted_a_bounded_number_of_times(world):
    world.phase = "ended"
    world.start(1)
    world.wait(1000)
    assert (world.ends["0"].ending, len(world.submitted)) == ("interrupted", SUBMISSIONS)
    assert "never started; job 4 ended (NODE_FAIL)" in world.ends["0"]["reason"]


def test_a_hold_after_a_requeue_is_a_hold():
    assert slurm._job("1", "REQUEUE_HOLD", "None", "", "").phase == "held"


def test_a_doubtful_reason_is_waited_out(world, monkeypatch):
    doubtful = slurm._job("1", "PENDING", "InvalidAccount", "", "")
    monkeypatch.setattr(control, "survey", lambda _, jobs: {job.token: doubtful for job in jobs})
    monkeypatch.setattr(control, "stop", lambda job: True)
    world.start(1)
    world.wait(60)
    assert world.ends == {}
    world.wait(120)
    assert "InvalidAccount" in world.ends["0"]["reason"]
