"""A step gets the modules that its files ask for, or fails and says why."""

import pytest

from support.project import BIN

pytestmark = pytest.mark.slow


def test_every_verb_and_nothing_of_the_users_shell(project, site):
    site.add("mine/1", "gone/1", "mpi/1", "mpi/2", "cc/1", "cc/2", "rocm/6.1", "rocm/6.2", "absent/1")
    site.add("extra/1", under="elsewhere")
    use = f"use {project.folder}/elsewhere"
    verbs = ["gone", "mpi/1", "cc/1", "unload gone", "swap mpi/2", "swap cc/1 cc/2", "swap absent/1", use]
    site.study([*verbs, "extra", "rocm/$rocm"], {"options": {"rocm": "6.1"}, "modules": "unload absent"})
    as_user = f'source {site.home}/init/bash; module load mine; set -u; export SHELLOPTS; exec "$@"'
    project.call(["bash", "-c", as_user, "-", BIN / "perfstudy", "run", "s.yaml"])
    assert project.trace() == ["mpi/2:cc/2:extra/1:rocm/6.1"]
    (record,) = project.results.glob("store/site/runs/*/record")
    assert "modules=mpi/2:cc/2:extra/1:rocm/6.1\n" in record.read_text()


def test_a_missing_version_blocks_only_its_runs_and_another_is_proposed(project, site):
    site.add("cc/1", "rocm/6.1.3", "rocm/6.2.4")
    site.study(["cc", "rocm/$rocm"], {"options": {"rocm": "6.1.3"}}, sweep={"rocm": ["6.1.3", "6.2.0"]})
    assert "this list loads cleanly: [cc, rocm/6.2.4]" in project.perfstudy("run", "s.yaml", code=1).out
    assert {row["rocm"]: row["status"] for row in project.rows("runs")} == {
        "6.1.3": "passed",
        "6.2.0": "blocked",
    }


def test_a_module_that_vanishes_after_the_check_fails_the_step(project, site):
    site.add("cc/1")
    site.study(["cc/1"], {"build": f"rm {site.tree}/cc/1"})
    project.perfstudy("run", "s.yaml", code=1)
    assert "module cc/1 does not load" in project.rows("runs")[0]["reason"]
    assert project.trace() == []


def test_a_module_command_that_does_nothing_and_exits_0_is_caught(project, site):
    project.write("init.sh", "module() { :; }")
    site.study(["cc/1"], machine={"module_init": f"{project.folder}/init.sh"})
    assert "module cc/1 does not load" in site.check(code=1)


def test_without_a_module_command_the_setting_is_named(site):
    site.study(["cc/1"], machine={"module_init": "/nowhere/init/bash"})
    assert "set module_init in the machine's file" in site.check(code=1)


def test_a_module_made_inactive_is_caught(project, lmod):
    lmod.add("scorep/8", under="of-gcc")
    lmod.add("gcc/12", body=f"family compiler\nprepend-path MODULEPATH {project.folder}/of-gcc")
    lmod.add("intel/24", body="family compiler")
    lmod.study(["gcc/12", "scorep/8", "swap gcc intel"])
    assert "unloaded scorep/8 or made it inactive" in lmod.check(code=1)


def test_a_sticky_module_is_a_warning_and_is_never_forced(project, lmod):
    project.write("modules/site/1.lua", 'add_property("lmod", "sticky")')
    lmod.add("cc/1")
    lmod.study(["cc/1"])
    as_user = f'source {lmod.home}/init/bash; module load site; exec "$@"'
    done = project.call(["bash", "-c", as_user, "-", BIN / "perfstudy", "run", "s.yaml"])
    assert "a purge leaves site/1" in done.out
    assert project.trace() == ["site/1:cc/1"]


def test_the_matrix_gives_each_level_with_its_reason(site):
    site.add("cc/1", "darshan-runtime/3.4")
    unload = {"module": "darshan-runtime", "fix": "unload", "why": "it intercepts calls"}
    warn = {"when": {"ranks": 1}, "severity": "warning", "why": "one rank is dull"}
    tools = [
        {"name": "a", "conflicts": unload},
        {"name": "b", "conflicts": warn},
        {"name": "c", "probe": "nope"},
    ]
    toolchains = {"base": {"modules": ["cc", "darshan-runtime"]}, "broken": {"env": {"CC": "nocc"}}}
    keys = {"tools": tools, "sweep": {"toolchain": ["base", "broken"]}}
    site.study([], {"build": "$CC --version"}, {"toolchains": toolchains}, **keys)
    said = site.check(code=1)
    assert "toolchain none a b c base ok fixed warning error broken error error error error" in said
    for reason in (
        "it intercepts calls",
        "one rank is dull",
        "nope: command not found",
        "CC=nocc cannot build",
    ):
        assert reason in said


def test_nothing_is_checked_when_nothing_is_to_run(project, lmod):
    lmod.add("cc/1")
    lmod.study(["cc/1"], tools={"name": "tool", "probe": "echo probe >> $TRACE"})
    project.perfstudy("run", "s.yaml")
    assert project.trace(clear=True).count("probe") == 1
    project.perfstudy("run", "s.yaml")
    assert project.trace() == []


@pytest.mark.parametrize(
    ("modules", "loaded"),
    [
        (["java/1.8"], "java/8u191"),
        (["java/lts"], "java/11.0.6"),
        (["app/1.0", "java/1.8"], "java/8u191:app/1.0"),
        (["java/1.8", "app/1.0"], "java/8u191:app/1.0"),
        (["code/2.0"], "code/.cpu/2.0"),
        (["app/1.0", "java/lts"], None),
        (["java/9"], None),
    ],
    ids=str,
)
def test_a_module_may_load_under_another_name(project, lmod, modules, loaded):
    aliases = 'module_version("java/8u191", "1.8")\nmodule_version("java/11.0.6", "lts")'
    files = {
        "java/8u191": "",
        "java/11.0.6": "",
        "java/.modulerc": aliases,
        "app/1.0": 'depends_on("java/1.8")',
    }
    files |= {"code/2.0": 'load("code/.cpu/2.0")', "code/.cpu/2.0": "", "code/.modulerc": ""}
    for name, text in files.items():
        project.write(f"modules/{name}.lua", text)
    lmod.study(modules)
    project.perfstudy("run", "s.yaml", code=0 if loaded else 1)
    assert project.trace() == [loaded] * bool(loaded)
