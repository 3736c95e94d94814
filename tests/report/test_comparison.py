"""The one comparison, on tables of measurements."""

from dataclasses import replace
from typing import get_args

import pytest

from perfstudy.analysis.compare import Change, Verdict, compare, comparison
from perfstudy.report import change_table
from perfstudy.results.measurements import Measurement, Measurements
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.rules import MetricNotes
from perfstudy.strategies.gating import passes
from support.stores import around

TIME, RATE = MetricNotes("time", "s"), MetricNotes("rate", "GB/s", higher_is_better=True)
LOOKS = [6, 11]


def rows(values, status="passed", metric=TIME, place=None, **variables):
    key = CaseKey("here", "app", variables)
    return [
        Measurement(key, repeat, each, at, value, status, status == "passed")
        for repeat, value in enumerate(values, 1)
        for each, at in ((metric, place), (MetricNotes(WALL_TIME), None))
    ]


def changes(old, new, **options):
    return compare(Measurements(old), Measurements(new), threshold=0.02, **options).changes


@pytest.mark.parametrize("paired", [(), LOOKS], ids=["independent", "paired"])
@pytest.mark.parametrize(
    ("new", "metric", "verdict"),
    [
        (around(2, 6), TIME, "worse"),
        (around(2, 6), RATE, "better"),
        (around(0.5, 6), TIME, "better"),
        (around(0.5, 6), RATE, "worse"),
        (around(1.001, 6), TIME, "same"),
        (around(1, 6, scatter=0.5)[::-1], TIME, "undecided"),
        ([2, 2], TIME, "untested"),
    ],
)
def test_both_tests_have_the_same_verdicts(paired, new, metric, verdict):
    (change,) = changes(rows(around(1, 6), metric=metric), rows(new, metric=metric), paired=paired)
    assert change.verdict == verdict


@pytest.mark.parametrize("paired", [(), LOOKS], ids=["independent", "paired"])
def test_a_ratio_is_new_over_old_and_a_loss_is_above_one_when_worse(paired):
    (change,) = changes(rows(around(4, 6), metric=RATE), rows(around(1, 6), metric=RATE), paired=paired)
    assert (change.ratio.value, change.loss.value) == pytest.approx((0.25, 4))
    assert change.loss.interval[0] <= change.loss.interval[1]


def test_only_pairs_see_through_a_drift():
    old = [1, 2, 3, 4, 5, 6]
    sides = rows(old), rows([1.1 * value for value in old])
    assert [changes(*sides, paired=paired)[0].verdict for paired in ((), LOOKS)] == ["undecided", "worse"]


def test_the_verdict_of_an_earlier_look_stands():
    (change,) = changes(rows([1] * 11), rows([*around(2, 6), *[0.1] * 5]), paired=LOOKS)
    assert (change.verdict, change.pairs) == ("worse", 6)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("passed", "timeout", "timeout"),
        ("passed", "interrupted", "broken"),
        ("wrong", "passed", "mended"),
        ("failed", "wrong", "failing"),
        ("passed", "pending", "unfinished"),
    ],
)
def test_a_side_that_did_not_pass_is_not_measured(old, new, verdict):
    (change,) = changes(rows([1] * 3, old), rows([1] * 3, new))
    assert (change.verdict, change.samples) == (verdict, None)


def test_a_point_that_one_side_lacks_is_never_the_same():
    old, new = ([row for place in places for row in rows([1] * 3, place=place)] for places in ("ab", "bc"))
    assert [(each.place, each.verdict) for each in changes(old, new)] == [
        ("a", "lost"),
        ("b", "same"),
        ("c", "new"),
    ]


def test_a_run_that_does_not_count_is_left_out():
    old = [row._replace(in_median=row.repeat > 3) for row in rows([9, 9, 9, 1, 1, 1])]
    assert changes(old, rows([1] * 3))[0].verdict == "same"


def test_a_metric_that_is_only_shown_is_no_regression():
    old, new = (rows(around(1)) + rows(around(value), metric=RATE) for value in (2, 1))
    _, change = changes(old, new, gated=comparison.first, shown=comparison.declared)
    assert (change.verdict, change.is_regression) == ("worse", False)


def test_a_variable_with_one_value_on_each_side_is_what_is_compared():
    (change,) = changes(rows(around(1), ref="old"), rows(around(2), ref="new"))
    assert (change.label, change.verdict) == ("app", "worse")


def test_a_variable_that_only_some_cases_have_tells_them_apart():
    old, new = (rows(around(1)) + rows(around(seconds), tiled="yes") for seconds in (1, 2))
    assert [each.verdict for each in changes(old, new)] == ["same", "worse"]


