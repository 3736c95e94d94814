"""`gate`, `bisect` and a sweep of commits move everything that lies in the repository."""

import os
import shutil

import pytest

from support import require

pytestmark = pytest.mark.slow
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'7' * 64}\nsize 900000000\n"
FILES = {
    "app/go.sh": "cat $1",
    "lib/cost": "v: 10",
    "data/cost": "v: 10",
    "data/deck.j2": "{% include 'part' %}",
    "data/part": "v: 10",
    "tool/main.py": "import cost",
    "tool/cost.py": "print('v: 10')",
}
PARTS = {
    "lib/cost": {
        "needs": [{"name": "lib", "source": {"path": "lib"}, "build": "cp $source/cost $prefix"}],
        "run": "cat $lib_prefix/cost",
    },
    "data/cost": {"files": {"cost": "data/cost"}, "run": "cat $cost"},
    "data/./cost": {"files": {"data": "data"}, "run": "cat $data/cost"},
    "data/part": {"templates": {"deck": "data/deck.j2"}, "run": "cat deck"},
    "tool/cost.py": {"files": {"script": "tool/main.py"}, "run": "python3 $script"},
}


def gate(project, code, against="main"):
    return project.perfstudy("gate", "s.yaml", "--against", against, "--max-repeats", 6, code=code).text


@pytest.mark.parametrize("part", PARTS)
def test_a_sweep_has_each_commits_own(project, study, measured, commit, part):
    study({"sweep": {"rev": {"commits": "HEAD", "last": 3}}}, source={"path": "app"}, **PARTS[part])
    commit(FILES)
    for value in ("20", "30"):
        commit({part: FILES[os.path.normpath(part)].replace("10", value)})
    project.edit(part, "30", "40")
    assert measured() == [10, 20, 30]


def test_a_later_commit_repeats_none_of_a_sweep(project, study, measured, commit):
    keys = PARTS["lib/cost"] | PARTS["data/cost"] | {"prepare": "echo >> $TRACE"}
    study({"sweep": {"rev": {"commits": "HEAD", "last": 9}}}, source={"path": "app"}, **keys)
    commit(FILES)
    measured()
    commit({"data/cost": "v: 20", "lib/cost": "v: 20"})
    assert (measured(), len(project.trace())) == ([10, 20], 2)


def test_a_bundle_holds_what_each_commit_had(project, study, measured, commit):
    keys = PARTS["lib/cost"] | PARTS["data/part"] | PARTS["data/cost"]
    keys |= {"run": "cat $lib_prefix/cost deck $cost", "finish": "cat $lib_prefix/cost deck $cost >> $TRACE"}
    keys["metrics"] = {"v": {"pattern": r"v: (\d+)", "pick": "sum"}}
    study({"sweep": {"rev": {"commits": "HEAD", "last": 2}}}, source={"path": "app"}, **keys)
    commit(FILES)
    commit({"lib/cost": "v: 20", "data/part": "v: 20", "data/cost": "v: 20"})
    assert measured() == [30, 60]
    project.perfstudy("bundle", "s.yaml", "b.tgz")
    shutil.rmtree(project.folder / ".git")
    project.perfstudy("reproduce", "b.tgz", "--yes")
    (again,) = project.results.glob("s-reproduced-*")
    assert [row["v"] for row in project.rows("runs", again / "s")] == ["30", "60"]


def test_a_gate_with_nothing_to_measure_runs_nothing(project, study, commit):
    study(source={"path": "app"}, **PARTS["lib/cost"], prepare="echo >> $TRACE")
    commit(FILES)
    project.write("data/cost", "v: 99")
    project.edit("s.yaml", "repeats", "description: new\nrepeats")
    said = gate(project, 0)
    assert "Nothing that the study reads differs" in said and "Changes to s.yaml are not measured" in said
    assert "It does not name data/cost." in said
    assert "Nothing that" in (project.results / "s-gate/summary.md").read_text() and not project.trace()


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_a_gate_sees_an_edit_that_git_was_told_to_overlook(project, study, commit, mark):
    study(source={"path": "data"}, run="cat $source/cost")
    commit(FILES)
    project.call(["git", "update-index", mark, "data/cost"])
    assert "Nothing that the study reads differs" in gate(project, 0)
    project.write("data/cost", "v: 20")
    assert "slower" in gate(project, 1)


