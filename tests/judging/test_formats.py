"""Numbers as programs print them, structured output, series and computed metrics."""

import json

import pytest

from perfstudy.results import logs
from perfstudy.spec import limits
from perfstudy.spec.rules import Rules

ANY = {"pattern": "^x = (.*)$"}
TABLE = {"pattern": r"^(?P<size>\S+) (?P<value>\S+)$", "by": "size"}


@pytest.fixture
def read(project, command):
    def of(output, checks=(), files=None, code=None, **metrics):
        application = {"run": "true", "parameters": {"cells": 4}, "metrics": metrics, "checks": list(checks)}
        project.write("app.yaml", application)
        for name, text in {"log": output, **(files or {})}.items():
            (project.folder / name).write_bytes(text.encode())
        done = command("read", "--application", "app.yaml", "log", "--json", code=code)
        return done.err if done.code == 2 else done.json()

    return of


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("\x1b[1;31m4.25\x1b[0m", None, 4.25),
        ("5,894,227", None, 5894227),
        ("1,234.5", None, 1234.5),
        ("1.234,5", None, 1234.5),
        ("1'234'567", None, 1234567),
        ("12\u202f345,5", None, 12345.5),
        ("12,34,567", None, 1234567),
        ("0,125", None, 0.125),
        ("1,234", "point", 1234),
        ("1,234", "comma", 1.234),
        ("1.234", "comma", 1234),
        ("1.234", None, 1.234),
        ("928.000 k", None, 928000),
        ("1.84M", None, 1840000),
        ("3 µ", None, 3e-6),
        ("2 Gi", None, 2**31),
    ],
)
def test_a_number_as_it_is_printed(read, text, decimal, value):
    assert read(f"x = {text}\n", x=ANY | {"decimal": decimal})["metrics"] == {"x": value}


@pytest.mark.parametrize(
    ("texts", "decimal", "reason"),
    [
        (["1,234"], None, "`decimal: point` or `decimal: comma`"),
        (["1,234 k"], None, "thousands separator or a decimal comma"),
        (["12,5", "1.234"], None, "differ in their decimal mark"),
        (["1.5"], "comma", "does not have the decimal mark"),
        (["1,23,4"], None, "is not a number"),
        (["4 MB"], None, "is not a number"),
    ],
)
def test_a_number_that_could_be_two(read, texts, decimal, reason):
    found = read("".join(f"x = {text}\n" for text in texts), x=ANY | {"decimal": decimal, "pick": "max"})
    assert found["status"] == "unreadable" and reason in found["reason"]


def test_patterns_see_no_colour_unless_they_spell_it(read, monkeypatch):
    monkeypatch.setattr(logs, "_PIECE", 9)  # so that pieces end inside escapes
    output = "x = \x1b[1m4\x1b[0m\n\x1b]0;title\x07\x1b[31mFAILED\x1b[0m\n"
    found = read(output, [{"absent": "^FAILED$"}], x=ANY, bold={"pattern": r"\x1b\[1m(\d)"})
    assert (found["status"], found["metrics"]) == ("wrong", {"x": 4, "bold": 4})


DOCUMENT = {"summary": {"gflops": 2.5}, "runs": [{"n": 8, "time": 1}, {"n": 16, "time": 3}], "by": {"a": 1}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r-1.json", "\ufeff" + json.dumps(DOCUMENT, indent=1)),
        ("r-2.out", f"starting\n[0] ready\n{json.dumps(DOCUMENT)}\ndone\n"),
        (
            "r-3.yaml",
            "summary:\r\n  gflops: 2.5e0\r\nruns: [{n: 8, time: 1}, {n: 16, time: 3}]\r\nby: {a: 1}\r\n",
        ),
    ],
)
def test_a_key_of_json_or_yaml_in_a_file_that_a_glob_finds(read, name, text):
    metrics = {"rate": {"key": "summary.gflops"}, "time": {"key": "runs[].time", "by": "n", "pick": "sum"}}
    metrics["named"] = {"key": "by", "by": "kernel"}
    found = read("", files={name: text}, **{key: each | {"file": "r-*"} for key, each in metrics.items()})
    assert found["metrics"] == {"rate": 2.5, "time": 4}
    assert found["series"] == {"time": {"8": 1, "16": 3}, "named": {"a": 1}}


@pytest.mark.parametrize(
    "text",
    [
        "step,seconds\n1,0.5\n2,1.5",
        '\ufeffTimes of a run\r\n\r\n"Step";"Seconds"\r\n1;0,5\r\n;\r\n2;1,5\r\n',
        "# step\tseconds\n1\t0.5\n2\t 1.5\n",
    ],
)
def test_a_column_as_programs_and_spreadsheets_write_it(read, text):
    found = read(text, t={"column": "seconds", "by": "step"})
    assert (found["status"], found["series"]) == ("passed", {"t": {"1": 0.5, "2": 1.5}})


