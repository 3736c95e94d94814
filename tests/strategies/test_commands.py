"""Each command that goes on by itself, with real processes."""

import re
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest

from support import history
from support.history import APPLICATION, TOOL
from support.project import BIN, Project, wait_for

pytestmark = pytest.mark.slow

NOISY = 'echo $k >> $TRACE; echo "time $((k + $(grep -cx $k $TRACE) % 3 * 2))"'
# Runs perfstudy, and prints how often it judged a log and whether it imported pandas.
WATCHED = """
import atexit, sys
from perfstudy import cli
from perfstudy.results import judge

calls, judge_output = [], judge.judge_output
judge.judge_output = lambda *arguments: calls.append(1) or judge_output(*arguments)
atexit.register(lambda: print(len(calls), "pandas" in sys.modules))
cli.main()
"""


def racing(project):
    application = {"name": "app", "parameters": {"k": 1}, "prepare": NOISY, "run": "true"}
    application["metrics"] = APPLICATION["metrics"]
    repeats = {"min": 3, "max": 30, "until": "winner"}
    project.write("s.yaml", {"application": application, "sweep": {"k": [20, 23, 90]}, "repeats": repeats})


def watched(project, command):
    logs, has_pandas = project.call([sys.executable, "-c", WATCHED, command, "s.yaml"]).out.split()[-2:]
    return int(logs), has_pandas == "True"


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    """Makes a project for tests that look at the outcome of one command."""
    made = []
    yield lambda: made.append(Project(tmp_path_factory.mktemp("shared"))) or made[-1]
    for project in made:
        project.close()


@pytest.fixture(scope="module")
def race(shared_project):
    """A finished race, and the number of logs that its command judged."""
    racing(project := shared_project())
    return project, watched(project, "run")[0]


def test_plan_gives_the_most_that_a_race_can_take(project, command):
    racing(project)
    assert command("plan", "s.yaml", "--json").json()["runs"]["new"] == 90


def test_only_contenders_are_repeated(race):
    counts = Counter(race[0].trace())
    assert counts["90"] == 3 and 3 < counts["20"] == counts["23"] < 30


def test_each_log_is_judged_once_over_all_rounds(race):
    project, judged = race
    assert judged == len(project.trace())


@pytest.mark.parametrize("command", ["run", "status", "plan"])
def test_with_nothing_to_do_each_log_is_judged_once_without_pandas(race, command):
    assert watched(race[0], command) == (len(race[0].trace()), False)


def test_a_kill_repeats_no_run(project, command):
    racing(project)
    driver = project.start("run", "s.yaml")
    wait_for(lambda: len(project.trace()) > 10)
    driver.kill()
    assert "k=20 is the best" in project.perfstudy("run", "s.yaml").out
    runs = len(project.trace())
    assert project.statuses() == {"passed": runs}
    assert command("plan", "s.yaml", "--json").json()["runs"] == {"new": 0, "done": runs}


def test_plain_snakemake_says_that_another_round_remains(project, command):
    racing(project)
    done = project.call([BIN / "perfstudy", "run", "s.yaml", "--", "--quiet"], code=1)
    assert "Another round remains" in done.out
    assert "9 passed, 6 pending" in command("status", "s.yaml").out


@pytest.fixture(scope="module")
def search(shared_project):
    """A finished search of millions of cases, the runs that were planned at most, and what it said."""
    bowl = "echo $x $y $z >> $TRACE; ((x % 7)); echo time $((100 + (x - 60) ** 2 + (y - 90) ** 2 / 4))"
    application = {"name": "app", "parameters": dict.fromkeys("xyz", 1), "prepare": bowl, "run": "true"}
    application["metrics"] = APPLICATION["metrics"]
    sweep = {name: {"from": 1, "to": 200} for name in "xyz"}
    keys = {"sweep": sweep, "where": "x < y", "repeats": 1, "search": {"budget": 40, "wave": 10}}
    project = shared_project()
    project.write("s.yaml", {"application": application, **keys})
    most = project.perfstudy("plan", "s.yaml", "--json").json()["runs"]["new"]
    return project, most, project.perfstudy("run", "s.yaml", code=1).out


def test_a_search_keeps_to_its_budget(search):
    project, most, said = search
    assert len(set(project.trace())) == 40 and len(project.trace()) <= most
    assert "tried 40 of 8,000,000 combinations" in said


def test_a_search_tries_only_what_where_allows(search):
    assert all(int(x) < int(y) for x, y, _ in map(str.split, search[0].trace()))


def test_a_search_measures_its_leaders_again(search):
    project, _, said = search
    assert sorted(Counter(project.trace()).values())[-5:] == [6] * 5 and "Measured again 5 times" in said


def test_a_search_comes_near_the_bottom_of_a_bowl(search):
    assert min(float(row["median"]) for row in search[0].rows("summary") if row["metric"] == "time") < 200


def test_the_report_draws_a_search(search):
    assert "best so far" in (search[0].results / "s/report.html").read_text()


def test_a_search_tries_no_failed_case_again(search):
    project, before = search[0], search[0].trace()
    project.perfstudy("run", "s.yaml", code=1)
    assert project.trace() == before


