"""How many jobs a study takes, and what they ask for."""

import random
from collections import Counter
from itertools import product

import pytest

from perfstudy.batch.packing import BatchStep, Shape, guess_while_running, pack
from perfstudy.spec.machine import Scheduler

SLURM = Scheduler(kind="slurm")


def sweep(expected, limit=600, repeats=5, ranks=(1, 2, 4, 8, 16, 32, 64, 128), variants="abc"):
    return [
        BatchStep(
            f"{count}{variant}{repeat}",
            "true",
            Shape(ranks=count),
            limit,
            (repeat, f"{variant}{count}"),
            case=(count, variant),
            whole_nodes="one node",
            expected=expected,
        )
        for count, variant, repeat in product(ranks, variants, range(repeats))
    ]


def test_unknown_runs_start_in_one_job_with_their_repeats_interleaved():
    (job,) = pack(SLURM, sweep(None))
    assert (job.seconds, job.shape.ranks) == (3600, 128)
    assert len({step.case for step in job.steps[:24]}) == 24


@pytest.mark.parametrize("seed", range(40))
def test_known_short_runs_ask_for_at_most_twice_their_work_and_one_limit(seed):
    chance = random.Random(seed)
    limit = chance.choice([120, 600, 1200])
    seconds = chance.uniform(2, limit / 4)
    steps = sweep(seconds, limit, repeats=chance.randint(3, 20))
    jobs = pack(SLURM, steps)
    assert sum(job.seconds for job in jobs) <= 2 * seconds * len(steps) + limit
    assert Counter(step for job in jobs for step in job.steps) == Counter(steps)
    for job in jobs:
        assert all(index * seconds < before for index, before in enumerate(job.start_before()))
        assert max(job.start_before()) + limit <= job.seconds <= 3600


def test_long_runs_go_side_by_side_and_each_case_is_spread_over_the_jobs():
    jobs = pack(SLURM, sweep(480, ranks=(1, 2, 4), variants="a", repeats=6))
    assert [len(job.steps) for job in jobs] == [6, 6, 6]
    assert all(len({step.case for step in job.steps}) == 3 for job in jobs)


@pytest.mark.parametrize(("limit", "sizes"), [(1800, [2, 2]), (1801, [1, 1, 1, 1]), (7200, [1, 1, 1, 1])])
def test_runs_with_a_limit_of_half_the_pack_time_get_room_for_all_of_it_at_once(limit, sizes):
    jobs = pack(SLURM, sweep(None, limit, repeats=4, ranks=[1], variants="a"))
    assert [len(job.steps) for job in jobs] == sizes
    assert all(job.seconds >= limit * len(job.steps) for job in jobs)


def test_short_runs_with_a_long_limit_share_a_job_where_the_queue_is_known_to_take_it():
    (job,) = pack(Scheduler(kind="slurm", max_time="24h"), sweep(5, limit=7200))
    assert 7200 + 600 <= job.seconds <= 7200 + 1200


def test_a_first_run_that_goes_on_splits_the_job():
    steps = sweep(None, ranks=(1, 2), variants="a")
    for elapsed, jobs in [(5, 1), (150, 2)]:
        guesses = {steps[0].case: guess_while_running(steps[0], elapsed)}
        assert len(pack(SLURM, steps, guesses)) == jobs
