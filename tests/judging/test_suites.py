"""The output of the real Google Benchmark and pytest-benchmark."""

import json
import subprocess
import sys
from statistics import median

import pytest

from support import ROOT, code_blocks, missing, require
from support.history import git

pytestmark = pytest.mark.slow

# Its times are set by hand, so that they are known.
SUITE = """
#include <benchmark/benchmark.h>
#include <cstdlib>
static void takes(benchmark::State& state, double seconds) {
  for (auto _ : state) state.SetIterationTime(seconds);
}
static void sort(benchmark::State& state) {
  takes(state, 1e-6 * state.range(0));
  state.SetComplexityN(state.range(0));
}
static void hash(benchmark::State& state) { takes(state, 0.002); }
static void vary(benchmark::State& state) {
  static int repetition;
  takes(state, (const double[]){1e-3, 9e-3, 2e-3}[repetition++ % 3]);
}
static void gpu(benchmark::State& state) {
  if (getenv("NO_GPU")) state.SkipWithError("no device");
  takes(state, 1e-3);
}
#define SET_BY_HAND ->UseManualTime()->Iterations(1)
BENCHMARK(sort)->Arg(8)->Arg(64)->Complexity() SET_BY_HAND;
BENCHMARK(hash)->Unit(benchmark::kMillisecond) SET_BY_HAND;
BENCHMARK(vary)->Repetitions(3) SET_BY_HAND;
BENCHMARK(gpu) SET_BY_HAND;
BENCHMARK_MAIN();
"""
MICROSECONDS = {"sort/8": 8, "sort/64": 64, "hash": 2000, "vary": 2000, "gpu": 1000}
TESTS = """
import pytest

@pytest.mark.parametrize("size", [10, 1000])
def test_sum(benchmark, size):
    benchmark(sum, range(size))

@pytest.mark.skip
def test_skipped(benchmark):
    benchmark(list)

class TestOne:
    def test_new(self, benchmark):
        benchmark(list)

class TestOther:
    def test_new(self, benchmark):
        benchmark(dict)
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    program = tmp_path_factory.mktemp("suite") / "suite"
    command = [require("c++", "g++"), "-x", "c++", "-", "-o", program, "-lbenchmark"]
    done = subprocess.run(command, input=SUITE, text=True, capture_output=True, check=False)
    if "benchmark.h: No such file" in done.stderr:
        missing("Google Benchmark", "apt-get install libbenchmark-dev")
    assert done.returncode == 0, done.stderr
    return program


@pytest.fixture
def read(project, command):
    def of(program, **metric):
        with (project.folder / "log").open("w") as log:
            subprocess.run(program, stdout=log, stderr=log, cwd=project.folder, env=project.env, check=True)
        project.write("app.yaml", {"run": "true", "metrics": {"time": metric}})
        return command("read", "--application", "app.yaml", "log", "--json", code=None).json()

    return of


def by_short_name(found):
    return {name.partition("/iterations")[0]: time for name, time in found["series"]["time"].items()}


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        (["--benchmark_format=json"], {}),
        (["--benchmark_format=json", "--benchmark_repetitions=3"], {}),
        (
            [
                "--benchmark_format=json",
                "--benchmark_repetitions=3",
                "--benchmark_report_aggregates_only=true",
            ],
            {},
        ),
        (["--benchmark_out=out.json"], {"file": "out.json"}),
    ],
)
def test_each_google_benchmark_is_one_point_in_one_unit(read, suite, options, keys):
    found = read([suite, *options], format="google-benchmark", unit="us", **keys)
    assert (found["status"], by_short_name(found)) == ("passed", pytest.approx(MICROSECONDS))


def test_a_benchmark_that_fails_is_named_and_has_no_time(project, read, suite):
    project.env["NO_GPU"] = "1"
    found = read([suite, "--benchmark_format=json"], format="google-benchmark")
    assert found["status"] == "wrong" and "gpu/iterations:1/manual_time (no device)" in found["reason"]
    assert by_short_name(found) == pytest.approx({n: 1000 * t for n, t in MICROSECONDS.items() if n != "gpu"})


def test_a_benchmark_that_is_skipped_has_no_point(read):
    """Versions from 1.8 on tell a skip from an error."""
    rows = [{"name": "a", "real_time": 2, "time_unit": "ns"}, {"name": "b", "skipped": True, "real_time": 0}]
    found = read(["echo", json.dumps({"benchmarks": rows})], format="google-benchmark")
    assert (found["status"], found["series"]) == ("passed", {"time": {"a": 2}})


def test_the_rounded_table_is_refused_with_the_flag_to_add(read, suite):
    found = read([suite], format="google-benchmark")
    assert found["status"] == "unreadable" and "add --benchmark_format=json" in found["reason"]


def test_each_pytest_benchmark_is_the_median_of_its_rounds(project, read):
    project.write("test_it.py", TESTS)
    pytest_alone = [
        "env",
        "-u",
        "PYTEST_XDIST_WORKER",
        sys.executable,
        "-m",
        "pytest",
    ]  # a worker times nothing
    program = [*pytest_alone, "--benchmark-max-time=0.0001", "--benchmark-json=out.json"]
    found = read(program, format="pytest-benchmark", file="out.json", unit="ns")["series"]["time"]
    rows = json.loads((project.folder / "out.json").read_text())["benchmarks"]
    assert list(found.values()) == pytest.approx([1e9 * median(row["stats"]["data"]) for row in rows])
    twins = [f"test_it.py::{name}::test_new" for name in ("TestOne", "TestOther")]
    assert list(found) == ["test_sum[10]", "test_sum[1000]", *twins]


@pytest.fixture
def library(project, suite):
    """A repository with the suite and with its study as docs/recipes.md prints it."""
    (study,) = (text for _, text in code_blocks(ROOT / "docs/recipes.md") if text.startswith("# suite.yaml"))
    assert len(study.splitlines()) < 10
    project.write("repo/suite.yaml", study)
    project.write("repo/bench.cc", SUITE)
    project.write("repo/.gitignore", "results\n")
    git(project, "init", "--initial-branch=main")
    git(project, "add", ".")
    git(project, "commit", "-m", "a suite")
    return project


def test_the_recipes_gate_finds_the_one_slower_benchmark(library):
    library.edit("repo/bench.cc", "0.002", "0.006")
    found = library.perfstudy("gate", "repo/suite.yaml", "--against", "main", "--json", code=1).json()
    (slower,) = (each for each in found["cases"] if each["verdict"] != "same")
    assert "name=hash" in slower["metric"] and slower["ratio"] == pytest.approx(3)
    assert [(each["points"], each["ratio"]) for each in found["means"]] == [(5, pytest.approx(3 ** (1 / 5)))]


def test_the_recipes_history_has_a_step_in_the_one_slower_benchmark(library):
    library.perfstudy("run", "repo/suite.yaml", "--rerun", "all")
    library.edit("repo/bench.cc", "0.002", "0.006")
    library.perfstudy("run", "repo/suite.yaml", "--rerun", "all")
    (step,) = library.perfstudy("history", "repo/suite.yaml", "--json").json()["changes"]
    assert step["at"].startswith("hash") and step["ratio"] == pytest.approx(3)
