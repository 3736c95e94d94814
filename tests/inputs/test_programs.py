"""A file of the user's that a command names is never reused unseen once it has changed."""

import pytest

from perfstudy.spec import limits
from support import require

pytestmark = pytest.mark.slow


def new_runs(project):
    return project.perfstudy("plan", "s.yaml", "--json").json()["runs"]["new"]


@pytest.mark.parametrize(
    ("keys", "edited", "text"),
    [
        ({"run": "python3 -W ignore $here/code/s.py"}, "code/s.py", "print('v:', {})"),
        ({"run": "python3 -u $here/code/main"}, "code/package/kernel.py", "V = {}"),
        ({"run": "python3 $script", "files": {"script": "code/main.py"}}, "code/package/kernel.py", "V = {}"),
        ({"run": "sh $here/code/reads.sh"}, "code/settings", "v: {}"),
        ({"run": "$(which solver)"}, "bin/solver", "#!/bin/sh\necho v: {}"),
        ({"run": "nice -n 1 solver"}, "bin/solver", "#!/bin/sh\necho v: {}"),
        ({"run": "sh $(ls $here/bin/*)"}, "bin/solver", "echo v: {}"),
        ({"run": "$tool/solver", "setup": "tool=$(echo $here/bin)"}, "bin/solver", "#!/bin/sh\necho v: {}"),
        ({"run": "cat $here/mesh"}, "mesh", "v: {}"),
        ({"run": "dd status=none if=$here/mesh"}, "mesh", "v: {}"),
        ({"run": "cat <$here/mesh"}, "mesh", "v: {}"),
        ({"run": "grep -rh v: $here/case/"}, "case/system/mesh", "v: {}"),
        ({"prepare": "cp -r $here/case .", "run": "cat case/mesh"}, "case/mesh", "v: {}"),
        ({"prepare": "cp $here/case/*.msh .", "run": "cat a.msh"}, "case/a.msh", "v: {}"),
        (
            {"env": {"PYTHONPATH": "$here/lib:$here/code"}, "run": "python3 -m main"},
            "code/package/kernel.py",
            "V = {}",
        ),
        (
            {"prepare": "cd $here/code; date > out", "run": "python3 main.py"},
            "code/package/kernel.py",
            "V = {}",
        ),
        ({"run": "bash -ec 'cat $here/mesh | cat'"}, "mesh", "v: {}"),
        ({"run": "python3 -c \"print(open('$here/mesh').read())\""}, "mesh", "v: {}"),
        ({"prepare": "for i in 1; do cp $here/in$i.txt in; done", "run": "cat in"}, "in1.txt", "v: {}"),
        ({"prepare": "for i in $(seq 1); do cp $here/in$i in; done", "run": "cat in"}, "in1", "v: {}"),
        ({"prepare": "python3 $here/code/main.py >in", "run": "cat in"}, "code/package/kernel.py", "V = {}"),
        (
            {"build": "python3 $here/code/main >in", "run": "cat $build/in"},
            "code/package/kernel.py",
            "V = {}",
        ),
        ({"prepare": "solver >in", "run": "cat in"}, "bin/solver", "#!/bin/sh\necho v: {}"),
        (
            {"setup": ". /dev/null", "prepare": "solver >in", "run": "cat in"},
            "bin/solver",
            "#!/bin/sh\necho v: {}",
        ),
        ({"prepare": "cd $here/case", "run": "cat mesh", "finish": "date >out; cd /"}, "case/mesh", "v: {}"),
        ({"prepare": "cd $here", "run": "sh s.sh"}, "s.sh", "echo v: {}"),
        ({"build": "cc -E -P -I$here/inc -include v.h - >v", "run": "cat $build/v"}, "inc/v.h", "v: {}"),
        *(
            (
                {**keys, "build": "cc -E -P $flags -include v.h - >v", "run": "cat $build/v"},
                "inc/v.h",
                "v: {}",
            )
            for keys in (
                {"setup": 'flags="-O2 -I$here/inc"'},
                {"setup": 'flags="-O2 -isystem $here/inc"'},
                {"env": {"flags": "-O2 -isystem $here/inc"}},
                {"env": {"flags": "-O2", "CPATH": "$here/inc:$CPATH"}},
            )
        ),
        ({"files": {"code": "code"}, "run": "cat $code/../mesh"}, "mesh", "v: {}"),
        ({"files": {"code": "code"}, "run": "sh $code/../bin/s.sh"}, "bin/s.sh", "echo v: {}"),
        (
            {"prepare": "cp $here/case/*.in .", "run": "cat a.in", "finish": "mktemp -p $here/case"},
            "case/a.in",
            "v: {}",
        ),
        ({"prepare": "cp $here/mesh .", "run": "cat mesh"}, "mesh", "v: {}"),
        ({"configure": "cp $here/mesh .", "build": "true", "run": "cat $build/mesh"}, "mesh", "v: {}"),
        (
            {"needs": [{"name": "lib", "build": "cp $here/mesh $prefix"}], "run": "cat $lib_prefix/mesh"},
            "mesh",
            "v: {}",
        ),
    ],
    ids=str,
)
def test_an_edit_gives_the_new_number(project, study, measured, keys, edited, text):
    project.env |= {"here": str(project.folder), "PATH": f"{project.folder}/bin:{project.env['PATH']}"}
    for name in ("code/main", "code/main.py"):
        project.write(name, "from package import kernel; print('v:', kernel.V)")
    project.write("code/package/__init__.py", "")
    project.write("code/reads.sh", 'cat "${0%/*}/settings"')
    study(**keys)
    for value in (1, 22):
        project.write(edited, text.format(value))
        assert measured() == [value]
        assert new_runs(project) == 0


