"""From a program's output to its metrics and status."""

import tracemalloc

import pytest

from perfstudy.results import logs
from perfstudy.results.checks import judge_output
from perfstudy.spec.rules import Rules


@pytest.fixture
def judged(tmp_path):
    def of(output, checks=(), **metric):
        (tmp_path / "log").write_bytes(output if isinstance(output, bytes) else output.encode())
        rules = Rules(application="app", metrics={"x": {"pattern": r"^x = (\S+)$", **metric}}, checks=checks)
        return judge_output(rules, {"size": "1"}, logs.Log(tmp_path / "log"), tmp_path, wall_time=2.0)

    return of


@pytest.mark.parametrize(
    ("output", "metric", "value"),
    [
        ("x = 1.0D+03", {}, 1000),
        ("x = .5", {}, 0.5),
        ("x = -0.1-100", {}, -1e-101),
        ("\ufeffx = 2\r\n", {"scale": 0.5}, 1),
        (b"\xff\xfe\0\nx = 3\n", {}, 3),
        *(
            ("x = 2\nx = 4\nx = 1\nx = 3", {"pick": pick}, value)
            for pick, value in [("first", 2), ("last", 3), ("min", 1), ("max", 4), ("sum", 10)]
        ),
    ],
)
def test_a_number_is_read(judged, output, metric, value):
    verdict = judged(output, **metric)
    assert (verdict.status, verdict.readings["x"][None]) == ("passed", value)


@pytest.mark.parametrize(
    ("output", "metric", "status", "reason"),
    [
        ("y = 1", {}, "unreadable", "nothing in the output matches"),
        ("x = *****", {}, "unreadable", "is not a number"),
        ("x = 1\nx = 2", {}, "unreadable", "choose with `pick`"),
        ("x = 1\nx = 2", {"pick": "max", "count": 3}, "unreadable", "found 2 matches"),
        ("x = 1\nx = 2", {"pick": "max", "count": 1}, "unreadable", "found 2 matches"),
        ("y = 1", {"checks": [{"absent": "y"}]}, "wrong", "must be absent"),
        ("x = 1", {"file": "out.$size"}, "unreadable", "cannot read out.1"),
        ("x = 1\nx = -nan\nx = 2", {"pick": "max"}, "wrong", "x is NaN"),
        ("x = Infinity", {}, "wrong", "x is infinite"),
    ],
)
def test_a_number_that_cannot_be_trusted(judged, output, metric, status, reason):
    verdict = judged(output, **metric)
    assert verdict.status == status
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ({"contains": "^x"}, {"contains": "^="}),
        ({"absent": "y"}, {"absent": r"\d"}),
        ({"metric": "x", "near": 210, "tolerance": "5%"}, {"metric": "x", "near": 210, "tolerance": "5"}),
        ({"metric": "x", "below": 201}, {"metric": "x", "below": 200}),
        ({"metric": "wall_time", "above": 1}, {"metric": "wall_time", "above": 2}),
        ({"contains": "y", "when": {"size": "2"}}, {"contains": "y", "when": {"size": "1"}}),
    ],
)
def test_each_check(judged, holds, fails):
    assert [judged("x = 200", [check]).status for check in (holds, fails)] == ["passed", "wrong"]


def test_a_large_log_is_read_in_pieces_and_no_match_is_lost_or_doubled(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "_PIECE", 10_007)
    monkeypatch.setattr(logs, "_LONGEST_MATCH", 100)
    (tmp_path / "log").write_text(f"x = 1\n{'x = 1 ' * 30}\n" * 20_000)
    tracemalloc.start()
    count = sum(1 for _ in logs.Log(tmp_path / "log").matches(r"^x = (\d)$"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000
    assert peak < (tmp_path / "log").stat().st_size / 10


def test_a_pattern_that_never_finishes_is_stopped_and_named(judged, monkeypatch):
    monkeypatch.setattr(logs, "_SECONDS_PER_PIECE", 0.2)
    verdict = judged("a" * 60 + "!", pattern=r"((?:a|aa)+)\1$")
    assert verdict.status == "unreadable"
    assert r"the pattern '((?:a|aa)+)\1$' was stopped" in verdict.reason