def test_a_gate_measures_what_a_declared_script_imports_from_another_folder(project, study, commit):
    study(files={"script": "app/reads.sh"}, run="sh $script")
    commit(FILES | {"app/reads.sh": '. "${0%/*}/../lib/cost.sh"', "lib/cost.sh": "echo v: 10"})
    project.write("lib/cost.sh", "echo v: 20")
    assert "slower" in gate(project, 1)


def test_an_application_without_a_source_is_gated_and_swept_by_its_files(project, study, measured, commit):
    study(**PARTS["data/cost"])
    commit(FILES)
    commit({"data/cost": "v: 20"})
    assert "slower" in gate(project, 1, "main~1")
    study({"sweep": {"rev": {"commits": "HEAD", "last": 2}}}, **PARTS["data/cost"])
    assert measured() == [10, 20]
    project.perfstudy("bundle", "s.yaml", "b.tgz")
    shutil.rmtree(project.folder / ".git")
    project.perfstudy("reproduce", "b.tgz", "--yes")


@pytest.mark.parametrize(
    "run", ["cat {}/data/cost", "cat {}/data/*", "true -L{}/data", "env P=/x:{}/data true"]
)
def test_what_a_command_names_in_place_cannot_be_moved(project, study, commit, run):
    study(source={"path": "app"}, run=run.format(project.folder))
    commit(FILES)
    project.write("data/cost", "v: 20")
    assert "Name it through $source, or under `files`" in gate(project, 2)


def test_a_submodule_is_taken_from_the_working_tree_at_its_old_commit(project, study, commit, git):
    commit({"cost": "v: 10"}, "upstream")
    commit({"README": ""}, "repo")
    git("submodule", "-q", "add", project.folder / "upstream", "dep", folder="repo")
    commit(folder="repo")
    shutil.rmtree(project.folder / "upstream")
    project.write("repo/dep/cost", "v: 20")
    git("commit", "-qam", "slower", folder="repo/dep")
    for keys in ({"run": "cat $source/dep/cost"}, {"files": {"cost": "repo/dep/cost"}, "run": "cat $cost"}):
        study(source={"path": "repo"}, **keys)
        assert "slower" in gate(project, 1)


def test_a_partial_clone_has_its_older_commits(project, study, commit, git):
    for value in (10, 20):
        commit({"cost": f"v: {value}"}, "upstream")
    git("config", "uploadpack.allowFilter", "true", folder="upstream")
    git("config", "uploadpack.allowAnySHA1InWant", "true", folder="upstream")
    git("clone", "-q", "--filter=blob:none", f"file://{project.folder}/upstream", "work")
    study(source={"path": "work"}, run="cat $source/cost")
    assert "slower" in gate(project, 1, "HEAD~1")
    assert git("status", "--short", folder="work") == ""


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"source": {"git": "repo"}}, 1),
        ({"source": {"path": "repo"}}, 1),
        ({"files": {"mesh": "repo/mesh"}}, 2),
        ({"source": {"git": "repo"}, "fetch": "rm mesh"}, 0),
    ],
    ids=str,
)
def test_no_run_reads_a_pointer_of_git_lfs(project, study, commit, keys, code):
    commit({"mesh": POINTER, "README": ""}, "repo")
    study(**keys, run="echo v: 1")
    assert ("only a pointer of Git LFS" in project.perfstudy("run", "s.yaml", code=code).text) == bool(code)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a repository away")
def test_another_owners_repository_needs_gits_own_setting(project, study, commit):
    for value in (10, 20):
        commit({"cost": f"v: {value}"}, "repo")
    project.call(["chown", "-R", "nobody", "repo"])
    project.env["GIT_CONFIG_GLOBAL"] = str(project.write("gitconfig", ""))
    study(source={"path": "repo"}, run="cat $source/cost")
    assert "safe.directory" in gate(project, 2, "HEAD~1")
    project.call(["git", "config", "--global", "--add", "safe.directory", project.folder / "repo"])
    assert "slower" in gate(project, 1, "HEAD~1")


