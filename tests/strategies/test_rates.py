"""How often each strategy is right. With `pytest -s`, each test prints its figure of docs/adaptive.md.

The tests run on our seeded models, and again on recorded data where that lies beside the checkout.
"""

import csv
import random
from collections import Counter
from statistics import fmean, median

import pytest

from perfstudy.analysis.case_results import cases_of
from perfstudy.analysis.compare import compare
from perfstudy.analysis.compare.revisions import rivals_in
from perfstudy.analysis.ranking import rankings_of
from perfstudy.analysis.statistics import sample_of
from perfstudy.analysis.trends import Mark, Trend
from perfstudy.plan.choices import Choices
from perfstudy.spec.rules import MetricNotes
from perfstudy.strategies import optimiser, repeats
from perfstudy.strategies.bisection import Bisection
from perfstudy.strategies.gating import Gate
from strategies.simulation import STEADY, Machine, case, kernel_space, noise_of, suite_in_pairs
from support import sample

pytestmark = pytest.mark.slow

GATE = Gate(threshold=0.02, most_pairs=50)
when_quiet = pytest.mark.parametrize("noise", ["quiet", "recorded quiet"], indirect=True)
under_any_load = pytest.mark.parametrize(
    "noise", ["quiet", "busy", "recorded quiet", "recorded busy"], indirect=True
)


@pytest.fixture
def noise(request):
    return noise_of(request.param)


@pytest.mark.parametrize(("name", "scatter"), [("quiet", 0.16), ("busy", 0.45)])
def test_the_models_are_as_noisy_as_the_docs_say(name, scatter):
    assert sample_of(noise_of(name)).scatter == pytest.approx(scatter, abs=0.01)


def raced(noise, seed, factors, until="winner"):
    """Return the ranking of cases with these true times, once none gets more repeats."""
    machine = Machine(noise, seed, repeats={"min": 3, "max": 50, "until": until})
    factor_of = {case(k=k): factor for k, factor in enumerate(factors)}
    choices = Choices(repeats=dict.fromkeys(factor_of, 3))
    while True:
        results = machine.run(choices.repeats, factor_of.get)
        if choices == (choices := repeats.propose(choices, results)):
            return rankings_of(each.merit for each in cases_of(results))[0]


@when_quiet
def test_a_lead_of_a_fifth_among_twenty_is_found_in_half_the_runs(noise):
    rankings = [raced(noise, seed, [1, *[1.2] * 19]) for seed in range(40)]
    right = sum(ranking.first.case.key == case(k=0) for ranking in rankings)
    runs = fmean(sum(each.result.n for each in ranking.ranked) for ranking in rankings)
    print(f"the true best in {right} of 40, with {runs:.0f} runs")
    assert right >= 36 and runs <= 500


@under_any_load
def test_looking_again_and_again_makes_no_winner_of_equals(noise):
    false = fmean(raced(noise, seed, [1, 1]).has_winner for seed in range(200))
    print(f"a false winner in {false:.1%}")
    assert false <= 0.05


def test_repeats_stop_at_a_tie():
    assert max(each.result.n for each in raced(STEADY, 1, [1, 1.005, 2]).ranked) <= 6


def test_repeats_stop_at_a_median_that_is_known():
    assert raced(STEADY, 1, [1], "2%").first.result.n <= 6


@when_quiet
def test_a_median_at_which_repeats_stop_is_as_near_as_was_asked(noise):
    chance = random.Random(0)
    found = [raced(chance.sample(noise, 60), seed, [1], "20%").first.result for seed in range(100)]
    assert median(each.n for each in found) < 50
    assert fmean(abs(each.median / median(noise) - 1) <= 0.2 for each in found) >= 0.95


def share_called_slower(noise, slowdown, gates=300):
    verdicts, pairs = Counter(), 0
    for seed in range(gates):
        first = Choices(matches=(GATE.first("m", "old", "new"),))
        choices, results = Machine(noise, seed).play(first, GATE.propose, {"old": 1, "new": slowdown}.get)
        (change,) = GATE.changes(rivals_in(results, choices.matches[0]))
        verdicts[change.verdict] += 1
        pairs += change.pairs
    print(f"slower in {verdicts['worse']} of {gates}, after {pairs / gates:.0f} pairs")
    return verdicts["worse"] / gates


@under_any_load
def test_the_gate_seldom_calls_an_unchanged_program_slower(noise):
    assert share_called_slower(noise, 1) <= 0.05


@when_quiet
def test_the_gate_catches_a_slowdown_of_a_fifth(noise):
    assert share_called_slower(noise, 1.2) >= 0.95


def slower_in_suites(noise, factors, gates=100):
    """Return for each gate the points that it calls slower. None stands for their mean."""
    found = (
        compare(*suite_in_pairs(noise, seed, factors), GATE.looks, GATE.threshold) for seed in range(gates)
    )
    return [{change.place for change in each.changes if change.is_regression} for each in found]


@under_any_load
def test_the_gate_seldom_calls_any_of_200_unchanged_benchmarks_slower(noise):
    false = sum(map(bool, slower_in_suites(noise, [1] * 200)))
    print(f"slower in {false} of 100")
    assert false <= 5


