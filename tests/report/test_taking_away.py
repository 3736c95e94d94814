"""What leaves the page: saved figures, copied tables, LaTeX and print. And the page on a phone."""

import re
import subprocess
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from perfstudy import report
from perfstudy.analysis.analysis import Analysis
from perfstudy.report import figures
from perfstudy.report.options import Options
from perfstudy.spec.errors import start_folder
from support import examples, require
from support.browser import opened
from support.long_names import FLAGS, KERNEL, flag_sets, with_long_names
from support.stores import MadeUpStudy, around, grid

FOR_PAPER = {"figures": ("svg",), "latex": True}
SPLIT_NUMBERS = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), split = [];
  while (texts.nextNode()) for (const { 0: digits, index } of texts.currentNode.data.matchAll(/\\d+/g)) {
    const range = new Range();
    range.setStart(texts.currentNode, index);
    range.setEnd(texts.currentNode, index + digits.length);
    if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) split.push(digits);
  }
  return split;
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    results = with_long_names(tmp_path_factory.mktemp("long") / "results").results()
    report.write(results, Options(**FOR_PAPER))
    return results.folder


def copied(page, card):
    card.get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").wait_for()
    area = page.evaluate_handle("document.body.appendChild(document.createElement('textarea'))")
    area.press("Control+V")
    return [line.split("\t") for line in area.input_value().splitlines()]


def words_in(svg):
    return "".join("".join(ElementTree.fromstring(svg).itertext()).split())


@pytest.mark.slow
def test_a_short_name_is_explained_to_touch_and_keyboard(folder):
    with opened(folder / "report.html") as page:
        bar = page.locator("output.whole")
        page.locator(".ranking abbr").first.click()
        assert flag_sets()[2] in bar.inner_text()
        page.keyboard.press("Tab")
        assert flag_sets()[1] in bar.inner_text()
        page.keyboard.press("Escape")
        assert not bar.is_visible()


@pytest.mark.slow
def test_the_filter_finds_values_that_hold_a_word(folder):
    filters = {"flags=-O3": 8, "flags=-flto=auto": 2, "flags=unroll size=4096": 1, "size=-O3": 0}
    filters |= {'flags="… -funroll-loops …"': 2, f'flags="{flag_sets()[0]}"': 2}
    with opened(folder / "report.html") as page:
        for words, count in filters.items():
            page.fill("[name=words]", words)
            assert page.locator(".matrix tbody:visible").count() == count, words


@pytest.mark.slow
def test_save_gives_the_files_of_the_figures_option(folder):
    saved = {}
    with opened(folder / "report.html") as page:
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        for button in page.get_by_role("button", name="Save").element_handles():
            with page.expect_download() as download:
                button.click()
            assert download.value.suggested_filename not in saved
            saved[download.value.suggested_filename] = download.value.path().read_bytes()
    assert saved == {file.name: file.read_bytes() for file in (folder / "figures").glob("*.svg")}
    for kind in ("time-on-the-cpu", "by-rank", "overhead", "flame-graph", "placement", "cores-time-goes"):
        assert any(kind in name for name in saved), kind
    assert "".join(KERNEL.format("TagForce").split()) in words_in(saved["app-time-on-the-cpu.svg"])
    assert "".join(flag_sets()[2].split()) in words_in(saved["app-time-by-flags.svg"])


@pytest.mark.slow
def test_a_copied_table_has_whole_values(folder):
    with opened(folder / "report.html") as page:
        rows = copied(page, page.locator(".card", has=page.locator(".matrix")))
    assert {row[0] for row in rows[1:]} == {f"'{flags}" for flags in flag_sets()}


@pytest.mark.slow
def test_a_ranking_of_500_is_copied_whole_and_plain(study):
    made = study(baseline={"name": "n2"})
    for n in range(1, 501):
        made.case(around(n, 3), "wrong" if n == 7 else "passed", name=f"n{n}")
    report.write(made.results())
    with opened(made.folder / "report.html") as page:
        header, *rows = copied(page, page.locator(".card", has=page.locator(".ranking")))
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert [row["Case"] for row in rows] == [f"name=n{n}" for n in (*range(1, 7), *range(8, 501), 7)]
    assert [rows[0][name] for name in ("Rank", "Median", "Speed-up", "Notes")] == ["1", "1", "2", "best"]
    assert (rows[-1]["Rank"], rows[-1]["Notes"]) == ("", "wrong")


@pytest.mark.slow
def test_a_phone_shows_intervals_and_whole_numbers(folder):
    with opened(folder / "report.html") as page:
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.locator("td.interval").first.is_visible()
        assert page.evaluate(SPLIT_NUMBERS) == []


@pytest.mark.slow
def test_a_link_takes_the_focus_along_and_a_command_names_its_folder(folder):
    with opened(folder / "report.html") as page:
        page.locator("nav a[href='#cases']").press("Enter")
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.name") == "words"
        page.locator(".cause summary").first.click()
        assert start_folder() in page.locator("dd", has_text="perfstudy run").first.inner_text()


@pytest.mark.slow
def test_print_has_each_profile_and_the_key(folder):
    with opened(folder / "report.html") as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator(".flame:visible").count() == 3
        key = page.locator("#key").inner_text()
        assert all(whole in key for whole in (*flag_sets(), KERNEL.format("TagForce")))


