"""`predict`: its table, its words, its refusals, and how far it misses."""

import json
import runpy

import pytest

from perfstudy.analysis.extrapolation import Extrapolation
from support import ROOT, sample

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "predictions.py"))
TIME = {"time": {"pattern": r"time: (\S+)", "unit": "s"}}


def amdahl(count):
    return 50 + 950 / count


def predicted(project, command, times, predict, logs="{nodes}.log", metrics=TIME, code=0, **keys):
    """`times` are by the stem of each log. Return the rows, and what was said."""
    for stem, time in times.items():
        project.write(f"{stem}.log", f"time: {time}\n")
    study = {"application": {"name": "app", "metrics": metrics}, "logs": logs, "predict": predict, **keys}
    project.write("s.yaml", study)
    said = command("run", "s.yaml", code=code).out
    return project.rows("predictions"), said


def numbers(row, *names):
    return [float(row[name]) for name in names]


def test_a_prediction_is_in_its_own_table_and_is_called_one(project, command):
    times = {f"{v}_{n}": f * amdahl(n) for v, f in (("a", 1), ("b", 3)) for n in (1, 2, 4, 8, 16, 32)}
    rows, said = predicted(project, command, times, {"nodes": [24, 32, 64, 128]}, "{v}_{nodes}.log")
    assert [(row["v"], row["nodes"]) for row in rows] == [(v, n) for v in "ab" for n in ("24", "64", "128")]
    for row in rows:
        nodes, low, value, high, hours = numbers(row, "nodes", "low", "predicted", "high", "node_hours")
        truth = amdahl(nodes) * (3 if row["v"] == "b" else 1)
        assert value == pytest.approx(truth, rel=0.12) and low < truth < high
        assert hours == pytest.approx(nodes * value / 3600)
    assert [*rows[0]][-6:] == ["metric", "unit", "predicted", "low", "high", "node_hours"]
    assert "A prediction for v=a, not a measurement" in said and "back-test" in said
    assert max(int(row["nodes"]) for row in project.rows("summary")) == 32
    findings = json.loads((project.results / "s/findings.json").read_text())
    first = next(each for each in findings if each["topic"] == "prediction")
    assert first["predicted_at"] == [24, 64, 128] and first["back_test_at"] == [8, 16, 32]
    assert "app: predicted time" in (project.results / "s/report.html").read_text()
    command("report", "s.yaml", "--figures", "svg", "--set", "predict.nodes=48")
    assert [row["nodes"] for row in project.rows("predictions")] == ["48", "48"]
    (data,) = project.results.glob("s/figures/*predicted*.csv")
    assert data.read_text().count(",predicted,") == 2


def test_a_rate_is_predicted_and_another_metric_gives_the_node_hours(project, command):
    metrics = {"rate": {"expr": "1 / time", "unit": "steps/s"}, "time": {**TIME["time"], "unit": "min"}}
    (row,), _ = predicted(project, command, {n: 60 / n for n in (1, 2, 4, 8)}, {"nodes": 16}, metrics=metrics)
    low, value, high, hours = numbers(row, "low", "predicted", "high", "node_hours")
    assert (value, hours) == pytest.approx((16 / 60, 1)) and value / low > high / value > 1


