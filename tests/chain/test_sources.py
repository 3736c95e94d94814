"""The three kinds of source."""

import hashlib
import io
import shutil
import stat
import tarfile
import zipfile

import pytest

from support.project import BIN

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


def test_any_ref_that_a_clone_resolves_is_fetched_with_its_tags_and_history(project):
    for version in ("one", "two", "three"):
        commit(project, "repo", version)
        git(project, "repo", "tag", "-am", version, version)
    git(project, "repo", "branch", "side", "two")
    git(project, "repo", "update-ref", "refs/pull/7/head", "two")
    keys = {"options": {"rev": "main"}, "build": "git -C $source describe > described"}
    study(project, {"git": "repo", "ref": "$rev"}, **keys, run="echo $rev $(cat $build/described) >> $TRACE")
    project.perfstudy("run", "s.yaml", "--set", "rev=[main~1, three^, side~1, pull/7/head]")
    assert sorted(project.trace()) == ["main~1 two", "pull/7/head two", "side~1 one", "three^ two"]
    commit(project, "repo", "four")
    project.perfstudy("run", "s.yaml", "--set", "rev=main~1", "--refetch")
    assert project.trace()[-1] == "main~1 three"


@pytest.mark.parametrize("loss", ["export", "sources", "pins"])
def test_a_ref_keeps_its_commit_through(project, loss):
    commit(project, "repo", "one")
    study(project, {"git": "repo", "ref": "main"})
    project.perfstudy("run", "s.yaml")
    if loss != "sources":
        commit(project, "repo", "two")
        project.perfstudy("run", "s.yaml", "--refetch")
    if loss == "export":
        project.perfstudy("export", "s.yaml", "s.tar.gz")
        shutil.rmtree(project.results)
        project.perfstudy("import", "s.tar.gz")
    elif loss == "pins":
        project.write("results/store/local/pins.json", "")
    else:
        shutil.rmtree(project.results / "store/local/sources")
    kept = project.trace(clear=True)[-1]
    commit(project, "repo", "three")
    project.perfstudy("run", "s.yaml", "--set", "repeats=2")
    assert project.trace() == [kept]


def test_the_callers_git_variables_steer_nothing(project):
    commit(project, "repo", "one")
    mine = commit(project, "mine", "mine")
    study(project, {"git": "repo"}, build="git -C $source log --format=%s >> $TRACE")
    hook = {"GIT_DIR": f"{project.folder}/mine/.git", "GIT_INDEX_FILE": f"{project.folder}/mine/.git/index"}
    project.call([BIN / "perfstudy", "run", "s.yaml"], env=project.env | hook)
    assert project.trace() == ["one", "one"]
    assert [git(project, "mine", *words) for words in (["rev-parse", "HEAD"], ["remote"])] == [mine, ""]
    assert git(project, "mine", "status", "--short") == ""


def archive_of(path, files, links):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in (links | files).items():
                entry = zipfile.ZipInfo(name, (2001, 2, 3, 0, 0, 0))
                entry.external_attr = (stat.S_IFLNK if name in links else stat.S_IFREG) << 16
                archive.writestr(entry, text)
    else:
        with tarfile.open(path, "w") as archive:
            for name, text in (links | files).items():
                entry = tarfile.TarInfo(name)
                entry.mtime = 981_200_000
                if name in links:
                    entry.type, entry.linkname = tarfile.SYMTYPE, text
                entry.size = len(text) * (name in files)
                archive.addfile(entry, io.BytesIO(text.encode()))
    return {"url": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


@pytest.mark.parametrize("name", ["p.tar", "p.zip"])
def test_an_archive_keeps_its_links_and_times_and_writes_through_no_link(project, name):
    links = {"p/version": "inputs/large", "p/INSTALL": "/nowhere/INSTALL"}
    source = archive_of(project.folder / name, {"p/inputs/large": "one\n"}, links)
    study(project, source, finish="date -r $source/version +%Y >> $TRACE; readlink $source/INSTALL >> $TRACE")
    project.perfstudy("run", "s.yaml")
    assert project.trace() == ["one", "2001", "/nowhere/INSTALL"]
    (outside := project.folder / "outside").mkdir()
    study(project, archive_of(project.folder / name, {"p/out/file": "x"}, {"p/out": str(outside)}))
    project.perfstudy("run", "s.yaml", code=1)
    assert not any(outside.iterdir())
