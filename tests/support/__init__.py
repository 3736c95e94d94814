"""What tests share: finding real programs and outside samples."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from perfstudy.store.paths import cache_folder

ROOT = Path(__file__).resolve().parents[2]
OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}  # it refuses root


def missing(what, how):
    """Skip a test that needs something real. In CI, where all is installed, fail it."""
    message = f"{what} is missing: {how}"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


def require(program, package):
    """The path of a program that a Debian package provides."""
    path = shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin")
    return path or missing(program, f"apt-get install {package}")


def conda_package(name, folder=None):
    """The prefix of a package from conda-forge, which is installed once."""
    prefix = (folder or cache_folder() / "test-envs") / name
    create = [sys.executable, "-m", "perfstudy.scripts.create_environment", prefix, "conda-forge", name]
    done = subprocess.run(create, capture_output=True, text=True, check=False)
    if done.returncode:
        missing(name, f"let this machine reach conda-forge ({done.returncode}: {done.stderr.strip()})")
    return prefix


def code_blocks(page):
    """The language and the text of each in a Markdown file."""
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def sample(relative):
    """Real output that other people made. It is kept beside the checkout, not in it."""
    path = ROOT.parent / "shared" / "samples" / relative
    if not path.exists():
        pytest.skip(f"no outside sample {relative} beside this checkout")
    return path
