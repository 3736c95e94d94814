"""A judge reads each output once, and writes nothing unless it is asked to."""

import json
from pathlib import Path

import pytest

from perfstudy import report
from perfstudy.results import judge as judging
from perfstudy.results import logs
from perfstudy.results.collect import collect
from perfstudy.results.judge import Judge
from perfstudy.store import manifest
from support.examples import sampled
from support.stores import MadeUpStudy

RAW = Path(__file__).parents[1] / "readers/fixtures/perf/perf.0.stacks"


@pytest.fixture
def judged_logs(monkeypatch):
    paths, judge_output = [], judging.judge_output

    def counting(rules, attributes, log, *more):
        paths.append(log.path)
        return judge_output(rules, attributes, log, *more)

    monkeypatch.setattr(judging, "judge_output", counting)
    return paths


def statuses(folder, judge):
    return [run.status for run in collect(folder, manifest.read_all(folder), judge=judge).runs]


def test_a_study_that_grows_has_each_log_judged_once(tmp_path, judged_logs):
    made, judge = MadeUpStudy(tmp_path), Judge()
    for size in range(3):
        assert set(statuses(made.case([1, 2], size=size).save(), judge)) == {"passed"}
    assert len(judged_logs) == len(set(judged_logs)) == 6


def test_other_checks_judge_the_same_log_anew(tmp_path):
    judge = Judge()
    assert statuses(MadeUpStudy(tmp_path).case([1]).save(), judge) == ["passed"]
    assert statuses(MadeUpStudy(tmp_path, checks=[{"absent": "result"}]).case([1]).save(), judge) == ["wrong"]


def test_a_log_that_is_lost_after_it_was_judged_is_missed(tmp_path):
    folder, judge = MadeUpStudy(tmp_path).case([1]).save(), Judge()
    assert statuses(folder, judge) == ["passed"]
    next(tmp_path.glob("store/*/runs/*/log")).unlink()
    assert statuses(folder, judge) == ["interrupted"]


def test_an_endless_pattern_is_given_up_by_one_judge_only(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "_SECONDS_PER_PIECE", 0.1)
    made = MadeUpStudy(tmp_path, checks=[{"absent": r"((?:a|aa)+)\1$"}])
    folder = made.case([1], log="a" * 60 + "!", size=1).case([1], size=2).save()
    assert statuses(folder, Judge()) == ["unreadable", "unreadable"]
    (run,) = collect(folder, manifest.read_all(folder), {"size": ["2"]}).runs
    assert run.status == "passed"


@pytest.fixture
def unread(tmp_path):
    """The output folder of a run with a raw profile, and the path that its normal form will have."""
    folder = MadeUpStudy(tmp_path).case([1], tool="perf", profile=sampled()).save()
    (normal_form,) = tmp_path.glob("store/*/runs/*/profile.json")
    normal_form.unlink()
    normal_form.with_name("profile").mkdir()
    (normal_form.with_name("profile") / RAW.name).write_bytes(RAW.read_bytes())
    return folder, normal_form


@pytest.mark.parametrize("saves", [False, True])
def test_a_profile_is_saved_only_on_request(unread, saves):
    folder, normal_form = unread
    (run,) = collect(folder, manifest.read_all(folder), judge=Judge(saves_profiles=saves)).runs
    assert run.profile().regions
    assert normal_form.exists() is saves


def test_a_report_saves_the_profiles_that_it_reads(unread):
    folder, normal_form = unread
    report.write(collect(folder, manifest.read_all(folder)))
    assert json.loads(normal_form.read_text().splitlines()[1])["regions"]
