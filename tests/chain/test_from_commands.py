"""From a command to an answer: `init --command`, and the advice for a file that was not declared."""

import sys

import pytest
import yaml


def init(command, *commands, folder="race", code=0):
    return command("init", folder, *(word for each in commands for word in ("--command", each)), code=code)


@pytest.mark.slow
def test_the_study_runs_as_it_is_and_leaves_the_users_files_alone(project, command):
    project.write("quick.sh", '#!/bin/sh\ncat "$1" && echo spoilt >"$1"\n')
    data = project.write("in put/data.txt", "precious")
    init(command, "./quick.sh 'in put/data.txt'", "cat in\\ put/*.txt && sleep 0.3")
    assert "./quick.sh 'in put/data.txt'\" is the best of 2" in project.perfstudy("run", "race").out
    assert data.read_text() == "precious"
    data.write_text("changed")
    assert command("plan", "race", "--json").json()["runs"]["done"] == 0


@pytest.mark.slow
def test_a_file_above_the_present_folder_is_copied_inside_the_runs_own(project, command, monkeypatch):
    data = project.write("data.txt", "precious")
    monkeypatch.chdir(project.write("a/b/note", "").parent)
    init(command, "grep precious ../../data.txt")
    project.perfstudy("run", "a/b/race", "--set", "repeats=1")
    assert list(project.folder.rglob("data.txt")) == [data]


@pytest.mark.parametrize("text", ["echo 'a: b' # c", "yes", "1.10", "* {x}", 'echo a\necho é "$HOME"', "- x"])
def test_a_command_stays_as_typed(project, command, text):
    init(command, text)
    assert yaml.safe_load((project.folder / "race/study.yaml").read_text())["sweep"] == {"command": [text]}
    assert command("plan", "race", "--json").json()["runs"]["new"] == 5


def test_only_what_a_command_reads_is_declared(project, command):
    for name in ("in.txt", "out.txt", "deck/a", "other"):
        project.write(name, "")
    init(command, "solver --input=in.txt deck deck/a . /dev/null >out.txt")
    files = yaml.safe_load((project.folder / "race/study.yaml").read_text())["application"]["files"]
    assert list(files.values()) == ["../in.txt", "../deck"]


def test_a_program_on_the_path_is_declared_unless_it_is_the_systems(project, command, monkeypatch):
    program = project.write("bin/solver", "#!/bin/sh\n")
    monkeypatch.setenv("PATH", f"{program.parent}:/usr/bin:/bin")
    init(command, "N=2 solver | sort")
    files = yaml.safe_load((project.folder / "race/study.yaml").read_text())["application"]["files"]
    assert list(files.values()) == [str(program)]


def test_a_virtual_environments_program_is_run_in_its_place(project, command):
    project.write("venv/pyvenv.cfg", "")
    python = project.write("venv/bin/python", "")
    init(command, "venv/bin/python -V")
    assert f"- {python} -V" in (project.folder / "race/study.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("make && mpirun -np 2 ./a", "starts mpirun itself"),
        ("echo 'a", "no closing quotation"),
        (" ", "is empty"),
        ("ls data", "would hold the study's own results"),
    ],
)
def test_a_command_that_cannot_work_is_refused_and_nothing_is_written(project, command, text, words):
    project.write("data/a", "")
    assert words in init(command, text, folder="data/race", code=2).err
    assert not (project.folder / "data/race").exists()


@pytest.mark.slow
@pytest.mark.parametrize("run", ["cat mesh.dat", f"{sys.executable} mesh.dat"], ids=["by name", "by path"])
def test_a_run_that_lacks_a_file_beside_the_study_says_how_to_declare_it(project, run):
    project.write("mesh.dat", "")
    project.write("s.yaml", {"application": {"name": "app", "run": run}, "repeats": 1})
    assert "add `files: {mesh_dat: mesh.dat}`" in project.perfstudy("run", "s.yaml", code=1).out
