"""Output as programs write it: units, times, several tables, notices, and verdicts in files."""

import json

import pytest

from perfstudy.results import logs
from perfstudy.results.checks import judge_output
from perfstudy.spec import units
from perfstudy.spec.rules import Rules

ANY = {"pattern": "^x = (.*)$"}
TABLE = {"pattern": r"^(?P<size>\S+) (?P<value>[\d.]+)$", "by": "size"}
TWO_TABLES = "# Test Sum\n1 5\n2 6\n# Test Bcast\n1 7\n2 8\n"


@pytest.fixture
def judged(tmp_path):
    def of(output, metric, checks=(), files=None):
        for name, text in {"log": output, **(files or {})}.items():
            (tmp_path / name).write_text(text)
        rules = Rules(application="app", metrics={"x": metric}, checks=list(checks))
        return judge_output(rules, {}, logs.Log(tmp_path / "log"), tmp_path)

    return of


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("ms", "s", 1e-3),
        ("µs", "usec", 1),
        ("Minutes", "h", 1 / 60),
        ("GiB/s", "MB/s", 2**30 / 1e6),
        ("Gbps", "GB/s", 1 / 8),
        ("TFLOPS", "GFlop/s", 1000),
        ("us/atom", "ns per atom", 1000),
        ("kWh", "MJ", 3.6),
        ("cells/s", "cells/ms", 1e-3),
        ("Ms", "ms", None),
        ("s", "", None),
        ("GB/s", "GB", None),
        ("us/atom", "us/step", None),
    ],
)
def test_units_convert_or_do_not(source, target, factor):
    assert units.factor(source, target) == pytest.approx(factor)


@pytest.mark.parametrize(
    ("better", "names"),
    [
        (
            "higher",
            [
                "GB/s",
                "GFLOPS",
                *["Mop/s total", "items_per_second", "MiBps", "Mpps", "rps", "SYPD", "GFLOPS/W", "GB s-1"],
                "Mcells per second",
                "ns/day",
                "MLUPS",
                "Gbps",
                "it/s",
                "B/cycle",
                "MB/s/node",
            ],
        ),
        ("lower", ["", "s", "us/atom", "ms/cycle", "hours/ns", "s/day", "hops", "J", "B/flop"]),
    ],
)
def test_only_a_rate_makes_higher_the_default(better, names):
    rules = Rules(application="app", metrics={f"m{n}": ANY | {"unit": unit} for n, unit in enumerate(names)})
    assert {rules.notes(name).better for name in rules.metrics} == {better}


def test_better_overrules_a_rate():
    assert (
        Rules(application="app", metrics={"x": ANY | {"unit": "misses/s", "better": "lower"}})
        .notes("x")
        .better
        == "lower"
    )


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("1m2.5s", "s", 62.5),
        ("1m2,500s", "", 62.5),
        ("1h 2m 3s", "s", 3723),
        ("0:01:02", "ms", 62000),
        ("1:02.50", "s", 62.5),
        ("1-02:00:00", "h", 26),
        ("250ms", "s", 0.25),
        ("5m", "s", 300),
        ("1h30m", "min", 90),
        ("5m", "J", 0.005),
    ],
)
def test_a_time_is_converted_to_the_metrics_unit(judged, text, unit, value):
    assert judged(f"x = {text}", ANY | {"unit": unit}).readings["x"] == {None: value}


@pytest.mark.parametrize(
    ("text", "unit", "words"),
    [
        ("1:02", "s", "or hours and minutes"),
        ("0:61:99", "s", "not a number"),
        ("1m2s", "GB", "cannot be converted"),
        ("1.5G", "MB", "has a prefix, and so has its unit"),
    ],
)
def test_a_time_that_is_unclear_is_refused(judged, text, unit, words):
    assert words in judged(f"x = {text}", ANY | {"unit": unit}).reason


