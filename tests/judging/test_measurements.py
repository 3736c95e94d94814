"""A run's measurements, and the view of its single numbers."""

from perfstudy.results.judge import Verdict
from perfstudy.results.outcomes import Measurement
from support.stores import MadeUpStudy


def test_the_points_of_a_series_are_not_among_the_metrics():
    points = (Measurement("latency", 2, at=0), Measurement("latency", 3, at="large"))
    assert Verdict("passed", "", (Measurement("time", 1), *points)).metrics == {"time": 1}


def test_a_run_of_two_passes_has_one_wall_time_which_is_their_sum(tmp_path):
    made = MadeUpStudy(tmp_path).case([2], notes={"wall_time.2": 3})
    (log,) = tmp_path.glob("store/*/runs/*/log")
    log.with_name("log.2").write_text("result: 7\n")
    (run,) = made.results().runs
    assert run.measurements == (Measurement("wall_time", 5), Measurement("time", 2))
    assert run.metrics == {"wall_time": 5, "time": 2}
