"""Results that were made under different conditions never pass as comparable."""

import pytest

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import Topic, findings_of
from support.stores import MadeUpStudy, around

STUDY = r"""
    application:
      name: app
      env: {CC: mycc, OMP_PLACES: cores}
      options: {opt: -O2}
      build: $CC > version
      prepare: echo run $opt >> $TRACE
      run: 'echo v: $(( $(cat $build/version) + ${OMP_THREAD_LIMIT:-0} ))'
      metrics: {v: {pattern: 'v: (\S+)', better: higher}}
"""


def install_compiler(project, version, name="mycc"):
    script = f'#!/bin/sh\n[ "$1" = --version ] && exec echo {name} {version}.0\n[ $# != 0 ] || echo {version}'
    project.write(f"bin/{name}", script)


@pytest.fixture
def run(project):
    project.env["PATH"] = f"{project.folder}/bin:{project.env['PATH']}"
    project.write("s.yaml", STUDY)
    install_compiler(project, 12)
    return lambda *arguments: project.perfstudy("run", "s.yaml", *arguments).out


def medians(project):
    return [(float(row["median"]), int(row["n"])) for row in project.rows("summary") if row["metric"] == "v"]


@pytest.mark.slow
@pytest.mark.parametrize("build", ["$CC", "x-gcc"])
def test_a_new_compiler_is_named_first_makes_no_winner_and_is_redone_on_request(project, run, build):
    name = "mycc" if build == "$CC" else build
    project.edit("s.yaml", "$CC >", f"{build} >")
    install_compiler(project, 12, name)
    run()
    install_compiler(project, 14, name)
    project.trace(clear=True)
    change = f"(then {name} 12.0, now {name} 14.0)"
    assert change in project.perfstudy("check", "s.yaml").out
    said = run("--set", "opt=[-O2,-O0]")
    assert said.startswith("Warning: conditions have changed, which makes 1 build and 3 runs stale:")
    assert change in said
    assert "differ in their compiler" in said.partition("\n- ")[2].partition("\n")[0]
    assert "best" not in said
    assert project.trace(clear=True) == ["run -O0"] * 3

    said = run("--set", "opt=[-O2,-O0]", "--rerun", "stale")
    assert (project.trace(), medians(project)) == (["run -O2"] * 3, [(14, 3), (14, 3)])
    assert "differ" not in said + run()
    assert "stale" not in run()


@pytest.mark.slow
def test_an_inherited_variable_splits_the_repeats_and_leaves_the_build_alone(project, run):
    project.env |= {
        "OMP_THREAD_LIMIT": "100",
        "OMP_PLACES": "threads",
        "CUDA_API_TOKEN": "hush",
        "MINE": "hush",
    }
    run()
    del project.env["OMP_THREAD_LIMIT"], project.env["OMP_PLACES"]
    said = run("--set", "repeats=4")
    assert "3 runs stale:\n  variable OMP_THREAD_LIMIT (then 100, now unset)\n  Stale" in said
    assert medians(project) == [(12, 1)]
    assert "leaves out 3 older runs" in said
    assert not any("hush" in path.read_text() for path in project.results.rglob("record"))
    assert "build of" not in run("--set", "repeats=4", "--rerun", "stale")
    assert (medians(project), len(project.trace())) == ([(12, 4)], 7)


@pytest.mark.slow
def test_a_sweep_over_compilers_has_a_winner(project, run):
    install_compiler(project, 24, "othercc")
    project.edit("s.yaml", "CC: mycc", "CC: $cc")
    project.edit("s.yaml", "opt: -O2", "opt: -O2, cc: mycc")
    assert "cc=othercc is the best" in run("--set", "cc=[mycc,othercc]")


@pytest.mark.parametrize(
    ("key", "first", "second"),
    [
        ("kernel", "6.1", "6.8"),
        ("governor", "powersave", "performance"),
        ("gpu", "A100", "H100"),
        ("env.UCX_TLS", "sm", "tcp"),
        ("mpi", "4.1", "5.0"),
        ("conda", "gcc 13:zlib 1", "gcc 14:zlib 1"),
        ("modules", "a/1:b/1", "a/1:b/2"),
    ],
)
def test_no_winner_and_no_speed_up_across_a_condition(project, key, first, second):
    def analysis(other):
        made = MadeUpStudy(project.results, baseline={"size": "1"})
        made.case(around(2), size=1, notes={key: first}).case(around(1), size=2, notes=other)
        for entry in made.series:
            entry["software"] = ["same", "same"]
        return Analysis(made.results())

    mixed = analysis({key: second})
    assert [finding.topic for finding in findings_of(mixed)] == [Topic.MIXED]
    assert [case.values["size"] for case in mixed.baselines] == ["1"]
    assert findings_of(analysis({key: first}))[0].topic == Topic.BEST


def test_what_an_old_record_does_not_know_is_no_difference(project):
    made = MadeUpStudy(project.results).case(around(2), size=1)
    made.case(around(1), size=2, notes={"kernel": "6.8", "env": "noted", "env.OMP_PLACES": "cores"})
    assert findings_of(Analysis(made.results()))[0].topic == Topic.BEST
