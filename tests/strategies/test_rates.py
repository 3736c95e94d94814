"""How often each strategy is right, on real noise and on measured search spaces."""

import csv
from collections import Counter
from statistics import fmean, median

import pytest

from perfstudy.analysis.case_results import cases_of
from perfstudy.analysis.compare.revisions import rivals_in
from perfstudy.analysis.ranking import rankings_of
from perfstudy.analysis.statistics import sample_of
from perfstudy.analysis.trends import Mark, Trend
from perfstudy.plan.choices import Choices
from perfstudy.spec.judging import MetricNotes
from perfstudy.strategies import optimiser, repeats
from perfstudy.strategies.bisection import Bisection
from perfstudy.strategies.gating import Gate
from strategies.simulation import Machine, noise_of
from support import sample

pytestmark = pytest.mark.slow

GATE = Gate(threshold=0.02, most_pairs=50)


def raced(noise, seed, factors, until="winner"):
    machine = Machine(noise, seed, repeats={"min": 3, "max": 50, "until": until})
    wanted = [({"k": str(k)}, 3) for k in range(len(factors))]
    while wanted:
        results = machine.run(wanted, lambda variables: factors[int(variables["k"])])
        counts = repeats.propose(Choices(), results).repeats
        wanted = [({"k": key.variables["k"]}, count) for key, count in counts.items()]
    return cases_of(results)


def test_a_lead_of_a_fifth_among_twenty_is_found_in_half_the_runs():
    noise = noise_of("quiet")
    studies = [raced(noise, seed, [1, *[1.2] * 19]) for seed in range(40)]
    right = fmean(rankings_of(c.merit for c in cases)[0].first.case.values["k"] == "0" for cases in studies)
    runs = fmean(sum(len(case.plain) for case in cases) for cases in studies)
    print(f"the true best in {right:.0%}, with {runs:.0f} runs")
    assert right >= 0.9 and runs <= 500


@pytest.mark.parametrize("name", ["quiet", "busy"])
def test_looking_again_and_again_makes_no_winner_of_equals(name):
    noise = noise_of(name)
    false = fmean(
        len(rankings_of(c.merit for c in raced(noise, seed, [1, 1]))[0].leaders) == 1 for seed in range(200)
    )
    print(f"a false winner in {false:.1%}")
    assert false <= 0.05


def test_repeats_stop_at_a_tie_and_at_a_median_that_is_known():
    steady = [1, 1.002, 0.998, 1.001, 0.999, 1.003, 0.997]
    assert max(len(case.plain) for case in raced(steady, 1, [1, 1.005, 2])) <= 6
    assert len(raced(steady, 1, [1], "2%")[0].plain) <= 6
    noise = noise_of("quiet")
    chance = Machine(noise, 0).chance
    found = [raced(chance.sample(noise, 60), seed, [1], "20%")[0] for seed in range(100)]
    assert (
        all(3 <= len(case.plain) <= 50 for case in found) and median(len(case.plain) for case in found) < 50
    )
    assert fmean(abs(case.merit.result.median / median(noise) - 1) <= 0.2 for case in found) >= 0.95


def gated(noise, slowdown, seeds):
    verdicts, pairs = Counter(), 0
    for seed in range(seeds):
        first = Choices(matches=(GATE.first("m", "old", "new"),))
        choices, results = Machine(noise, seed).play(first, GATE.propose, {"old": 1, "new": slowdown}.get)
        (found,) = GATE.changes(rivals_in(results, choices.matches[0]))
        verdicts[found.verdict] += 1
        pairs += found.pairs
    print(f"{verdicts['worse'] / seeds:.1%} slower, in {pairs / seeds:.0f} pairs")
    return verdicts["worse"] / seeds


@pytest.mark.parametrize("name", ["quiet", "busy"])
def test_the_gate_seldom_calls_an_unchanged_program_slower(name):
    assert gated(noise_of(name), 1, 300) <= 0.05


def test_the_gate_catches_a_slowdown_of_a_fifth():
    assert gated(noise_of("quiet"), 1.2, 300) >= 0.95


def bisected(noise, seed, factor_of):
    strategy = Bisection("m", [str(n) for n in range(65)], GATE)
    first = Choices(matches=(strategy.first(),))
    choices, results = Machine(noise, seed).play(
        first, strategy.propose, lambda commit: factor_of(int(commit))
    )
    path = strategy.trail(choices, results)
    return path, len({revision for match in choices.matches for revision in match.revisions})


def test_bisect_finds_a_slowdown_among_64_commits_with_ten_builds():
    noise, found = noise_of("quiet"), []
    for seed in range(32):
        culprit = 2 * seed + 1
        path, builds = bisected(noise, seed, lambda n, culprit=culprit: 1.3 if n >= culprit else 1)
        found.append((path.ending, list(path.candidates)) == ("found", [str(culprit)]) and builds <= 10)
    print(f"found in {fmean(found):.0%}")
    assert fmean(found) >= 0.9


@pytest.mark.parametrize(
    ("wrong", "slowdown", "ending", "candidates"),
    [
        (range(30, 35), 2, "found", ["40"]),
        (range(38, 40), 2, "untestable", ["38", "39", "40"]),
        ([], 1, "no slower", []),
        ([0], 2, "broken", []),
    ],
)
def test_bisect_steps_over_wrong_commits_and_blames_nobody_without_proof(wrong, slowdown, ending, candidates):
    path, _ = bisected(
        [1, 1.01, 0.99, 1.02, 1], 1, lambda n: None if n in wrong else slowdown if n >= 40 else 1
    )
    assert (path.ending, list(path.candidates)) == (ending, candidates)


def test_steps_in_a_trend_are_found_and_noise_is_none():
    noise, counts = noise_of("quiet"), Counter()
    for seed in range(60):
        chance = Machine(noise, seed).chance
        for step in (1, 1.5):
            samples = [
                sample_of(step ** (n >= 12) * value for value in chance.sample(noise, 5)) for n in range(20)
            ]
            marks = [Mark(str(n), each.median, 5, each.interval) for n, each in enumerate(samples)]
            counts[step] += [
                each.index for each in Trend({}, "", MetricNotes("time"), marks, True).shifts
            ] == [12] * (step > 1)
    print(f"no step in {counts[1] / 60:.0%} of level trends; the one step in {counts[1.5] / 60:.0%}")
    assert counts[1] >= 0.9 * 60 and counts[1.5] >= 0.8 * 60


def test_a_search_of_100_tries_comes_near_the_optimum():
    shares = []
    for file in sorted(sample("tuning").glob("*.csv")):
        _, *rows = csv.reader(file.read_text().splitlines())
        values = [sorted(set(column), key=float) for column in [*zip(*rows, strict=True)][:-1]]
        times = {
            tuple(map(list.index, values, row)): None if row[-1] == "failed" else float(row[-1])
            for row in rows
        }
        for seed in (1, 2):
            costs = {}
            while len(costs) < 100:
                costs |= {
                    p: times[p]
                    for p in optimiser.next_points(
                        values, costs, 10, 100, seed, times.__contains__, times.keys
                    )
                }
            shares.append(min(filter(None, times.values())) / min(filter(None, costs.values())))
    assert len(shares) == 8 and fmean(shares) >= 0.85
