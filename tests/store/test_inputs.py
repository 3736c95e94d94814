"""What the user owns reruns by itself when it changes, and nothing else does."""

import os

import pytest

from support import plans
from support.project import BIN

VALUE = {"v": {"pattern": r"v: (\S+)"}}


def write_study(project, repeats=1, sweep=None, **application):
    application = {"name": "app", "run": "true", **application}
    project.write("s.yaml", {"application": application, "repeats": repeats, "sweep": sweep or {}})


def values(project):
    return [float(row["v"]) for row in project.rows("runs")]


@pytest.fixture
def planned(project, monkeypatch):
    """The hash of the study's first run."""
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("HOME", str(project.folder))
    monkeypatch.setenv("PATH", f"{project.folder}/bin:{os.environ['PATH']}")
    return lambda: plans.planned("s.yaml", "local", project.results).runs[0].digest


@pytest.mark.parametrize("key", ["files", "source"])
@pytest.mark.parametrize("target", ["../data/mesh", "../data", "{folder}/data/mesh", "ignored.dat"])
def test_a_folder_counts_through_its_links(project, planned, key, target):
    project.call(["git", "init", "-q"])
    project.write(".gitignore", "*.dat")
    edited = "in/ignored.dat" if target == "ignored.dat" else "data/mesh"
    project.write(edited, "1")
    project.write("in/README", "")
    (project.folder / "in/link").symlink_to(target.format(folder=project.folder))
    (project.folder / "in/loop").symlink_to("..")
    write_study(project, **{key: {"path" if key == "source" else "inputs": "in"}})
    before = planned()
    project.write(edited, "2")
    assert planned() != before
    project.write(edited, "1")
    assert planned() == before


@pytest.mark.parametrize(("key", "counts"), [("files", True), ("source", False)])
def test_a_git_ignored_file_counts_only_where_it_is_read_and_an_empty_folder_always(
    project, planned, key, counts
):
    project.call(["git", "init", "-q"])
    project.write(".gitignore", "*.dat\n__pycache__")
    project.write("in/README", "")
    write_study(project, **{key: {"path" if key == "source" else "inputs": "in"}})
    before = planned()
    project.write("in/__pycache__/a.pyc", "")
    assert planned() == before
    project.write("in/sub/mesh.dat", "1")
    assert (planned() != before) == counts
    before = planned()
    (project.folder / "in/obj").mkdir()
    assert planned() != before


@pytest.mark.parametrize(
    "keys",
    [
        {"run": "~/bin/prog 1"},
        {"run": '"$HOME/bin/prog" > out'},
        {"run": "A=1 prog"},
        {"run": "env A=1 bash -e $HOME/bin/prog"},
        {"run": "$where/$which", "parameters": {"which": "prog"}, "env": {"where": "${HOME}/bin"}},
        {"setup": "source ~/bin/prog"},
        {"setup": 'dir=$HOME/bin; [ -e x ] || . "$dir/prog" --force'},
        {"setup": "source ${NOWHERE:-$HOME}/outer.sh"},
        {"build": "source ~/bin/prog\nmake"},
    ],
    ids=str,
)
def test_a_program_or_sourced_script_counts_by_its_content(project, planned, keys):
    project.write("outer.sh", 'source "$(dirname "${BASH_SOURCE[0]}")/bin/prog"')
    project.write("bin/prog", "#!/bin/sh\n")
    write_study(project, **keys)
    before = planned()
    (project.folder / "bin/prog").touch()
    assert planned() == before
    project.write("bin/prog", "#!/bin/sh\n# edited")
    assert planned() != before


@pytest.mark.parametrize(
    ("keys", "name", "counts"),
    [
        ({"env": {"A": "-$MINE"}}, "MINE", True),
        ({"setup": "export A=${MINE:-1}"}, "MINE", True),
        ({"modules": "gcc/$MINE"}, "MINE", True),
        ({"env": {"MINE": "1", "A": "$MINE"}}, "MINE", False),
        ({"env": {"A": "$size"}, "parameters": {"size": 1}}, "size", False),
        ({"env": {"LD_LIBRARY_PATH": "/x:$LD_LIBRARY_PATH"}}, "LD_LIBRARY_PATH", False),
        ({"modules": "rocm", "env": {"A": "$ROCM_PATH"}}, "ROCM_PATH", False),
        ({"env": {"A": "$ROCM_PATH"}}, "ROCM_PATH", True),
    ],
    ids=str,
)
def test_a_variable_of_the_shell_counts_where_a_block_expands_it(
    project, planned, monkeypatch, keys, name, counts
):
    write_study(project, **keys)
    monkeypatch.setenv(name, "1")
    before = planned()
    monkeypatch.setenv(name, "2")
    assert (planned() != before) == counts


@pytest.mark.slow
def test_a_source_arrives_with_what_its_links_lead_to_and_with_empty_folders(project):
    project.write("data/mesh", "v: 1")
    project.write("src/a", "")
    (project.folder / "src/obj").mkdir()
    (project.folder / "src/data").symlink_to("../data")
    (project.folder / "src/b").symlink_to("a")
    build = "test -L b; cp data/mesh obj/"
    write_study(
        project, source={"path": "src"}, in_source=True, build=build, run="cat $build/obj/mesh", metrics=VALUE
    )
    project.perfstudy("run", "s.yaml")
    assert values(project) == [1]


