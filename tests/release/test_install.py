"""Installed outside the checkout, and used by someone who is not root."""

import hashlib
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from support import ROOT, missing, require
from support.browser import opened
from support.project import BIN, as_a_user

pytestmark = pytest.mark.slow

SHORTER = ["--set=steps=200", "--set=repeats=1"]


def installed(project, source, python=sys.executable):
    """In a new environment, which borrows only the dependencies from this one."""
    venv = project.folder / "venv"
    project.call([python, "-m", "venv", "--without-pip", venv])
    project.call(
        [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-deps", source]
    )
    (packages,) = venv.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = project.call([venv / "bin/python", "-c", "import perfstudy.spec.lookup as l; print(l.bundled())"])
    assert where.out.startswith(str(packages))
    return venv / "bin/perfstudy"


def test_from_a_git_url(project):
    if not (ROOT / ".git").exists():
        missing("the git history", "clone the repository")
    perfstudy = installed(project, f"git+{ROOT.as_uri()}")
    project.call([perfstudy, "init", "s"])
    project.call([perfstudy, "run", "s", "--set", "repeats=1", "--only", "opt=-O2", "--only", "size=1000"])
    one_case = ["--only=ranks=2", "--only=png=true", "--set=tools=[]", "--set=baseline={}", *SHORTER]
    assert "1 run: 1 passed." in project.call([perfstudy, "run", "quickstart", *one_case]).out


def test_debians_own_python_unpacks_a_source_and_imports_results(project):
    python = "/usr/bin/python3.11"  # 3.11.2 on Debian 12
    if not Path(python).exists() or sys.version_info[:2] != (3, 11):
        missing("Debian 12's Python, beside a .venv of Python 3.11", "apt-get install python3")
    perfstudy = installed(project, ROOT, python)
    project.write("p/version", "v: 7\n")
    archive = Path(shutil.make_archive(project.folder / "p", "gztar", project.folder, "p"))
    source = {"url": archive.name, "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    application = {
        "name": "app",
        "source": source,
        "run": "cat $source/version",
        "metrics": {"v": {"pattern": "v: (.)"}},
    }
    project.write("s.yaml", {"application": application, "repeats": 1})
    project.call([perfstudy, "run", "s.yaml", "--results", "there"])
    project.call([perfstudy, "export", "s.yaml", "s.tgz", "--results", "there"])
    project.call([perfstudy, "import", "s.tgz"])
    assert [float(row["v"]) for row in project.rows("runs")] == [7]


def test_the_quickstart_from_a_wheel_for_a_user_who_is_not_root_and_its_report_in_a_browser(open_project):
    project = open_project
    require("perf", "linux-perf")
    project.call([sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT])
    perfstudy = installed(project, *project.folder.glob("*.whl"))
    said = project.call([*as_a_user(project), perfstudy, "run", "quickstart", *SHORTER]).out
    assert "8 runs: 8 passed." in said
    assert "`apply_stencil` takes" in said
    assert project.results.stat().st_uid != 0
    assert len([*project.results.rglob("heat.png")]) == 4

    with opened(project.results / "quickstart" / "report.html") as page:
        flame = page.locator(".flame").first
        frame = flame.get_by_text("apply_stencil").first
        assert frame.bounding_box()["width"] < flame.bounding_box()["width"] - 5
        frame.click()
        assert frame.bounding_box()["width"] == pytest.approx(flame.bounding_box()["width"], abs=3)
        page.fill("[name=words]", "ranks=2")
        assert page.locator(".matrix tbody:visible").count() == 2


def test_a_read_only_folder_gets_a_clear_message_and_loses_nothing(open_project):
    project = open_project
    project.write("s.yaml", {"application": {"name": "app", "run": "echo run >> $TRACE"}, "repeats": 1})
    run = [*as_a_user(project), BIN / "perfstudy", "run", "s.yaml"]
    project.call(run)
    project.call(["chmod", "-R", "a-w", project.results])
    assert (
        "Permission denied. Change its permissions" in project.call([*run, "--set", "repeats=2"], code=2).err
    )
    assert "1 passed" in project.call([*run[:-2], "status", "s.yaml"]).out
    project.call(["chmod", "-R", "u+w", project.results])
    project.call([*run, "--set", "repeats=2"])
    assert project.trace() == ["run", "run"]


def test_the_shell_completes_commands_and_names(project):
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        env = {**project.env, **words, "_PERFSTUDY_COMPLETE": "complete_bash"}
        return project.call([BIN / "perfstudy"], env=env).out.split()

    assert completions("perfstudy ca") == ["cancel"]
    assert completions("perfstudy run quick") == ["quickstart"]
    assert completions("perfstudy plan quickstart --machine fro") == ["frontier"]