@pytest.mark.parametrize("changed", ["tool/cost", "data/cost", "app/cost"])
def test_a_declared_script_finds_its_commits_files_around_it(project, study, measured, commit, changed):
    """It also needs a file that git ignores."""
    keys = {"source": {"path": "app"}, "files": {"script": "tool/go.sh"}, "run": "bash $script"}
    study({"sweep": {"rev": {"commits": "HEAD", "last": 2}}}, **keys)
    script = f'cd "$(dirname "$0")/.." && cat local/ignored {changed}'
    commit({**FILES, "tool/go.sh": script, changed: "v: 10", ".gitignore": "local", "local/ignored": ""})
    commit({changed: "v: 20"})
    assert measured() == [10, 20]


def test_an_absolute_link_in_a_source_leads_to_the_commits_file(project, study, commit):
    study(source={"path": "app"}, run="cat $source/cost")
    project.write("app/go.sh", "")
    (project.folder / "app/cost").symlink_to(project.folder / "lib/cost")
    commit(FILES)
    project.write("lib/cost", "v: 20")
    assert "slower" in gate(project, 1)


@pytest.mark.parametrize(
    "keys",
    [
        {"files": {"cost": "current/cost"}, "run": "cat $cost"},
        {"source": {"path": "current"}, "run": "cat $source/cost"},
        {"templates": {"deck": "current/cost"}, "run": "cat deck"},
        {"source": {"path": "app"}, "run": "cat $HERE/current/cost"},
    ],
    ids=["files", "source", "template", "word"],
)
def test_a_gate_through_a_repointed_link_is_refused(project, study, commit, keys):
    project.env["HERE"] = str(project.folder)
    study(**keys)
    (link := project.folder / "current").symlink_to("lib")
    commit(FILES | {"data/cost": "v: 20"})
    link.unlink()
    link.symlink_to("data")
    assert "goes through the link current" in gate(project, 2)


@pytest.fixture
def with_todays_library(project, study, commit):
    """Return an application that finds its library in the working tree, where that costs twice as much."""

    def build(cost):
        source = project.write("cost.c", f"int cost(void) {{ return {cost}; }}")
        project.call([require("gcc", "gcc"), "-shared", "-fPIC", source, "-o", "lib/libcost.so"])

    main = 'int printf(const char *, ...), cost(void); int main(void) { printf("v: %d", cost()); }'
    keys = {"source": {"path": "app"}, "build": "gcc $source/main.c -o main -lcost", "run": "$build/main"}
    study(**keys)
    project.write("lib/cost", "")
    build(10)
    commit({"app/main.c": main})
    build(20)
    project.write("app/main.c", f"{main}\n")
    project.env |= dict.fromkeys(["LIBRARY_PATH", "LD_LIBRARY_PATH"], str(project.folder / "lib"))
    return keys


def test_a_gate_whose_old_side_loads_todays_library_is_refused(project, study, with_todays_library):
    assert "uses lib/libcost.so in place" in gate(project, 2)
    study(**with_todays_library, files={"lib": "lib"}, env={"LD_LIBRARY_PATH": "$lib"})
    assert "slower" in gate(project, 1)


@pytest.mark.parametrize("flags", [[], ["--", "--keep-going"]], ids=["driven", "plain Snakemake"])
def test_a_sweep_whose_commits_load_todays_library_is_refused(
    project, study, measured, commit, with_todays_library, flags
):
    sweep = {"sweep": {"rev": {"commits": "HEAD", "last": 2}}}
    study(sweep, **with_todays_library)
    commit({})
    for _ in range(2):
        assert "uses lib/libcost.so in place" in project.perfstudy("run", "s.yaml", *flags, code=2).err
    assert not (project.results / "s/history.csv").exists()
    study(sweep, **with_todays_library, files={"lib": "lib"}, env={"LD_LIBRARY_PATH": "$lib"})
    assert measured() == [10, 20]
