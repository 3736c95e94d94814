"""The three kinds of source."""

import hashlib
import shutil

import pytest

pytestmark = pytest.mark.slow


def study(project, source, **keys):
    application = {"name": "app", "source": source, "run": "cat $source/version >> $TRACE", **keys}
    project.write("s.yaml", {"application": application, "repeats": 1})


def git(project, repository, *arguments):
    settings = ["-c", "user.name=T", "-c", "user.email=t@example.org", "-c", "protocol.file.allow=always"]
    return project.call(["git", "-C", repository, *settings, *arguments]).out.strip()


def commit(project, repository, version):
    project.write(f"{repository}/version", f"{version}\n")
    git(project, repository, "init", "-q", "-b", "main")
    git(project, repository, "add", ".")
    git(project, repository, "commit", "-qm", version)
    return git(project, repository, "rev-parse", "HEAD")


def test_a_branch_stays_at_its_commit_until_refetch(project):
    first = commit(project, "repo", "one")
    study(project, {"git": "repo", "ref": "main"}, build="true")
    project.perfstudy("run", "s.yaml")
    second = commit(project, "repo", "two")
    project.perfstudy("run", "s.yaml")
    assert [row["commit"] for row in project.rows("builds")] == [first]
    for arguments in (["--refetch"], ["--refetch"], []):
        project.perfstudy("run", "s.yaml", *arguments)
    assert [row["commit"] for row in project.rows("builds")] == [second]
    assert project.trace() == ["one", "two"]


def test_an_option_compares_commits_and_submodules_come_too(project):
    commit(project, "library", "inner")
    commit(project, "repo", "zero")
    git(project, "repo", "submodule", "add", "-q", "../library")
    commits = [commit(project, "repo", "one")[:8], commit(project, "repo", "two")]
    keys = {"options": {"revision": "main"}, "fetch": "cat library/version >> version"}
    study(project, {"git": "repo", "ref": "$revision"}, **keys)
    project.perfstudy("run", "s.yaml", "--set", f"revision={commits}")
    assert sorted(project.trace()) == ["inner", "inner", "one", "two"]


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_an_archive_is_verified_and_loses_its_top_folder(project, kind):
    project.write("app-1.0/version", "one\n")
    archive = project.folder / shutil.make_archive(project.folder / "app", kind, project.folder, "app-1.0")
    study(project, {"url": archive.as_uri(), "sha256": "0" * 64})
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    assert f"the download has sha256 {digest}" in project.perfstudy("run", "s.yaml", code=1).out
    study(project, {"url": archive.as_uri(), "sha256": digest})
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["one"]


def test_a_path_leaves_out_git_ignored_files_results_and_the_study(project):
    project.write(".gitignore", "*.o\ntrace\n")
    commit(project, ".", "one")
    project.write("main.o", "stale")
    study(project, {"path": "."}, in_source=True, build="ls -A >> $TRACE; touch made-here")
    project.perfstudy("run", "s.yaml")
    assert project.trace(clear=True) == [".gitignore", "version", "one"]
    assert not (project.folder / "made-here").exists()
    project.write("main.o", "staler")
    project.edit("s.yaml", "repeats", "description: edited\nrepeats")
    assert project.perfstudy("plan", "s.yaml", "--json").json()["runs"] == {"new": 0, "done": 1}
