"""A study that an earlier release has run does not run again. The releases come from git's history."""

import os
import subprocess
import sys

import pytest

from support import ROOT

pytestmark = pytest.mark.slow
RELEASES = {"0.1": "87b68a3", "0.2": "34d49a3"}
STUDY = """
    machines:
      name: desk
      toolchains: {plain: {env: {MINE: $MINE, MIRROR: 'https://me:hush@example.org/x?key=1'}}}
    repeats: 2
    tools: {name: tool, wrap: nice, conflicts: [{module: darshan, fix: unload, why: it wraps calls}]}
    experiments:
      - application:
          name: built
          source: {path: src}
          needs: [{name: lib, source: {git: repo}, build: cp $source/x $prefix}]
          files: {inputs: inputs}
          setup: source $HERE/setup.sh
          build: cp $source/x .
          run: cat $build/x $inputs/mesh >> $TRACE
      - application: {name: script, run: 'python3 -W ignore $HERE/code/main.py >> $TRACE'}
      - application: {name: reader, run: 'cat $HERE/deck >> $TRACE'}
"""


@pytest.fixture(params=RELEASES)
def release(request, project, tmp_path_factory):
    """Runs that release's command."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", RELEASES[request.param]], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the earlier releases; `git fetch --unshallow` gets them")
    subprocess.run(["tar", "-x", "--exclude=tests"], cwd=folder, input=archive.stdout, check=True)
    command = [sys.executable, "-c", "from perfstudy.cli import main; main()"]
    return lambda *words: project.call(
        [*command, *words], env=project.env | {"PYTHONPATH": f"{folder}/workflow"}
    )


def test_an_unchanged_study_runs_nothing_again_and_a_changed_one_does(project, release):
    project.env |= {"HERE": str(project.folder), "MINE": "1"}
    for name in ("src/x", "src/__pycache__/a.pyc", "repo/x", "data/mesh", "inputs/ignored.dat", "setup.sh"):
        project.write(name, "true\n")
    project.write("code/main.py", "import kernel; print(kernel.V)")
    project.write("code/kernel.py", "V = 1")
    project.write("deck", "first\n")
    project.write("inputs/.gitignore", "*.dat")
    (project.folder / "inputs/mesh").symlink_to("../data/mesh")
    (project.folder / "src/obj").mkdir()
    identity = "-c user.name=T -c user.email=t@example.org"
    project.call(
        ["sh", "-ec", f"git init -q inputs; cd repo; git init -q; git add .; git {identity} commit -qm 1"]
    )
    project.write("s.yaml", STUDY)
    release("run", "s.yaml")
    project.trace(clear=True)

    assert "The study is as it was" in project.perfstudy("plan", "s.yaml").out
    assert "Nothing to do" in project.perfstudy("run", "s.yaml").out
    assert project.statuses() == {"passed": 9} and not project.trace()
    project.write("code/kernel.py", "V = 2")
    os.utime(project.write("deck", "second\n"), (9, 9))  # as after `cp -p`
    project.perfstudy("run", "s.yaml")
    assert sorted(project.trace()) == ["2"] * 3 + ["second"] * 3
