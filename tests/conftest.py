import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support.browser", "support.project")

from perfstudy import cli  # noqa: E402
from support.project import Done, Project  # noqa: E402


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.close()


@pytest.fixture
def command(project, monkeypatch, capsys):
    """Like `project.perfstudy`, but in this process: quick, and good for all that starts no step."""
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("XDG_CONFIG_HOME", project.env["XDG_CONFIG_HOME"])

    def call(*arguments, code=0):
        monkeypatch.setattr("sys.argv", ["perfstudy", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            cli.main()
        done = Done(end.value.code, *capsys.readouterr())
        assert code in (None, done.code), done.text
        return done

    return call


@pytest.fixture
def open_project():
    """In a folder that another user can enter."""
    with tempfile.TemporaryDirectory(prefix="perfstudy-user-") as folder:
        Path(folder).chmod(0o777)
        yield Project(Path(folder))
