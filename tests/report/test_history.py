"""A history goes on while its study changes, and hides no night."""

import pytest

from perfstudy import report
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import findings_of
from perfstudy.analysis.trends import Mark, Trend
from perfstudy.report import history
from perfstudy.report.wording import text_of
from perfstudy.spec.rules import MetricNotes
from support.stores import STARTED, TIME, MadeUpStudy, around

OF_RELEASE_0_2 = """\
machine,application,toolchain,ranks,threads,gpus,nodes,metric,unit,n,median,low,high,better,campaign,measured,commit,conditions
here,app,gnu,1,1,0,1,time,s,3,1,1,1,lower,2020-01-01T00:00:00.000Z,2020-01-01T00:00:00.000Z,,{}
"""


@pytest.fixture
def night(project):
    """Adds a campaign of one case to the history, a day after the last."""
    days = iter(range(100))

    def add(value, status="passed", metrics=TIME, log="", day=None, **variables):
        made = MadeUpStudy(project.results, metrics=metrics)
        started = STARTED + 86400 * (next(days) if day is None else day)
        results = made.case(around(value, 3, 0.001), status, log, {"started": started}, **variables).results()
        history.extend(results, has_run=day is None)
        return results

    return add


@pytest.fixture
def found(command):
    return lambda: command("history", "demo", "--json").json()


def steps(found):
    return [(each["before"], each["after"], each["worse"]) for each in found["changes"]]


@pytest.mark.parametrize(
    "nights", [[{}, {}, {"verbose": 0}], [{"verbose": 0}, {}, {}]], ids=["comes", "goes"]
)
def test_a_variable_with_one_value_continues_the_trend(night, found, nights):
    for value, variables in zip([1, 1, 2], nights, strict=True):
        night(value, **variables)
    assert steps(found()) == [(1, 2, True)]


def test_a_later_value_of_that_variable_is_another_case(night, found):
    night(1), night(1, size=1), night(2, size=2)
    assert steps(found()) == []


def test_a_new_unit_continues_the_trend(night, found):
    night(900, metrics={"time": TIME["time"] | {"unit": "ms"}}), night(1.8)
    assert steps(found()) == [(0.9, 1.8, True)]


def test_a_unit_that_does_not_convert_ends_it_and_is_named(night, found):
    night(900, metrics={"time": TIME["time"] | {"unit": "J"}}), night(1.8)
    assert (steps(found()), found()["lost"][0]["reason"]) == ([], 'in "s" and not in "J"')


def test_a_renamed_metric_is_named_as_missing(night, command):
    night(1), night(2, metrics={"seconds": TIME["time"]})
    assert "the time of app is missing" in command("history", "demo").out


def test_a_step_from_zero_is_a_step(night, found):
    night(0), night(0), night(5)
    assert (steps(found()), found()["changes"][0]["ratio"]) == ([(0, 5, True)], None)


@pytest.mark.parametrize("status", ["failed", "timeout", "wrong", "unreadable"])
def test_a_night_that_did_not_pass_is_the_last_one_shown(night, command, status):
    night(1), night(1), night(1, status)
    assert command("history", "demo").out.splitlines()[1].split() == [
        "app",
        "time",
        "1.00",
        status,
        "s",
        "██✕",
    ]


def test_a_night_with_one_failed_repeat_has_its_median_and_its_failure(night, found):
    night(1), night(1, ["passed", "failed", "passed"])
    assert [each["status"] for each in found()["failures"]] == ["failed"]


def test_a_step_after_a_failed_night_may_be_in_that_night(night, found):
    night(1), night(1), night(1, "failed"), night(2)
    assert [each["measured"][:10] for each in found()["changes"][0]["candidates"]] == [
        "2025-06-17",
        "2025-06-18",
    ]


def test_the_figure_marks_the_gap(night):
    night(1), night(1, "failed")
    report.write(results := night(2))
    assert (
        "did not pass"
        in (results.folder / "report.html").read_text().partition('id="trends"')[2].partition("</figure>")[0]
    )


def test_a_mended_pattern_replaces_the_night_that_it_could_not_read(night, found):
    night(1), night(2, metrics={"time": {"pattern": "^typo (.)", "unit": "s"}}), night(2, day=1)
    assert (steps(found()), found()["failures"]) == ([(1, 2, True)], [])


def test_a_command_that_ran_nothing_adds_nothing(project, night):
    night(1, "wrong"), night(1, "wrong", day=0)
    assert len(project.rows("history", "demo")) == 1


def test_an_older_file_gains_its_columns_at_the_end_and_keeps_every_cell(project, night, found):
    night(1)
    file = project.write("results/demo/history.csv", OF_RELEASE_0_2)
    night(2)
    header, first = OF_RELEASE_0_2.splitlines()
    assert file.read_text().splitlines()[:2] == [f"{header},at,status", first]
    assert steps(found()) == [(1, 2, True)]


def test_a_number_to_which_a_spreadsheet_has_added_separators_counts(project, night, found):
    night(1000), night(2500.5)
    project.edit("results/demo/history.csv", ",2500.5,", ',"2,500.5",')
    assert steps(found()) == [(1000, 2500.5, True)]


def test_a_variable_may_be_called_at(night, found):
    night(1, at="x"), night(2, at="x")
    assert [each["at"] for each in found()["changes"]] == [None]


@pytest.mark.parametrize("index", [1, 299, 300, 451, 599, 600, 601, 1999])
def test_a_step_is_placed_anywhere_in_a_long_trend(index):
    marks = [Mark("", (1 + n % 3 / 100) * (2 if n >= index else 1)) for n in range(2000)]
    assert [shift.index for shift in Trend({}, "", MetricNotes("time"), marks, False).shifts] == [index]


def test_a_step_beside_commits_that_failed_names_them_all(study):
    commits = {f"c{n}": f"change {n}" for n in range(5)}
    made = study(commit_variable="rev", commits=commits)
    for commit, value, status in zip(
        commits, [1, 1, 2, 2, 2], ["passed", "passed", "failed", "wrong", "passed"], strict=True
    ):
        made.case(around(value), status, rev=commit)
    said = " ".join(map(text_of, findings_of(Analysis(made.results()))))
    assert "At one of c2 (change 2), c3 (change 3) and c4 (change 4), app is 2.00× slower" in said


@pytest.mark.parametrize("keys", [{"unit": "GB/s"}, {"unit": "items_per_second", "threshold": "5%"}])
def test_a_further_rate_has_a_trend(night, found, keys):
    for rate in (10, 10, 5):
        night(1, metrics=TIME | {"bw": {"pattern": r"^bw (\S+)"} | keys}, log=f"bw {rate}")
    assert steps(found()) == [(10, 5, True)]


def test_a_trend_without_a_known_noise_is_not_called_level(project, command):
    for day, value in enumerate([1, 1, 10]):
        made = MadeUpStudy(project.results, metrics=TIME)
        history.extend(made.case([value], notes={"started": STARTED + 86400 * day}).results(), has_run=True)
    assert "0 changes and 1 trend not judged" in command("history", "demo").out