@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("a ms 1.5\nb us 2\n", {"pattern": r"^(?P<name>\w) (?P<u>\w+) (\S+)"}),
        ("name;t;u\na;1,5;ms\nb;2;us\n", {"column": "t"}),
        (
            '[{"name": "a", "u": "ms", "s": {"t": 1.5}}, {"name": "b", "u": "us", "s": {"t": 2}}]',
            {"key": "[].s.t"},
        ),
        ('{"u": "ms", "r": [{"name": "a", "t": 1.5}, {"name": "b", "t": 0.002}]}', {"key": "r[].t"}),
    ],
)
def test_each_number_is_converted_from_its_own_unit(judged, output, source):
    metric = source | {"by": "name", "unit": "us", "unit_from": "u"}
    assert judged(output, metric).readings["x"] == {"a": 1500, "b": 2}


def test_an_m_that_a_word_goes_on_from_is_a_prefix(judged):
    assert judged("x = 5 ms", {"pattern": r"(\d+ [mu]?)s", "unit": "s"}).readings["x"] == {None: 0.005}


def test_a_unit_that_does_not_convert_is_named(judged):
    found = judged("t,u\n1,MB\n", {"column": "t", "unit": "us", "unit_from": "u"})
    assert (found.status, found.reason) == ("unreadable", 'x: "MB" cannot be converted to its unit, "us"')


@pytest.mark.parametrize(("name", "points"), [("Sum", {1: 5, 2: 6}), ("Bcast", {1: 7, 2: 8})])
def test_between_chooses_one_table(judged, name, points):
    assert judged(TWO_TABLES, TABLE | {"between": [f"Test {name}", "Test"]}).readings["x"] == points


def test_between_chooses_a_table_of_csv(judged):
    metric = {"column": "t", "by": "n", "between": ["^second", "^third"]}
    assert judged("first\nn,t\n1,2\nsecond\nn,t\n1,3\nthird\nn,t\n1,4\n", metric).readings["x"] == {1: 3}


def test_a_table_that_is_not_there_is_named(judged):
    assert (
        "between 'Test Scan' and 'Test'"
        in judged(TWO_TABLES, TABLE | {"between": ["Test Scan", "Test"]}).reason
    )


def test_a_repeated_group_gives_every_row(judged):
    metric = {"pattern": r"Bcast\n(?:(?P<size>\d) (?P<value>\d)\n)+", "by": "size"}
    assert judged(TWO_TABLES, metric).readings["x"] == {1: 7, 2: 8}


def test_a_repeated_group_of_a_single_number_needs_pick(judged):
    assert (
        "found 2 matches; choose with `pick`"
        in judged(TWO_TABLES, {"pattern": r"Sum\n(?:\d (\d)\n)+"}).reason
    )


@pytest.mark.parametrize(
    ("pick", "points"), [("min", {1: 5, 2: 6, None: 5}), ("sum", {1: 12, 2: 14, None: 26})]
)
def test_pick_settles_repeated_places(judged, pick, points):
    assert judged(TWO_TABLES, TABLE | {"pick": pick}).readings["x"] == points


@pytest.mark.parametrize(
    ("output", "points"),
    [
        ("1 5\n4K 6\nTotal: 11\n", {1: 5, "4K": 6, None: 11}),
        ("1 5\nauto 6\n", {1: 5, "auto": 6, None: 11}),
        ("sort 5\nsum 6\n", {"sort": 5, "sum": 6, None: 11}),
    ],
)
def test_a_totals_row_is_no_point_among_numbers(judged, output, points):
    assert judged(output, TABLE | {"pick": "sum"}).readings["x"] == points


PRINTED = json.dumps(
    {"runs": [{"name": "a b", "t": 31.5}, {"name": "c", "t": 20}], "sizes": [10, 20]}, indent=2
)


@pytest.mark.parametrize("notice", ["warning: no counters", "[WARN] 2 left", "12:00:01 slow\n42 more"])
def test_a_notice_anywhere_in_json_never_changes_a_number(judged, notice):
    read = []
    for at in range(len(PRINTED)):
        torn = f"{PRINTED[:at]}{notice}\n{PRINTED[at:]}\n"
        found = judged(torn, {"key": "[runs[].t, sizes][]", "by": "index"})
        if found.status == "passed":
            assert list(found.readings["x"].values()) == [31.5, 20, 10, 20], torn
            read.append(at)
    assert {at + 1 for at, letter in enumerate(PRINTED) if letter == "\n"} <= set(read)


