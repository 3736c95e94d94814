"""Other people's real profiles, against the model-labelled values in their EXPECTED.tsv."""

import csv

import pytest
from pytest import approx

from perfstudy import readers
from readers.figures import counters, region
from support import sample

# The tool file asks for .cali, not for this JSON, which does not state its unit.
NOT_OURS = {"caliper/lulesh-annotation.json"}
# These count the rows of a file, which says nothing about a profile.
ABOUT_THE_FILE = {"rows", "locations"}
WHOLE_RUN = {
    "thread_profiles": "thread_profiles",
    "elapsed_s": "elapsed_time",
    "elapsed_time_s": "elapsed_time",
    "cpu_time_s": "cpu_time",
    "mpi_time_s": "mpi_time",
    "ranks": "ranks",
    "gpu_agents": "gpu_agents",
    "total_s": "total_seconds",
    "total_execution_s": "total_seconds",
    "run_time_s": "run_time",
}


def measured(profile, fact, name):
    """The profile's figure for a row of EXPECTED.tsv, in that row's unit."""
    whole, (top, share) = counters(profile), (profile.hotspots() or [(None, 0)])[0]
    fact, _, metric = fact.partition("[")
    metric = metric.partition("]")[0]
    if fact in WHOLE_RUN:
        return whole[WHOLE_RUN[fact]]
    match fact.split()[0]:
        case "mpi_share_percent":
            return approx(100 * whole["mpi_share"], abs=0.05)
        case "total_of_metric_summed_over_threads":
            return whole[name]
        case "sum_s" | "total_s_summed_over_locations":
            return sum(region.seconds for region in profile.regions)
        case "region_entries":
            return sum(region.calls for region in profile.regions)
        case "gflops_of_that_row":
            return counters(profile, top.name)["gflops_per_s"]
        case "roof_per_second":
            return 1e9 * sum(counters(profile, name).values())
        case "counter_sum_over_rows":
            return sum(counter.value for counter in profile.counters if counter.name == name)
        case "launches":
            return counters(profile, name)["launches"]
        case "first_launch":
            return counters(profile, name)[metric] * (1e6 if "time" in metric else 1e-6)
        case "bytes":
            module, _, counter = name.partition("_")
            return counters(profile, module)[counter.lower()]
        case "root_timer_mean_s" | "largest_child_of_root_s":
            return counters(profile, name)["mean_inclusive_seconds"]
        case "largest" if metric.startswith("avg"):
            return counters(profile, name)["mean_inclusive_seconds"]
        case "largest":
            return profile.stacks[name.replace("/", ";")]
        case "top_named_function_exclusive" if metric == "perf::cpu-clock":
            return counters(profile, name)[metric]
    assert top.name.removeprefix("MPI_").startswith(name.removeprefix("MPI_"))
    match fact:
        case "top_named_function_exclusive" if metric == "perf::task-clock":
            return region(profile, name).seconds * 1e9
        case "top_mpi_function_s":
            return top.seconds / whole["ranks"]
        case "table1_first_function_percent":
            return approx(100 * share, abs=0.05)
        case "table1_first_function_samples":
            return top.seconds / 24 / 0.01  # ranks, and seconds between samples
    return top.seconds


@pytest.mark.parametrize(
    "reader",
    [
        pytest.param(name, marks=pytest.mark.slow) if name == "darshan" else name
        for name in readers.names()
        if name not in ("diagnose", "gprof", "mpi", "perf", "pyspy", "usage")  # these really run
    ],
)
def test_expected_values(reader):
    with sample("profiles/EXPECTED.tsv").open() as table:
        rows = [row for row in csv.reader(table, delimiter="\t") if row[0].startswith(f"{reader}/")]
    assert rows
    found = {
        file: readers.read(reader, sample(f"profiles/{file}")) for file in {row[0] for row in rows} - NOT_OURS
    }
    for file, fact, name, value, _ in rows:
        if file in found and fact not in ABOUT_THE_FILE:
            figure = measured(found[file], fact, name)
            assert float(value) == (
                approx(figure, rel=1e-6) if isinstance(figure, int | float) else figure
            ), (file, fact)
