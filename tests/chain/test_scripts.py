"""What a step's commands can count on."""

import json
import sys

import pytest

from support import require

pytestmark = pytest.mark.slow

AWKWARD = [
    "a b",
    "it's",
    '"q"',
    "$(touch $TRACE.hit)",
    "`id`",
    "two\nlines",
    "größe 日本",
    "*",
    "{x}",
    "007",
    "1.10",
    "no",
]


def test_timed_runs_have_the_machine_to_themselves_in_an_empty_folder(project):
    project.write(
        "s.yaml",
        """
        application:
          name: app
          options: {flavour: 1}
          build: echo begin build >> $TRACE; sleep 0.$flavour; echo end build >> $TRACE
          prepare: echo begin run $flavour $(ls -A) >> $TRACE
          run: sleep 0.05
          finish: touch litter; echo end run >> $TRACE
        sweep: {flavour: [1, 2, 3]}
        repeats: 3
        """,
    )
    project.perfstudy("run", "s.yaml", "--", "--cores", "32")
    builds, runs = project.trace()[:6], project.trace()[6:]
    assert builds[:3] == ["begin build"] * 3
    assert runs[1::2] == ["end run"] * 9
    for repeat in range(3):
        assert sorted(runs[::2][3 * repeat : 3 * repeat + 3]) == ["begin run 1", "begin run 2", "begin run 3"]


@pytest.mark.parametrize("results", ["results", "my {results} ü"])
def test_values_reach_the_program_unchanged_with_and_without_a_tool(project, results):
    project.write(
        "src/show.py", "import json, os, sys\nprint(json.dumps([sys.argv[1], os.environ['COPY']]))\n"
    )
    application = {
        "name": "app",
        "source": {"path": "src"},
        "build": "cp $source/show.py $build",
        "parameters": {"text": ""},
        "env": {"COPY": "$text"},
        "run": f'{sys.executable} $build/show.py "$text" >> $TRACE',
    }
    tools = [{"name": "wrapper", "wrap": "env"}]
    project.write(
        "s.yaml", {"application": application, "sweep": {"text": AWKWARD}, "repeats": 1, "tools": tools}
    )
    project.env["XDG_CACHE_HOME"] = str(project.folder / "cache")
    project.perfstudy("run", "s.yaml", "--results", results)
    assert sorted(map(json.loads, project.trace())) == sorted([text, text] for text in AWKWARD * 2)
    assert not (project.folder / "trace.hit").exists()
    assert project.perfstudy("plan", "s.yaml", "--results", results, "--json").json()["builds"]["done"] == 1


def test_layers_apply_in_order_and_the_callers_settings_stay_out(project):
    project.write("mesh.dat", "coarse\n")
    project.write(
        "s.yaml",
        """
        machines:
          name: box
          toolchains:
            plain: {env: {ORDER: toolchain}, setup: size=clobbered}
          applications:
            app: {env: {SITE: yes}}
        application:
          name: app
          needs:
            - {name: lib, env: {ORDER: $ORDER need}, build: mkdir $prefix/bin; cp /bin/echo $prefix/bin/say}
            - {application: {name: unused, build: "false"}, when: {size: 0}}
          parameters: {size: 7}
          files: {mesh: mesh.dat}
          env: {ORDER: $ORDER application, SIZE: $size}
          build: echo "build $ORDER ${SIZE-unseen} $CFLAGS" >> $TRACE
          run: say "$ORDER $SITE $size $OMP_NUM_THREADS $(cat $mesh) [$unused_prefix]" >> $TRACE
        sweep: {threads: 3}
        repeats: 1
        """,
    )
    project.env |= {"CFLAGS": "-from-outside", "OMP_NUM_THREADS": "9"}
    project.perfstudy("run", "s.yaml")
    order = "toolchain need application"
    assert project.trace(clear=True) == [f"build {order} unseen -g", f"{order} yes 7 3 coarse []"]
    project.write("mesh.dat", "fine\n")
    project.perfstudy("run", "s.yaml")
    assert project.trace() == [f"{order} yes 7 3 fine []"]


def test_a_tool_with_a_build_and_two_passes(project):
    project.write(
        "s.yaml",
        """
        application:
          name: app
          configure: echo "configure $CFLAGS ${MODE-}" >> $TRACE
          build: echo "build ${MODE-}" >> $TRACE; cp /bin/echo app
          prepare: test -z "$(ls)"; touch litter
          run: $build/app hello
          checks: {contains: hello}
        repeats: 0
        sweep: {depth: [1, 2]}
        tools:
          - name: twice
            parameters: {depth: 1}
            build: {flags: -DTWICE, configure_env: {MODE: off}}
            prepare: cp $program $profile/rewritten; program=$profile/rewritten
            wrap:
              - echo "survey $depth $rank ${1##*/}" >> $profile/passes; env
              - echo "count" >> $profile/passes; env
            process: echo $(cat $profile/passes) >> $TRACE
        """,
    )
    project.perfstudy("run", "s.yaml")
    passes = ["survey 1 0 rewritten count", "survey 2 0 rewritten count"]
    assert sorted(project.trace()) == ["build ", "configure -g -DTWICE off", *passes]


def test_a_step_can_be_run_again_by_hand_and_its_scripts_pass_shellcheck(project):
    project.perfstudy("init", "s")
    project.perfstudy("run", "s", "--set", "repeats=1", "--set", "opt=-O2", "--set", "size=1000")
    (script,) = project.results.glob("store/local/runs/*/run.sh")
    record = (script.parent / "record").read_text()
    assert "rate: " in project.call(["bash", "run.sh"], cwd=script.parent).out
    assert (script.parent / "record").read_text() == record
    scripts = [*project.results.rglob("*.sh")]
    assert len(scripts) >= 8
    project.call([require("shellcheck", "shellcheck"), *scripts])


def test_a_locale_without_the_letters_of_a_value(project):
    project.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    application = {"name": "app", "parameters": {"word": "a"}, "run": "echo $word >> $TRACE"}
    project.write("s.yaml", {"application": application, "sweep": {"word": ["größe", "大"]}, "repeats": 1})
    assert "2 passed" in project.perfstudy("run", "s.yaml").out
    assert sorted(project.trace()) == ["größe", "大"]


def test_two_machines_in_one_command_make_one_report(project):
    machines = [
        {"name": name, "toolchains": {"plain": {"env": {"WHERE": name}}}} for name in ("east", "west")
    ]
    application = {"name": "app", "run": "echo $WHERE >> $TRACE"}
    project.write("s.yaml", {"application": application, "machines": machines, "repeats": 1})
    project.perfstudy("run", "s.yaml")
    assert sorted(project.trace()) == ["east", "west"]
    project.perfstudy("run", "s.yaml", "--machine", "west", "--set", "repeats=2")
    assert [row["machine"] for row in project.rows("runs")] == ["east", "west", "west"]