@pytest.mark.parametrize("line", ["mesh = {0}/mesh", '<mesh file="{0}/my mesh"/>', "open('{0}/mesh'),"])
def test_a_file_that_a_template_names_is_watched(project, study, measured, line):
    project.write("deck.j2", "{% if k == 2 %}" + line.format(project.folder) + "{% endif %}")
    project.env["FINDS"] = f"cat {project.folder}/*mesh"
    keys = {"parameters": {"k": 1}, "templates": {"deck": "deck.j2"}, "run": "sh -c 'printenv FINDS | sh'"}
    study({"sweep": {"k": [0, 1, 2]}}, **keys)
    mesh = project.write("my mesh" if "my" in line else "mesh", "v: 1")
    assert measured() == [1, 1, 1]
    mesh.write_text("v: 2")
    assert measured() == [1, 1, 2]


def test_an_output_that_a_template_names_repeats_nothing(project, study, measured):
    project.write("deck.j2", str(project.write("out", "")))
    study(templates={"deck": "deck.j2"}, run="sh -c 'echo v: 1; date +%N >`cat deck`'")
    assert (measured(), new_runs(project)) == ([1], 0)


@pytest.mark.parametrize(
    "keys",
    [
        {"run": "echo v: ${N:-1}"},
        {"prepare": "N=${N:-1}", "run": "echo v: $N"},
        {"build": "echo v: ${N:-1} >v", "run": "cat $build/v"},
    ],
    ids=str,
)
def test_a_variable_of_the_shell_that_a_command_expands_is_watched(project, study, measured, keys):
    study(**keys)
    assert measured() == [1]
    for value in (2, 3):
        project.env["N"] = str(value)
        assert "Changed since the last run: $N" in project.perfstudy("run", "s.yaml").out
        assert (new_runs(project), measured()) == (0, [value])
    del project.env["N"]
    assert new_runs(project) == 0


def test_a_watched_variable_is_not_stored_and_a_token_not_watched(project, study, measured):
    project.env |= {"DSN": "db-user-hunter2", "MY_TOKEN": "token-hunter2"}
    study(prepare=f'test "$DSN" != {project.folder}/$MY_TOKEN', run="echo v: 1")
    measured()
    project.env["MY_TOKEN"] = "second-token"
    assert new_runs(project) == 0
    assert not [
        file for file in project.results.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()
    ]


@pytest.mark.parametrize("stage", ["prepare", "build"])
def test_a_named_file_that_appears_later_gives_the_new_number(project, study, measured, stage):
    commands = f"cp {project.folder}/own=1 v || echo v: 1 >v; cp v {project.folder}/output"
    study({"repeats": 2}, **{stage: commands}, run="cat v" if stage == "prepare" else "cat $build/v")
    assert (measured(), new_runs(project)) == ([1, 1], 0)
    project.write("own=1", "v: 2")
    assert measured() == [2, 2]


def test_a_scratch_file_that_a_failed_run_has_left_repeats_no_other(project, study):
    scratch = project.folder / "scratch"
    keys = {"parameters": {"k": 1}, "prepare": f"touch {scratch}; test $k = 1", "finish": f"rm {scratch}"}
    for values, code in (([1], 0), ([1, 2], 1)):
        study({"sweep": {"k": values}}, **keys, run="echo v: 1")
        project.perfstudy("run", "s.yaml", code=code)
    assert scratch.exists() and "Changed since" not in project.perfstudy("run", "s.yaml", code=1).out


