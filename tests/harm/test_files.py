"""We remove or overwrite only what we made."""

import csv

import pytest

pytestmark = pytest.mark.slow

STUDY = """
    application:
      name: app
      parameters: {size: 1}
      run: 'echo v: $size'
      finish: echo >>$TRACE
      metrics: {v: {pattern: 'v: (\\S+)', better: lower}}
    repeats: 1
"""


@pytest.fixture
def study(project):
    return project.write("s.yaml", STUDY)


@pytest.mark.parametrize("name", ["s/summary.md", "s/runs.csv", "s/steps/passed", "store/prices.csv"])
def test_a_name_that_is_taken_stops_the_study_before_it_runs(project, study, name):
    mine = project.write(f"results/{name}", "mine")
    said = project.perfstudy("run", study, code=2).err
    assert "needs its name" in said and "--results" in said
    assert mine.read_text() == "mine" and not project.trace()


def test_plain_snakemake_deletes_no_file_that_is_named_like_an_output(project, study):
    mine = project.write("results/s/summary.md", "mine")
    project.perfstudy("run", study, "--", "--quiet", code=2)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("flags", [[], ["--", "--quiet"]], ids=["perfstudy", "snakemake"])
def test_an_edited_report_is_kept(project, study, flags):
    project.perfstudy("run", study)
    project.write("results/s/summary.md", "my conclusions")
    project.perfstudy("run", study, "--set", "size=2", *flags)
    (kept,) = project.results.glob("s/summary.edited-*.md")
    assert kept.read_text() == "my conclusions"
    assert "my conclusions" not in (project.results / "s/summary.md").read_text()


def test_clean_keeps_a_step_with_a_file_that_it_did_not_write(project, study):
    for size in (7, 8, 9):
        project.perfstudy("run", study, "--set", f"size={size}")
    (run,) = [log.parent for log in project.results.glob("store/local/runs/*/log") if "7" in log.read_text()]
    (run / "work/plot.pdf").write_text("mine")
    said = project.perfstudy("clean", "--yes").out
    assert "did not write work/plot.pdf" in said and "No study uses 1 run," in said
    assert (run / "work/plot.pdf").exists()


def test_clean_keeps_what_a_moved_study_may_name(project, study):
    project.perfstudy("run", study)
    project.perfstudy("run", study, "--set", "size=9")
    study.rename(project.folder / "moved.yaml")
    project.perfstudy("clean", "--yes")
    assert len([*project.results.glob("store/local/runs/*")]) == 2


EDITS = {
    "a title": lambda text: f"Kept by Ana\n\n{text}",
    "a column": lambda text: text.replace("\n", ",remark\n", 1).replace('}"\n', '}",new BIOS\n', 1),
    "a note without a heading": lambda text: text.replace('}"\n', '}",,new BIOS\n', 1),
    "a note below": lambda text: f"{text}\nfans replaced",
    "a spreadsheet": lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_the_history_is_only_appended_to(project, study, edit):
    project.perfstudy("run", study)
    file = project.results / "s/history.csv"
    edited = edit(file.read_text()).encode() + "\nété\n".encode("latin-1")
    file.write_bytes(edited)
    project.edit("s.yaml", "v: $size", "v: 2")
    project.perfstudy("run", study)
    assert file.read_bytes().startswith(edited)
    assert project.perfstudy("history", study).out.splitlines()[1].split()[1:4] == ["v", "1.00", "2.00"]


def test_a_new_variable_adds_a_heading_after_the_notes(project, study):
    project.perfstudy("run", study)
    file = project.results / "s/history.csv"
    file.write_text(EDITS["a note without a heading"](file.read_text()))
    rows = file.read_text().partition("\n")[2]
    project.edit("s.yaml", "{size: 1}", "{size: 1, block: 8}")
    project.perfstudy("run", study)
    assert rows in file.read_text()
    with file.open() as lines:
        assert [row["block.variable"] for row in csv.DictReader(lines)] == [None, None, "8", "8"]


def test_a_history_that_cannot_be_read_costs_no_report_and_no_rows(project, study):
    project.perfstudy("run", study)
    file = project.results / "s/history.csv"
    text = file.read_text()
    file.write_text(text, encoding="utf-16")
    assert "history.csv" in project.perfstudy("run", study, "--set", "size=2").err
    assert file.read_text("utf-16") == text and project.rows("summary")[0]["median"] == "2"
    file.write_text(text)
    project.perfstudy("run", study, "--set", "size=2")
    assert [row["median"] for row in project.rows("history") if row["metric"] == "v"] == ["1", "2"]


@pytest.mark.parametrize(
    ("template", "name"),
    [("{{ mesh | replace('.msh', '.out') }}", "wing.out"), ("{{ source.split('/')[-2][:3] }}", "app")],
)
def test_a_filter_sees_the_real_path(project, template, name):
    project.write("wing.msh", "")
    project.write("deck.j2", template)
    keys = {"source": {"path": "wing.msh"}, "files": {"mesh": "wing.msh"}, "templates": {"deck": "deck.j2"}}
    project.write("s.yaml", {"application": {"name": "app", "run": "cat deck", **keys}, "repeats": 1})
    project.perfstudy("run", "s.yaml")
    (log,) = project.results.glob("store/local/runs/*/log")
    assert log.read_text().strip().removeprefix(f"{project.folder}/") == name