@pytest.mark.parametrize(
    ("logs", "stems", "keys", "wanted"),
    [
        ("{ranks}", "8 16 32 64", {"derived": {"size": "10 * ranks"}}, {"size": "1280", "nodes": ""}),
        (
            "{ranks}",
            "8 16 32 64",
            {"machines": {"name": "m", "node": {"cores": 64}, "scheduler": {"kind": "slurm"}}},
            {"nodes": "2"},
        ),
        ("{ranks}_{nodes}", "8_1 16_1 32_2 64_4", {}, {"nodes": "8"}),
        ("{ranks}_{nodes}", "8_1 16_2 32_4 64_4", {}, {"nodes": "", "node_hours": ""}),
        ("{ranks}_{size}", "8_100 16_141 32_200 64_283", {}, {"size": ""}),
    ],
)
def test_other_variables_follow_or_are_left_empty(project, command, logs, stems, keys, wanted):
    times = dict.fromkeys(stems.split(), 1)
    (row,), _ = predicted(project, command, times, {"ranks": 128}, f"{logs}.log", **keys)
    assert {name: row[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("times", "at", "reason"),
    [
        ({1: 8, 2: 4, 4: 2}, 8, "it needs 4 measured points, and nodes has 3"),
        ({1: 8, 2: 4, 4: 2, 8: "crashed"}, 16, "it needs 4 measured points, and nodes has 3"),
        ({1: 8, 2: 4, 4: 2, 8: 1}, 33, "over 4 times the largest measured value, 8"),
        ({1: 8, 2: 4, 4: 2, 8: 1, 16: "crashed"}, 64, "over 4 times the largest measured value, 8"),
        ({2: 8, 4: 4, 8: 2, 16: 1}, 1, "below the smallest measured value, 2"),
        ({1: 8, 2: 4, 4: 2, 8: 0}, 16, "time is not above 0"),
    ],
)
def test_what_the_data_cannot_tell_is_refused(project, command, times, at, reason):
    rows, said = predicted(project, command, times, {"nodes": at}, code=None)
    assert not rows and f"No prediction at nodes={at}" in said and reason in said


@pytest.mark.parametrize(
    ("sweep", "predict", "message"),
    [
        ({"size": [1, 2, 4]}, {"size": 8}, "needs 4 values of size, and the sweep has 3"),
        ({"size": [1, 2, 4, 8]}, {"size": 33}, "Ask for at most 32"),
        ({"size": [1, 2, 4, "big"]}, {"size": 8}, 'size is "big"'),
        ({"size": [1, 2, 4, 8]}, {"size": "nan"}, 'size is "nan"'),
        ({"size": [1, 2, 4, 8]}, {"sise": 16}, 'Did you mean "size"'),
        ({"ranks": [1, 2, 4, 8]}, {"ranks": 9.5}, "whole numbers"),
    ],
)
def test_what_a_sweep_cannot_tell_is_refused_before_it_runs(project, command, sweep, predict, message):
    application = {"name": "app", "parameters": {"size": 1}, "run": "true"}
    project.write("s.yaml", {"application": application, "sweep": sweep, "predict": predict})
    assert message in command("run", "s.yaml", code=2).err


def test_the_node_hours_of_logs_go_by_their_longest_time(project, command):
    metrics = {"step": {"expr": "time / 100", "unit": "ms"}, **TIME}
    times = {n: 7200 / n for n in (1, 2, 4, 8)}
    (row,), said = predicted(project, command, times, {"nodes": 16}, metrics=metrics)
    assert (row["metric"], float(row["node_hours"])) == ("step", pytest.approx(2))
    assert "take `time` for the time of a whole run" in said


@pytest.mark.slow
def test_a_study_that_runs_pays_for_its_wall_time(project):
    application = {"name": "app", "parameters": {"size": 1}, "run": "echo time: ${size}000", "metrics": TIME}
    study = {"sweep": {"size": [1, 2, 3, 4]}, "repeats": 1, "predict": {"size": 8}}
    project.write("s.yaml", {"application": application, **study})
    project.perfstudy("run", "s.yaml")
    (row,) = project.rows("predictions")
    assert float(row["predicted"]) == pytest.approx(8000) and 0 < float(row["node_hours"]) < 0.5
    assert "No prediction" in project.perfstudy("run", "s.yaml", "--set", "size=2").out


def test_a_series_that_was_missed_before_gets_a_wider_interval():
    smooth, rough = (
        Extrapolation([*zip([1, 2, 4, 8, 16], y, strict=True)]) for y in ([16, 8, 4, 2, 1], [16, 8, 4, 6, 1])
    )
    assert [each.ratio for each in smooth.back_tests] == pytest.approx([1, 1])
    assert rough.back_tests[0].ratio == pytest.approx(2 / 6), (
        "a back-test does not see the point that it predicts"
    )
    assert rough.at(32).high / rough.at(32).low > 2 * smooth.at(32).high / smooth.at(32).low


@pytest.mark.parametrize("source", ["modelled", "measured"])
def test_one_point_ahead_is_near_and_inside_its_interval(source):
    series = BENCHMARK[source](300 if source == "modelled" else sample("scaling/series.csv"))
    found = BENCHMARK["score"](series, ahead=1)
    assert found.median_error <= 0.12 and found.tail_error <= 0.5
    assert found.covered >= 0.85 and found.width <= 3