@pytest.mark.slow
def test_exports_say_to_which_cases_they_are_narrowed(project):
    results = with_long_names(project.results).results()
    report.write(results, Options(only={"size": ["4096"]}, **FOR_PAPER))
    assert all("onlysize=4096" in words_in(file.read_text()) for file in results.folder.glob("figures/*.svg"))
    assert "Only the cases with size=4096." in (results.folder / "tables/app-time.tex").read_text()


@pytest.mark.slow
def test_figures_that_are_not_written_are_counted(project, monkeypatch):
    monkeypatch.setattr(figures, "MOST_FILES", 1)
    said = report.write(examples.tuning(project.results), Options(figures=("svg",)))
    assert re.search(r"lacks \d+ more figures", said[-1])


def awkward(study):
    name = "the_time_of_the_outer_loop_without_its_setup_or_its_output_as_rank_zero_sees_it"
    made = study(metrics={name: {"pattern": r"^result: (\S+)", "unit": "s"}}, baseline={"mode": "W" * 30})
    for case in grid(mode=["W" * 30, "日本語", FLAGS.format("a_b")], ranks=[1, 2, 4]):
        made.case(around(0.001234 * (1 + case["ranks"] / 100)), **case)
    made.rules("heat")
    for case in grid(x=[1, 2, 3, 4], tolerance=["0.000000000001", "0.0000001", "0.1"]):
        made.case([case["x"]], **case)
    made.rules("points")
    for case in grid(flags=flag_sets(), input=[KERNEL.format("A"), KERNEL.format("B")]):
        made.case([1 + len(case["flags"])], **case)
    return made.results()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Glyph")
def test_no_text_of_a_figure_is_cut_or_overprinted(study):
    drawings = figures.figures_of(Analysis(awkward(study)))["sweeps"]
    assert len(drawings) >= 3
    for drawing in drawings:
        axes = drawing["axes"]
        for prepare in (str, drawing["file"]):  # as on the page, and as a file
            prepare()
            axes.figure.set_dpi(400)
            FigureCanvasAgg(axes.figure).draw()
            low, high = sorted(axes.get_ylim())
            ticks = [each for each in axes.get_yticklabels() if low <= each.get_position()[1] <= high]
            texts = [*ticks, axes.xaxis.label, axes.yaxis.label, *axes.figure.texts]
            texts += (text for legend in axes.figure.legends for text in legend.findobj(Text))
            boxes = {text: text.get_window_extent() for text in texts if text.get_text()}
            for text, box in boxes.items():
                assert all(axes.figure.bbox.padded(1).contains(*corner) for corner in box.corners()), text
                assert box.count_overlaps(list(boxes.values())) == 1, text


@pytest.mark.slow
def test_latex_tables_keep_within_the_page(study, folder, tmp_path):
    pdflatex, tables = require("pdflatex", "texlive-latex-base"), [*folder.glob("tables/*.tex")]
    long = MadeUpStudy(tmp_path / "c")
    for size in range(1, 91):
        long.case([size], size=size)
    others = examples.failures(tmp_path / "a"), examples.scaling(tmp_path / "b"), long.results()
    for results in (awkward(study), *others):
        report.write(results, Options(latex=True))
        tables += results.folder.glob("tables/*.tex")
    body = "".join(f"\\input{{{table}}}\n\n\\clearpage\n" for table in tables)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[11pt]{{article}}\begin{{document}}{body}\end{{document}}"
    )
    command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False
    )
    assert done.returncode == 0, done.stdout
    assert re.findall(r"Overfull \\[hv]box.*\n.*", done.stdout) == []


@pytest.mark.slow
def test_a_latex_table_has_its_key(folder):
    text = (folder / "tables/baselines.tex").read_text()
    assert all(flags in text for flags in flag_sets()[1:])


@pytest.mark.slow
def test_a_latex_ranking_says_what_its_cases_share(folder):
    for size in (4096, 16384):
        assert f"With size={size}." in (folder / f"tables/app-time-size-{size}.tex").read_text()


@pytest.mark.slow
def test_a_function_has_one_number_in_all_flame_graphs(study):
    made, names = study(), [KERNEL.format(tag) for tag in ("TagForce", "TagEnergy")]
    for size, order in enumerate((names, names[::-1])):
        stacks = {f"main;{order[0]}": 2, f"main;{order[1]}": 1, "main;rest": 20}
        made.case([1], size=size).case([1], tool="perf", profile=examples.profile_of(stacks), size=size)
    report.write(made.results(), Options(figures=("svg",)))
    keys = [words_in(file.read_text()).split("•")[1:] for file in made.folder.glob("figures/*flame*.svg")]
    assert len(keys) == 2 and len(keys[0]) >= 2 and sorted(keys[0]) == sorted(keys[1])


def test_exports_that_a_run_has_outdated_are_named_and_kept(study):
    made = study().case(around(1), size=1).case(around(2), size=2)
    report.write(made.results(), Options(latex=True))
    before = (made.folder / "tables/app-time.tex").read_text()
    assert "tables/" not in " ".join(report.write(made.results()))
    assert "tables/ still shows the earlier" in report.write(made.case(around(0.5), size=3).results())[-1]
    assert (made.folder / "tables/app-time.tex").read_text() == before