@pytest.mark.parametrize(
    ("noise", "slowdown"), [("quiet", 1.2), ("recorded quiet", 1.25)], indirect=["noise"]
)
def test_the_gate_finds_the_slower_one_among_200_benchmarks(noise, slowdown):
    caught = sum("b0" in slower for slower in slower_in_suites(noise, [slowdown, *[1] * 199]))
    print(f"found in {caught} of 100")
    assert caught >= 95


@when_quiet
def test_the_mean_shows_a_slowdown_that_is_too_small_for_any_one_benchmark(noise):
    assert all(None in slower for slower in slower_in_suites(noise, [1.08] * 200, gates=10))


def bisected(noise, seed, factor_of):
    """Return the trail through 64 commits, and the number of commits that it built."""
    strategy = Bisection("m", [str(n) for n in range(65)], GATE)
    first = Choices(matches=(strategy.first(),))
    choices, results = Machine(noise, seed).play(
        first, strategy.propose, lambda commit: factor_of(int(commit))
    )
    return strategy.trail(choices, results), len(
        {each for match in choices.matches for each in match.revisions}
    )


@when_quiet
def test_bisect_finds_a_slowdown_among_64_commits_with_ten_builds(noise):
    found = 0
    for seed in range(32):
        culprit = 2 * seed + 1
        trail, builds = bisected(noise, seed, lambda n, culprit=culprit: 1.3 if n >= culprit else 1)
        found += (trail.ending, list(trail.candidates)) == ("found", [str(culprit)]) and builds <= 10
    print(f"found in {found} of 32")
    assert found >= 0.9 * 32


@pytest.mark.parametrize(
    ("wrong", "slowdown", "ending", "candidates"),
    [
        pytest.param(range(30, 35), 2, "found", ["40"], id="it steps over wrong commits"),
        pytest.param(range(38, 40), 2, "untestable", ["38", "39", "40"], id="wrong commits hide the culprit"),
        pytest.param([], 1, "no slower", [], id="nothing is slower"),
        pytest.param([0], 2, "broken", [], id="the good commit is wrong"),
    ],
)
def test_bisect_blames_nobody_without_proof(wrong, slowdown, ending, candidates):
    def factor_of(commit):
        if commit in wrong:
            return None
        return slowdown if commit >= 40 else 1

    trail, _ = bisected([1, 1.01, 0.99, 1.02, 1], 1, factor_of)
    assert (trail.ending, list(trail.candidates)) == (ending, candidates)


def steps_found(noise, seed, step):
    """Return the steps in 20 points of 5 repeats, whose level changes at the thirteenth."""
    chance = random.Random(seed)
    samples = [sample_of(level * time for time in chance.sample(noise, 5)) for level in [1] * 12 + [step] * 8]
    marks = [Mark("", each.median, each.n, each.interval) for each in samples]
    return [shift.index for shift in Trend({}, "", MetricNotes("time"), marks, is_by_commit=True).shifts]


@when_quiet
def test_noise_makes_no_step_in_a_trend(noise):
    level = sum(steps_found(noise, seed, 1) == [] for seed in range(60))
    print(f"no step in {level} of 60")
    assert level >= 0.9 * 60


@when_quiet
def test_a_step_of_a_half_is_placed_exactly(noise):
    placed = sum(steps_found(noise, seed, 1.5) == [12] for seed in range(60))
    print(f"the one step in {placed} of 60")
    assert placed >= 0.8 * 60


def share_of_optimum(times, tried):
    return min(filter(None, times.values())) / min(filter(None, map(times.get, tried)))


def searched(values, times, seed):
    """Return the points of 100 tries in rounds of 10."""
    costs = {}
    while len(costs) < 100:
        wave = optimiser.next_points(values, costs, 10, 100, seed, times.__contains__, times.keys)
        costs |= {point: times[point] for point in wave}
    return costs


def test_a_search_of_100_tries_comes_nearer_the_optimum_than_chance():
    found, by_chance = [], []
    for seed in range(6):
        values, times = kernel_space(seed)
        found.append(share_of_optimum(times, searched(values, times, seed)))
        by_chance += [share_of_optimum(times, random.Random(n).sample(list(times), 100)) for n in range(50)]
    print(
        f"{fmean(found):.0%} of the optimum among {len(times):,} points, and {fmean(by_chance):.0%} by chance"
    )
    assert fmean(found) >= max(0.9, fmean(by_chance) + 0.1)


def test_a_search_of_100_tries_comes_near_the_optimum_of_recorded_spaces():
    shares = []
    for file in sorted(sample("tuning").glob("*.csv")):
        _, *rows = csv.reader(file.read_text().splitlines())
        values = [sorted(set(column), key=float) for column in [*zip(*rows, strict=True)][:-1]]
        times = {
            tuple(map(list.index, values, row)): None if row[-1] == "failed" else float(row[-1])
            for row in rows
        }
        shares += [share_of_optimum(times, searched(values, times, seed)) for seed in range(1, 11)]
    print(f"{fmean(shares):.0%} of the optimum")
    assert len(shares) == 40 and fmean(shares) >= 0.85
