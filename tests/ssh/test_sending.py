"""What goes to a machine that ssh leads to, and what comes back."""

import hashlib
import re
import shlex
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from support import containers
from support.history import git
from support.project import as_a_user, wait_for
from support.sshd import Sshd

pytestmark = pytest.mark.slow

VALUE = {"v": {"pattern": r"value: (\d+)"}}
ADD = """#!/bin/bash
for file in "$@"; do ((sum += $(<"$file"))); done
echo "value: $sum"
"""


def write(project, ssh, machines=(), **application):
    application = {"name": "app", "metrics": VALUE, **application}
    project.write(
        "s.yaml",
        {"application": application, "machines": [{"name": "far", "ssh": ssh}, *machines], "repeats": 1},
    )


def values(project):
    return {row["machine"]: row["v"] for row in project.rows("runs")}


def test_odd_characters_in_a_folder_or_a_value_stay_text(project, sshd):
    odd = "a b'c\"$(touch pwned);`touch pwned`*"
    project.write("table", "")
    keys = {"parameters": {"word": ""}, "files": {"table": "table"}, "metrics": {}}
    write(project, sshd.block(folder=f"~/{odd}"), run='echo "$word|$table" >>$TRACE', **keys)
    project.perfstudy("run", "s.yaml", "--set", f"word={odd}")
    (line,) = project.trace()
    assert line.startswith(f"{odd}|{sshd.home}/{odd}/.perfstudy-")
    assert not [*sshd.folder.rglob("pwned"), *project.folder.rglob("pwned")]


def test_every_kind_of_file_that_a_study_names_is_found_there(project, sshd):
    """Each adds a digit of its own to the sum."""
    (sshd.home / "own").write_text("4000")
    far = {"extends": "local", "ssh": sshd.block(), "applications": {"app": {"files": {"own": "~/own"}}}}
    project.write("xdg/perfstudy/machines/far.yaml", far)
    project.write("config/applications/base.yaml", {"source": {"path": "../../src"}, "metrics": VALUE})
    application = {
        "extends": "base",
        "name": "app",
        "files": {"mesh": "mesh", "table": str(project.write("outside/table", "20"))},
        "templates": {"deck": "decks/deck.j2"},
        "run": "$source/bin/add $mesh/size $table deck $own",
    }
    project.write("s.yaml", {"application": application, "repeats": 1})
    project.write("src/add", ADD)
    (project.folder / "src/bin").mkdir()
    (project.folder / "src/bin/add").symlink_to("../add")
    project.write("decks/deck.j2", "{% include 'parts/number' %}")
    project.write("decks/parts/number", "300")
    project.write("mesh/size", "1")
    project.perfstudy("run", "s.yaml", "--machine", "far")
    assert values(project) == {"far": "4321"}


@pytest.fixture
def two_meshes(project, sshd):
    """A study that has run there, on one mesh for each of its cases."""
    for number in "12":
        project.write(f"meshes/{number}/size", f"value: {number}")
    keys = {"parameters": {"k": 1}, "files": {"mesh": "meshes/$k"}, "prepare": "echo $k >>$TRACE"}
    write(project, sshd.block(), run="cat $mesh/size", **keys)
    project.edit("s.yaml", "repeats: 1", "repeats: 1\nsweep: {k: [1, 2]}")
    project.perfstudy("run", "s.yaml")
    project.trace(clear=True)


def test_an_unchanged_study_sends_nothing(project, two_meshes):
    said = project.perfstudy("run", "s.yaml").out
    assert "Nothing to do" in said
    assert "sent" not in said and "installing" not in said
    assert project.trace() == []


def test_an_edit_sends_only_what_has_changed(project, two_meshes):
    project.write("meshes/1/size", "value: 9")
    assert "far: sent 2 files" in project.perfstudy("run", "s.yaml").out  # the index leads to the other
    assert [row["v"] for row in project.rows("runs")] == ["9", "2"]
    assert project.trace() == ["1"]


def test_a_file_that_was_purged_there_is_sent_again(project, sshd, two_meshes):
    next(sshd.home.glob("work/.perfstudy-*/inputs/*/2/size")).unlink()
    assert "far: sent 1 file" in project.perfstudy("run", "s.yaml").out
    assert project.trace() == []


def test_plan_goes_by_the_store_there(project, two_meshes):
    shutil.rmtree(project.results / "store/far")
    assert project.perfstudy("plan", "s.yaml", "--json").json()["runs"] == {"new": 0, "done": 2}


def test_check_runs_there(project, sshd):
    write(project, sshd.block(), run="true", setup="[[ $SSH_CONNECTION ]]")
    project.env.pop("SSH_CONNECTION", None)
    assert re.search(r"s on far\n\ntoolchain +none\nsystem +ok", project.perfstudy("check", "s.yaml").out)


def test_a_sandbox_goes_there_with_its_links_and_empty_folders(open_project):
    project = open_project
    with closing(Sshd(project)) as sshd:
        containers.prepare(project, "box")
        project.write("box/of-the-image", "value: 7\n")
        # As in the other tests of containers, it is not root who starts Apptainer. That user must be let in.
        start = shlex.join([*as_a_user(project), shutil.which("apptainer", path=project.env["PATH"])])
        let_in = f"chmod a+rx . {project.folder}/there/.perfstudy-*"
        project.write("bin/apptainer", f'#!/bin/sh\n{let_in}\nAPPTAINER_BIND=/usr exec {start} "$@"\n')
        ssh = sshd.block(folder=str(project.folder / "there"), path=[project.folder / "bin"])
        write(project, ssh, container="box", run="cat /of-the-image")
        project.perfstudy("run", "s.yaml")
    assert values(project) == {"far": "7"}
    (sent,) = project.folder.glob("there/.perfstudy-*/inputs/*/box")
    assert (sent / "bin").readlink() == Path("usr/bin") and not any((sent / "usr").iterdir())


