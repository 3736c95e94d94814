"""A colleague runs a bundle, and hears what holds."""

import io
import shutil
import sys
import tarfile

import pytest

from perfstudy.store import packages
from support.history import git
from support.project import BIN, as_a_user

pytestmark = pytest.mark.slow

# Its time is the sum of the files that it is given, with a little noise, unless the host has a file `slow`.
PROGRAM = """#!/bin/bash
echo "$1" >>"$TRACE"
for file in "${@:2}"; do ((sum += $(<"$file"))); done
[[ $1 == b ]] && ((sum *= 2))
[[ $1 == a && -e $TRACE.slow ]] && ((sum *= 4))
echo "time $sum.0$(($(wc -l <"$TRACE") % 3))"
"""
APPLICATION = {
    "name": "app",
    "source": {"path": "src"},
    "parameters": {"variant": "a"},
    "run": "$source/program $variant $source/base",
    "metrics": {"time": {"pattern": r"time (\S+)", "unit": "s"}},
}


def write(project, application=(), **study):
    project.write("src/program", PROGRAM)
    project.write("src/base", "100")
    study = {"application": APPLICATION | dict(application), "sweep": {"variant": ["a", "b"]}, **study}
    project.write("s.yaml", study)


def members(file):
    with tarfile.open(file) as tar:
        return {entry.name: tar.extractfile(entry).read() for entry in tar}


def medians(project):
    (folder,) = project.results.glob("s-reproduced-*")
    return [
        int(float(row["median"]))
        for row in project.rows("summary", f"{folder.name}/s")
        if row["metric"] == "time"
    ]


def test_another_user_in_an_empty_home_gets_the_same_study_after_everything_has_changed(
    project, open_project
):
    colleague = open_project
    project.write("repo/number", "20")
    git(project, "init", "--initial-branch=main")
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    library = {"source": {"git": (project.folder / "repo").as_uri(), "ref": "main"}}
    project.write(
        "xdg/perfstudy/applications/lib.yaml", library | {"build": "mkdir -p $prefix; cp $source/* $prefix"}
    )
    project.write("config/machines/desk.yaml", "extends: local")
    more = {
        "needs": "lib",
        "files": {"mesh": str(project.write("data/mesh", "3"))},
        "templates": {"deck": "deck.j2"},
    }
    write(project, more | {"run": APPLICATION["run"] + " $mesh deck $lib_prefix/number"}, machines="desk")
    project.write("deck.j2", "{{ 4000 * ranks }}")
    project.perfstudy("run", "s.yaml", "--set", "repeats=4")
    commit = git(project, "rev-parse", "HEAD")
    project.write("repo/number", "90")
    git(project, "commit", "--amend", "-am", "rewritten")
    file = colleague.folder / "s.tgz"
    assert "with --set repeats=4" in project.perfstudy("bundle", "s", file).out
    assert not any("/.git/" in name for name in members(file))
    for name in ("src", "data", "config", "xdg", "results"):
        shutil.rmtree(project.folder / name)

    reproduce = [*as_a_user(colleague), BIN / "perfstudy", "reproduce", file]
    colleague.env["OMP_PLACES"] = "cores"
    said = colleague.call(reproduce, code=1, stdin=None, input="n\n").out
    assert "$source/program $variant" in said and "cp $source/* $prefix" in said and "bundled by" in said
    assert "Run it? [y/N] Nothing was run." in said
    assert not colleague.trace() and not colleague.results.exists()

    said = colleague.call(reproduce, stdin=None, input="y\n").out
    assert medians(colleague) == [4123, 8246] and len(colleague.trace()) == 8
    assert "holds          variant=a is the best of 2" in said
    assert "Findings: 1 hold, 0 not confirmed, 0 contradicted.\nNumbers: 2 agree, 0 differ" in said
    assert "OMP_PLACES=cores" in said
    assert commit in next(colleague.results.glob("*/s/builds.csv")).read_text()


def test_a_finding_that_does_not_hold_fails_and_no_stored_run_is_taken_for_a_new_one(project):
    write(project)
    project.perfstudy("run", "s.yaml")
    project.perfstudy("bundle", "s.yaml", "s.tgz")
    project.write("trace.slow", "")
    project.call(["git", "init"])
    project.write(".gitignore", "base")  # which must not thin out the unpacked source
    said = project.perfstudy("reproduce", "s.tgz", "--yes", code=1).out
    assert len(project.trace()) == 12
    assert "DOES NOT HOLD  variant=a is the best" in said and "now:  variant=b is the best" in said
    assert [line.split()[-1] for line in said.splitlines() if " time  " in line] == ["DIFFERS", "noise"]
    assert "Imported 6 new runs" in project.perfstudy("import", "s.tgz", "--results", "imported").out


