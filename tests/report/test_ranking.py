"""Which cases are ranked, in what order, and whether references are met."""

import pytest

from perfstudy.analysis import success
from perfstudy.analysis.analysis import Analysis
from support.stores import RATE, TIME, around


def sizes(estimates):
    return [int(each.case.values["size"]) for each in estimates]


def test_a_case_with_one_wrong_repeat_is_not_ranked(study):
    made = study().case(around(2), size=1).case(around(1), ["passed"] * 4 + ["wrong"], size=2)
    (ranking,) = Analysis(made.results()).rankings
    assert (sizes(ranking.ranked), sizes(ranking.wrong)) == ([1], [2])


@pytest.mark.parametrize(("metrics", "order"), [(TIME, [2, 3, 1]), (RATE, [1, 3, 2])])
def test_the_order_follows_the_metrics_direction_and_the_median(study, metrics, order):
    made = study(metrics=metrics).case(around(3), size=1).case(around(1), size=2).case([0.1, 2, 99], size=3)
    (ranking,) = Analysis(made.results()).rankings
    assert sizes(ranking.ranked) == order
    assert sizes(ranking.leaders) == order[:2]  # the noisy case may still be the best


def test_different_problems_are_ranked_apart(study):
    made = study(rank_within=["size"]).case(around(1), size=1).case(around(2), size=2)
    assert [sizes(ranking.ranked) for ranking in Analysis(made.results()).rankings] == [[1], [2]]
    made = study(name="weak", scaling="weak", baseline={"ranks": "1"})
    assert len(Analysis(made.case([1], ranks=1).case([1], ranks=2).results()).rankings) == 2


@pytest.mark.parametrize(
    ("metrics", "met"), [(TIME, [True, True, True, False]), (RATE, [False, True, True, True])]
)
def test_only_a_result_worse_than_the_tolerance_misses_a_reference(study, metrics, met):
    made = study(metrics=metrics, references=[{"value": 100, "tolerance": "10%"}])
    for value in (89, 91, 109, 111):
        made.case([1, value, 1000], size=value)
    results = made.results()
    assert [check.met for case in Analysis(results).cases for check in case.checks] == met
    assert not success.passed(results.runs)


def test_machines_are_ranked_apart(study):
    study(machine="old").case(around(2)).save()
    assert len(Analysis(study(machine="new").case(around(1)).results()).rankings) == 2


def test_two_repeats_make_no_winner(study):
    (ranking,) = Analysis(study().case([1, 1], size=1).case([9, 9], size=2).results()).rankings
    assert sizes(ranking.leaders) == [1, 2]


@pytest.mark.parametrize(("problems", "leaders"), [(1, [1]), (20, [1, 2])])
def test_a_slight_lead_counts_in_one_ranking_but_not_among_many(study, problems, leaders):
    made = study(rank_within=["problem"])
    for problem in range(problems):
        made.case(around(1), size=1, problem=problem).case(around(1.015), size=2, problem=problem)
    assert sizes(Analysis(made.results()).rankings[0].leaders) == leaders


def test_a_case_that_is_expected_to_fail_is_not_held_to_a_reference(study):
    made = study(references=[{"value": 1}], expect=[{"status": "wrong"}])
    assert success.passed(made.case([9]).results().runs)


@pytest.mark.parametrize(
    ("first", "second", "speedups"),
    [
        ({}, {}, [True, False]),
        ({"speed": False}, {"speed": True}, [False, True]),
        ({"unit": "J"}, {"unit": "s"}, [False, True]),
    ],
)
def test_only_the_figure_of_merit_has_a_speed_up_without_saying_so(study, first, second, speedups):
    pattern = {"pattern": r"^result: (\S+)"}
    made = study(metrics={"error": pattern | first, "time": pattern | second}, baseline={"size": "1"})
    analysis = Analysis(made.case([2], size=1).case([1], size=2).results())
    case = analysis.cases[1]
    assert [
        bool(analysis.with_baseline(case.estimate(each)).speedup) for each in case.metrics[:2]
    ] == speedups
