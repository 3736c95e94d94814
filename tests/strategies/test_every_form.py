"""A cost that doubles is reported by every command that compares, in every form that a metric can take."""

import re
import shutil
from dataclasses import dataclass, field

import pytest

from support.history import git
from support.project import Project

pytestmark = pytest.mark.slow

# It prints a file of the source, with up to 1 % of noise that the number of earlier runs seeds.
# A host with the file `changed` prints the changed one, whatever the source says.
PROGRAM = """#!/bin/sh
echo >> "$TRACE"
file=${0%/*}/output
[ -e "$TRACE.changed" ] && file=$TRACE.changed
awk -v seed="$(wc -l < "$TRACE")" 'BEGIN { srand(seed) } { $2 *= 1 + rand() / 100; print }' "$file"
"""
NUMBER = {"pattern": r"^t (\S+)", "unit": "ms"}
SERIES = {"pattern": r"^(?P<name>\w+) (?P<value>\S+)", "by": "name", "unit": "ms"}
WITH_UNIT = {"pattern": r"^t (?P<value>\S+) (?P<unit>\S+)", "unit_from": "unit", "unit": "ms"}


@dataclass(frozen=True)
class Form:
    metrics: dict
    before: str
    after: str
    name: str  # of the number that is to be reported
    is_lost: bool = False  # then its cost cannot be known
    later_metrics: dict = field(default_factory=dict)  # if the study changes with the program


FORMS = {
    "number": Form({"t": NUMBER}, "t 10", "t 20", "t"),
    "series": Form({"t": SERIES}, "sort 10\nhash 5", "sort 10\nhash 10", "hash"),
    "rate": Form({"bw": NUMBER | {"unit": "GB/s"}}, "t 10", "t 5", "bw"),
    "changed unit": Form(
        {"t": WITH_UNIT}, "t 900 ms", "t 1.8 s", "t", False, {"t": WITH_UNIT | {"unit": "s"}}
    ),
    "lost": Form(
        {"t": NUMBER, "io": {"pattern": r"^io (\S+)", "unit": "s", "better": "lower"}},
        "t 10\nio 5",
        "t 10",
        "io",
        is_lost=True,
    ),
    "renamed": Form({"t": SERIES}, "sort 10\nhash 5", "sort 10\nhash2 10", "hash", is_lost=True),
}


def commit(project, output, metrics):
    project.write("repo/output", f"{output}\n")
    git(project, "add", ".")
    git(project, "commit", "--allow-empty", "-m", "a change")
    application = {"name": "app", "source": {"path": "repo"}, "run": "$source/program", "metrics": metrics}
    project.write("s.yaml", {"application": application, "repeats": 4})
    return git(project, "rev-parse", "HEAD")


@pytest.fixture(scope="module", params=FORMS)
def story(request, tmp_path_factory):
    """A project whose second of three commits doubles a cost, with results from before and after."""
    form, project = FORMS[request.param], Project(tmp_path_factory.mktemp("form"))
    project.write("repo/program", PROGRAM)
    git(project, "init", "--initial-branch=main")
    commit(project, form.before, form.metrics)
    project.perfstudy("run", "s.yaml")
    project.perfstudy("bundle", "s.yaml", "before.bundle")
    shutil.copytree(project.results / "s", project.folder / "before")
    culprit, _ = (commit(project, form.after, form.later_metrics or form.metrics) for _ in range(2))
    project.perfstudy("run", "s.yaml", code=None)
    yield project, form, culprit
    project.close()


def test_gate(story):
    project, form, _ = story
    cases = project.perfstudy("gate", "s.yaml", "--against", "main~2", "--json", code=1).json()["cases"]
    (found,) = (each for each in cases if each["verdict"] not in ("same", "new"))
    assert found["metric"].endswith(form.name)
    expected = ("lost", None) if form.is_lost else ("slower", pytest.approx(2, rel=0.02))
    assert (found["verdict"], found["ratio"]) == expected


def test_compare(story):
    project, form, _ = story
    done = project.perfstudy("compare", "before", "results/s", "--json", "--fail-on-regression", code=1)
    (found,) = (each for each in done.json()["cases"] if each["regression"])
    assert (found["at"] or found["metric"], found["verdict"]) == (
        form.name,
        "lost" if form.is_lost else "worse",
    )
    assert form.is_lost or max(found["ratio"], 1 / found["ratio"]) == pytest.approx(2, rel=0.02)


def test_history(story):
    project, form, _ = story
    said = project.perfstudy("history", "s.yaml").out
    if form.is_lost:
        assert re.search(
            rf"{form.name} of app is missing|did not pass in 1 campaign, last at .*: unreadable", said
        )
    else:
        assert re.search(rf"app is (1\.9|2\.0)\d× slower: its (t at )?{form.name} goes", said)


def test_bisect(story):
    project, _, culprit = story
    assert project.perfstudy("bisect", "s.yaml", "--good", "main~2", "--json").json()["commit"] == culprit


def test_reproduce(story):
    project, form, _ = story
    changed = project.write("trace.changed", f"{form.after}\n")
    said = project.perfstudy("reproduce", "before.bundle", "--yes", "--results", "again", code=None).out
    changed.unlink()
    assert re.search(rf"^app +(t at name=)?{form.name} .* DIFFERS", said, re.MULTILINE)