@pytest.mark.slow
@pytest.mark.parametrize("inputs", ["in", "in/mesh"])
def test_no_run_is_kept_that_may_have_read_an_edited_input(project, inputs):
    project.write("in/mesh", "v: 1")
    # The second run edits the input, reads it and puts it back.
    mesh = project.folder / "in/mesh"
    prepare = f"echo >> $TRACE; if [[ $(wc -l < $TRACE) == 2 ]]; then echo 'v: 9' > {mesh}; fi"
    finish = f"grep -q 1 {mesh} || echo -n 'v: 1' > {mesh}"
    write_study(
        project, 2, files={"x": inputs}, prepare=prepare, run=f"cat {mesh}", finish=finish, metrics=VALUE
    )
    assert "changed after the study was planned" in project.perfstudy("run", "s.yaml", code=1).out
    assert project.statuses() == {"passed": 1, "blocked": 1}
    project.perfstudy("run", "s.yaml")
    assert (values(project), len(project.trace())) == ([1, 1], 3)


@pytest.mark.slow
def test_a_file_that_is_only_touched_stops_nothing_and_a_new_file_in_a_folder_does(project):
    project.write("in/mesh", "v: 1")
    write_study(project, files={"x": "in/mesh"}, build=f"touch {project.folder}/in/mesh")
    project.perfstudy("run", "s.yaml")
    write_study(project, files={"x": "in"}, build=f"touch {project.folder}/in/more")
    project.perfstudy("run", "s.yaml", code=1)
    assert project.statuses() == {"blocked": 1}


@pytest.mark.slow
def test_a_source_that_is_edited_after_planning_is_not_stored_under_its_old_hash(project):
    project.write("src/x", "v: 1")
    setup = f"[ ! -e {project.folder}/edit ] || echo 'v: 2' > {project.folder}/src/x"  # the checks run this
    write_study(project, source={"path": "src"}, setup=setup, run="cat $source/x", metrics=VALUE)
    edit = project.write("edit", "")
    assert "x changed after the study was planned" in project.perfstudy("run", "s.yaml", code=1).out
    edit.unlink()
    project.write("src/x", "v: 1")
    project.perfstudy("run", "s.yaml")
    assert values(project) == [1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"build": "make -C $source V=$V", "run": "cat <($source/m) $source/text"},
        {"build": "make V=$V", "in_source": True, "run": "cat <($build/m) $build/text"},
    ],
    ids=["in $source", "in a copy"],
)
def test_no_build_takes_the_products_of_another_or_of_the_users_own_make(project, keys):
    rules = "P = m\nall: $(P) text\n$(P): m.o\n\tcc m.o -o m\nm.o: m.c\n\tcc -DV=$(V) -c m.c\n"
    (project.folder / "src").mkdir()
    (project.folder / "src/Makefile").write_text(f"{rules}text: m.c\n\techo v: $(V)0 > text\n")
    project.write("src/m.c", '#include <stdio.h>\nint main() { printf("v: %d\\n", V); }')
    project.call(["git", "-C", "src", "init", "-q"])
    project.call(["git", "-C", "src", "add", "."])
    project.call(["make", "-C", "src", "V=7"])
    metrics = {"v": {**VALUE["v"], "pick": "sum"}}
    write_study(
        project, sweep={"V": [1, 2]}, source={"path": "src"}, options={"V": 1}, metrics=metrics, **keys
    )
    assert "leaves out m and m.o: compiled" in project.perfstudy("run", "s.yaml").out
    assert values(project) == [11, 22]


@pytest.mark.slow
def test_outside_git_a_compiled_file_is_built_again_and_a_generated_one_is_kept(project):
    rules = "m: m.c libv.a\n\tcc -DV=$(V) m.c libv.a -o m\nm.c: m.y\n\tno-such-generator\n"
    project.write("src/m.y", "")
    (project.folder / "src/Makefile").write_text(rules)
    project.write("src/m.c", '#include <stdio.h>\nint v(); int main() { printf("v: %d\\n", V * v()); }')
    project.write("v.c", "int v() { return 10; }")
    project.call(
        ["bash", "-ec", "cc -c v.c; ar r src/libv.a v.o; touch -d yesterday src/m.y; make -C src V=7"]
    )
    keys = {"build": "make V=$V", "in_source": True, "run": "$build/m"}
    write_study(project, sweep={"V": [1, 2]}, source={"path": "src"}, options={"V": 1}, metrics=VALUE, **keys)
    project.perfstudy("run", "s.yaml")
    assert values(project) == [10, 20]


@pytest.mark.slow
def test_our_own_output_in_the_source_changes_nothing(project):
    project.write("x", "")
    project.env["TRACE"] = str(project.results / "trace")
    write_study(project, source={"path": "."}, run="echo >> $TRACE")
    shell = """
        perfstudy run s.yaml 2>&1 | tee run.log
        mkdir saved && perfstudy export s.yaml saved/s.tgz
        cp -r results/s before && cp results/s/report.html results/s/runs.csv .
        perfstudy plan s.yaml --json > plan.json
        perfstudy status s.yaml > status.txt
        perfstudy run s.yaml > again.out
    """
    project.call(["bash", "-ec", shell], env=project.env | {"PATH": f"{BIN}:{project.env['PATH']}"})
    assert len(project.trace()) == 1
    project.write("notes.txt", "mine")
    assert project.perfstudy("plan", "s.yaml", "--json").json()["runs"]["new"] == 1
