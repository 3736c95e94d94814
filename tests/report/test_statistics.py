"""The intervals and `compare`, held to SciPy and to seeded simulations."""

import math
import random

import pandas as pd
import pytest

from perfstudy.analysis import statistics
from perfstudy.analysis.comparison import Side, compare
from perfstudy.analysis.context import Context
from perfstudy.analysis.student import critical_t

# As SciPy 1.17 gives them.
FREEDOMS = [1, 2, 2.5, 7.3, 30, 200]
QUANTILES = {  # by confidence, for each of FREEDOMS
    0.8: [3.0776835, 1.8856181, 1.7302509, 1.4089223, 1.310415, 1.2857988],
    0.95: [12.706205, 4.3026527, 3.5746548, 2.3450667, 2.0422725, 1.9718962],
    0.999: [636.61925, 31.599055, 18.277894, 5.2832118, 3.6459586, 3.3398354],
    0.99999: [63661.977, 316.22539, 115.65224, 10.716347, 5.2994513, 4.5330221],
}
INTERVALS = {  # of ttest_ind with equal_var=False, and trim=0.2 from ten repeats
    (3, 3): (-0.59205, 0.19164),
    (5, 9): (-0.53242, 0.10157),
    (10, 10): (-0.23377, 0.23770),
    (14, 31): (-0.05122, 0.30042),
}


def side(chance, noise, repeats, slowed=1.0):
    rows = [
        ("here", "app", case, "none", "passed", (slowed if case == 0 else 1) * chance.gauss(1, noise))
        for case in range(20)
        for _ in range(repeats)
    ]
    runs = pd.DataFrame(rows, columns=["machine", "application", "size", "tool", "status", "wall_time"])
    return Side({"runs": runs}, Context(higher_is_better={}, conditions={}))


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "repeats"), [(0.02, 5), (0.1, 3), (0.1, 10)])
def test_false_alarms_on_unchanged_studies_of_twenty_cases(noise, repeats):
    chance = random.Random(1)
    studies = (compare(side(chance, noise, repeats), side(chance, noise, repeats), 0.02) for _ in range(300))
    assert sum(any(change.is_regression for change in found.changes) for found in studies) <= 0.05 * 300


@pytest.mark.slow
def test_a_slowdown_of_a_tenth_in_one_of_twenty_cases_is_caught():
    chance = random.Random(2)
    studies = (compare(side(chance, 0.02, 5), side(chance, 0.02, 5, 1.1), 0.02) for _ in range(400))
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


@pytest.mark.parametrize("confidence", QUANTILES)
def test_quantiles_are_those_of_scipy(confidence):
    assert [critical_t(confidence, each) for each in FREEDOMS] == pytest.approx(QUANTILES[confidence], 1e-6)


@pytest.mark.parametrize("sizes", INTERVALS)
def test_a_ratio_has_welchs_interval_or_from_ten_repeats_yuens(sizes):
    chance = random.Random(4)
    top, bottom = ([chance.lognormvariate(0, 0.3) for _ in range(size)] for size in sizes)
    low, high = INTERVALS[sizes]
    found = statistics.ratio(statistics.sample_of(top), statistics.sample_of(bottom)).interval
    # We round the degrees of freedom down to a tenth.
    assert [*map(math.log, found)] == pytest.approx([low, high], abs=0.02 * (high - low))


def test_one_stalled_repeat_in_ten_hides_no_difference():
    slow = statistics.sample_of(1.2 + n / 1000 for n in range(10))
    assert statistics.exceeds(slow, statistics.sample_of([*(1 + n / 1000 for n in range(9)), 50]))
