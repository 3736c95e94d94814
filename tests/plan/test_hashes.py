"""A step's hash holds all that can change its result, and nothing else."""

import re

import pytest

STUDY = """
    description: words
    application:
      name: app
      source: {path: src}
      options: {opt: -O2}
      env: {FOR_BUILDS: $opt, FOR_RUNS: x$size}
      files: {mesh: mesh.dat}
      build: make
      parameters: {size: 1}
      setup: ulimit -s 100
      prepare: echo before
      run: app $mesh
      finish: echo after
      metrics: {rate: {pattern: 'rate (.)'}}
    machines:
      name: big
      node: {cpu: zen3}
      scheduler: {kind: slurm, account: a1, queue: q1, options: [--qos=x], exclusive: true}
      launcher: srun
      toolchains: {cc: {modules: [cc/1]}}
    repeats: 1
    time_limit: 1m
    tools: {name: tool, parameters: {hertz: 1}, wrap: wrapper}
"""
BUILT, RAN = {"build", "run", "profile"}, {"run", "profile"}


@pytest.fixture
def steps(project, command):
    for name, text in {"s.yaml": STUDY, "src/main.c": "int", "mesh.dat": "cells"}.items():
        project.write(name, text)

    def planned(*arguments):
        text = command("plan", *(arguments or ["s.yaml"]), "--scripts").out
        return set(re.findall(r"^# ==== .*-(\w{16})/(fetch|build|run|profile)\.sh", text, re.MULTILINE))

    return planned


@pytest.mark.parametrize(
    ("file", "old", "new", "affected"),
    [
        ("src/main.c", "int", "long", {"fetch", *BUILT}),
        ("s.yaml", "-O2", "-O3", BUILT),
        ("s.yaml", "make", "ninja", BUILT),
        ("s.yaml", "cc/1", "cc/2", BUILT),
        ("s.yaml", "FOR_BUILDS", "OTHER", BUILT),
        ("s.yaml", "name: big", "name: small", BUILT),
        ("s.yaml", "-s 100", "-s 200", BUILT),
        ("s.yaml", "before", "earlier", RAN),
        ("s.yaml", "after", "later", RAN),
        ("s.yaml", "size: 1", "size: 2", RAN),
        ("s.yaml", "x$size", "y$size", RAN),
        ("s.yaml", "launcher: srun", "launcher: mpiexec", RAN),
        ("s.yaml", "--qos=x", "--qos=y", RAN),
        ("s.yaml", "exclusive: true", "exclusive: false", RAN),
        ("mesh.dat", "cells", "more cells", RAN),
        ("s.yaml", "hertz: 1", "hertz: 2", {"profile"}),
        ("s.yaml", "wrapper", "wrapper -x", {"profile"}),
        ("s.yaml", "repeats: 1", "repeats: 2", {"run"}),
        ("s.yaml", "a1", "a2", set()),
        ("s.yaml", "q1", "q2", set()),
        ("s.yaml", "1m", "2m", set()),
        ("s.yaml", "words", "others", set()),
        ("s.yaml", "rate (.)", "rate: (.)", set()),
    ],
)
def test_a_change_makes_exactly_these_steps_new(project, steps, file, old, new, affected):
    before = steps()
    project.edit(file, old, new)
    assert {rule for _, rule in steps() - before} == affected


def test_neither_paths_nor_the_studys_name_count(project, steps):
    before = steps()
    (project.folder / "moved").mkdir()
    for old, new in {"s.yaml": "other.yaml", "src": "src", "mesh.dat": "mesh.dat"}.items():
        (project.folder / old).rename(project.folder / "moved" / new)
    assert len(before) == 4
    assert steps("moved/other.yaml", "--results", "elsewhere") == before
    assert not (project.folder / "elsewhere").exists()
