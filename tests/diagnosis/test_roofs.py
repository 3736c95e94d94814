"""Cases on the roofline, under made-up roofs, and the study that measures real ones."""

import pytest
from pytest import approx

from perfstudy.analysis.analysis import Analysis
from support.stores import TIME, MadeUpStudy, around

COUNTS = {"flops": {"expr": "40", "unit": "GFLOP"}, "bytes": {"expr": "20e9"}}


def measure_roofs(folder, cpu="Some CPU"):
    metrics = {
        "peak_gflops": {"expr": "50 * threads", "unit": "GFLOP/s", "better": "higher"},
        "peak_gbytes_per_s": {"expr": "min(20 * threads, 60)", "unit": "GB/s"},
    }
    roofs = MadeUpStudy(folder, "roofs", metrics=metrics)
    roofs.notes["cpu"] = cpu
    roofs.case(around(1), threads=1).case(around(1), threads=8).save()


def point(folder, node=None, metrics=COUNTS, **values):
    study = MadeUpStudy(folder, node=node, metrics=TIME | metrics).case(around(2), **values)
    return Analysis(study.results()).roofline_points[0]


@pytest.mark.parametrize(
    ("values", "roofs"),
    [({}, [20, 50]), ({"threads": 4}, [60, 200]), ({"ranks": 16, "nodes": 2}, [120, 800])],
)
def test_measured_roofs_are_those_of_the_cases_cores(tmp_path, values, roofs):
    measure_roofs(tmp_path)
    found = point(tmp_path, **values)
    assert (found.gflops, found.intensity, [roof.rate for roof in found.roofs]) == (20, 2, roofs)
    assert found.attained == approx(10 / roofs[0])


def test_typed_peaks_come_first(tmp_path):
    measure_roofs(tmp_path)
    assert [roof.rate for roof in point(tmp_path, {"cores": 8, "peak_gflops": 80}).roofs] == [20, 10]


def test_the_roofs_of_another_cpu_are_not_used(tmp_path):
    measure_roofs(tmp_path, "Another CPU")
    assert point(tmp_path).roofs == ()


def test_a_whole_runs_counts_are_not_divided_by_the_time_of_a_step(tmp_path):
    metrics = {"step": {"expr": "time / 100", "unit": "s"}} | TIME | COUNTS
    study = MadeUpStudy(tmp_path, metrics=metrics).case(around(2))
    assert Analysis(study.results()).roofline_points[0].gflops == 20


def test_a_rate_is_not_divided_by_the_time(tmp_path):
    assert point(tmp_path, metrics=COUNTS | {"flops": {"expr": "500", "unit": "MFLOP/s"}}).gflops == 0.5


@pytest.mark.slow
def test_a_report_gains_its_roofs_once_they_are_measured(project):
    project.write(
        "s.yaml", {"application": {"name": "app", "run": "sleep 1", "metrics": COUNTS}, "repeats": 1}
    )
    assert "`perfstudy run roofs` measures" in project.perfstudy("run", "s.yaml").out
    project.perfstudy("run", "roofs", "--set", "repeats=1", "--only", "threads=1")
    assert " roof" in project.perfstudy("report", "s.yaml").out.replace("run roofs", "").replace(
        "the roofs", ""
    )
    assert "app: roofline" in (project.results / "s" / "report.html").read_text()
