"""Figures and tables for a paper, the study's own figures, and a narrowed report."""

import math
import re
import shlex
import struct

import pytest

import perfstudy
from perfstudy import report
from perfstudy.analysis.analysis import Analysis
from perfstudy.report import figures, flame, paper
from perfstudy.report.options import Options
from support import examples
from support.browser import opened
from support.stores import MadeUpStudy, around, grid

pytestmark = pytest.mark.slow


def drawn(results, kind):
    return figures.figures_of(Analysis(results))[kind]


@pytest.fixture
def for_paper(project, command):
    """The output folder after `report --figures --latex`, with a figure of the user's own."""
    figure = {"x": "size", "y": "wall_time", "by": "variant", "log": "y"}
    made = MadeUpStudy(project.results, figures=[figure])
    for case in grid(size=[1, 2, 3], variant=["a_1", "50% & more"]):
        made.case(around(case["size"]), **case)
    made.save()
    project.write("results/demo/figures/mine.pdf", "mine")
    command("report", "demo", "--figures", "png,svg", "--latex")
    return made.folder


def test_a_figure_stands_alone_at_one_columns_width(for_paper):
    names = sorted(file.name for file in (for_paper / "figures").glob("*wall*"))
    assert names == [f"app-wall-time-by-size.{suffix}" for suffix in ("csv", "png", "svg")]
    _, png, svg = (for_paper / "figures" / name for name in names)
    assert struct.unpack(">I", png.read_bytes()[16:20]) == (3.4 * 400,)
    assert all(
        words in svg.read_text() for words in ("app: wall_time by size", "wall_time (s)", "variant=a_1")
    )


def test_a_figure_comes_with_its_data(project, for_paper):
    rows = project.rows("figures/app-wall-time-by-size", "demo")
    assert [row["median"] for row in rows if row["variant"] == "a_1"] == ["1", "2", "3"]


def test_a_value_stays_text_in_latex(for_paper):
    assert r"50\% \& more" in (for_paper / "tables/app-time.tex").read_text()


def test_later_figures_replace_ours_but_not_the_users(command, for_paper):
    command("report", "demo", "--figures", "svg", "--only", "size=1")
    assert [file.name for file in (for_paper / "figures").glob("*.p*")] == ["mine.pdf"]


def test_an_unknown_format(command):
    assert "not a format" in command("report", "demo", "--figures", "gif", code=2).err


@pytest.mark.parametrize(
    ("figure", "words"), [({"x": "rank"}, '"ranks"?'), ({"x": "ranks", "y": "t"}, "not a metric")]
)
def test_a_mistake_in_a_figure(project, command, figure, words):
    project.write("s.yaml", {"application": {"name": "app", "run": "true"}, "figures": figure})
    assert words in command("plan", "s.yaml", code=2).err


@pytest.fixture
def with_a_gap(study):
    made = study(baseline={"ranks": "1"})
    for ranks, status in [(1, "passed"), (2, "passed"), (4, "failed"), (8, "passed"), (16, "passed")]:
        made.case([4, 8, 16] if ranks == 1 else around(8 / ranks), status, ranks=ranks)
    return figures.figures_of(Analysis(made.results()))


def test_a_latex_table_names_each_curves_own_count(study):
    made = study(baseline={"ranks": "1"})
    made.case(around(8), ranks=1).case(around(4), ranks=2)
    made.rules("other", baseline={"threads": "1"})
    made.case(around(8), threads=1).case(around(2), threads=4)
    table = dict(paper.latex_tables(Analysis(made.results())))["scaling.tex"].decode()
    text = re.sub(r"\\penalty\d+\{\}", "", table)
    assert "ranks=2" in text and "threads=4" in text


def test_no_line_crosses_a_failed_point(with_a_gap):
    (times,), (speedup, efficiency) = with_a_gap["sweeps"], with_a_gap["scaling"]
    for drawing in (times, speedup, efficiency):
        lines = [list(line.get_xdata()) for line in drawing["axes"].lines if line.get_linewidth() == 1.8]
        assert lines == [[1, 2], [8, 16]]
        assert "did not pass" in [item.label for item in drawing["legend"]]


