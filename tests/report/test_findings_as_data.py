"""Findings as records: findings.json, their markup, and how failures are grouped."""

import json
import re

import pytest
from jinja2 import UndefinedError

from perfstudy import report
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import Finding, Topic, findings_of
from perfstudy.report import markup
from perfstudy.report.options import USUAL, Options
from perfstudy.report.wording import text_of
from support import ROOT, examples
from support.stores import DEFAULTS, TIME, around


def written(made, options=USUAL):
    said = report.write(made.results(), options)
    return said, json.loads((made.folder / "findings.json").read_text())


def test_a_finding_has_its_topic_cases_text_and_numbers(study):
    (said,), (best,) = written(study().case(around(1), size=1).case(around(2), size=2))
    assert best == {
        "topic": "best",
        "cases": [{"machine": "here", "application": "app", **DEFAULTS, "size": "1"}],
        "cause": None,
        "text": said,
        "metric": "time",
        "unit": "s",
        "median": 1,
        "total": 2,
        "gain": 2,
    }


def test_an_imbalance_has_its_cause(study):
    _, found = written(study().case([1], tool="mpi", profile=examples.timed_mpi(0.05, 0.6), ranks=2))
    assert [(each["cause"], each["ranks"]) for each in found if each["cause"]] == [("rank-imbalance", [1, 0])]


def test_the_file_folds_nothing(study):
    made = study(baseline={"rev": "0"})
    for rev in range(12):
        made.case(around(1 + rev), rev=rev)
    said, found = written(made)
    assert any("more like this" in line for line in said)
    regressions = [each["cases"][0]["rev"] for each in found if each["topic"] == "regression"]
    assert regressions == [str(rev) for rev in range(11, 0, -1)]


def test_only_does_not_narrow_the_file(study):
    made = study().case(around(1), size=1).case(around(2), size=2)
    assert [each["topic"] for each in written(made, Options(only={"size": ["2"]}))[1]] == ["best"]


def test_the_docs_list_every_topic():
    table = (ROOT / "docs/results.md").read_text().partition("| about | topics |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`([\w-]+)`", table)) == {topic.slug for topic in Topic}


def test_a_kind_without_words_is_no_empty_sentence():
    with pytest.raises(UndefinedError):
        text_of(Finding(Topic.BEST, [], {}, kind="unheard-of"))


def test_cases_and_figures_are_marked_up(study):
    (best,) = findings_of(Analysis(study().case(around(1), size=1).case(around(2), size=2).results()))
    assert markup.html(text_of(best)).endswith("<b>2.00×</b> faster than the next, <code>size=2</code>.")
    assert markup.markdown(text_of(best)).endswith("2.00× faster than the next, `size=2`.")


def test_a_programs_words_are_not_marked_up_whatever_they_look_like(study):
    (failure,) = findings_of(Analysis(study().case([1], "failed", log="error: `x` n=5 at 50 %").results()))
    assert markup.html(text_of(failure)).endswith("error: `x` n=5 at 50 %.")


def failures(made):
    found = (each for each in findings_of(Analysis(made.results())) if each.topic is Topic.FAILURE)
    return [[case.values["size"] for case in each.cases] for each in found]


def test_runs_that_miss_one_check_are_one_failure_whatever_their_numbers(study):
    metrics = TIME | {name: {"pattern": rf"^{name} (\S+)"} for name in ("l1", "l2")}
    made = study(metrics=metrics, checks=[{"metric": name, "below": 1} for name in ("l1", "l2")])
    for size, log in enumerate(["l1 5\nl2 0", "l1 7\nl2 0", "l1 0\nl2 9"]):
        made.case([1], log=log, size=size)
    assert failures(made) == [["0", "1"], ["2"]]


def test_crashes_with_many_messages_go_by_their_exit_code(study):
    made = study()
    for size in range(5):
        made.case([1], "failed", log=f"error at {size}", notes={"exit": 1 + size // 3}, size=size)
    assert failures(made) == [["0", "1", "2"], ["3", "4"]]
