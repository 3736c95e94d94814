"""What `status` and the progress display say while a campaign is under way."""

import io
import json
import socket
import time
from pathlib import Path

import pytest

from perfstudy.campaign.progress import Bar, Lines, Records
from perfstudy.store.spending import Outlook, RunningStep
from support.project import wait_for

UNTIL_GO = "bash -c 'until [[ -e $TRACE.go ]]; do sleep 0.05; done'"
LONG_BUILD = Outlook(
    running=[RunningStep(step="build of app", seconds=125, log="/r/log")], spent=2, expected=3
)
LINES = [
    "Running for 0:02:05: build of app; its log is /r/log",
    "Node-hours: 2.00 spent, and about 3.00 to go.",
]


def status(project):
    return project.perfstudy("status", "s.yaml", "--json", code=None).json()


@pytest.mark.slow
def test_status_gives_a_running_build_with_its_time_and_log(project):
    application = {"name": "app", "build": f"echo compiling; echo >> $TRACE; {UNTIL_GO}", "run": "true"}
    project.write("s.yaml", {"application": application})
    project.start("run", "s.yaml")
    wait_for(project.trace)
    time.sleep(0.3)
    now = status(project)
    (build,) = now["running"]
    assert build["step"] == "build of app" and build["seconds"] >= 0.3
    assert "compiling" in Path(build["log"]).read_text()
    assert now["node_hours"] == {"spent": 0, "expected": None}
    assert f"build of app; its log is {build['log']}" in project.perfstudy("status", "s.yaml").out


@pytest.mark.slow
def test_the_first_result_gives_an_estimate_of_what_remains(project, slurm):
    finish = f"echo >> $TRACE; (($(wc -l < $TRACE) < 2)) || {UNTIL_GO}"
    keys = {"machines": slurm.machine(), "sweep": {"nodes": 2, "ranks": 2}, "repeats": 101}
    project.write("s.yaml", {"application": {"name": "app", "run": "sleep 1", "finish": finish}, **keys})
    project.start("run", "s.yaml")
    wait_for(lambda: len(project.trace()) == 2)
    now = status(project)
    assert [each["step"] for each in now["running"]] == ["app repeat 2"]
    assert now["node_hours"]["spent"] * 3600 > 4
    assert 150 < now["node_hours"]["expected"] * 3600 < 600


@pytest.mark.slow
def test_a_step_that_was_killed_outright_does_not_count_as_running(project):
    project.write("s.yaml", {"application": {"name": "app", "prepare": "echo >> $TRACE", "run": UNTIL_GO}})
    project.start("run", "s.yaml")
    wait_for(project.trace)
    project.close()
    assert status(project)["running"] == []


def test_plain_lines_tell_of_a_long_step_and_do_not_repeat_themselves():
    shown = io.StringIO()
    lines = Lines(shown)
    lines.foresee(Outlook(running=[RunningStep(step="run", seconds=1, log="log")], spent=1))
    for _ in range(2):
        lines.foresee(LONG_BUILD)
    assert shown.getvalue().splitlines() == LINES


def test_an_outlook_reaches_the_laptop_through_the_records():
    sent, shown = io.StringIO(), io.StringIO()
    Records(sent).foresee(LONG_BUILD)
    Lines(shown).relay("far", json.loads(sent.getvalue()))
    assert shown.getvalue().splitlines() == [f"far: {line}" for line in LINES]


def test_the_bar_has_the_outlook_under_it(capsys):
    bar = Bar()
    bar.foresee(LONG_BUILD)
    bar._bar.console.print(bar._bar.get_renderable())
    assert capsys.readouterr().out.splitlines()[-2:] == LINES


@pytest.mark.slow
def test_status_gives_an_environment_that_is_being_created_before_any_run_is_planned(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        channel = f"http://127.0.0.1:{silent.getsockname()[1]}/channel"
        project.write("slow.yaml", {"channels": [channel], "dependencies": ["tzdata"]})
        project.write("s.yaml", {"application": {"name": "app", "conda": "slow.yaml", "run": "true"}})
        project.env["XDG_CACHE_HOME"] = str(project.folder / "cache")
        project.start("run", "s.yaml")
        (running,) = wait_for(lambda: status(project)["running"])
    assert running["step"] == "creation of slow"


@pytest.mark.slow
def test_status_finds_a_study_under_the_name_that_set_gives_it(project):
    project.write("s.yaml", {"application": {"name": "app", "run": "false"}, "repeats": 1})
    project.perfstudy("run", "s.yaml", "--set", "name=other", code=1)
    assert "1 failed" in project.perfstudy("status", "s.yaml", "--set", "name=other", code=1).out