@pytest.fixture
def moved_on(project, sshd):
    """A git source that ran there, and has a new commit since. That machine can fetch nothing itself."""
    project.write("repo/value", "value: 1\n")
    git(project, "init", "--initial-branch=main")
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    project.env["ONLY_HERE"] = "0"
    ssh = sshd.block()
    ssh["setup"] += "\ngit() { return 1; }; export -f git"
    source = {"git": (project.folder / "repo").as_uri(), "ref": "main"}
    write(
        project,
        ssh,
        ["local"],
        source=source,
        fetch="echo $ONLY_HERE >>value",
        run="paste -sd '' $source/value",
    )

    project.perfstudy("run", "s.yaml", "--machine", "far")
    project.write("repo/value", "value: 2\n")
    git(project, "commit", "-am", "second")


def test_this_host_and_another_get_one_commit_and_one_report(project, moved_on):
    said = project.perfstudy("run", "s.yaml").out
    assert values(project) == {"far": "10", "local": "10"}
    assert "2 runs: 2 passed." in said and said.count("Report:") == 1


def test_refetch_moves_only_the_chosen_machine(project, moved_on):
    project.perfstudy("run", "s.yaml", "--machine", "local")
    said = project.perfstudy("run", "s.yaml", "--refetch", "--machine", "far").out
    assert values(project) == {"far": "20", "local": "10"}
    assert "far and local ran different sources of app" in said


def test_a_sweep_over_commits_and_an_archive_need_nothing_of_this_computer_there(project, sshd):
    for number in "123":
        project.write("repo/src/value", f"value: {number}\n")
        git(project, "init", "--initial-branch=main")
        git(project, "add", "src")
        git(project, "commit", "-m", number)
    project.write("data/factor", "")
    archive = Path(shutil.make_archive(project.folder / "data", "gztar", project.folder, "data"))
    data = {"url": archive.name, "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    needs = {"name": "data", "source": data, "build": "mkdir -p $prefix; cp $source/factor $prefix"}
    write(
        project,
        sshd.block(),
        source={"path": "repo/src"},
        needs=[needs],
        run="cat $source/value $data_prefix/factor",
    )
    project.edit("s.yaml", "repeats: 1", "repeats: 1\nsweep: {rev: {commits: main~2..main}}")
    project.perfstudy("run", "s.yaml")
    assert [row["v"] for row in project.rows("runs")] == ["2", "3"]
    scripts = (sshd.home / "work/results/store").glob("far/sources/*/fetch.sh")
    assert [str(project.folder) in script.read_text() for script in scripts] == [False] * 3


def test_a_rerun_that_ended_unseen_is_not_repeated(project, sshd):
    wait = "for _ in {1..600}; do [[ ! -e $TRACE.hold ]] || sleep 0.1; done"
    write(
        project,
        sshd.block(),
        prepare=f"echo run >>$TRACE; {wait}; [[ ! -e $TRACE.fail ]]",
        run="echo value: 1",
    )
    project.perfstudy("run", "s.yaml")
    for name in ("fail", "hold"):
        project.write(f"trace.{name}", "")
    driver = project.start("run", "s.yaml", "--rerun", "all")
    wait_for(lambda: len(project.trace()) == 2)
    driver.kill()
    (project.folder / "trace.hold").unlink()
    wait_for(lambda: [*sshd.home.glob("work/results/store/far/campaigns/s/exit")])
    project.perfstudy("run", "s.yaml", "--rerun", "all", code=1)
    assert len(project.trace()) == 2 and project.statuses() == {"failed": 1}
    (project.folder / "trace.fail").unlink()
    project.perfstudy("run", "s.yaml", "--rerun", "all")
    assert len(project.trace()) == 3


def test_an_import_of_what_came_back_is_tied_to_no_machine(project, two_meshes):
    project.perfstudy("export", "s", "s.tgz")
    project.perfstudy("import", "s.tgz", "--results", "theirs")
    assert "sent" not in (project.folder / "theirs/s/manifest.far.json").read_text()


def test_a_variable_that_only_the_laptop_has_gets_a_warning(project, sshd):
    write(project, sshd.block(), run="echo value: 1", env={"A": "$ONLY_HERE"})
    project.env["ONLY_HERE"] = "1"
    said = project.perfstudy("run", "s.yaml").out
    assert "far: Warning: the study expands $ONLY_HERE, which is set only here." in said


def test_a_laptop_that_is_no_linux_drives_and_reports(project, sshd):
    write(project, sshd.block(), ["local"], run="echo value: 1")
    project.write("mac/sitecustomize.py", "import os\ndel os.sched_getaffinity, os.sched_setaffinity")
    project.env["PYTHONPATH"] = str(project.folder / "mac")
    said = project.perfstudy("run", "s.yaml").out
    assert "Leaving out local: steps run only on Linux." in said and values(project) == {"far": "1"}
    assert "only on Linux" in project.perfstudy("run", "s.yaml", "--machine", "local", code=2).err
