"""Each point of a series is a result: in rankings, side by side, in strategies and in the tables."""

import pytest

import perfstudy
from perfstudy import report
from perfstudy.analysis import case_results
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.compare import within_study
from perfstudy.analysis.findings import findings_of
from perfstudy.plan.choices import Choices
from perfstudy.report.wording import text_of
from perfstudy.strategies import repeats
from support.stores import TIME, around

LATENCY = {"latency": {"pattern": r"^at (?P<bytes>\S+) (?P<value>\S+)", "by": "bytes", "unit": "us"}}


def with_curve(made, curve, n=5, scatter=0.01, **variables):
    """Its wall time is the same in every case."""
    logs = [
        "\n".join(f"at {at} {value * noise}" for at, value in curve.items())
        for noise in around(1, n, scatter)
    ]
    return made.case([1] * n, log=logs, **variables)


def said(made):
    return [text_of(finding) for finding in findings_of(Analysis(made.results()))]


@pytest.fixture
def fabrics(study):
    def of(first, second, **rules):
        made = study(**{"metrics": LATENCY, **rules})
        return with_curve(with_curve(made, first, fabric="a"), second, fabric="b")

    return of


def test_a_series_is_ranked_by_the_geometric_mean_of_its_ratios(fabrics):
    best = "fabric=a is the best of 2 correct cases: its geometric mean latency is 10.0 us, 2.00× faster than"
    assert best in " ".join(said(fabrics({1: 1, 2: 100}, {1: 8, 2: 50})))


def test_a_case_does_not_win_by_lacking_the_slow_points(fabrics):
    assert "fabric=a is the best of 2" in " ".join(said(fabrics({1: 1, 2: 1, 4: 900}, {1: 2, 2: 2})))


def test_series_without_a_point_in_common_are_not_ranked(fabrics):
    assert "is the best" not in " ".join(said(fabrics({1: 1, 2: 1}, {4: 2, 8: 2})))


def test_a_series_that_states_better_ranks_ahead_of_a_later_number_that_does_not(fabrics):
    metrics = {"latency": LATENCY["latency"] | {"better": "lower"}, **TIME}
    assert "fabric=b is the best of 2" in " ".join(said(fabrics({1: 2, 2: 2}, {1: 1, 2: 1}, metrics=metrics)))


def test_a_finding_says_where_the_lead_changes(fabrics):
    sentence = "The lead in latency changes: the best is fabric=a from bytes=1 to 2 and fabric=b at bytes=8."
    assert sentence in said(fabrics({1: 1, 2: 1, 4: 2, 8: 9}, {1: 2, 2: 2, 4: 2, 8: 3}))


def test_one_point_that_is_worse_than_the_baseline_is_named_although_the_whole_is_better(fabrics):
    made = fabrics({1: 9, 2: 9, 4: 1}, {1: 1, 2: 1, 4: 2}, baseline={"fabric": "a"})
    assert "Against fabric=a, fabric=b is 2.00× slower in latency at 1 of 3 points: bytes=4." in said(made)


def test_machines_are_compared_by_their_points(study):
    with_curve(study(machine="old", metrics=LATENCY), {1: 1, 2: 1}).save()
    made = with_curve(study(machine="new", metrics=LATENCY), {1: 2, 2: 8})
    assert "Against new in geometric mean latency, old is 4.00× faster." in said(made)
    assert len(Analysis(made.results()).across_machines) == 3


@pytest.mark.parametrize(
    ("until", "scatter", "goes_on"), [("winner", 0.001, 0), ("winner", 0.9, 2), ("2%", 0.2, 2)]
)
def test_repeats_go_on_by_the_series_and_not_by_wall_time(study, until, scatter, goes_on):
    made = study(metrics=LATENCY, repeats={"min": 3, "max": 20, "until": until})
    for size in (1, 2):
        with_curve(made, {1: size, 2: size}, 3, scatter, size=size)
    assert len(repeats.propose(Choices(), made.results()).repeats) == goes_on


NODES = {f"nid{n}": 100 + n % 3 for n in range(200)} | {"nid7": 130, "nid150": 160}


def test_outliers_are_named_among_200_like_points(study):
    outliers = "stand out from a latency of about 101 us: bytes=nid150 (160 us) and bytes=nid7 (130 us)."
    assert outliers in " ".join(said(with_curve(study(metrics=LATENCY), NODES)))


def test_a_curve_that_rises_at_its_end_has_no_outliers(study):
    curve = dict.fromkeys(range(16), 1) | {16: 2, 17: 4, 18: 8}
    assert "stand out" not in " ".join(said(with_curve(study(metrics=LATENCY), curve)))


def test_the_points_of_a_run_that_misses_a_check_stay_in_the_tables(study):
    made = with_curve(study(metrics=LATENCY, checks=[{"metric": "latency", "below": 120}]), NODES, n=3)
    report.write(made.results())
    tables = perfstudy.load(made.folder)
    assert [dict(tables[name]["status"].value_counts()) for name in ("series", "points")] == [
        {"wrong": 200},
        {"wrong": 600},
    ]
    assert tables["series"].set_index("at")["median"]["nid150"] == 160


@pytest.mark.parametrize(
    ("unit", "value"),
    [
        ("s", 2),
        ("ms/step", 2),
        ("us/atom", 0.5),
        ("us/atom/task", 2),
        ("atoms/s", 2),
        ("ns/day", 0.5),
        ("GB/s/node", 0.5),
    ],
)
def test_four_ranks_that_take_twice_as_long_have_a_weak_efficiency_of_a_half(study, unit, value):
    metrics = {"speed": TIME["time"] | {"unit": unit}}
    made = (
        study(metrics=metrics, baseline={"ranks": "1"}, scaling="weak")
        .case([1], ranks=1)
        .case([value], ranks=4)
    )
    assert Analysis(made.results()).curves[0][-1].efficiency.value == 0.5


def test_wall_time_never_stands_in_for_the_series_of_a_reference(project, command):
    application = {"name": "app", "run": "true", "metrics": LATENCY}
    project.write("s.yaml", {"application": application, "references": {"value": 5}})
    assert "Give it `metric: latency` and `at`" in command("plan", "s.yaml", code=2).err


def test_a_very_long_series_is_compared_and_followed_by_its_mean(fabrics, monkeypatch):
    monkeypatch.setattr(within_study, "_MOST_POINTS", 1)
    monkeypatch.setattr(case_results, "_MOST_FOLLOWED", 1)
    analysis = Analysis(fabrics({1: 1, 2: 1}, {1: 2, 2: 8}, baseline={"fabric": "a"}).results())
    assert [(each.name, each.size) for each in analysis.against_baselines] == [
        ("geometric mean latency", pytest.approx(4))
    ]
    assert list(analysis.cases[0].followed(analysis.cases[0].merit.metric)) == [None]
