"""A shallow clone, as CI makes them, gives a verdict or a message, and never processes without end."""

import pytest

from support import history
from support.project import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def shallow(project):
    """A clone with only the last commit of `main` and of `work`."""
    project.write("repo/go", "echo t: 10")
    history.git(project, "init", "--initial-branch=main")
    history.git(project, "add", ".")
    for branch in ("main", "main", "work"):
        history.git(project, "checkout", "-B", branch)
        history.git(project, "commit", "--allow-empty", "-m", branch)
    project.write("repo/go", "echo t: 20")
    history.git(project, "commit", "-am", "slower")
    origin = (project.folder / "repo").as_uri()
    project.call(["git", "clone", "-q", "--depth=1", "--no-single-branch", "-b", "work", origin, "clone"])

    def guarded(source, *arguments):
        application = {"name": "a", "source": source, "run": "sh $source/go"}
        project.write("s.yaml", {"application": application | {"metrics": {"t": {"pattern": "t: (.+)"}}}})
        driver = project.start(*arguments)
        wait_for(lambda: driver.poll() is not None or len(project.processes()) > 40)
        assert driver.poll() is not None, "it starts processes without end"
        return driver

    return guarded


def test_a_gate_gives_its_verdict(shallow):
    driver = shallow({"path": "clone"}, "gate", "s.yaml", "--against", "origin/main", "--max-repeats", "6")
    driver.end(1)
    assert "1 slower" in driver.text


def test_a_missing_commit_gets_the_command_that_fetches_it(project, shallow):
    arguments = ("gate", "s.yaml", "--against", "origin/main~1", "--max-repeats", "6")
    driver = shallow({"path": "clone"}, *arguments)
    driver.end(2)
    project.call(["sh", "-c", driver.text.split("`")[1]], cwd=project.folder / "clone")
    shallow({"path": "clone"}, *arguments).end(1)


def test_it_can_be_a_git_source(project, shallow):
    source = {"git": (project.folder / "clone").as_uri(), "ref": "work"}
    shallow(source, "run", "s.yaml").end(0)
    shallow(source, "run", "s.yaml", "--refetch").end(0)