@pytest.mark.parametrize("paired", [(), LOOKS], ids=["independent", "paired"])
def test_same_needs_only_that_a_slowdown_is_excluded(paired):
    (change,) = changes(rows([100] * 6), rows([96, 100.5, 98, 99.5, 97.5, 100]), paired=paired)
    assert change.verdict == "same" and change.ratio.interval[0] < 0.98


def test_a_slowdown_of_every_fifth_run_is_not_the_same():
    assert changes(rows([1] * 11), rows([1, 1, 9, 1, 1] * 2 + [1]), paired=LOOKS)[0].verdict == "undecided"


def test_the_old_side_is_converted_to_the_new_unit():
    (change,) = changes(rows([900] * 3, metric=replace(TIME, unit="ms")), rows([1.8] * 3))
    assert (change.verdict, change.samples[0].median, change.ratio.value) == ("worse", 0.9, 2)


@pytest.mark.parametrize(("unit", "reason"), [("J", '"J" against "s"'), ("", 'no unit against "s"')])
def test_units_that_do_not_convert_are_a_regression(unit, reason):
    (change,) = changes(rows([900] * 3, metric=replace(TIME, unit=unit)), rows([1.8] * 3))
    assert (change.is_regression, change.reason) == (True, reason)


@pytest.mark.parametrize(
    ("keys", "is_regression"),
    [({"threshold": 0.2}, False), ({"threshold": 0.05}, True), ({"can_regress": False}, False)],
)
def test_a_metrics_own_threshold_decides(keys, is_regression):
    old, new = (rows(around(1)) + rows(around(rate), metric=replace(RATE, **keys)) for rate in (1, 0.9))
    found = changes(old, new, gated=comparison.first, shown=comparison.declared)
    assert [each.is_regression for each in found] == [False, is_regression]


def test_wall_time_never_stands_in_for_a_renamed_metric():
    found = changes(rows([1] * 3), rows([2] * 3, metric=replace(TIME, name="seconds")))
    assert [(each.name, each.verdict) for each in found] == [("seconds", "new"), ("time", "lost")]


def test_a_new_first_metric_does_not_push_the_old_one_out_of_the_gate():
    found = changes(rows([1] * 3), rows([1] * 3, metric=RATE) + rows([2] * 3), gated=comparison.first)
    assert [(each.name, each.is_regression) for each in found] == [("rate", False), ("time", True)]


def test_runs_that_lack_only_a_new_metric_are_compared_in_the_rest():
    old = rows([1] * 3, "unreadable") + [
        row for row in rows([None] * 3, "unreadable", RATE) if row.metric is RATE
    ]
    found = changes(old, rows([2] * 3) + rows([1] * 3, metric=RATE))
    assert [(each.name, each.verdict) for each in found] == [("time", "worse"), ("rate", "new")]


def test_runs_that_are_unreadable_for_another_reason_are_not():
    assert [each.verdict for each in changes(rows([1] * 3), rows([1] * 3, "unreadable"))] == ["broken"]


def test_one_failed_old_run_hides_no_slowdown():
    failed = [row._replace(repeat=4) for row in rows([None], "failed")]
    assert [each.verdict for each in changes(rows([1] * 3) + failed, rows([2] * 3))] == ["mended", "worse"]


@pytest.mark.parametrize("paired", [(), LOOKS], ids=["independent", "paired"])
def test_a_series_has_the_geometric_mean_of_the_ratios_that_it_has(paired):
    sides = {"a": 1, "b": 100, "zero": 0, "gone": 5}, {"a": 8, "b": 50, "zero": 0}
    old, new = (
        [row for at, value in side.items() for row in rows(around(value, 6), place=at)] for side in sides
    )
    mean = changes(old, new, paired=paired)[-1]
    assert (mean.averaged, mean.verdict, mean.ratio.value) == (("a", "b"), "worse", pytest.approx(2))
    assert mean.ratio.interval[0] <= mean.ratio.value <= mean.ratio.interval[1]


def with_verdict(verdict):
    key = CaseKey("here", "app", {})
    return Change(key, key, "app", ("passed", "passed"), verdict)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("verdict", get_args(Verdict))
def test_a_gate_passes_by_the_words_that_it_prints(verdict, strict):
    (measured,), change = changes(rows([1] * 6), rows([1] * 6), paired=LOOKS), with_verdict(verdict)
    passing = {"same", "faster", "new"} if strict else {"same", "faster", "new", "undecided"}
    assert passes([measured, change], strict) is (change_table.gate_word(change) in passing)


def test_a_gate_without_any_pair_fails():
    assert not passes([with_verdict("unfinished")], strict=False)
