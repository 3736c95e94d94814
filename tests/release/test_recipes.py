"""The studies of docs/recipes.md, as they are printed there."""

import pytest

from support import OPEN_MPI, ROOT, code_blocks, containers
from support.examples import write_old_files
from support.project import BIN, as_a_user

pytestmark = pytest.mark.slow


def run(project, study, *settings, prefix=()):
    for _, text in code_blocks(ROOT / "docs" / "recipes.md"):
        project.write(text.split()[1], text)
    return project.call([*prefix, BIN / "perfstudy", "run", study, "--set=repeats=1", *settings]).out


def test_weak_scaling(project):
    assert "may keep a weak-scaling efficiency of" in run(project, "weak")
    assert [row["size"] for row in project.rows("runs", "weak")] == ["300", "424"]


def test_a_table(project):
    run(project, "table")
    assert [row["at"] for row in project.rows("series", "table") if row["metric"] == "rate"] == [
        "1",
        "4",
        "16",
    ]


def test_a_deck(project):
    run(project, "deck")
    logs = [(project.results / row["folder"] / "log").read_text() for row in project.rows("runs", "deck")]
    assert [log.split()[-1] for log in logs] == ["4000", "2000", "8000"]


def test_compilers_against_the_baselines_answer(project):
    run(project, "compilers")
    assert [row["status"] for row in project.rows("runs", "compilers")] == ["passed", "passed", "wrong"]


def test_old_logs_and_the_next_size(project):
    write_old_files(project)
    assert "A prediction, not a measurement" in run(project, "old")
    assert [(row["ranks"], row["predicted"]) for row in project.rows("predictions", "old")] == [
        ("4096", "2"),
        ("8192", "1"),
    ]
    assert project.rows("hotspots", "old")[0]["name"] == "solve"


def test_a_container(open_project):
    project = open_project
    project.call(["apptainer", "build", "solver.sif", containers.prepare(project, "box")])
    project.env |= OPEN_MPI | {"OMPI_MCA_btl_vader_single_copy_mechanism": "none"}
    run(project, "container", "--set=tools=[]", prefix=as_a_user(project))
    assert project.statuses("container") == {"passed": 1}
