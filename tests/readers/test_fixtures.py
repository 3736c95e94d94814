"""Each reader on a small profile whose figures can be checked by eye."""

import pytest
from pytest import approx

from perfstudy import readers
from readers.figures import counters, region, seconds

HIP_STENCIL = "stencil(double*, int)"
CUDA_STENCIL = "stencil(double *, int)"
LOOP = "[loop in stencil at field.c:75]"

SECONDS = {
    "advisor": {
        "cpu": {LOOP: 3, "[loop in error at field.c:92]": 1, "[loop in main at main.c:37]": 0},
    },
    "aps": {"mpi": {"MPI_Sendrecv": 8, "MPI_Init": 2}},
    "caliper": {"cpu": {"stencil": 3, "main": 0.25}, "mpi": {"MPI_Sendrecv": 0.75}},
    "craypat": {"cpu": {"stencil": 3}, "mpi": {"MPI_Sendrecv": 0.98}},
    "pyspy": {"cpu": {"stencil (heat.py)": 3, "main (heat.py)": 1}},
    "gprof": {"cpu": {"stencil(double*, int)": 3, "main": 1, "allocate": 0}},
    "hpctoolkit": {
        "cpu": {"stencil": 3, "main": 0.25},
        "mpi": {"poll_queue [libuct.so]": 0.75},
        "gpu": {"<gpu kernel>": 0.5},
    },
    "kokkos": {"cpu": {"stencil": 3, "norm [x]": 1}},
    "mpi": {"mpi": {"MPI_Sendrecv": 0.75, "MPI_Barrier": 0.25}},
    "ncu": {"gpu": {CUDA_STENCIL: 3e-3, "reduce": 1e-3}},
    "nsys": {
        "gpu": {CUDA_STENCIL: 3e-3, "reduce": 1e-3},
        "copy": {"[CUDA memcpy Host-to-Device]": 5e-4},
        "api": {"cudaMemcpy": 7e-4},
        "mpi": {"MPI_Sendrecv": 8e-4},
    },
    "papi": {"cpu": {"stencil": 3, "solve": 1}},
    "perf": {"cpu": {"stencil": 0.3, "[libm.so.6]": 0.1}, "mpi": {"MPI_Init": 0.1, "MPI_Allreduce": 0.2}},
    "rocprof": {
        "gpu": {f"{HIP_STENCIL} [clone .kd]": 3e-3, "reduce.kd": 1e-3},
        "copy": {"CopyHostToDevice": 5e-4},
        "api": {"hipMemcpy": 7e-4},
    },
    "rocprofv3": {
        "gpu": {HIP_STENCIL: 3e-3, "reduce": 1e-3},
        "copy": {"MEMORY_COPY_HOST_TO_DEVICE": 5e-4},
        "api": {"hipMemcpy": 7e-4},
    },
    "scorep": {"cpu": {"stencil": 3, "main": 0.25}, "mpi": {"MPI_Sendrecv": 0.75}},
    "teuchos": {
        "cpu": {
            "Belos::stencil [x]": 3,
            "coarse solve": 0.125,
            "Driver: 1 - Solve (level=0)": 0.375,
            "Driver": 0.5,
        }
    },
    "vtune": {"cpu": {"stencil<double, 2>": 3, "main": 0.25}, "mpi": {"poll_queue": 0.75}},
}

