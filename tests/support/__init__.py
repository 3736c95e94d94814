"""What tests share: finding real programs and outside samples."""

import os
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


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


def code_blocks(page):
    """The language and the text of each in a Markdown file."""
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def sample(relative):
    """Real output that other people made. It is kept beside the checkout, not in it."""
    path = ROOT.parent / "shared" / "samples" / relative
    if not path.exists():
        pytest.skip(f"no outside sample {relative} beside this checkout")
    return path
