"""The dispatcher's patience and its bounds, against a scheduler and a clock that the test turns by hand."""

import time

import pytest

from perfstudy.batch import control
from perfstudy.batch.dialect import Job
from perfstudy.batch.dispatcher import SUBMISSIONS, Dispatcher, Entry
from perfstudy.batch.site import Queue, Shape, Site
from perfstudy.batch.task import Destination, Progress, Task


class World:
    """The scheduler, the records and the clock."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.now, self.phase = folder, 0.0, "waiting"
        self.submitted, self.questions, self.records, self.ends, self.reasons = [], [], {}, {}, []
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        monkeypatch.setattr(control, "submit", self._submit)
        monkeypatch.setattr(control, "survey", self._survey)

    def start(self, tasks, **site):
        destination = Destination(Site("slurm", **site), self.folder, "s", self)
        self.dispatcher = Dispatcher(destination)
        for key in map(str, range(tasks)):
            task = Task(key, Shape(), 10, (1, key), destination)
            self.dispatcher.add(Entry(task, "true", lambda well, key=key: self.ends.update({key: well})))

    def wait(self, seconds):
        for _ in range(2 * seconds):
            self.now += 0.5
            self.dispatcher.step(submit=True)

    def _submit(self, ledger, allocation, script):
        self.submitted.append(allocation)
        allocation.job_id = str(len(self.submitted))
        return ""

    def _survey(self, ledger, allocations):
        self.questions.append(self.now)
        return {each.token: Job(each.job_id, self.phase, "NODE_FAIL") for each in allocations}

    def progress(self, key):
        return self.records.get(key, Progress.NOT_STARTED)

    def lost(self, key, reason):
        self.reasons.append(reason)

    def tell(self, news):
        pass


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


@pytest.mark.parametrize("cap", [{"max_jobs": 2}, {"queues": (Queue("debug", max_jobs=2),)}])
def test_no_more_jobs_are_live_than_the_cap(world, cap):
    world.start(3, pack_time=0, **cap)
    world.wait(60)
    assert len(world.submitted) == 2
    world.records, world.phase = dict.fromkeys("01", Progress.SUCCEEDED), "ended"
    world.wait(3)
    assert len(world.submitted) == 3


def test_a_record_that_appears_late_still_counts(world):
    world.phase = "ended"
    world.start(1, record_wait=30)
    world.wait(25)
    world.records["0"] = Progress.SUCCEEDED
    world.wait(60)
    assert (world.ends, len(world.submitted)) == ({"0": True}, 1)


def test_what_never_starts_is_submitted_a_bounded_number_of_times(world):
    world.phase = "ended"
    world.start(1)
    world.wait(1000)
    assert (world.ends, len(world.submitted)) == ({"0": False}, SUBMISSIONS)
    assert "never started; job 4 ended (NODE_FAIL)" in world.reasons[0]