AMD_ROOFLINE = {"flops": 3_072_000, "bytes": 6_144_000, "intensity": 0.5, "gflops_per_s": 1.024}
COUNTERS = [
    ("usage", "", {"max_rss": 3 * 2**20, "cpu_time": 7, "page_faults": 202, "context_switches": 24}),
    ("usage", "", {"energy": 900, "cpu_energy": 200, "gpu_energy": 700}),
    ("usage", "rank 0", {"max_rss": 2**20, "cpu_time": 3}),
    ("advisor", LOOP, {"gflops_per_s": 2.5, "intensity": 0.125, "flops": 7.5e9}),
    ("advisor", "DRAM Bandwidth", {"roof_gbytes_per_s": 20}),
    ("advisor", "DP Vector FMA Peak", {"roof_gflops_per_s": 80}),
    ("aps", "", {"mpi_share": 0.25, "mpi_imbalance": 1.25, "dp_gflops": 6.5, "bytes_read": 1.5e6}),
    ("caliper", "", {"mpi_share": 0.1875}),
    ("craypat", "", {"mpi_share": 0.25}),
    ("hpctoolkit", "", {"mpi_share": 0.1875, "thread_profiles": 4}),
    ("kokkos", "solve", {"inclusive_seconds": 4.1}),
    ("mpi", "", {"mpi_share": 0.25}),
    ("mpi", "MPI_Sendrecv", {"bytes": 16000}),
    ("ncu", CUDA_STENCIL, {"flops": 3e6, "bytes": 6e6, "intensity": 0.5, "gflops_per_s": 1, "launches": 2}),
    ("ncu", CUDA_STENCIL, {"launch__registers_per_thread": 32}),
    ("ncu", CUDA_STENCIL, {"sm__warps_active.avg.pct_of_peak_sustained_active": 50}),
    ("nsys", "[CUDA memcpy Host-to-Device]", {"bytes": 5e5}),
    ("papi", "", {"perf::PAGE-FAULTS": 30}),
    ("papi", "stencil", {"perf::PAGE-FAULTS": 15}),
    ("perf", "", {"mpi_share": 0.52}),  # the half second between the two samples in MPI counts
    ("rocprof", f"{HIP_STENCIL} [clone .kd]", AMD_ROOFLINE | {"VALUBusy": 50}),
    ("rocprofv3", HIP_STENCIL, AMD_ROOFLINE),
    ("scorep", "", {"mpi_share": 0.1875, "PAPI_FP_OPS": 420}),
    ("scorep", "main", {"PAPI_FP_OPS": 20}),
    ("teuchos", "Driver", {"mean_inclusive_seconds": 2}),
    ("vtune", "", {"mpi_share": 0.1875, "elapsed_time": 2.125, "memory_bound": 41.5}),
    ("vtune", "main", {"cpi_rate": 1.25}),
]


@pytest.mark.parametrize("reader", SECONDS)
def test_exclusive_seconds(reader, folder_of):
    expected = {(kind, name): time for kind, names in SECONDS[reader].items() for name, time in names.items()}
    assert seconds(readers.read(reader, folder_of(reader))) == approx(expected)


def test_every_reader_is_checked():
    assert sorted([*SECONDS, "darshan", "diagnose", "usage"]) == readers.names()


@pytest.mark.parametrize(("reader", "name", "expected"), COUNTERS)
def test_counters(reader, name, expected, folder_of):
    found = counters(readers.read(reader, folder_of(reader)), name)
    assert {key: found.get(key) for key in expected} == approx(expected)


@pytest.mark.parametrize(
    ("reader", "name", "calls", "slowest", "by_rank"),
    [
        ("craypat", "stencil", None, 1.6, ()),
        ("gprof", "stencil(double*, int)", 400, 3, (3,)),
        ("hpctoolkit", "stencil", None, 2, (2, 1)),
        ("mpi", "MPI_Barrier", 1, 0.25, (0, 0.25)),
        ("nsys", "MPI_Sendrecv", 4, 8e-4, (8e-4,)),
        ("papi", "stencil", 2, 3, (3,)),
        ("scorep", "stencil", 400, 2, (2, 1)),
        ("teuchos", "Belos::stencil [x]", 400, 1.6, ()),
        ("teuchos", "Driver", 2, None, ()),
    ],
)
def test_calls_and_spread(reader, name, calls, slowest, by_rank, folder_of):
    found = region(readers.read(reader, folder_of(reader)), name)
    assert (found.calls, found.max_seconds, found.by_rank) == (calls, approx(slowest), approx(by_rank))


@pytest.mark.parametrize(
    ("reader", "stack", "time"),
    [
        ("caliper", "main;stencil", 3),
        ("hpctoolkit", "<application thread>;stencil", 1),
        ("papi", "solve;stencil", 3),
        ("perf", "main;MPI_Allreduce", 0.2),
        ("scorep", "main;stencil", 3),
        ("teuchos", "Driver;Driver: 1 - Solve (level=0);coarse solve", 0.125),
    ],
)
def test_stacks(reader, stack, time, folder_of):
    assert readers.read(reader, folder_of(reader)).stacks[stack] == approx(time)


@pytest.mark.parametrize(
    ("reader", "share"), [("aps", 0.2), ("kokkos", 0.6), ("mpi", 0.1875), ("nsys", 2 / 3)]
)
def test_the_top_share_is_of_its_whole_timeline(reader, share, folder_of):
    assert readers.read(reader, folder_of(reader)).hotspots()[0][1] == approx(share)


@pytest.mark.slow
def test_darshan_counts_mpi_io_once(folder_of):
    profile = readers.read("darshan", folder_of("darshan"))
    assert counters(profile, "MPI-IO")["bytes_read"] == counters(profile)["bytes_read"] == 4202504
    assert region(profile, "POSIX write").calls == 23
    assert {region.name.split()[0] for region in profile.regions} == {"POSIX", "STDIO"}
