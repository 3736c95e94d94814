"""`perfstudy compare`, on copies of output folders."""

import shutil

import pytest

from perfstudy import report
from support.examples import sampled
from support.stores import RATE, MadeUpStudy, around


@pytest.fixture
def folder(project):
    def of(name, rates, statuses=None, mpi=0.1, modules="gcc/13:mpi/4", repeats=5, **variables):
        made = MadeUpStudy(project.folder / "scratch", metrics=RATE)
        made.notes["modules"] = modules
        for size, rate in rates.items():
            made.case(
                around(rate, repeats, 0.002), (statuses or {}).get(size, "passed"), size=size, **variables
            )
        made.case([1], tool="perf", profile=sampled(mpi), size=1, **variables)
        report.write(made.results())
        made.folder.rename(project.folder / name)
        shutil.rmtree(made.results_folder)

    return of


def test_each_change_gets_its_verdict_with_hotspots_and_what_differs(command, folder):
    folder("a", {1: 100, 2: 100, 3: 100, 4: 100, 5: 100, 6: 100}, {5: "failed"}, ref="old")
    folder("b", {1: 90, 2: 110, 3: 99, 4: 100, 5: 100, 7: 100}, {4: "wrong"}, 0.4, "gcc/14:mpi/4", ref="new")
    lines = [" ".join(line.split()) for line in command("compare", "a", "b").out.splitlines()]
    for wanted in (
        "size=1 rate 100.0 90.00 -10 % -10 % to -9.7 % REGRESSION",
        "size=2 rate 100.0 110.0 +10 % +9.7 % to +10 % improved",
        "size=3 rate 100.0 99.00 -1.0 % -1.3 % to -0.7 % unchanged",
        "size=4 passed wrong REGRESSION: stopped passing",
        "size=5 failed passed passes now",
        "Only in A: size=6.",
        "MPI_Waitall 10 % 40 % size=1 under perf",
        "ref old new",
        "modules gcc/13 gcc/14",
        "2 regressions in 5 cases.",
    ):
        assert wanted in lines


def test_the_exit_code_follows_the_threshold_and_needs_three_repeats(command, folder):
    for name, rate, repeats in (("a", 100, 5), ("b", 95, 5), ("once", 50, 1)):
        folder(name, {1: rate}, repeats=repeats)
    command("compare", "a", "b", "--fail-on-regression", code=1)
    command("compare", "b", "a", "--fail-on-regression")
    command("compare", "a", "b", "--fail-on-regression", "--threshold", "6%")
    assert "needs 3 repeats" in command("compare", "a", "once", "--fail-on-regression").out


def test_a_metric_outside_the_gate_is_shown_and_named(project, command):
    metrics = RATE | {"memory": {"pattern": r"^memory (\S+)", "better": "lower"}}
    for name, memory, started in (("a", 1, 1e9), ("b", 10, 1e9 + 86400)):
        made = MadeUpStudy(project.folder / name, metrics=metrics)
        report.write(made.case(around(1), log=f"memory {memory}", notes={"started": started}).results())
    said = command("compare", "a/demo", "b/demo", "--fail-on-regression").out
    assert "Worse, but outside the gate: memory" in said and "measured 1 day apart" in said
    for metric in ("memory", "all"):
        command("compare", "a/demo", "b/demo", "--fail-on-regression", "--metric", metric, code=1)
    assert 'Did you mean "memory"?' in command("compare", "a/demo", "b/demo", "--metric", "memry", code=2).err