def test_a_clipped_interval_is_marked(with_a_gap):
    assert "the interval goes on" in [item.label for item in with_a_gap["sweeps"][0]["legend"]]


@pytest.mark.parametrize("columns", [8, 11, 30])
def test_the_numbers_of_a_heat_map_never_overlap(study, columns):
    made = study()
    for case in grid(x=range(1, columns + 1), y=[1, 2, 3]):
        made.case([10 + case["x"] * math.pi], **case)
    axes = drawn(made.results(), "sweeps")[0]["axes"]
    boxes = [text.get_window_extent() for text in axes.texts]
    assert bool(boxes) == (columns < 30) and all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_deep_stack_keeps_its_leaf():
    stacks = {";".join(["main", *["descend"] * 500, "work"]): 1, ";".join([*map(str, range(500)), "rest"]): 1}
    names = {frame.name for frame in flame.flame_of(stacks).frames}
    assert {"work", "rest", "descend (recursive)", "… deeper frames left out …"} <= names


def test_the_slowest_case_always_has_its_profile(study):
    made = study()
    for size in range(1, 61):
        made.case([size], size=size).case(
            [size], tool="perf", profile=examples.sampled(top=f"f{size}"), size=size
        )
    report.write(made.results())
    assert ">f60</button>" in (made.folder / "report.html").read_text()


@pytest.fixture
def narrowed(study):
    made = study().case(around(1), size=1).case(around(2), size=2)
    return made, report.write(made.results(), Options(only={"size": ["1"]}))


def test_only_narrows_the_page(narrowed):
    made, findings = narrowed
    assert "size=2" not in " ".join(findings)
    assert "narrowed to <code>size=1</code>: 1 of 2 cases" in (made.folder / "report.html").read_text()


def test_only_narrows_no_table(narrowed):
    assert len(perfstudy.load(narrowed[0].folder)["runs"]) == 10


def test_the_next_report_is_whole_again(narrowed):
    made, _ = narrowed
    report.write(made.results())
    assert "narrowed to" not in (made.folder / "report.html").read_text()


def test_tables_that_a_spreadsheet_has_saved_again_load_alike(study):
    made = study().case(around(1.5), size=1).case(around(2), size=2)
    report.write(made.results())
    before = perfstudy.load(made.folder)
    for file in made.folder.glob("*.csv"):
        text = file.read_text().replace(",", ";").replace(".", ",")
        file.write_bytes(f"\ufeffResults;;\n\n{text};;;\n".replace("\n", "\r\n").encode())
    assert all(table.equals(before[name]) for name, table in perfstudy.load(made.folder).items())


def test_the_command_to_run_a_failure_again_does_just_that(project):
    project.write("my desk.yaml", "name: desk")
    application = {
        "name": "app",
        "parameters": {"k": 1},
        "prepare": 'echo "$k" >> $TRACE; [ "$k" = 0 ]',
        "run": "true",
    }
    project.write("s.yaml", {"application": application, "sweep": {"k": ["[0,1]", 0, "'*"]}, "repeats": 1})
    project.perfstudy("run", "s.yaml", "--machine", "my desk.yaml", code=1)
    with opened(project.results / "s/report.html") as page:
        commands = page.locator("code.copy", has_text="perfstudy run").all_text_contents()
        log = page.locator("a[href$='/log']").first.get_attribute("href")
    assert (project.results / "s" / log).is_file()
    project.trace(clear=True)
    for command in commands:
        project.perfstudy(*shlex.split(command)[1:], code=1)
    assert project.trace() == ["[0,1]", "'*"]
    assert (
        "Nothing to do"
        in project.perfstudy("run", "s.yaml", "--machine", "my desk.yaml", "--only", "k=0").out
    )
