"""Each command that goes on by itself, with real processes."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from support import history
from support.history import APPLICATION, TOOL
from support.project import BIN, wait_for

pytestmark = pytest.mark.slow

NOISY = 'echo $k >> $TRACE; echo "time $((k + $(grep -cx $k $TRACE) % 3 * 2))"'


def racing(project, **keys):
    application = {"name": "app", "parameters": {"k": 1}, "prepare": NOISY, "run": "true"}
    application["metrics"] = APPLICATION["metrics"]
    repeats = {"min": 3, "max": 30, "until": "winner"}
    project.write(
        "s.yaml", {"application": application, "sweep": {"k": [20, 23, 90]}, "repeats": repeats, **keys}
    )


def test_only_contenders_are_repeated_and_a_kill_repeats_no_run(project, command):
    racing(project)
    assert command("plan", "s.yaml", "--json").json()["runs"]["new"] == 90
    driver = project.start("run", "s.yaml")
    wait_for(lambda: len(project.trace()) > 10)
    driver.kill()
    assert "k=20 is the best" in project.perfstudy("run", "s.yaml").out
    counts = Counter(project.trace())
    assert counts["90"] == 3 and 3 < counts["20"] == counts["23"] < 30
    assert project.statuses() == {"passed": counts.total()}
    assert command("plan", "s.yaml", "--json").json()["runs"] == {"new": 0, "done": counts.total()}


def test_plain_snakemake_says_that_another_round_remains(project, command):
    racing(project)
    done = project.call([BIN / "perfstudy", "run", "s.yaml", "--", "--quiet"], code=1)
    assert "Another round remains" in done.out
    assert "9 passed, 6 pending" in command("status", "s.yaml").out


def test_a_search_of_millions_keeps_to_its_budget_and_measures_its_leaders_again(project, command):
    bowl = "echo $x $y $z >> $TRACE; ((x % 7)); echo time $((100 + (x - 60) ** 2 + (y - 90) ** 2 / 4))"
    application = {"name": "app", "parameters": dict.fromkeys("xyz", 1), "prepare": bowl, "run": "true"}
    application["metrics"] = APPLICATION["metrics"]
    sweep = {name: {"from": 1, "to": 200} for name in "xyz"}
    keys = {"sweep": sweep, "where": "x < y", "repeats": 1, "search": {"budget": 40, "wave": 10}}
    project.write("s.yaml", {"application": application, **keys})
    most = command("plan", "s.yaml", "--json").json()["runs"]["new"]
    said = project.perfstudy("run", "s.yaml", code=1).out
    tried = Counter(project.trace(clear=True))
    assert len(tried) == 40 and sorted(tried.values())[-5:] == [6] * 5 and tried.total() <= most
    assert all(int(x) < int(y) for x, y, _ in map(str.split, tried))
    assert "tried 40 of 8,000,000 combinations" in said and "Measured again 5 times" in said
    assert min(float(row["median"]) for row in project.rows("summary") if row["metric"] == "time") < 200
    assert "best so far" in (project.results / "s/report.html").read_text()
    project.perfstudy("run", "s.yaml", code=1)
    assert project.trace() == []


def test_the_gate_measures_the_working_tree_in_pairs_and_never_reuses_a_timing(project):
    history.commit(project, "old", 10)
    history.edit(project, "new", 13)
    project.write("s.yaml", {"application": APPLICATION, "tools": TOOL})
    said = project.perfstudy("gate", "s.yaml", "--against", "main", code=1).out
    assert "`solve (a.py)` grew from 10.0 to 13.0 s" in said and "1 comparison: 1 slower" in said
    order = project.trace(clear=True)
    assert len(order) == 14 and all({*order[n : n + 2]} == {"old", "new"} for n in range(0, 14, 2))
    assert history.git(project, "status", "--short") == "M src/app"
    assert "| +30 % |" in (project.results / "s-gate/summary.md").read_text()
    assert ElementTree.parse(project.results / "s-gate/junit.xml").getroot().get("failures") == "1"
    assert not (project.results / "s").exists()

    (case,) = project.perfstudy("gate", "s.yaml", "--against", "main", "--threshold", "40%", "--json").json()[
        "cases"
    ]
    assert (case["verdict"], case["pairs"], round(case["ratio"], 1)) == ("same", 6, 1.3)
    assert len(project.trace()) == 12
    history.edit(project, "new", 5, answer="(")
    assert (
        "app is broken: blocked: build of"
        in project.perfstudy("gate", "s.yaml", "--against", "main", code=1).out
    )


def test_bisect_steps_over_broken_commits_and_names_the_culprit(project):
    steps = [
        (10, "right"),
        (10, "right"),
        (10, "("),
        (10, "wrong"),
        (10, "right"),
        (13, "right"),
        (13, "right"),
    ]
    commits = [history.commit(project, f"v{n}", *step) for n, step in enumerate(steps)]
    project.write(
        "s.yaml",
        {
            "application": APPLICATION
            | {"source": {"git": "repo"}, "build": "sh -n $source/src/app && cp $source/src/app ."},
            "tools": TOOL,
        },
    )
    said = project.perfstudy("bisect", "s.yaml", "--good", commits[0]).out
    assert f"{commits[5]} make v5" in said and f"Stepped over {commits[3][:12]}" in said
    assert "`solve (a.py)` grew" in said
    found = project.perfstudy("bisect", "s.yaml", "--good", "main~1", "--json").json()
    assert (found["commit"], found["candidates"]) == (None, [])


def test_steps_along_commits_and_along_campaigns(project, command):
    commits = [history.commit(project, f"v{n}", seconds) for n, seconds in enumerate([1, 10, 10, 15, 15, 8])]
    project.write(
        "s.yaml", {"application": APPLICATION, "sweep": {"rev": {"commits": f"{commits[0]}..main"}}}
    )
    said = project.perfstudy("run", "s.yaml").out
    assert [row["rev"] for row in project.rows("runs")][::3] == [commit[:12] for commit in commits[1:]]
    assert f"At {commits[3][:12]} (make v3), app is 1.50× slower" in said
    assert re.search(r"\(make v5\), app is 1\.8[78]× faster", said)  # the noise follows the order of the runs
    assert said.count("- At ") == 2

    project.write("t.yaml", {"application": APPLICATION})
    project.perfstudy("run", "t.yaml")
    project.perfstudy("run", "t.yaml")
    history.commit(project, "v6", 16)
    project.env["OMP_PROC_BIND"] = "true"
    assert "coincides with new conditions: variable OMP_PROC_BIND" in project.perfstudy("run", "t.yaml").out
    command("clean", "--yes")
    assert [row["median"] for row in project.rows("history", "t") if row["metric"] == "time"] == [
        "8.01",
        "16.01",
    ]
    (change,) = command("history", "t.yaml", "--json").json()["changes"]
    assert (change["before"], change["after"], change["worse"]) == (8.01, 16.01, True)
    assert "▄█" in command("history", "t").out.replace("▅", "▄")
