"""Odd accounts, file systems and numbers end in results or in one message."""

import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest

from support import require
from support.project import BIN, Project

STUDY = "application: {name: app, parameters: {k: 1}, run: 'echo v $k', metrics: {v: {pattern: 'v (.+)'}}}\n"


def as_user(project, user, *arguments, code=0):
    """Run as a user id without a name or home, who may read but not write other people's files."""
    if os.geteuid():
        pytest.skip("becoming another user needs root")
    reading = "+dac_read_search"
    become = [require("setpriv", "util-linux"), f"--reuid={user}", "--regid=54320", "--clear-groups"]
    become += [f"--inh-caps={reading}", f"--ambient-caps={reading}"]
    env = {k: v for k, v in project.env.items() if not k.startswith(("XDG_", "HOME", "USER", "LOGNAME"))}
    command = [*become, "sh", "-c", 'umask 022; exec "$@"', "-", BIN / "perfstudy", *arguments]
    return project.call(command, code, env=env | ({"HOME": "/"} if user % 2 else {}))


@pytest.mark.slow
def test_two_users_without_names_or_writable_homes_share_a_results_folder(request):
    project = Project(Path(tempfile.mkdtemp()))  # pytest's own folders are private
    request.addfinalizer(lambda: shutil.rmtree(project.folder))
    project.folder.chmod(0o755)
    project.write("s.yaml", STUDY)
    project.results.mkdir()
    as_user(project, 54321, "run", "s.yaml", code=2)
    os.chown(project.results, 0, 54320)
    project.results.chmod(0o2775)
    as_user(project, 54321, "run", "s.yaml", "--set", "k=3")
    as_user(project, 54322, "run", "s.yaml", "--set", "k=[1,3]")
    assert project.statuses() == {"passed": 6}
    as_user(project, 54322, "run", "s.yaml")
    assert "Removed." in as_user(project, 54322, "clean", "--yes").out


@pytest.mark.slow
def test_without_flock_run_names_it_and_report_works(project):
    project.write("s.yaml", STUDY)
    project.perfstudy("run", "s.yaml")
    project.write("n.c", "#include <errno.h>\nint flock(int file, int mode) { errno = ENOSYS; return -1; }")
    project.call(["cc", "-shared", "-fPIC", "n.c", "-o", "n.so"])
    project.env["LD_PRELOAD"] = str(project.folder / "n.so")
    assert "has no flock" in project.perfstudy("run", "s.yaml", code=2).err
    assert "3 passed" in project.perfstudy("report", "s.yaml").out


@pytest.mark.slow
def test_extreme_numbers_and_a_time_limit_of_weeks(project):
    project.write("s.yaml", f"{STUDY}time_limit: 14d\nbaseline: {{k: 1e-320}}")
    project.perfstudy("run", "s.yaml", "--set", "k=[1e308, 1e299, -1e299, 1e-320, 0]", code=1)
    assert project.statuses() == {"passed": 12, "wrong": 3}
    project.perfstudy("compare", "results/s", "results/s")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sweep: {ranks: '((((0-9)**63)**63)**63)**63'}", "grows out of range"),
        (f"sweep: {{ranks: '{'1+' * 300}99'}}", "over 500 characters"),
        ("expect: {status: failed, contains: '(((a{100}){100}){100}){100}'}", "repeats more than"),
        ("expect: {status: failed, contains: '(?:[)]{999}|b){999,}'}", "repeats more than"),
        (f"expect: {{status: failed, contains: '{'(' * 5000}{')' * 5000}'}}", "not a valid pattern"),
        ("tools: {name: t, files: {f: /dev/zero}}", "is a device"),
        ("tools: {name: t, needs: {name: n, build: x, source: {path: pipe}}}", "is a device"),
        ('description: "\\ud800"', "half a character"),
    ],
    ids=lambda value: value[:30],
)
def test_input_without_bounds_is_refused(project, command, text, cause):
    os.mkfifo(project.folder / "pipe")
    project.write("s.yaml", STUDY + text)
    refusal = command("plan", "s.yaml", code=2).err
    assert "s.yaml:2: " in refusal
    assert cause in refusal


@pytest.mark.parametrize("text", ["", "[]", "{}", "[1]", '{"a": 1}', "null", "\0"])
def test_damaged_bookkeeping_stops_no_plan(project, command, text):
    project.write("s.yaml", STUDY.replace("name: app", "name: app, files: {f: a}"))
    project.write("a", "")
    for name in ("digests.json", "local/pins.json", "local/jobs/ps-1.json", "local/driver.lock"):
        project.write(f"results/store/{name}", text)
    project.write("results/s/.rerun.local.json", text)
    assert command("plan", "s.yaml", "--json").json()["runs"]["new"] == 3
    command("cancel", "s.yaml")


@pytest.mark.parametrize(
    "names",
    [["a" + "/d" * 1500], ["a/" + "n" * 300], ["a/b", "a/b/c"], ["a/é\0b"]],
    ids=["deep", "long", "clash", "nul"],
)
def test_an_odd_member_of_an_archive_gets_a_message(project, command, request, names):
    shutil.copy(request.config.rootpath / "tests/release/stores/format-1/export.tar.gz", project.folder)
    with tarfile.open("export.tar.gz") as tar, tarfile.open("odd.tgz", "w:gz") as odd:
        for entry in tar:
            odd.addfile(entry, tar.extractfile(entry))
        for name in names:
            odd.addfile(tarfile.TarInfo(f"desk/runs/{name}"))
    assert command("import", "odd.tgz", code=2).err.count("\n") == 1
    assert not project.results.exists()
