"""`perfstudy compare`, on copies of output folders."""

import json
import shutil
from functools import partial

import pandas as pd
import pytest

from perfstudy import report
from support.examples import sampled
from support.stores import RATE, MadeUpStudy, around

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize(
    ("rate", "options", "code"), [(95, [], 1), (105, [], 0), (95, ["--threshold", "6%"], 0)]
)
def test_the_exit_code_follows_the_threshold(command, folder, rate, options, code):
    folder("a", {1: 100})
    folder("b", {1: rate})
    assert command("compare", "a", "b", "--fail-on-regression", *options, code=None).code == code


@pytest.mark.parametrize(("rate", "code"), [(50, 1), (99, 0), (200, 0)])
def test_one_repeat_is_not_judged_and_does_not_pass_if_it_looks_worse(command, folder, rate, code):
    folder("a", {1: 100})
    folder("once", {1: rate}, repeats=1)
    said = command("compare", "a", "once", "--fail-on-regression", code=code).out
    assert "0 regressions" in said and "needs 3 repeats" in said


@pytest.mark.parametrize(("first", "options"), [({}, []), ({"unit": "s"}, ["--metric", "all"])])
def test_a_later_rate_needs_no_better(project, command, first, options):
    metrics = {"n": {"pattern": r"^n (\S+)"} | first, "bw": {"pattern": r"^bw (\S+)", "unit": "GB/s"}}
    for name, rate in (("a", 10), ("b", 5)):
        made = MadeUpStudy(project.folder / name, metrics=metrics)
        report.write(made.case(around(1), log=f"n 7\nbw {rate}").results())
    assert (
        "1 regression" in command("compare", "a/demo", "b/demo", "--fail-on-regression", *options, code=1).out
    )


@pytest.fixture
def more_memory(project, command):
    """Compares two results of which the second needs more memory, and is a day younger."""
    metrics = RATE | {"memory": {"pattern": r"^memory (\S+)", "better": "lower"}}
    for name, memory, started in (("a", 1, 1e9), ("b", 10, 1e9 + 86400)):
        made = MadeUpStudy(project.folder / name, metrics=metrics)
        report.write(made.case(around(1), log=f"memory {memory}", notes={"started": started}).results())
    return partial(command, "compare", "a/demo", "b/demo", "--fail-on-regression")


def test_a_metric_that_is_worse_outside_the_gate_is_named(more_memory):
    assert "Worse, but outside the gate: memory" in more_memory().out


@pytest.mark.parametrize("metric", ["memory", "all"])
def test_another_metric_can_be_gated(more_memory, metric):
    assert "1 regression in 1 case" in more_memory("--metric", metric, code=1).out


def test_a_mistyped_metric(more_memory):
    assert 'Did you mean "memory"?' in more_memory("--metric", "memry", code=2).err


def test_the_time_between_the_two_is_said(more_memory):
    assert "measured 1 day apart" in more_memory().out


@pytest.mark.parametrize(
    "blanked", ["reason", "in_median"], ids=["without reasons", "as release 0.2 wrote it"]
)
def test_repeats_under_older_conditions_are_left_out(project, command, blanked):
    made = MadeUpStudy(project.results).case([9] * 4 + [1] * 3, notes={"kernel": "new"})
    for log in project.results.glob("store/*/runs/*/log"):
        if "result: 9" in log.read_text():
            with log.with_name("record").open("a") as record:
                record.write("kernel=old\nstarted=1\n")
    report.write(made.results())
    runs = pd.read_csv(made.folder / "runs.csv")
    runs = runs.assign(reason="") if blanked == "reason" else runs.drop(columns=blanked)
    runs.to_csv(made.folder / "runs.csv", index=False)
    assert command("compare", made.folder, made.folder, "--json").json()["cases"][0]["a"] == 1


def test_a_cell_that_is_no_number_is_named(project, command, folder):
    folder("a", {1: 100})
    runs = project.folder / "a/runs.csv"
    runs.write_text(runs.read_text().replace(",100,", ",fast,"))
    assert "is not all numbers: it holds 'fast'" in command("compare", "a", "a", code=2).err


def test_noise_that_could_hide_a_regression_is_not_called_the_same(project, command):
    for name, seconds in (("a", 1), ("b", 1.5)):
        report.write(MadeUpStudy(project.folder / name).case(around(seconds, 3, 0.6)).results())
    assert command("compare", "a/demo", "b/demo", "--json").json()["cases"][0]["verdict"] == "undecided"


def test_a_rate_in_a_folder_of_release_0_2_is_judged_as_a_rate(project, command):
    context = {"higher_is_better": {"app": {"rate": False}}, "conditions": {}}
    for name, rate in (("a", 2), ("b", 1)):
        made = MadeUpStudy(project.folder / name, metrics=RATE).case(around(rate))
        report.write(made.results())
        (made.folder / "context.json").write_text(json.dumps(context))
    said = command("compare", "a/demo", "b/demo", "--fail-on-regression", code=1).out
    assert "Higher is better for rate." in said
