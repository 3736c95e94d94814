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


def test_the_tables_and_their_columns(study):
    made = study(baseline={"ranks": "1"}).case(around(8), size="1.10").case(around(2.5), size="1.10", ranks=4)
    made.case([10], tool="perf", profile=examples.sampled(), size="1.10")
    report.write(made.results())
    tables = perfstudy.load(made.folder)
    assert {name: [*table] for name, table in tables.items()} == {
        name: PLACE + columns.split() for name, columns in COLUMNS.items()
    }
    row = tables["summary"].query("ranks == 4 and metric == 'time'").iloc[0]
    assert (row["size"], row["n"], row["median"], row["speedup"], row["efficiency"]) == (
        "1.10",
        5,
        2.5,
        3.2,
        0.8,
    )
    assert row["low"] < 2.5 < row["high"]
    assert tables["counters"][["name", "value"]].values.tolist() == [["overhead", 1.25]]
    (folded,) = made.folder.glob("stacks/*.folded")
    assert "main;step;solve 800000\n" in folded.read_text()


def test_markup_stays_text_and_no_cell_is_a_formula(project):
    results = examples.failures(project.results)
    report.write(results)
    for name in ("report.html", "summary.md"):
        text = (results.folder / name).read_text()
        assert "&lt;script&gt;alert(1)" in text
        assert not re.search(r"<script>alert|<img src=x|\x1b", text)
    assert "[a](" not in (results.folder / "summary.md").read_text().replace(r"\[a\]", "")
    junit = ElementTree.parse(results.folder / "junit.xml").getroot()
    assert [junit.get(total) for total in ("tests", "failures", "errors", "skipped")] == [
        "26",
        "3",
        "15",
        "4",
    ]
    assert any("<script>" in test.get("name") for test in junit.iter("testcase"))
    for file in results.folder.glob("*.csv"):
        with file.open(newline="") as table:
            assert not [
                cell for row in csv.reader(table) for cell in row if cell.startswith(("=", "@", "-O"))
            ]
    assert {"=1+1", "-O2"} < set(perfstudy.load(results.folder)["runs"]["flag"])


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


def test_nothing_new_draws_nothing_and_a_lost_file_comes_back(study):
    made = study().case(around(1))
    findings, page = report.write(made.results()), made.folder / "report.html"
    written = page.stat().st_ino
    assert report.write(made.results()) == findings
    assert page.stat().st_ino == written
    (made.folder / "runs.csv").unlink()
    report.write(made.results())
    assert (made.folder / "runs.csv").exists()