def test_a_file_that_only_a_later_case_makes_repeats_no_other(project, study):
    finish = f"[ $k = 1 ] || touch {project.folder}/last"
    for values in ([1], [1, 2]):
        study({"sweep": {"k": values}}, parameters={"k": 1}, run="echo v: 1", finish=finish)
        project.perfstudy("run", "s.yaml")
    assert new_runs(project) == 0


@pytest.mark.parametrize(("word", "program"), [("case/mesh", "sha256sum"), ("case/", "head")])
def test_a_file_that_is_saved_while_the_step_notes_it_is_measured_again(
    project, study, measured, word, program
):
    """The step starts `program` between its first look at the file and its second."""
    mesh = project.write("case/mesh", "v: 1")
    real = require(program, "coreutils")
    saves = f'grep -q 2 {mesh} || echo "v: 2" >{mesh}'
    order = f'{saves}; exec {real} "$@"' if program == "sha256sum" else f'{real} "$@"; {saves}'
    project.write(f"bin/{program}", f"#!/bin/sh\n{order}")
    study(env={"PATH": f"{project.folder}/bin:$PATH"}, run=f"grep -rh v: {project.folder}/{word}")
    assert [measured(), measured()] == [[1], [2]]


def test_a_folder_in_a_quoted_message_is_no_input(project, study, measured):
    notes = project.write("data/notes", "")
    study(run=f'echo "v: 1 and more in {notes.parent}"')
    measured()
    notes.write_text("more")
    assert new_runs(project) == 0


def test_another_pythonpath_gives_the_new_number(project, study, measured):
    study(run="python3 -m main")
    for value in (1, 2):
        project.env["PYTHONPATH"] = str(project.write(f"{value}/main.py", f"print('v: {value}')").parent)
        assert measured() == [value]


def test_a_changed_library_is_named_and_measured(project, study, measured):
    def library(value):
        project.write("lib/v.c", f"int v() {{ return {value}; }}")
        project.call(["cc", "-shared", "-fPIC", "lib/v.c", "-o", "lib/libv.so"])

    library(1)
    project.write("src/m.c", '#include <stdio.h>\nint v(); int main() { printf("v: %d\\n", v()); }')
    build = f"cc $source/m.c -L{project.folder}/lib -Wl,-rpath,{project.folder}/lib -lv"
    study(source={"path": "src"}, build=build, run="$build/a.out")
    assert measured() == [1]
    library(2)
    said = project.perfstudy("run", "s.yaml").out
    assert "Changed since the last run: lib and lib/libv.so, which makes 1 run new." in said
    assert measured() == [2]


@pytest.mark.parametrize(
    "keys", [{"run": "cat $DATA"}, {"build": "cp $DATA in", "run": "cat $build/in"}], ids=str
)
def test_a_variable_of_the_shell_that_names_another_file(project, study, measured, keys):
    study(**keys)
    for name, value in ("a", 1), ("b", 2):
        project.env["DATA"] = str(project.write(name, f"v: {value}"))
        assert measured() == [value]
    project.env["DATA"] = str(project.write("copy", "v: 2"))
    assert new_runs(project) == 0


def test_another_scratch_folder_reruns_nothing(project, study, measured):
    study(run="sh -c 'echo v: 1; mktemp -p $0' $SCRATCH")
    project.env["SCRATCH"] = str(project.write("a/notes", "").parent)
    assert measured() == [1]
    project.env["SCRATCH"] = str(project.write("b/others", "").parent)
    assert new_runs(project) == 0


def test_a_search_path_counts_only_if_it_leads_to_another_library(project, study, measured):
    for value in (1, 2):
        project.write(f"{value}/v.c", f"int v() {{ return {value}; }}")
        project.call(["cc", "-shared", "-fPIC", f"{value}/v.c", "-o", f"{value}/libv.so"])
    project.write("m.c", '#include <stdio.h>\nint v(); int main() { printf("v: %d\\n", v()); }')
    project.call(["cc", "m.c", "-L1", "-lv"])
    study(run=f"{project.folder}/a.out")
    for value in (1, 2):
        project.env["LD_LIBRARY_PATH"] = f"{project.folder}/{value}"
        assert measured() == [value]
    project.env["LD_LIBRARY_PATH"] = f"{project.folder}:{project.folder}/2:{project.folder}/1"
    assert new_runs(project) == 0


