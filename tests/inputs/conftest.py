import pytest

VALUE = {"v": {"pattern": r"v: (\S+)", "unit": "s", "better": "lower"}}


@pytest.fixture
def study(project):
    """Writes s.yaml with one application, whose metric is the number after "v: "."""

    def write(keys=None, **application):
        application = {"name": "app", "metrics": VALUE, **application}
        project.write("s.yaml", {"application": application, "repeats": 1, **(keys or {})})

    project.env["XDG_CACHE_HOME"] = str(project.folder / ".cache")
    return write


@pytest.fixture
def measured(project):
    """Runs the study, and returns each run's number."""

    def run(*arguments):
        project.perfstudy("run", "s.yaml", *arguments)
        return [float(row["v"]) for row in project.rows("runs")]

    return run


@pytest.fixture
def git(project):
    settings = [
        "user.name=T",
        "user.email=t@example.org",
        "protocol.file.allow=always",
        "init.defaultBranch=main",
    ]
    options = [word for setting in settings for word in ("-c", setting)]
    return lambda *words, folder=".": project.call(["git", "-C", folder, *options, *words]).out.strip()


@pytest.fixture
def commit(project, git):
    def make(files=None, folder="."):
        for name, text in (files or {}).items():
            project.write(f"{folder}/{name}", text)
        git("init", "-q", folder=folder)
        project.write(f"{folder}/.git/info/exclude", "results\n.cache\nxdg\ntrace\n")
        git("add", "-A", folder=folder)
        git("commit", "-qm", "change", "--allow-empty", folder=folder)
        return git("rev-parse", "HEAD", folder=folder)

    return make
