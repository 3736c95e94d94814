"""Input decks, shared builds, warm-ups and runs side by side."""

import pytest

from perfstudy.batch.packing import BatchStep, Shape, pack
from perfstudy.spec.cores import host_cores
from perfstudy.spec.machine import Scheduler
from support import require

TOOLCHAINS = {"name": "desk", "toolchains": {"a": {"env": {"WHO": "a"}}, "b": {"env": {"WHO": "b"}}}}
DECK = "n = {{ size * 2 }}, {{ size / 2 }}, {{ text }}\r\nmesh = {{ mesh_prefix }}/mesh\r\n"
DECK += "{% if flag %}on{% endif %}"


@pytest.mark.slow
def test_a_deck_is_filled_for_each_case_and_a_shared_mesh_is_made_once(project, command):
    mesh = {"name": "mesh", "shared": True, "build": "echo made by $WHO | tee -a $TRACE > $prefix/mesh"}
    text = "it's $HOME `id` {{ x }}"
    application = {"name": "app", "needs": mesh, "parameters": {"size": 4, "flag": "no", "text": text}}
    application |= {
        "templates": {"in/deck": "deck.j2"},
        "run": "cat in/deck $(sed -n 's/^mesh = //p' in/deck)",
    }
    project.write("deck.j2", DECK)
    study = {
        "application": application,
        "machines": TOOLCHAINS,
        "sweep": {"toolchain": ["a", "b"]},
        "repeats": 1,
    }
    project.write("s.yaml", study)
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["made by a"]
    for row in project.rows("runs"):
        first, _, last, _ = (project.results / row["folder"] / "log").read_text().split("\n", 3)
        assert (first, last) == (f"n = 8, 2, {text}", "made by a")
    project.call([require("shellcheck", "shellcheck"), *project.results.glob("store/*/runs/*/*.sh")])
    for change, new_runs in [("{# a remark #}", 0), ("more", 2)]:
        project.write("deck.j2", DECK + change)
        assert command("plan", "s.yaml", "--json").json()["runs"]["new"] == new_runs


@pytest.mark.parametrize(
    ("deck", "words"),
    [
        (
            "one\n{{ sizes }}",
            "deck.j2:2: the template cannot be filled: 'sizes' is undefined. Did you mean \"size\"?",
        ),
        ("one\ntwo\n{% if %}", "deck.j2:3: this is not valid Jinja2"),
        ("{{ size / 0 }}", "deck.j2:1: the template cannot be filled: division by zero"),
        ("{% include 'other.j2' %}", "there is no template"),
    ],
)
def test_a_mistake_in_a_template_has_its_line(project, command, deck, words):
    project.write("deck.j2", deck)
    application = {"name": "app", "parameters": {"size": 1}, "templates": {"deck": "deck.j2"}, "run": "true"}
    project.write("s.yaml", {"application": application})
    assert words in command("plan", "s.yaml", code=2).err


@pytest.mark.slow
def test_a_case_warms_up_once_with_a_time_limit_for_each_start_and_outside_its_figures(project):
    project.write(
        "app",
        '#!/bin/sh\necho start >> $TRACE; n=$(wc -l < $TRACE); [ $n -gt 2 ] || sleep 1.7; echo "n $n"\n',
    )
    application = {
        "name": "app",
        "run": str(project.folder / "app"),
        "metrics": {"start": {"pattern": r"n (\d+)"}},
    }
    project.write("s.yaml", {"application": application, "warmup": 2, "repeats": 2, "time_limit": "3s"})
    project.perfstudy("run", "s.yaml")
    assert [row["start"] for row in project.rows("runs")] == ["3", "4"]
    assert all(float(row["wall_time"]) < 1.7 for row in project.rows("runs"))
    project.call([require("shellcheck", "shellcheck"), *project.results.glob("store/*/runs/*/*.sh")])


def test_a_job_has_time_for_each_cases_warm_up_once():
    steps = [BatchStep("", "", Shape(), 600, (n, ""), case, 300) for n, case in enumerate("abaabb")]
    jobs = pack(Scheduler(kind="slurm", pack_time=3600), steps)
    assert [job.seconds for job in jobs] == [2 * 600 + 4 * 300 + 60]


@pytest.mark.slow
def test_concurrent_runs_overlap_on_cores_of_their_own_and_that_is_a_condition(project):
    if len(host_cores()) < 2:
        pytest.skip("this host has one core")
    # Each waits for the other, so they end only if they overlap.
    project.write(
        "app",
        "#!/bin/sh\ngrep Cpus_allowed: /proc/self/status >> $TRACE\n"
        "while [ $(wc -l < $TRACE) -lt 2 ]; do sleep 0.05; done\n",
    )
    application = {"name": "app", "parameters": {"k": 1}, "run": str(project.folder / "app")}
    study = {"application": application, "sweep": {"k": [1, 2]}, "repeats": 1, "time_limit": "20s"}
    project.write("s.yaml", study | {"concurrent": True})
    assert "`concurrent` was on for 2 runs" in project.perfstudy("run", "s.yaml").out
    first, second = (int(line.split()[1].replace(",", ""), 16) for line in project.trace())
    assert not first & second
    project.write("s.yaml", study)
    assert "`concurrent` (then true, now false)" in project.perfstudy("check", "s.yaml").out