def test_a_large_file_is_listed_by_its_checksum_and_must_be_the_same(project):
    write(project, {"files": {"mesh": "big/mesh.dat"}}, repeats=1)
    project.write("big/mesh.dat", "1" * 11_000_000)
    project.perfstudy("run", "s.yaml")
    assert "big/mesh.dat (11.00 MB) is only listed" in project.perfstudy("bundle", "s.yaml", "s.tgz").out
    assert sum(map(len, members(project.folder / "s.tgz").values())) < 100_000
    (project.folder / "big/mesh.dat").rename(project.folder / "kept")
    assert "it is not here" in project.perfstudy("reproduce", "s.tgz", "-y", code=2).err
    project.write("mesh.dat", "2" * 11_000_000)
    assert "mesh.dat has another content" in project.perfstudy("reproduce", "s.tgz", "-y", code=2).err
    (project.folder / "kept").rename(project.folder / "mesh.dat")
    assert "Going on with the unfinished try" in project.perfstudy("reproduce", "s.tgz", "-y").out
    assert medians(project) == [100, 200]


def test_conda_packages_are_those_that_the_author_had(project):
    project.env["XDG_CACHE_HOME"] = str(project.folder / "cache")
    project.write("envs/small.yaml", {"dependencies": ["tzdata"]})
    write(project, {"conda": "small"}, repeats=1)
    scripts = project.perfstudy("plan", "s.yaml", "--scripts").out
    prefix = scripts.partition("create_environment ")[2].split()[0]
    create = [sys.executable, "-m", "perfstudy.scripts.create_environment", prefix, "conda-forge"]
    (old,) = project.call([*create, "tzdata<2025"]).out.splitlines()
    project.perfstudy("run", "s.yaml")
    project.perfstudy("bundle", "s.yaml", "s.tgz")
    shutil.rmtree(project.folder / "cache/perfstudy")
    said = project.perfstudy("reproduce", "s.tgz", "-y").out
    assert [packages.resolved(each) for each in project.folder.glob("cache/perfstudy/envs/*/")] == [[old]]
    assert "No recorded condition differs." in said


def test_a_bundle_of_a_cluster_hides_the_way_there_and_runs_here_or_on_the_colleagues(project, slurm, sshd):
    ssh = sshd.block(folder="scratch/project_4711", path=[slurm.folder])
    cluster = slurm.machine(account="project_4711") | {"hostname": "login.*", "ssh": ssh}
    project.write("config/machines/big.yaml", cluster)
    project.write("config/machines/unused.yaml", cluster | {"name": "unused"})
    write(
        project,
        {"source": {"path": "."}, "run": "$source/src/program $variant $source/src/base"},
        machines="big",
        repeats=1,
    )
    project.write(".gitignore", "trace\ncluster\nssh-bin\ndriver*")
    project.call(["sh", "-c", "git init && git add .gitignore src"])
    project.perfstudy("run", "s.yaml", "--set", "scheduler.account=project_4711")
    assert "Warning" not in project.perfstudy("bundle", "s.yaml", "s.tgz").out
    for name, content in members(project.folder / "s.tgz").items():
        assert not any(
            word in name.encode() + content for word in (b"4711", b"host: one", b"ssh:", b'"ssh"')
        ), name

    (project.folder / "config/machines/big.yaml").unlink()
    assert "needs your account" in project.perfstudy("reproduce", "s.tgz", "--machine", "big", code=2).err
    assert (
        "Your results on local, against the author's on big"
        in project.perfstudy("reproduce", "s.tgz", "-y").out
    )
    shutil.rmtree(project.results)
    project.write("mine.yaml", cluster | {"name": "mine"})
    said = project.perfstudy("reproduce", "s.tgz", "-y", "--machine", "mine.yaml").out
    assert "Your results on mine, against the author's on big" in said
    assert medians(project) == [100, 200] and len(project.trace()) == 6 and slurm.accepted() == 2


def test_a_study_that_has_changed_since_its_run_is_not_bundled_but_a_new_check_is(project):
    write(project, repeats=1)
    project.perfstudy("run", "s.yaml")
    project.write("src/base", "101")
    assert (
        "has changed since it last ran on local" in project.perfstudy("bundle", "s.yaml", "s.tgz", code=2).err
    )
    write(project, {"checks": {"metric": "time", "below": 150}}, repeats=1)
    project.perfstudy("bundle", "s.yaml", "s.tgz")
    assert "holds          variant=b is wrong" in project.perfstudy("reproduce", "s.tgz", "-y", code=1).out

    project.perfstudy("export", "s.yaml", "export.tgz")
    assert "this is an export" in project.perfstudy("reproduce", "export.tgz", code=2).err
    whole = members(project.folder / "s.tgz")
    program = next(name for name in whole if name.endswith("/program"))
    escaping = whole[".bundle/bundle.json"].replace(b'"src"', b'"../../../escaped"')
    for change in ({program: b"echo other"}, {program: None}, {".bundle/bundle.json": escaping}):
        with tarfile.open(project.folder / "bad.tgz", "w:gz") as tar:
            for name, content in ((n, c) for n, c in (whole | change).items() if c is not None):
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
        assert "this bundle is damaged" in project.perfstudy("reproduce", "bad.tgz", "-y", code=2).err