def edited(project, seconds=13, answer="right", old_answer="right"):
    history.commit(project, "old", 10, old_answer)
    history.edit(project, "new", seconds, answer)
    project.write("s.yaml", {"application": APPLICATION, "tools": TOOL})


def gate(project, *options, code):
    return project.perfstudy("gate", "s.yaml", "--against", "main", *options, code=code)


@pytest.fixture(scope="module")
def failed_gate(shared_project):
    edited(project := shared_project())
    return project, gate(project, code=1).out


def test_the_gate_names_the_region_that_grew(failed_gate):
    _, said = failed_gate
    assert "`solve (a.py)` grew from 10.0 to 13.0 s" in said and "1 comparison: 1 slower" in said


def test_the_gate_measures_in_pairs(failed_gate):
    order = failed_gate[0].trace()
    assert len(order) == 14 and all({*order[n : n + 2]} == {"old", "new"} for n in range(0, 14, 2))


def test_the_gate_leaves_the_working_tree_and_the_studys_results_alone(failed_gate):
    project, _ = failed_gate
    assert history.git(project, "status", "--short") == "M src/app"
    assert not (project.results / "s").exists()


def test_the_gate_writes_files_for_a_pull_request(failed_gate):
    folder = failed_gate[0].results / "s-gate"
    assert "| +30 % |" in (folder / "summary.md").read_text()
    assert ElementTree.parse(folder / "junit.xml").getroot().get("failures") == "1"


def test_a_slowdown_under_the_threshold_is_the_same_on_new_timings_each_time(project):
    edited(project)
    for _ in range(2):
        (case,) = gate(project, "--threshold", "40%", "--json", code=0).json()["cases"]
        assert (case["verdict"], case["pairs"], round(case["ratio"], 1)) == ("same", 6, 1.3)
        assert len(project.trace(clear=True)) == 12


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({"answer": "("}, "app is broken: blocked: build of"),
        ({"old_answer": "("}, "app is unmeasured: the old revision is blocked: build of"),
    ],
)
def test_the_gate_blames_the_revision_that_does_not_build(project, answers, words):
    edited(project, **answers)
    assert words in gate(project, code=1).out


def with_commits(project, steps):
    commits = [history.commit(project, f"v{n}", *step) for n, step in enumerate(steps)]
    source = {"source": {"git": "repo"}, "build": "sh -n $source/src/app && cp $source/src/app ."}
    project.write("s.yaml", {"application": APPLICATION | source, "tools": TOOL})
    return commits


def test_bisect_finds_the_culprit_behind_broken_commits(project):
    commits = with_commits(project, [[10], [10], [10, "("], [10, "wrong"], [10], [13], [13]])
    said = project.perfstudy("bisect", "s.yaml", "--good", commits[0]).out
    assert f"{commits[5]} make v5" in said and f"Stepped over {commits[3][:12]}" in said
    assert "`solve (a.py)` grew" in said


def test_bisect_blames_nobody_if_the_ends_are_alike(project):
    with_commits(project, [[13], [13]])
    found = project.perfstudy("bisect", "s.yaml", "--good", "main~1", "--json").json()
    assert (found["commit"], found["candidates"]) == (None, [])


def test_steps_along_commits(project):
    commits = [history.commit(project, f"v{n}", seconds) for n, seconds in enumerate([1, 10, 10, 15, 15, 8])]
    sweep = {"rev": {"commits": f"{commits[0]}..main"}}
    project.write("s.yaml", {"application": APPLICATION, "sweep": sweep})
    said = project.perfstudy("run", "s.yaml").out
    assert [row["rev"] for row in project.rows("runs")][::3] == [commit[:12] for commit in commits[1:]]
    assert f"At {commits[3][:12]} (make v3), app is 1.50× slower" in said
    assert re.search(r"\(make v5\), app is 1\.8[78]× faster", said)  # the noise follows the order of the runs
    assert said.count("- At ") == 2


@pytest.fixture(scope="module")
def campaigns(shared_project):
    """A project after three campaigns and a `clean`, of which the second ran nothing; what the third said."""
    history.commit(project := shared_project(), "v1", 8)
    project.write("s.yaml", {"application": APPLICATION})
    project.perfstudy("run", "s.yaml")
    project.perfstudy("run", "s.yaml")
    history.commit(project, "v2", 16)
    project.env["OMP_PROC_BIND"] = "true"
    said = project.perfstudy("run", "s.yaml").out
    project.perfstudy("clean", "--yes")
    return project, said


def test_a_step_names_the_conditions_that_came_with_it(campaigns):
    assert "coincides with new conditions: variable OMP_PROC_BIND" in campaigns[1]


def test_the_history_has_each_campaign_that_ran_something(campaigns):
    rows = campaigns[0].rows("history")
    assert [row["median"] for row in rows if row["metric"] == "time"] == ["8.01", "16.01"]


def test_history_gives_the_step_as_json(campaigns):
    (change,) = campaigns[0].perfstudy("history", "s.yaml", "--json").json()["changes"]
    assert (change["before"], change["after"], change["worse"]) == (8.01, 16.01, True)


def test_history_draws_the_trend(campaigns):
    assert "▄█" in campaigns[0].perfstudy("history", "s").out.replace("▅", "▄")
