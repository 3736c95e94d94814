"""Which findings hold again, on made-up results."""

import pytest

from perfstudy.analysis.reproduction import reproductions
from perfstudy.readers import Profile, Region
from perfstudy.report.comparison_text import reproduce_lines
from perfstudy.report.wording import text_of
from support.stores import MadeUpStudy, around


def retests(tmp_path, fill, then, now, machine="here", **rules):
    earlier, new = (
        MadeUpStudy(tmp_path / "then", **rules),
        MadeUpStudy(tmp_path / "now", machine=machine, **rules),
    )
    fill(earlier, *then)
    fill(new, *now)
    (found,) = reproductions(earlier.results(), new.results())
    return {text_of(retest.finding): retest.holds for retest in found.findings}


def answer(found, words):
    (holds,) = (holds for text, holds in found.items() if words in text)
    return holds


def variants(study, a, b, scatter=0.01, status="passed", toolchain="gnu"):
    study.case(around(a, scatter=scatter), status, variant="a", toolchain=toolchain)
    study.case(around(b, scatter=scatter), variant="b", toolchain=toolchain)


@pytest.mark.parametrize(
    ("now", "holds"),
    [
        ((1, 2), True),
        ((10, 30, 0.01, "passed", "cray"), True),
        ((2, 1), False),
        ((1, 1), False),  # so quiet that a lead of 2× could not hide
        ((1, 1.5, 0.6), None),
        ((1, 2, 0.01, "wrong"), False),
        ((1, 2, 0.01, "pending"), None),
    ],
)
def test_a_winner_and_a_loss_against_the_baseline(tmp_path, now, holds):
    found = retests(tmp_path, variants, (1, 2), now, machine="other", baseline={"variant": "a"})
    assert answer(found, "is the best") is holds and answer(found, "Against variant=a") is holds


@pytest.mark.parametrize(("now", "holds"), [((1, 1.001), True), ((1, 2), None)])
def test_a_tie_is_not_contradicted_by_a_winner_among_the_tied(tmp_path, now, holds):
    assert answer(retests(tmp_path, variants, (1, 1.001), now), "cannot be told apart") is holds


@pytest.mark.parametrize(
    ("status", "holds"), [("failed", True), ("passed", False), ("timeout", False), ("pending", None)]
)
def test_a_failure(tmp_path, status, holds):
    assert answer(retests(tmp_path, variants, (1, 2, 0.01, "failed"), (1, 2, 0.01, status)), "fails") is holds


@pytest.mark.parametrize(("value", "holds"), [(1.05, True), (2, False)])
def test_a_reference(tmp_path, value, holds):
    found = retests(tmp_path, variants, (1, 1), (1, value), references=[{"value": 1}])
    assert answer(found, "references are met") is holds


@pytest.mark.parametrize(("seconds", "holds"), [(5.2, True), (6.5, False)])
def test_scaling(tmp_path, seconds, holds):
    def ranks(study, on_two):
        study.case(around(10), ranks=1).case(around(on_two), ranks=2)

    assert answer(retests(tmp_path, ranks, [5], [seconds], baseline={"ranks": "1"}), "speeds up") is holds


@pytest.mark.parametrize(("series", "seconds", "holds"), [(1, 6.7, False), (40, 6.7, None), (40, 9, False)])
def test_one_series_of_many_must_move_further_to_contradict_scaling(tmp_path, series, seconds, holds):
    def ranks(study, first_on_two):
        for size, on_two in enumerate([first_on_two, *[5] * (series - 1)]):
            study.case(around(10, scatter=0.1), ranks=1, size=size)
            study.case(around(on_two, scatter=0.1), ranks=2, size=size)

    assert answer(retests(tmp_path, ranks, [5], [seconds], baseline={"ranks": "1"}), "From 1 to 2") is holds


@pytest.mark.parametrize(("solve", "holds"), [(6, True), (4.9, None), (1, False)])
def test_a_hotspot(tmp_path, solve, holds):
    def profiled(study, seconds):
        regions = (Region("cpu", "solve", seconds), Region("cpu", "io", 10 - seconds))
        study.case([10], tool="perf", profile=Profile(regions=regions))

    assert answer(retests(tmp_path, profiled, [5.5], [solve]), "`solve` takes") is holds


@pytest.mark.parametrize(("seconds", "holds"), [(5.2, True), (6.5, None)])
def test_any_other_finding_needs_the_same_cases_and_figures_within_a_tenth(tmp_path, seconds, holds):
    found = retests(tmp_path, lambda study, value: study.case(around(value)), [5], [seconds])
    assert answer(found, "The time of") is holds


@pytest.mark.parametrize(
    ("then", "now", "words"), [(100, 100, "equal"), (100, 101, "within 2 %"), (100, 103, "DIFFERS")]
)
def test_a_number_without_noise_is_never_said_to_be_within_it(tmp_path, then, now, words):
    sides = (
        MadeUpStudy(tmp_path / name).case([value] * 3).results() for name, value in (("a", then), ("b", now))
    )
    (found,) = reproductions(*sides)
    assert f"  {words}\n" in "\n".join(reproduce_lines(found, [], None))
