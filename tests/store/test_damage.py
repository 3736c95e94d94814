"""After any file of the store is deleted or emptied, the same command ends with right results."""

import json
import random
import shutil
from collections import Counter

import pytest

from perfstudy.store import packages
from support.project import BIN

pytestmark = pytest.mark.slow

STUDY = r"""
    application:
      name: app
      source: {path: src}
      needs: {name: lib, build: echo lib >> $TRACE; echo 100 > $prefix/hundred}
      fetch: echo fetch >> $TRACE
      options: {opt: 0}
      build: |
        echo build >> $TRACE
        cat $source/*.txt > all
        printf '#!/bin/sh\nsed "s/^/v: /" "$@"\n' > add && chmod +x add
      prepare: echo run >> $TRACE
      run: $build/add $build/all $lib_prefix/hundred
      finish: 'echo f: 5 > out'
      metrics:
        v: {pattern: 'v: (\S+)', pick: sum}
        f: {pattern: 'f: (\S+)', file: out}
    repeats: 1
    tools:
      name: two
      process: for n in 0 1; do cp $source/flat $profile/gprof.$n.txt; done
      reader: gprof
"""
NEW_RUN, NEW_BUILD = ["--set", "repeats=2"], ["--set", "opt=[0,1]", "--only", "tool=none"]
# The files to damage one of, what to ask for then, and the steps that it may take.
KINDS = {
    "source": ("sources/*/source/*.txt", NEW_BUILD, "fetch build run"),
    "unneeded source": ("sources/*/source/*.txt", NEW_RUN, "run"),
    "source's record": ("sources/*/[rc]*", NEW_BUILD, "fetch build run"),
    "build": ("builds/app*/build/*", NEW_RUN, "build run"),
    "unneeded build": ("builds/app*/build/*", [], ""),
    "build's record": ("builds/app*/[rc]*", NEW_RUN, "build run"),
    "library": ("builds/lib*/prefix/*", NEW_RUN, "lib build run"),
    "log": ("runs/*/log", [], "run"),
    "run's record": ("runs/*/record", [], "run"),
    "metric's file": ("runs/*/work/out", [], "run"),
    "run's list": ("runs/*/contents", [], ""),
    "raw profile": ("runs/*/profile/*", [], ""),
    "normal form": ("runs/*/profile.json", [], ""),
    "harness": ("lib/harness*", NEW_RUN, "run"),
    "bookkeeping": ("../[fd]*", [], ""),
    "locks": ("*.lock", [], ""),
    "manifest": ("../../s/manifest.*", [], ""),
    "report": ("../../s/*.csv", [], ""),
}


def damage(path, emptied):
    path.write_bytes(b"") if emptied else path.unlink()


@pytest.fixture
def stored(project, request):
    project.write("s.yaml", STUDY)
    project.write("src/a.txt", "1\n")
    project.write("src/b.txt", "10\n")
    shutil.copy(
        request.config.rootpath / "tests/readers/fixtures/gprof/gprof.0.txt", project.folder / "src/flat"
    )
    project.perfstudy("run", "s.yaml")
    project.trace(clear=True)
    return project.rows("hotspots")


def assert_right(project, hotspots):
    ended = [row for row in project.rows("runs") if row["status"] != "pending"]
    assert {(float(row["v"]), float(row["f"])) for row in ended} == {(111, 5)}
    assert project.rows("hotspots") == hotspots


@pytest.mark.parametrize("emptied", [False, True], ids=["deleted", "emptied"])
def test_each_kind_of_file_in_turn(project, stored, emptied):
    chance, whole = random.Random(emptied), project.folder / "whole"
    shutil.copytree(project.results, whole, symlinks=True)
    for kind, (pattern, arguments, steps) in KINDS.items():
        shutil.rmtree(project.results)
        shutil.copytree(whole, project.results, symlinks=True)
        damage(path := chance.choice(sorted((project.results / "store/local").glob(pattern))), emptied)
        project.perfstudy("run", "s.yaml", *arguments)
        assert Counter(project.trace(clear=True)) == Counter(steps.split()), (kind, path)
        assert_right(project, stored)


def test_half_a_raw_profile_is_never_read_as_a_whole_one(project, stored):
    (normal_form,) = project.results.glob("store/local/runs/*/profile.json")
    normal_form.unlink()
    (normal_form.parent / "profile/gprof.1.txt").unlink()
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["run"]
    assert_right(project, stored)


@pytest.mark.parametrize("emptied", [False, True], ids=["deleted", "emptied"])
def test_a_conda_environment_is_mended(project, emptied):
    project.env |= {name: str(project.folder / "cache") for name in ("XDG_CACHE_HOME", "RATTLER_CACHE_DIR")}
    project.write("small.yaml", "dependencies: [tzdata]")
    run = "grep -c Europe/ $CONDA_PREFIX/share/zoneinfo/zone.tab"
    project.write("s.yaml", {"application": {"name": "app", "conda": "small.yaml", "run": run}, "repeats": 1})
    project.perfstudy("run", "s.yaml")
    (prefix,) = project.folder.glob("cache/perfstudy/envs/*/")
    (listing,) = prefix.glob("conda-meta/*.json")
    for repeats, path in enumerate([prefix / "share/zoneinfo/zone.tab", listing, prefix / packages.READY], 2):
        damage(path, emptied)
        project.perfstudy("run", "s.yaml", "--set", f"repeats={repeats}")
        assert project.statuses() == {"passed": repeats}
    assert json.loads(listing.read_text())["name"] == "tzdata"
    assert "conda=tzdata " in next(project.results.glob("store/local/runs/*/record")).read_text()


def test_a_result_file_that_a_full_disk_swallowed_is_made_again(project):
    if project.call(["unshare", "-m", "true"], code=None).code:
        pytest.skip("a small file system needs root")
    fill = "[ -e $TRACE ] || { touch $TRACE; cat /dev/zero > $DISK/fill; }; echo v: 1 > out; true"
    metrics = {"v": {"pattern": "v: (.+)", "file": "out"}}
    application = {
        "name": "app",
        "prepare": "echo start",
        "run": f"sh -c '{fill} 2>&-' 2>&-",
        "metrics": metrics,
    }
    project.write("s.yaml", {"application": application, "repeats": 1})
    shell = """
        mkdir disk && mount -t tmpfs -o size=2m none disk && export DISK=$PWD/disk
        ! $0 run s.yaml --results disk/r && rm disk/fill && $0 run s.yaml --results disk/r
    """
    assert "1 passed" in project.call(["unshare", "-m", "sh", "-c", shell, BIN / "perfstudy"]).out