@pytest.mark.parametrize("save", ["echo v: 2 >$f", "echo v: 2 >$f.new; mv $f.new $f"])
def test_a_file_that_is_saved_during_a_step_stays_watched(project, study, measured, save):
    mesh = project.write("mesh", "v: 1")
    project.env["SAVE"] = f"f={mesh}; {save}"
    study(run=f"cat {mesh}", finish='eval "${SAVE-}"')
    assert measured() == [1]
    del project.env["SAVE"]
    assert measured() == [2]
    mesh.write_text("v: 3")
    assert measured() == [3]


def test_runs_follow_a_build_that_was_redone_without_them(project, study, measured):
    header = project.write("header", "v: 1")
    project.env["SAVE"] = f"echo v: 2 >{header}"
    study(build=f'cp {header} .; eval "${{SAVE-}}"', run="cat $build/header")
    assert measured() == [1]
    del project.env["SAVE"]
    project.perfstudy("run", "s.yaml", "--until", "build")
    assert (measured(), new_runs(project)) == ([2], 0)


def test_a_file_that_a_lone_step_overwrites_is_known_as_output_at_the_second_time(project, study, measured):
    study(run=f"sh -c 'echo v: 1; date >$0' {project.write('out', '')}")
    for new in (1, 0):
        assert (measured(), new_runs(project)) == ([1], new)


def test_cases_that_read_different_contents_are_not_ranked(project, study):
    mesh = project.write("mesh", "v: 1")
    study({"sweep": {"k": [1, 2]}, "repeats": 3}, parameters={"k": 1}, run=f"cat {mesh}")
    project.perfstudy("run", "s.yaml")
    mesh.write_text("v: 9")
    project.perfstudy("run", "s.yaml", "--only", "k=2")
    said = (project.results / "s/summary.md").read_text()
    assert "is the best" not in said and "mesh" in said


@pytest.mark.parametrize(
    "run",
    [
        "sh -c 'echo v: 1; date +%N > $0' $here/out",
        "sh $here/writes.sh",
        "echo v: 1 2>> $here/out",
        "sh -c 'echo v: 1; mktemp -p $0' $here/scratch",
    ],
)
def test_what_a_run_writes_is_no_input(project, study, measured, run):
    project.env["here"] = str(project.folder)
    project.write("writes.sh", 'echo v: 1; date +%N >> "${0%/*}/out"')
    project.write("scratch/notes", "")
    study({"repeats": 2}, run=run)
    assert measured() == [1, 1]
    assert new_runs(project) == 0


def test_a_word_that_runs_a_command_runs_it_once(project, study, measured):
    study(run="echo v: $(echo >> $TRACE; echo 1)")
    assert (measured(), len(project.trace())) == ([1], 1)


def test_a_module_that_is_edited_in_mid_campaign_blocks_the_run(project, study):
    project.write("code/main.py", "print('v: 1')")
    module = project.write("code/kernel.py", "")
    study(run=f"python3 {project.folder}/code/main.py", prepare=f"echo V = 2 > {module}")
    assert "kernel.py changed after the study was planned" in project.perfstudy("run", "s.yaml", code=1).out


def test_a_folder_too_large_to_watch_stops_the_run_until_the_script_is_declared(project, study, measured):
    script = project.write("code/s.sh", "echo v: 1")
    with (project.folder / "code/mesh").open("w") as mesh:
        mesh.truncate(limits.BYTES_BESIDE_A_SCRIPT + 1)
    study(run=f"sh {script}")
    assert f"`files: {{script: {script}}}`" in project.perfstudy("run", "s.yaml", code=2).err
    study(run=f"sh {script}", files={"script": str(script)})
    assert measured() == [1]


def test_a_large_folder_that_only_bash_finds_is_never_reused_unseen(project, study, measured):
    folder = project.write("case/mesh", "v: 1").parent
    for number in range(limits.FILES_BESIDE_A_SCRIPT):
        (folder / str(number)).touch()
    study(run=f"grep -rh v: $(echo {folder})")
    assert measured() == [1]
    project.write("case/mesh", "v: 2")
    assert f"`files: {{data: {folder}}}`" in project.perfstudy("run", "s.yaml", code=2).err
    assert measured("--rerun", "all") == [2]
    study(run="grep -rh v: $data", files={"data": str(folder)})
    assert measured() == [2]
    assert new_runs(project) == 0
    study(run=f"grep -rh v: {folder}", finish=f"touch {folder}/output")
    assert measured() == [2]
    assert new_runs(project) == 0


def test_an_input_that_looks_like_our_output_reaches_the_run(project, study, measured):
    project.write("stages.txt", "[1/2] relax\nReport: a/report.html\nv: 3")
    study(source={"path": "."}, run="cat $source/stages.txt")
    assert measured() == [3]
