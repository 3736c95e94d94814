"""The files of an output folder."""

import csv
import re
from xml.etree import ElementTree

import pytest

import perfstudy
from perfstudy import report
from support import examples
from support.stores import around

PLACE = ["machine", "application", "toolchain", "size", "ranks", "threads", "gpus", "nodes"]
COLUMNS = {
    "builds": "tool status reason seconds commit compiler folder",
    "runs": "tool repeat status reason wall_time time started host job_id folder in_median",
    "summary": "metric unit n median low high reference speedup efficiency",
    "hotspots": "tool kind name seconds max_seconds share calls",
    "counters": "tool region name value unit",
}


@pytest.fixture
def profiled(study):
    """The output folder of a study with a baseline and a profile."""
    made = study(baseline={"ranks": "1"}).case(around(8), size="1.10").case(around(2.5), size="1.10", ranks=4)
    report.write(made.case([10], tool="perf", profile=examples.sampled(), size="1.10").results())
    return made.folder


def test_the_columns_of_each_table(profiled):
    assert {name: [*table] for name, table in perfstudy.load(profiled).items()} == {
        name: PLACE + columns.split() for name, columns in COLUMNS.items()
    }


def test_a_row_of_the_summary(profiled):
    row = perfstudy.load(profiled)["summary"].query("ranks == 4 and metric == 'time'").iloc[0]
    assert list(row[["size", "n", "median", "speedup", "efficiency"]]) == ["1.10", 5, 2.5, 3.2, 0.8]
    assert row["low"] < 2.5 < row["high"]


def test_a_tools_overhead_is_a_counter(profiled):
    assert perfstudy.load(profiled)["counters"][["name", "value"]].values.tolist() == [["overhead", 1.25]]


def test_stacks_are_in_microseconds(profiled):
    (folded,) = profiled.glob("stacks/*.folded")
    assert "main;step;solve 800000\n" in folded.read_text()


@pytest.fixture(scope="module")
def with_markup(tmp_path_factory):
    results = examples.failures(tmp_path_factory.mktemp("markup") / "results")
    report.write(results)
    return results.folder


@pytest.mark.parametrize("name", ["report.html", "summary.md"])
def test_markup_stays_text(with_markup, name):
    text = (with_markup / name).read_text()
    assert "&lt;script&gt;alert(1)" in text
    assert not re.search(r"<script>alert|<img src=x|\x1b", text)


def test_a_link_stays_text_in_markdown(with_markup):
    assert "[a](" not in (with_markup / "summary.md").read_text().replace(r"\[a\]", "")


def test_junit_has_a_test_for_each_case(with_markup):
    junit = ElementTree.parse(with_markup / "junit.xml").getroot()
    assert [int(junit.get(total)) for total in ("tests", "failures", "errors", "skipped")] == [26, 3, 15, 4]
    assert any("<script>" in test.get("name") for test in junit.iter("testcase"))


def test_no_cell_is_a_formula(with_markup):
    for file in with_markup.glob("*.csv"):
        with file.open(newline="") as table:
            cells = [cell for row in csv.reader(table) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@", "-O"))]
    assert {"=1+1", "-O2"} < set(perfstudy.load(with_markup)["runs"]["flag"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "titles"),
    [
        (examples.single, []),
        (examples.scaling, ["time by ranks", "strong scaling"]),
        (examples.tuning, ["rate by columns and block", "roofline"]),
        (examples.categories, ["time by exercise"]),
        (examples.wide, ["rate by size"]),
        (examples.surface, ["time by tile_y and tile_x"]),
    ],
)
def test_figures_follow_the_sweeps_shape_and_every_link_has_its_target(project, example, titles):
    results = example(project.results)
    report.write(results)
    page = (results.folder / "report.html").read_text()
    drawn = re.findall(r'role="img" aria-label="app: (.*?)"', page)
    assert bool(drawn) == bool(titles)
    assert set(titles) <= set(drawn)
    assert set(re.findall(r'<a href="#(\w+)"', page)) <= set(re.findall(r' id="(\w+)"', page))


def test_nothing_new_draws_nothing(study):
    made = study().case(around(1))
    findings, page = report.write(made.results()), made.folder / "report.html"
    written = page.stat().st_ino
    assert report.write(made.results()) == findings
    assert page.stat().st_ino == written


@pytest.mark.parametrize("name", ["runs.csv", "findings.json"])
def test_a_lost_file_comes_back(study, name):
    made = study().case(around(1))
    report.write(made.results())
    (made.folder / name).unlink()
    report.write(made.results())
    assert (made.folder / name).exists()
