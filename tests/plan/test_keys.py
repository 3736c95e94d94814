"""Which hashes each key of the four kinds of file changes, and the hashes that existing stores hold."""

import json
from typing import get_args

import pytest
import yaml

from perfstudy.inputs import pins, processor
from perfstudy.plan.steps import with_dependencies
from perfstudy.spec.errors import InputError
from perfstudy.spec.fields import Model
from perfstudy.spec.load import Study
from perfstudy.spec.schemas import MODELS
from support.plans import planned

STUDY = f"""
application:
  name: app
  source: {{path: src}}
  fetch: get $opt
  needs:
    - application:
        name: lib
        source: {{git: 'https://example.org/lib.git', ref: v1}}
        options: {{shared: 'on'}}
        env: {{LIB_SHARED: $shared}}
        build: make lib
  options: {{opt: -O2}}
  parameters: {{size: 1}}
  conda: envs/a.yaml
  modules: [cmake]
  setup: ulimit -s unlimited
  env: {{B: $opt, A: $size}}
  files: {{mesh: a.dat}}
  in_source: true
  configure: ./configure
  build: make
  prepare: echo before
  run: app $mesh
  finish: echo after
  metrics: {{rate: {{pattern: 'rate (.)', pick: last}}, json: {{key: a}}, csv: {{column: a, unit: s}},
    sum: {{expr: rate}}, curve: {{column: a, by: b}}, suite: {{format: google-benchmark}}}}
  checks: [{{contains: done}}, {{absent: error}}, {{metric: rate, near: 1, tolerance: 1}},
    {{metric: rate, below: 9, above: 1}}, {{metric: curve, below: 1}}]
machines:
  name: big
  node: {{cpu: zen3, gpu: mi250x, cores: 8, gpus: 4}}
  scheduler: {{kind: slurm, queue: {{name: q}}, options: [--qos=x], build_on: compute}}
  launcher: srun
  launcher_limits: {{threads: 9}}
  ssh: {{host: big, folder: work}}
  toolchains:
    cc: {{options: {{cc: 1}}, parameters: {{pin: 1}}, modules: [cc/$cc], env: {{CC: mpicc}}}}
sweep: {{ranks: 2}}
repeats: {{min: 2, until: 1%}}
tools:
  - tool:
      name: tool
      needs:
        - name: timer
          source: {{url: 'https://example.org/timer.tar.gz', sha256: {"a" * 64}}}
          build: make timer
      options: {{depth: 1}}
      parameters: {{hertz: 1}}
      modules: [tool/1]
      build: {{flags: -pg, env: {{T: 1}}, configure_env: {{C: 1}}}}
      prepare: start
      wrap: [first, second]
      process: stop
      scheduler_options: [--counters]
      conflicts: [{{module: darshan>=3, fix: unload, why: a}}]
references: [{{value: 1}}, {{metric: curve, at: 4, value: 1}}]
expect: [{{status: failed}}]
figures: [{{x: ranks}}]
"""
FILES = {
    "src/main.c": "int",
    "src/gen.sh": "#!/bin/sh",
    "other/main.c": "long",
    "a.dat": "a",
    "b.dat": "b",
    "envs/a.yaml": "{dependencies: [gcc, cmake], channels: [conda-forge, nodefaults]}",
    "envs/b.yaml": "dependencies: [clang]",
}

# If one of these changes, store/migrate.py must find the results of every store under their former hashes.
RELEASED = {
    "27b0a598c9e67ab5": "app fetch",
    "01b224d20aba5b06": "lib fetch",
    "0a5d2e65a08c4e63": "timer fetch",
    "3906418a922fc0f4": "environment",
    "dcf4694fd351f011": "lib build",
    "213947e1860d335b": "timer build",
    "1de89a0cf0955c4d": "build",
    "a003ebeabbc007c6": "tool build",
    "96a86a2e0e58fc31": "run",
    "93880c0483f1a158": "run",
    "29bb80a56cf973a2": "profile",
}

NONE = set()
NO_PLAN = None  # the study then has no steps
PROFILE = {"profile"}
RUNS = {"run", "profile"}
FOR_TOOL = {"tool build", "profile"}
BUILDS = {"build", "tool build", *RUNS}
ALL_BUILDS = {"lib build", "timer build", *BUILDS}
LIB = {"lib fetch", "lib build", *BUILDS}
TIMER = {"timer fetch", "timer build", *FOR_TOOL}
NEVER = {"ranks": 99}  # a selector that matches no case

