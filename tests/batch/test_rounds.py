"""Commands that go on by themselves, through a real Slurm."""

import pytest

from perfstudy.batch.packing import BatchStep, Shape, pack
from perfstudy.spec.machine import Scheduler
from support import history
from support.history import APPLICATION


def test_a_turn_is_never_split_between_jobs():
    steps = [BatchStep("", "", Shape(), 600, (n // 2, str(n)), turn=str(n // 2)) for n in range(6)]
    for pack_time, sizes in [(0, [2, 2, 2]), (1800, [2, 2, 2]), (2400, [4, 2])]:
        assert [len(job.steps) for job in pack(Scheduler(kind="slurm", pack_time=pack_time), steps)] == sizes


def write_study(project, slurm, **keys):
    """Return two commits, of which the second is slower."""
    commits = [history.commit(project, f"v{n}", seconds) for n, seconds in enumerate([10, 13])]
    application = APPLICATION | {"parameters": {"k": 1}}
    project.write(
        "s.yaml", {"application": application, "machines": slurm.machine(), "time_limit": "20s", **keys}
    )
    return commits


@pytest.mark.slow
def test_each_round_of_a_bisection_is_one_job(project, slurm):
    good, bad = write_study(project, slurm)
    assert project.perfstudy("bisect", "s.yaml", "--good", good, "--json").json()["commit"] == bad
    assert slurm.accepted() == 2


@pytest.mark.slow
def test_each_round_of_a_search_is_one_job(project, slurm):
    write_study(project, slurm, sweep={"k": [1, 2, 3]}, search={"budget": 2, "wave": 1}, repeats=1)
    assert project.perfstudy("plan", "s.yaml", "--json").json()["allocations"] >= 3
    project.perfstudy("run", "s.yaml")
    assert slurm.accepted() == 3 and project.statuses() == {"passed": 12}