def test_one_column_and_several_files_in_the_order_of_their_numbers(read):
    files = {"t10.csv": "seconds\n3,5\n", "t2.csv": "seconds\n1\n2\n"}
    assert read("", files=files, t={"column": "seconds", "file": "t*.csv", "pick": "last"})["metrics"] == {
        "t": 3.5
    }


@pytest.mark.parametrize(
    ("output", "metric", "checks", "status", "reason"),
    [
        ('{"a": 1}\n{"a": 2', {"key": "a", "pick": "max"}, [], "unreadable", "line 2 of log is cut short"),
        ('{"a": {"b": 1}}', {"key": "a"}, [], "unreadable", "a list or mapping"),
        ('{"a": NaN}', {"key": "a"}, [], "wrong", "x is NaN"),
        ('{"r": [{"n": 1}, {"n": 2, "t": 5}]}', {"key": "r[].t", "by": "n"}, [], "unreadable", "2 places"),
        ("a,b\n1,2\n3", {"column": "a", "pick": "sum"}, [], "unreadable", "line 3 is cut short"),
        ("", ANY | {"file": "out*"}, [], "unreadable", "cannot read out*"),
        ("1 5\n1 6\n", TABLE, [], "unreadable", "two values at size=1"),
        ("1 5\n2 6\n", TABLE | {"count": 3}, [], "unreadable", "found 2 points"),
        ("1 5\n2 6\n3 7\n4 8\n", TABLE, [], "unreadable", "over 3 points"),
        ("1 5\n2 nan\n", TABLE, [], "wrong", "x at size=2 is NaN"),
        ("1 5\n2 6\n", TABLE, [{"metric": "x", "below": 6}], "wrong", "x at size=2 is 6, not below 6"),
        ("1 5\n2 6\n", TABLE, [{"metric": "x", "at": "1.0", "below": 6}], "passed", ""),
        ("1 5\n2 6\n", TABLE, [{"metric": "x", "at": 4, "below": 9}], "unreadable", "no point at size=4"),
        ("", {"expr": "1 / (cells - 4)"}, [], "unreadable", "divides by zero"),
    ],
)
def test_output_that_cannot_be_trusted(read, monkeypatch, output, metric, checks, status, reason):
    monkeypatch.setattr(limits, "POINTS", 3)
    found = read(output, checks, x=metric)
    assert found["status"] == status and reason in found["reason"]


def test_an_expression_takes_variables_metrics_and_the_points_of_a_series(read):
    computed = {"rate": {"expr": "size / time"}, "per_cell": {"expr": "total / cells"}}
    found = read("8 2\n32 4\n", **computed, time=TABLE, total=TABLE | {"pick": "sum"})
    assert found["metrics"] == {"per_cell": 1.5, "total": 6}
    assert found["series"]["rate"] == {"8": 4, "32": 8}


@pytest.mark.parametrize(
    ("metrics", "checks", "words"),
    [
        ({"x": {"unit": "s"}}, [], 'lacks "pattern"'),
        ({"x": ANY | {"key": "a"}}, [], "several sources"),
        ({"x": ANY | {"by": "size"}}, [], "(?P<size>…)"),
        ({"x": {"key": "a b"}}, [], "not a JMESPath expression"),
        ({"x": {"expr": "y"}, "y": {"expr": "x"}}, [], "x -> y -> x"),
        ({"x": ANY}, [{"metric": "x", "at": 1, "below": 1}], "x is not a series"),
        ({"x": ANY}, [{"metric": "x", "near": "base", "tolerance": 1}], "It must be a number"),
    ],
)
def test_a_mistake_in_a_metric(read, metrics, checks, words):
    assert words in read("", checks, code=2, **metrics)


@pytest.mark.parametrize(
    ("keys", "is_speed"),
    [
        ({"unit": "ms"}, True),
        ({"unit": "us/z/c"}, True),
        ({"unit": "ns/day", "better": "higher"}, True),
        ({"unit": "J"}, False),
        ({"unit": "GFLOP/J", "better": "higher"}, False),
        ({}, None),
        ({"unit": "points", "better": "higher"}, None),
        ({"speed": True}, True),
        ({"unit": "s", "speed": False}, False),
    ],
)
@pytest.mark.parametrize("name", ["solve_time", "energy"])
def test_the_unit_or_the_key_makes_a_speed_and_never_the_name(name, keys, is_speed):
    assert Rules(application="app", metrics={name: ANY | keys}).notes(name).is_speed is is_speed
