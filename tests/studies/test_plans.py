"""The studies of machines that we cannot reach: their plans, and their patterns on real logs."""

import csv
import re

import pytest

from perfstudy.spec import lookup
from support import require, sample

HELD = {
    "trilinos-frontier": [
        'ps_module "swap" "cray-mpich/8.1.30"',
        'ps_module "load" "amd/$rocm"',
        "rocm=6.1.3",
        'export TPETRA_ASSUME_GPU_AWARE_MPI="1"',
        'export LD_LIBRARY_PATH="${CRAY_LD_LIBRARY_PATH}:${LD_LIBRARY_PATH}"',
        "Kokkos_ENABLE_HIP:BOOL=ON",
        "--gpus-per-task=1 --gpu-bind=closest",
        "ps_unload_conflict '' darshan-runtime",
        "#SBATCH --nodes=2",
    ],
    "heat-devcloud": ["#PBS -l nodes=1:batch:ppn=2", "#PBS -d .", "libpng-1.6.37", 'CC="mpiicc"', "aps -r"],
    "offload-aac": [
        '"amdflang-new-beta-drop"',
        '"rocm/rocm-afar-5891"',
        '"craype-accel-amd-gfx942"',
        'export HSA_XNACK="$xnack"',
        "#SBATCH --mem=100GB",
        "rocminfo",
    ],
    "cloudsc-lumi": [
        "cray-gpu/19.0.0",
        '"rocm/6.3.4"',
        "--nodes=1 --ntasks-per-node=1 --gpus-per-node=8",
        "--partition=standard-g",
        "map_cpu:49,57",
        "rocprof --stats",
    ],
    "papi-snellius": [
        "PAPI/7.0.1-GCCcore-12.3.0",
        "PAPI/7.1.0-GCCcore-13.2.0",
        "--partition=genoa",
        "scorep-$CC",
    ],
}


@pytest.mark.parametrize("study", HELD)
def test_a_study_plans_from_anywhere_and_holds_its_sites_settings(project, command, study):
    done = command("plan", study, "--scripts")
    assert done.err == ""
    assert [words for words in HELD[study] if words not in done.out] == []
    assert not project.results.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", [*HELD, "quickstart --machine polaris", "quickstart --machine perlmutter --set png=false"]
)
def test_its_scripts_pass_shellcheck(project, command, arguments):
    toolchain = ["--set=toolchain=nvidia"] if "polaris" in arguments else []
    planned = command("plan", *arguments.split(), *toolchain, "--scripts").out
    scripts = re.split(r"^# ==== .*\n", planned, flags=re.MULTILINE)[1:]
    # Scripts that differ only in values and paths are checked once.
    kinds = {re.sub(r"(?m)^\s*(\w+=|#|started=).*\n|/\S+", "", text): text for text in scripts}
    files = [project.write(f"{number}.sh", text) for number, text in enumerate(kinds.values())]
    project.call([require("shellcheck", "shellcheck"), *files])


def test_one_build_serves_both_xnack_settings(command):
    assert command("plan", "offload-aac", "--machine", "aac6", "--json").json()["builds"]["new"] == 2


def test_everything_bundled_is_listed_with_a_description(command):
    listed = command("list").out
    for kind in ("study", "machine", "application", "tool"):
        for name in lookup.available(kind):
            assert re.search(rf"^  {re.escape(name)} +\w", listed, re.MULTILINE)
    assert ".yaml:" not in listed


# For each log: its application, the settings of its run, and the metric that holds the labelled figure.
LOGS = {
    "cloudsc/prototype-intel-3cases.log": ("cloudsc", "", None),
    "cloudsc/fortran-gnu-64threads-hand-trimmed.log": ("cloudsc", "", None),
    "cloudsc/": ("cloudsc", "", "gflops"),
    "miniem/fom": ("miniem", "", "fom"),
    "miniem/analytic": ("miniem", "deck=maxwell-analyticSolution.xml", "l2_error"),
    "muelu/stacked-4ranks": ("muelu", "", None),
    "muelu/converged-then": ("muelu", "", "iterations"),
    "muelu/": ("muelu", "", "solve_time"),
    "jacobi/": ("offload", "exercise=jacobi", "gflops"),
    "saxpy/": ("offload", "exercise=saxpy", "kernel_time"),
    "vecadd/": ("offload", "exercise=vecadd", "kernel_time"),
}
STATUSES = {"pass": {"passed"}, "fail": {"wrong"}, "incomplete": {"unreadable"}}


def test_real_logs_give_the_model_labelled_values_and_verdicts(command):
    with sample("logs/EXPECTED.tsv").open() as table:
        rows = [row for row in csv.reader(table, delimiter="\t") if row[0].startswith(tuple(LOGS))]
    assert len(rows) >= 19
    for file, _, value, unit, verdict, _ in rows:
        application, setting, metric = next(entry for start, entry in LOGS.items() if file.startswith(start))
        options = ["--json", "--application", application, *(["--set", setting] if setting else [])]
        read = command("read", *options, sample(f"logs/{file}"), code=None).json()
        if ";" in value:  # three runs in one log: no one figure is right
            assert read["status"] == "unreadable"
        elif verdict in STATUSES:
            assert read["status"] in STATUSES[verdict], file
        if metric:
            assert read["metrics"][metric] == pytest.approx(
                float(value) / (1000 if unit == "MFlop/s" else 1)
            ), file


def test_lumi_keeps_the_published_stack_and_refuses_what_its_binding_cannot_hold(command):
    published = command(
        "plan", "cloudsc-lumi", "--set", "exclude=[]", "--only", "toolchain=cce15", "--scripts"
    ).out
    assert all(
        words in published for words in ("--with-hip --with-serialbox", '"rocm/5.2.3"', "cray-gpu/15.0.1")
    )
    assert "cpus-per-task" not in published
    assert "holds threads=7 at most" in command("plan", "cloudsc-lumi", "--set", "threads=8", code=1).out
    assert "holds ranks_per_node=8" in command("plan", "cloudsc-lumi", "--set", "ranks=56", code=1).out


def test_an_account_skips_the_machines_without_a_scheduler(command):
    assert (
        "--account=abc123"
        in command("plan", "offload-aac", "--set", "scheduler.account=abc123", "--scripts").out
    )
    assert "kind" in command("plan", "quickstart", "--set", "scheduler.account=abc123", code=2).err
