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
echo "$1|$2" >>$TRACE
for file in "${@:3}"; do ((sum += $(<"$file"))); done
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


def test_all_that_a_study_names_goes_there_as_text_and_only_once(project, sshd):
    odd = "a b'c\"$(touch pwned);`touch pwned`*"
    (sshd.home / ".bash_profile").write_text("echo Welcome; read -r answer")
    (sshd.home / "own").write_text("50000")
    far = {"extends": "local", "ssh": sshd.block(folder=f"~/{odd}")}
    project.write(
        "xdg/perfstudy/machines/far.yaml", far | {"applications": {"app": {"files": {"own": "~/own"}}}}
    )
    project.write("config/applications/base.yaml", {"source": {"path": "../../src"}, "metrics": VALUE})
    application = {
        "extends": "base",
        "name": "app",
        "parameters": {"word": "", "k": 1},
        "files": {"mesh": "meshes/$k", "table": str(project.write("outside/table", "300"))},
        "templates": {"deck": "decks/deck.j2"},
        "run": '"$source/bin/add" "$word" "$mesh" "$mesh/size" "$table" deck "$own"',
    }
    project.write("s.yaml", {"application": application, "sweep": {"k": [1, 2]}, "repeats": 1})
    project.write("src/add", ADD)
    (project.folder / "src/bin").mkdir()
    (project.folder / "src/bin/add").symlink_to("../add")
    project.write("decks/deck.j2", "{% include 'parts/number' %}")
    project.write("decks/parts/number", "4000")
    for n in "12":
        project.write(f"meshes/{n}/size", n)
    run = ["run", "s.yaml", "--machine", "far", "--set", f"word={odd}"]

    project.perfstudy(*run)
    assert [row["v"] for row in project.rows("runs")] == ["54301", "54302"]
    assert all(line.startswith(f"{odd}|{sshd.home}/{odd}/.perfstudy-") for line in project.trace(clear=True))
    assert not [*sshd.folder.rglob("pwned"), *project.folder.rglob("pwned")]

    # A purge there, and an edit here. Another file has the bytes that were lost.
    next((sshd.home / odd).glob(".perfstudy-*/inputs/*/2/size")).unlink()
    project.write("meshes/1/size", "9")
    said = project.perfstudy(*run).out
    assert "far: sent 3 files" in said and "installing" not in said
    assert [row["v"] for row in project.rows("runs")] == ["54309", "54302"]
    assert len(project.trace(clear=True)) == 1

    said = project.perfstudy(*run).out
    assert "sent" not in said and "Nothing to do" in said and not project.trace()
    assert project.perfstudy("plan", *run[1:], "--json").json()["runs"] == {"new": 0, "done": 2}
    assert re.search(r"s on far\n\ntoolchain +none\nsystem +ok", project.perfstudy("check", *run[1:]).out)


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


def test_this_host_and_another_get_one_commit_and_one_report(project, sshd):
    """The other has no way to the repository, and none to what the `fetch` commands download."""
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
    said = project.perfstudy("run", "s.yaml").out
    assert values(project) == {"far": "10", "local": "10"}
    assert "2 runs: 2 passed." in said and said.count("Report:") == 1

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


def test_what_stands_there_stands_here_and_a_rerun_that_ended_unseen_is_not_repeated(project, sshd):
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

    project.perfstudy("export", "s", "s.tgz")
    project.perfstudy("import", "s.tgz", "--results", "theirs")
    assert "sent" not in (project.folder / "theirs/s/manifest.far.json").read_text()


def test_a_laptop_that_is_no_linux_drives_and_reports(project, sshd):
    write(project, sshd.block(), ["local"], run="echo value: 1", env={"A": "$ONLY_HERE"})
    project.write("mac/sitecustomize.py", "import os\ndel os.sched_getaffinity, os.sched_setaffinity")
    project.env |= {"PYTHONPATH": str(project.folder / "mac"), "ONLY_HERE": "1"}
    said = project.perfstudy("run", "s.yaml").out
    assert "Leaving out local: steps run only on Linux." in said and values(project) == {"far": "1"}
    assert "far: Warning: the study expands $ONLY_HERE, which is set only here." in said
    assert "only on Linux" in project.perfstudy("run", "s.yaml", "--machine", "local", code=2).err