# For each model: where the study has one, and for each key a new value and the steps that get new hashes.
# A third item gives another place, for a key that the usual one cannot take.
KEYS = {
    ("StudyFile", ""): {
        "name": ("other", NONE),
        "description": ("words", NONE),
        "application": (
            {
                "name": "other",
                "run": "true",
                "metrics": {"rate": {"key": "a"}, "curve": {"key": "a", "by": "b"}},
            },
            RUNS,
        ),
        "machines": ({"name": "other"}, ALL_BUILDS),
        "sweep": ({"ranks": 3}, RUNS),
        "cases": ({"size": 2}, RUNS),
        "exclude": ({"tool": "tool"}, NONE),
        "derived": ({"size": "2 * ranks"}, RUNS),
        "where": ("ranks > 1", NONE),
        "repeats": (3, {"run"}),
        "search": ({"budget": 1}, NONE),
        "figures": ({"x": "size"}, NONE),
        "warmup": (1, {"run"}),
        "concurrent": (True, NONE),
        "tools": ({"name": "other"}, PROFILE),
        "time_limit": ("1h", NONE),
        "max_node_hours": (5, NONE),
        "baseline": ({"ranks": 2}, NONE),
        "scaling": ("weak", NONE),
        "rank_within": ("size", NONE),
        "references": ({"value": 2}, NONE),
        "expect": ({"status": "wrong"}, NONE),
        "logs": ("{size}.log", NO_PLAN),
        "profiles": ({"perf": "{size}.data"}, NO_PLAN),
        "predict": ({}, NONE),  # it needs a longer sweep, so it has a test of its own
        "experiments": ([{}, {"sweep": {"size": 2}}], RUNS),
    },
    ("Repeats", "repeats"): {"min": (3, {"run"}), "max": (9, NONE), "until": ("winner", NONE)},
    ("Search", "search"): {"budget": (5, NONE), "wave": (5, NONE), "seed": (5, NONE)},
    ("Figure", "figures.0"): {
        "x": ("size", NONE),
        "y": ("rate", NONE),
        "by": ("size", NONE),
        "log": ("x", NONE),
    },
    ("Reference", "references.0"): {
        "when": (NEVER, NONE),
        "metric": ("rate", NONE),
        "at": (8, NONE, "references.1"),
        "value": (2, NONE),
        "tolerance": ("1%", NONE),
        "source": ("a paper", NONE),
    },
    ("Expectation", "expect.0"): {
        "when": (NEVER, NONE),
        "status": ("wrong", NONE),
        "contains": ("abort", NONE),
        "why": ("a bug", NONE),
    },
    ("ToolUse", "tools.0"): {
        "tool": ({"name": "other"}, PROFILE),
        "when": ({"ranks": 2}, NONE),
        "time_limit": ("1h", NONE),
        "optional": (True, NONE),
    },
    ("Application", "application"): {
        "name": ("other", BUILDS),
        "description": ("words", NONE),
        "options": ({"opt": "-O3"}, {"app fetch", *BUILDS}),
        "parameters": ({"size": 2}, RUNS),
        "conda": ("envs/b.yaml", {"environment", *BUILDS}),
        "container": ("b.dat", {"lib build", *BUILDS, "timer build"}),
        "derived": ({"local": "size * 2"}, RUNS),
        "shared": (True, NONE),  # the study has one toolchain
        "templates": ({"deck": "a.dat"}, RUNS),
        "modules": ("ninja", BUILDS),
        "setup": ("true", BUILDS),
        "env": ({"B": "x", "A": "$size"}, BUILDS),
        "files": ({"mesh": "b.dat"}, RUNS),
        "source": ({"path": "other"}, {"app fetch", *BUILDS}),
        "fetch": ("get more $opt", {"app fetch", *BUILDS}),
        "needs": ([], BUILDS),
        "in_source": (False, BUILDS),
        "configure": ("cmake", BUILDS),
        "build": ("ninja", BUILDS),
        "build_time_limit": ("2h", NONE),
        "prepare": ("true", RUNS),
        "run": ("app -x $mesh", RUNS),
        "finish": ("true", RUNS),
        "metrics": ({"rate": {"pattern": "(.)"}, "curve": {"key": "a", "by": "b"}}, NONE),
        "checks": ([], NONE),
    },
    ("Source", "application.needs.0.application.source"): {
        "path": ("other", {"app fetch", *BUILDS}, "application.source"),
        "exclude": ("*.log", NONE, "application.source"),  # only what it leaves out counts
        "git": ("https://example.org/fork.git", LIB),
        "ref": ("v2", LIB),
        "url": ("https://example.org/mirror.tar.gz", TIMER, "tools.0.tool.needs.0.source"),
        "sha256": ("b" * 64, TIMER, "tools.0.tool.needs.0.source"),
    },
    ("Need", "application.needs.0"): {
        "application": ({"name": "lib", "build": "true"}, {"lib build", *BUILDS}),
        "when": (NEVER, BUILDS),
    },
    ("Metric", "application.metrics.rate"): {
        "pattern": ("(.)", NONE),
        "key": ("b", NONE, "application.metrics.json"),
        "column": ("b", NONE, "application.metrics.csv"),
        "expr": ("2 * rate", NONE, "application.metrics.sum"),
        "by": ("c", NONE, "application.metrics.curve"),
        "decimal": ("comma", NONE),
        "unit": ("GB/s", NONE),
        "better": ("higher", NONE),
        "speed": (True, NONE),
        "format": ("pytest-benchmark", NONE, "application.metrics.suite"),
        "unit_from": ("u", NONE, "application.metrics.csv"),
        "between": (["a", "b"], NONE),
        "threshold": ("10%", NONE),
        "file": ("out", NONE),
        "pick": ("max", NONE),
        "scale": (2, NONE),
        "count": (2, NONE),
        "when": (NEVER, NONE),
    },
    ("Check", "application.checks.2"): {
        "contains": ("finished", NONE, "application.checks.0"),
        "absent": ("abort", NONE, "application.checks.1"),
        "file": ("out", NONE, "application.checks.0"),
        "metric": ("wall_time", NONE),
        "at": (2, NONE, "application.checks.4"),
        "near": (2, NONE),
        "tolerance": (2, NONE),
        "below": (8, NONE, "application.checks.3"),
        "above": (2, NONE, "application.checks.3"),
        "when": (NEVER, NONE),
    },
    ("Machine", "machines"): {
        "name": ("other", ALL_BUILDS),
        "description": ("words", NONE),
        "hostname": ("login", NONE),
        "node": ({"cpu": "zen4"}, ALL_BUILDS),
        "scheduler": (None, ALL_BUILDS),
        "launcher": ("mpiexec", RUNS),
        "launcher_limits": ({"threads": 7}, NONE),
        "module_init": ("/init/bash", NONE),
        "toolchains": ({"other": {}}, ALL_BUILDS),
        "applications": ({"app": {"modules": "ninja"}}, BUILDS),
        "tools": ({"tool": {"wrap": "other"}}, PROFILE),
        "ssh": ({"host": "other", "folder": "elsewhere"}, NONE),
    },
    ("Ssh", "machines.ssh"): {
        "host": ("other", NONE),
        "folder": ("elsewhere", NONE),
        "setup": ("module load python", NONE),
    },
    ("Node", "machines.node"): {
        "cores": (16, NONE),  # as long as the case needs as many nodes; so too for gpus
        "gpus": (8, NONE),
        "cpu": ("zen4", ALL_BUILDS),
        "cpu_model": ("EPYC", NONE),  # as long as cpu is given
        "gpu": ("h100", ALL_BUILDS),
        "peak_gflops": (1, NONE),
        "peak_gbytes_per_s": (1, NONE),
    },
    ("Scheduler", "machines.scheduler"): {
        "kind": ("pbs", NONE),  # as long as the launcher is given
        "account": ("a", NONE),
        "queue": ("other", NONE),
        "request": ("--nodes=$nodes", ALL_BUILDS),
        "options": ("--qos=y", ALL_BUILDS),
        "exclusive": (False, RUNS),
        "max_jobs": (1, NONE),
        "max_time": ("9h", NONE),
        "pack_time": ("2h", NONE),
        "poll": ("1s", NONE),
        "record_wait": ("1s", NONE),
        "build_on": ("login", ALL_BUILDS),  # through the options, which only a submitted build gets
    },
    ("LauncherLimits", "machines.launcher_limits"): {"ranks_per_node": (8, NONE), "threads": (8, NONE)},
    ("Queue", "machines.scheduler.queue"): {
        "name": ("other", NONE),
        "min_nodes": (2, NONE),
        "max_nodes": (2, NONE),
        "min_time": ("1m", NONE),
        "max_time": ("9h", NONE),
        "max_jobs": (1, NONE),
    },
    ("Toolchain", "machines.toolchains.cc"): {
        "description": ("words", NONE),
        "options": ({"cc": 2}, ALL_BUILDS),
        "parameters": ({"pin": 2}, RUNS),
        "conda": ("envs/b.yaml", {"environment", *ALL_BUILDS}),
        "container": ("b.dat", ALL_BUILDS),
        "modules": ("other", ALL_BUILDS),
        "setup": ("true", ALL_BUILDS),
        "env": ({"CC": "cc"}, ALL_BUILDS),
        "files": ({"hosts": "b.dat"}, RUNS),
        "launcher": ("mpiexec", RUNS),
    },
    ("Tool", "tools.0.tool"): {
        "name": ("other", FOR_TOOL),
        "description": ("words", NONE),
        "options": ({"depth": 2}, FOR_TOOL),
        "parameters": ({"hertz": 2}, PROFILE),
        "conda": ("envs/b.yaml", {"environment", *FOR_TOOL}),
        "container": ("b.dat", {"lib build", "timer build", *FOR_TOOL}),
        "modules": ("tool/2", FOR_TOOL),
        "setup": ("true", FOR_TOOL),
        "env": ({"X": 1}, FOR_TOOL),
        "files": ({"filter": "b.dat"}, PROFILE),
        "needs": ([], FOR_TOOL),
        "build": (None, PROFILE),
        "probe": ("true", NONE),
        "prepare": ("true", PROFILE),
        "wrap": (["second", "first"], PROFILE),
        "process": ("true", PROFILE),
        "reader": ("perf", NONE),
        "view": ("less", NONE),
        "conflicts": ([], NONE),
        "scheduler_options": ("--other", PROFILE),
    },
    ("ToolBuild", "tools.0.tool.build"): {
        "flags": ("-p", FOR_TOOL),
        "env": ({"T": 2}, FOR_TOOL),
        "configure_env": ({"C": 2}, FOR_TOOL),
    },
    ("Conflict", "tools.0.tool.conflicts.0"): {
        "module": ("darshan>=4", NONE),
        "when": (NEVER, NONE),
        "fix": (None, NONE),
        "severity": ("warning", NONE),
        "why": ("b", NONE),
        "source": ("a manual", NONE),
    },
}


