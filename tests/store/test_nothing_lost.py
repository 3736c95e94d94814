"""No command, and no interruption, loses a result or leaves a process behind."""

import io
import os
import signal
import tarfile
import time

import pytest

from support.project import wait_for

pytestmark = pytest.mark.slow


def write_study(project, application, **keys):
    project.write(
        "s.yaml", {"application": {"name": "app", "run": "true", **application}, "repeats": 1, **keys}
    )


def test_a_trial_with_set_hides_and_endangers_nothing(project):
    write_study(project, {"parameters": {"k": 1}}, sweep={"k": [1, 2]}, repeats=2)
    project.perfstudy("run", "s.yaml")
    for k in (8, 9):
        project.perfstudy("run", "s.yaml", "--set", f"k=[1,{k}]", "--set", "repeats=1")
    assert "No study uses 1 run" in project.perfstudy("clean", "--yes").out
    project.perfstudy("report", "s.yaml")
    assert sorted(row["k"] for row in project.rows("runs")) == ["1", "1", "2", "2", "9"]
    assert project.statuses() == {"passed": 5}


def test_export_overwrites_only_an_export(project):
    write_study(project, {})
    project.perfstudy("run", "s.yaml")
    project.call(["tar", "czf", "src.tar.gz", "s.yaml"])
    project.perfstudy("export", "s.yaml", "src.tar.gz", code=2)
    assert project.call(["tar", "tzf", "src.tar.gz"]).out == "s.yaml\n"
    for _ in range(2):
        project.perfstudy("export", "s.yaml", "s.tar.gz")


def test_an_interrupted_rerun_keeps_the_results_and_goes_on(project):
    run = "sh -c 'echo >> $TRACE; [ $(wc -l < $TRACE) != 6 ] || sleep 60'"
    write_study(project, {"run": run}, repeats=4)
    project.perfstudy("run", "s.yaml")
    driver = project.start("run", "s.yaml", "--rerun", "all")
    wait_for(lambda: len(project.trace()) == 6)
    driver.terminate()
    driver.end(130)
    assert project.statuses() == {"passed": 4}
    assert "3 of 4 are left" in project.perfstudy("run", "s.yaml", "--rerun", "all").out
    assert len(project.trace()) == 9
    project.perfstudy("run", "s.yaml", "--rerun", "all")
    assert len(project.trace()) == 13


def test_a_rerun_that_could_not_start_does_not_pass(project):
    write_study(project, {"setup": f"test ! -e {project.folder}/broken"})
    project.perfstudy("run", "s.yaml")
    project.write("broken", "")
    assert "not redone 1 step" in project.perfstudy("run", "s.yaml", "--rerun", "all", code=1).out


def test_a_paused_driver_turns_no_finished_run_into_a_timeout(project):
    write_study(project, {"prepare": "echo >> $TRACE", "run": "sleep 0.5"}, time_limit="3s")
    driver = project.start("run", "s.yaml")
    wait_for(project.trace)
    os.killpg(driver.pid, signal.SIGSTOP)
    time.sleep(3.5)
    os.killpg(driver.pid, signal.SIGCONT)
    driver.end(0)


def test_cancel_stops_a_step_that_outlived_its_driver(project):
    write_study(project, {"prepare": "echo >> $TRACE", "run": "sleep 60"})
    driver = project.start("run", "s.yaml")
    wait_for(project.trace)
    driver.kill()
    driver.wait()
    assert "outlived" in project.perfstudy("cancel", "s.yaml").out
    wait_for(lambda: not project.processes(), 5)
    assert "ending=interrupted" in next(project.results.glob("store/local/runs/*/record")).read_text()


@pytest.mark.parametrize("daemon", ["setsid sleep 60", "env -i setsid -f sleep 60 <&- >&- 2>&-"])
def test_no_process_lives_on_into_the_next_run(project, daemon):
    daemon = daemon.replace("sleep 60", f"sh -c 'echo $$ > {project.folder}/pid; exec sleep 60'")
    prepare = f"[[ ! -e $TRACE ]] || ! grep -s sleep /proc/$(cat {project.folder}/pid)/cmdline"
    wait = f"until [[ -s {project.folder}/pid ]]; do sleep 0.01; done"
    finish = f"touch $TRACE; : > {project.folder}/pid; {daemon} & {wait}"
    write_study(project, {"prepare": prepare, "finish": finish}, repeats=2)
    project.perfstudy("run", "s.yaml")


@pytest.mark.parametrize("order", [1, -1])
def test_a_shared_case_is_held_to_the_rules_of_both_experiments(project, order):
    application = {"run": "echo t 5", "metrics": {"t": {"pattern": r"t (\S+)"}}}
    write_study(project, application, experiments=[{"repeats": 2}, {"references": {"value": 1}}][::order])
    for command in ("run", "report", "status"):
        assert "reference" in project.perfstudy(command, "s.yaml", code=1).out
    project.edit("s.yaml", "references:\n    value: 1", "application: {checks: {absent: '5'}}")
    project.perfstudy("report", "s.yaml", code=1)
    assert project.statuses() == {"wrong": 2}
    project.edit("s.yaml", "{checks: {absent: '5'}}", "{run: echo t 6}")
    assert "two experiments define" in project.perfstudy("run", "s.yaml", code=2).err


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"file":"out"', '"file":"{private}"'),
        ('"file":"out"', '"file":"../../../../../../private.yaml"'),
        ('"study_file":"s.yaml"', '"study_file":"{private}"'),
    ],
)
def test_an_archive_makes_us_read_no_file_outside_the_store(project, old, new):
    private = project.write("private.yaml", "my_private_line: 1")
    write_study(project, {"metrics": {"v": {"pattern": "(.+)", "file": "out"}}})
    project.perfstudy("run", "s.yaml", code=1)
    project.perfstudy("export", "s.yaml", "x.tgz")
    (project.folder / "s.yaml").unlink()
    old, new = (text.format(private=private, folder=project.folder).encode() for text in (old, new))
    with (
        tarfile.open(project.folder / "x.tgz") as tar,
        tarfile.open(project.folder / "y.tgz", "w:gz") as forged,
    ):
        contents = {entry: tar.extractfile(entry).read() for entry in tar}
        assert any(old in content for content in contents.values())
        for entry, content in contents.items():
            entry.size = len(content.replace(old, new))
            forged.addfile(entry, io.BytesIO(content.replace(old, new)))
    said = project.perfstudy("import", "y.tgz", "--results", "other").text
    assert "my_private" not in said + (project.folder / "other/s/runs.csv").read_text()
