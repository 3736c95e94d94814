"""The table of measurements."""

from support.stores import TIME, MadeUpStudy

CURVE = {"latency": {"pattern": r"^(?P<bytes>\d+) (?P<value>\S+)$", "by": "bytes", "unit": "us"}}


def rows(made):
    return [
        (row.repeat, row.metric.name, row.place, row.value, row.metric.unit, row.status)
        for row in made.results().measurements
    ]


def test_a_number_is_a_series_of_one_point(tmp_path):
    assert rows(MadeUpStudy(tmp_path, metrics=TIME | CURVE).case([2], log="8 5\n16 7")) == [
        (1, "time", None, 2, "s", "passed"),
        (1, "latency", 8, 5, "us", "passed"),
        (1, "latency", 16, 7, "us", "passed"),
        (1, "wall_time", None, 2, "s", "passed"),
    ]


def test_a_run_without_numbers_has_its_rows_too(tmp_path):
    assert rows(MadeUpStudy(tmp_path).case([2], "failed")) == [
        (1, "time", None, None, "s", "failed"),
        (1, "wall_time", None, None, "s", "failed"),
    ]


def test_a_metric_of_other_cases_has_no_row(tmp_path):
    made = MadeUpStudy(tmp_path, metrics={"time": TIME["time"] | {"when": {"size": "1"}}}).case([2], size=2)
    assert [row[1] for row in rows(made)] == ["wall_time"]


def test_a_run_of_two_passes_has_one_wall_time_which_is_their_sum(tmp_path):
    made = MadeUpStudy(tmp_path).case([2], notes={"wall_time.2": 3})
    (log,) = tmp_path.glob("store/*/runs/*/log")
    log.with_name("log.2").write_text("result: 7\n")
    assert [row[1:4] for row in rows(made)] == [("time", None, 2), ("wall_time", None, 5)]


def test_a_reason_alone_keeps_no_run_out_of_the_median(tmp_path):
    (run,) = MadeUpStudy(tmp_path).case([2]).results().runs
    assert run.judged_as("passed", "a remark").pooled