def role(step):
    """Name a step by its part in STUDY, whatever the application and the tool are called."""
    if step.kind == "runs":
        return "profile" if step.case.tool else "run"
    if step.kind == "environments":
        return "environment"
    name = step.label.split()[2]
    if step.kind == "sources":
        return f"{name} fetch"
    return f"{name} build" if name in ("lib", "timer") else "tool build" if step.tool else "build"


@pytest.fixture
def hashes(project):
    """Plan STUDY with changes such as {"machines.node.cpu": "zen4"}. Return each hash with its role."""
    for name, text in FILES.items():
        project.write(name, text)

    def plan(changes=None):
        document = yaml.load(STUDY, yaml.CBaseLoader)
        for path, value in (changes or {}).items():
            *route, key = (int(part) if part.isdigit() else part for part in path.split(".") if part)
            block = document
            for part in route:
                block = block[part] if isinstance(part, int) else block.setdefault(part, {})
            block[key] = value
        study = Study(str(project.write("s.yaml", json.dumps(document))))
        made = planned(study.files[0], next(iter(study.machines)), project.results)
        assert not made.missing
        return {step.digest: role(step) for step in with_dependencies(made.runs)}

    return plan


def new(before, after):
    return {after[digest] for digest in after.keys() - before.keys()}


def test_the_table_lists_every_key_of_every_model():
    found = {}

    def walk(annotation):
        if not (isinstance(annotation, type) and issubclass(annotation, Model)):
            for argument in get_args(annotation):
                walk(argument)
        elif annotation.__name__ not in found:
            annotation.model_rebuild()
            found[annotation.__name__] = set(annotation.model_fields)
            for field in annotation.model_fields.values():
                walk(field.annotation)

    for model in MODELS.values():
        walk(model)
    assert found.pop("Experiment") == found["StudyFile"] - {"experiments"}
    assert found == {model: set(keys) for (model, _), keys in KEYS.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "value", "affected"),
    [
        pytest.param(f"{elsewhere[0] if elsewhere else place}.{key}", value, affected, id=f"{model}.{key}")
        for (model, place), keys in KEYS.items()
        for key, (value, affected, *elsewhere) in keys.items()
    ],
)
def test_a_key_changes_exactly_these_hashes(hashes, path, value, affected):
    if affected is NO_PLAN:
        with pytest.raises(InputError, match="nothing to run"):
            hashes({path: value, "repeats": 1})
    else:
        assert new(hashes(), hashes({path: value})) == affected


def test_predict_changes_no_hash(hashes):
    sweep = {"sweep": {"size": [1, 2, 3, 4]}}
    assert hashes(sweep) == hashes(sweep | {"predict": {"size": 8}})


def test_the_hashes_stay(hashes):
    assert hashes() == RELEASED


def test_released_hashes_hold_with_a_refetched_source_and_the_hosts_cpu(project, hashes, monkeypatch):
    monkeypatch.setattr(processor, "cpu", lambda: ("zen2", "EPYC 1"))
    pins.add(project.results / "store" / "big", {"01b224d20aba5b06": "abc"})
    found = hashes({"machines.node.cpu": None, "machines.scheduler": None})
    assert {"462dea89d5717911", "6a991c4a7d4ca6b1", "256e600fabe8bc53"} <= found.keys()
