"""`make study` finds a Python that fits, whatever `python3` is."""

import re
import shutil
import sys
import tomllib

import pytest

from support import ROOT, conda_package, require

pytestmark = pytest.mark.slow

# It stands in for perfstudy, whose dependencies take a minute to install.
SMALL_PROJECT = {
    "pyproject.toml": '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    '[project]\nname = "small"\nversion = "1"\nrequires-python = ">=3.11"\n',
    "small/__init__.py": "",
}


@pytest.fixture
def make(project):
    """Run make in a checkout, with only these Pythons on PATH."""
    for name, text in SMALL_PROJECT.items():
        project.write(name, text)
    for name in ("Makefile", "make-venv"):
        shutil.copy(ROOT / name, project.folder)
    (programs := project.folder / "programs").mkdir()
    for name in ("bash", "dirname", "mkdir", "rm", "touch", "uname"):
        (programs / name).symlink_to(shutil.which(name))

    def call(pythons, code=0):
        for name, python in pythons.items():
            (programs / name).symlink_to(python)
        environment = project.env | {"PATH": str(programs), "MAKEFLAGS": "", "MAKELEVEL": "0"}
        return project.call([require("make", "make"), ".venv/installed"], code, env=environment)

    return call


@pytest.fixture
def old_python():
    return conda_package("python=3.9") / "bin/python3"


def version_in_venv(project):
    code = "import small, sys; print(*sys.version_info[:2])"
    return tuple(map(int, project.call([project.folder / ".venv/bin/python", "-I", "-c", code]).out.split()))


def test_it_replaces_an_environment_that_is_too_old_with_a_newer_python_from_path(project, make, old_python):
    project.call([old_python, "-m", "venv", "--without-pip", ".venv"])
    project.write(".venv/made-by-perfstudy", "")
    done = make({"python3": old_python, f"python3.{sys.version_info.minor}": sys._base_executable})
    assert version_in_venv(project) == sys.version_info[:2] and "conda-forge" not in done.text


def test_it_leaves_an_environment_of_the_users_alone(project, make):
    mine = project.write(".venv/.notes", "mine")
    assert "Move it away" in make({}, code=2).text
    assert mine.read_text() == "mine"


def test_from_python_3_9_alone_it_gets_the_newest_that_fits(project, make, old_python):
    make({"python3": old_python})
    assert version_in_venv(project) == (3, 13)


def test_without_any_python_one_message_says_what_to_load(make):
    message, _ = make({}, code=2).text.strip().splitlines()  # make adds a line of its own
    assert message.startswith("perfstudy needs Python 3.11 to 3.13") and "module avail python" in message


def test_its_bounds_are_the_projects(project):
    oldest, newest = re.search(r"oldest=(\d+) newest=(\d+)", (ROOT / "make-venv").read_text()).groups()
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert declared == f">=3.{oldest},<3.{int(newest) + 1}"
    project.call([require("shellcheck", "shellcheck"), ROOT / "make-venv"])
