"""What `gate` and `bisect` make of runs that fail or time out."""

from dataclasses import replace
from itertools import chain, repeat

import pytest

from perfstudy.analysis.compare.revisions import rivals_in
from perfstudy.analysis.statistics import Ratio
from perfstudy.plan.choices import Choices
from perfstudy.strategies.bisection import Bisection
from perfstudy.strategies.gating import Gate, passes
from strategies.simulation import STEADY, Machine, case

GATE = Gate(threshold=0.02, most_pairs=11)


def gated(old, new):
    """Each side is what its runs give in turn, the last for ever. Return the changes and the turns."""
    sides = {"old": chain(old, repeat(old[-1])), "new": chain(new, repeat(new[-1]))}
    first = Choices(matches=(GATE.first("m", "old", "new"),))
    choices, results = Machine(STEADY, 1).play(first, GATE.propose, lambda side: next(sides[side]))
    cases = rivals_in(results, choices.matches[0])
    return GATE.changes(cases), cases[case()].count


@pytest.mark.parametrize(("factor", "verdict"), [(1, "same"), (2, "worse")])
def test_a_failed_run_of_the_old_commit_is_made_up_for(factor, verdict):
    (change,), turns = gated([1, "failed", 1], [factor])
    assert (change.verdict, change.pairs, turns) == (verdict, 6, 7)


@pytest.mark.parametrize("old", [["failed"], [1, "failed"]], ids=["always", "after one run"])
def test_a_case_that_ends_without_enough_pairs_fails_beside_one_that_passes(old):
    (measured,), _ = gated([1], [1])
    changes, turns = gated(old, [1])
    assert not passes([replace(measured, new=case(size=2)), *changes], strict=False)
    assert turns < 3 * GATE.most_pairs


@pytest.mark.parametrize(("status", "verdict"), [("failed", "broken"), ("timeout", "timeout")])
def test_one_bad_run_of_the_new_commit_fails_at_once(status, verdict):
    (change,), turns = gated([1], [1, status, 1])
    assert (change.verdict, change.is_regression, turns) == (verdict, True, 6)


@pytest.mark.parametrize(("loss", "turns"), [(2.5, 11), (1.2, 6)])
def test_beside_a_slower_number_only_one_that_seems_as_bad_gets_more_pairs(loss, turns):
    first = Choices(matches=(GATE.first("m", "old", "new"),))
    _, results = Machine(STEADY, 1).play(first, GATE.propose, {"old": 1, "new": 3}.get)
    (slower,) = GATE.changes(cases := rivals_in(results, first.matches[0]))
    other = replace(slower, verdict="undecided", ratio=Ratio(loss, None))
    assert GATE.extended(first.matches[0], cases, [slower, other]).turns.get(case(), 6) == turns


@pytest.mark.parametrize(
    ("commits", "ending", "candidates"),
    [
        ([1, 1, 1, "timeout", "timeout", "timeout"], "found", ["3"]),
        ([1, 1, "failed", "timeout", "timeout"], "untestable", ["2", "3"]),
        ([1, 1, "timeout", 1, 2], "found", ["4"]),
        ([1, 1, "failed"], "broken", []),
    ],
)
def test_bisect_follows_a_timeout_that_the_bad_commit_has(commits, ending, candidates):
    strategy = Bisection("m", [*map(str, range(len(commits)))], GATE)
    first = Choices(matches=(strategy.first(),))
    trail = strategy.trail(*Machine(STEADY, 1).play(first, strategy.propose, lambda n: commits[int(n)]))
    assert (trail.ending, list(trail.candidates)) == (ending, candidates)
