"""The intervals and `compare`, held to SciPy and to seeded simulations."""

import math
import random

import pytest

from perfstudy.analysis import statistics
from perfstudy.analysis.compare import compare
from perfstudy.results.measurements import Measurement, Measurements
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.rules import MetricNotes

INTERVALS = {  # of ttest_ind with equal_var=False, and trim=0.2 from ten repeats
    (3, 3): (-0.59205, 0.19164),
    (5, 9): (-0.53242, 0.10157),
    (10, 10): (-0.23377, 0.23770),
    (14, 31): (-0.05122, 0.30042),
}


def side(chance, noise, repeats, slowed=1.0):
    metric, rows = MetricNotes(WALL_TIME), []
    for case in range(20):
        key, factor = CaseKey("here", "app", {"size": str(case)}), slowed if case == 0 else 1
        rows += [
            Measurement(key, n, metric, None, factor * chance.gauss(1, noise), "passed", True)
            for n in range(repeats)
        ]
    return Measurements(rows)


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "repeats"), [(0.02, 5), (0.1, 3), (0.1, 10)])
def test_false_alarms_on_unchanged_studies_of_twenty_cases(noise, repeats):
    chance = random.Random(1)
    studies = (
        compare(side(chance, noise, repeats), side(chance, noise, repeats), threshold=0.02)
        for _ in range(300)
    )
    assert sum(any(change.is_regression for change in found.changes) for found in studies) <= 0.05 * 300


@pytest.mark.slow
def test_a_slowdown_of_a_tenth_in_one_of_twenty_cases_is_caught():
    chance = random.Random(2)
    studies = (compare(side(chance, 0.02, 5), side(chance, 0.02, 5, 1.1), threshold=0.02) for _ in range(400))
    assert sum(found.changes[0].is_regression for found in studies) >= 0.95 * 400


@pytest.mark.parametrize("repeats", [3, 5, 6, 20])
def test_the_interval_holds_the_true_median(repeats):
    chance = random.Random(3)
    samples = (
        statistics.sample_of(chance.lognormvariate(0, 0.2) for _ in range(repeats)) for _ in range(2000)
    )
    assert sum(sample.interval[0] <= 1 <= sample.interval[1] for sample in samples) >= 0.94 * 2000


def test_two_repeats_get_no_interval():
    assert statistics.sample_of([1, 2]).interval is None


@pytest.mark.parametrize(
    ("confidence", "freedom", "t"), [(0.95, 1, 12.706), (0.95, 30, 2.042), (0.999, 2, 31.599)]
)
def test_a_quantile_is_two_sided(confidence, freedom, t):
    assert statistics.critical_t(confidence, freedom) == pytest.approx(t, abs=1e-3)


@pytest.mark.parametrize("sizes", INTERVALS)
def test_a_ratio_has_welchs_interval_or_from_ten_repeats_yuens(sizes):
    chance = random.Random(4)
    top, bottom = ([chance.lognormvariate(0, 0.3) for _ in range(size)] for size in sizes)
    low, high = INTERVALS[sizes]
    found = statistics.ratio(statistics.sample_of(top), statistics.sample_of(bottom)).interval
    assert [*map(math.log, found)] == pytest.approx([low, high], abs=1e-4)


def test_one_stalled_repeat_in_ten_hides_no_difference():
    slow = statistics.sample_of(1.2 + n / 1000 for n in range(10))
    assert statistics.exceeds(slow, statistics.sample_of([*(1 + n / 1000 for n in range(9)), 50]))