def test_a_notice_that_follows_a_closing_brace_is_left_out(judged):
    torn = PRINTED.replace("},", "}warning: no counters\n,")
    assert judged(torn, {"key": "runs[].t", "by": "name"}).readings["x"] == {"a b": 31.5, "c": 20}


def test_json_that_is_torn_inside_a_number_points_to_stderr(judged):
    assert "2>stderr.log" in judged(PRINTED.replace("31.5", "31warning: x\n.5"), {"key": "runs[0].t"}).reason


@pytest.mark.parametrize(
    ("check", "status", "reason"),
    [
        ({"absent": "FAILED"}, "wrong", "a.out holds 'FAILED', which must be absent"),
        ({"absent": "FAILED", "file": "b.out"}, "passed", ""),
        ({"contains": "PASSED", "file": "b.out"}, "passed", ""),
        ({"contains": "PASSED", "file": "*.out"}, "wrong", "a.out lacks 'PASSED'"),
        ({"contains": "FAILED"}, "wrong", "the output lacks 'FAILED'"),
        ({"absent": "FAILED", "file": "c.out"}, "unreadable", "cannot read c.out: No such file or directory"),
    ],
)
def test_a_check_searches_files(judged, check, status, reason):
    found = judged("", ANY | {"file": "a.out"}, [check], {"a.out": "x = 1\nFAILED\n", "b.out": "PASSED\n"})
    assert (found.status, found.reason) == (status, reason)


@pytest.mark.parametrize("checks", [[], [{"absent": "cannot.*"}]], ids=["a benchmark's error", "a check"])
def test_a_reason_that_quotes_a_file_hides_a_password(judged, checks):
    row = {"name": "a", "real_time": 1, "time_unit": "s", "error_occurred": not checks}
    suite = json.dumps({"benchmarks": [row | {"error_message": "cannot reach https://ci:hunter2@host/x"}]})
    reason = judged("", {"format": "google-benchmark", "file": "out"}, checks, {"out": suite}).reason
    assert "@host/x" in reason and "hunter2" not in reason


def test_a_check_names_every_point_that_misses_it(judged):
    reason = judged("a 1\nb 9\nc 2\nd 3\n", TABLE, [{"metric": "x", "above": 5}]).reason
    assert (
        reason
        == "3 of 4 points miss a check: x at size=a is 1, not above 5; it is also missed at size=c and size=d"
    )


def test_a_search_that_only_had_to_wait_goes_on(judged, monkeypatch):
    compiled, waits = logs._compiled(ANY["pattern"]), [TimeoutError] * 3

    class Starved:
        def search(self, *arguments, **options):
            if waits:
                raise waits.pop()
            return compiled.search(*arguments, **options)

    monkeypatch.setattr(logs, "_compiled", lambda _: Starved())
    assert judged("x = 1", ANY).readings["x"] == {None: 1} and not waits


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"metrics": {"x": {"column": "t", "unit_from": "u"}}}, "needs a `unit`"),
        ({"metrics": {"x": ANY | {"unit": "s", "unit_from": "u"}}}, "Write (?P<u>…)"),
        ({"metrics": {"x": ANY | {"threshold": 10}}}, "such as 10%, or none"),
        ({"metrics": {"x": ANY | {"between": ["a"]}}}, "takes two patterns"),
        ({"metrics": {"x": {"format": "google-benchmark", "unit": "GB/s"}}}, "gives times"),
        ({"metrics": {"x": {"format": "google"}}}, "google-benchmark"),
        ({"metrics": {"x": ANY}, "checks": {"metric": "x", "below": 1, "file": "f"}}, "a check cannot be"),
        ({"run": "mpiexec -n 4 ./solver"}, "starts mpiexec itself"),
        ({"run": "timeout 60 mpirun -np 2 ./solver"}, "starts mpirun itself"),
        ({"run": "${MPIEXEC:-mpiexec} -n 2 ./solver"}, "starts mpiexec itself"),
        ({"run": "bash -c 'srun -n 2 ./solver'"}, "starts srun itself"),
        ({"run": "A=1 env B=2 /opt/bin/srun ./solver"}, "sweep: {ranks: 4}"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, command, keys, words):
    project.write("app.yaml", {"run": "true"} | keys)
    said = command("read", "--application", "app.yaml", "app.yaml", code=2).err
    assert "app.yaml:" in said and words in said
