"""The other forms that each tool's output takes."""

import json
import shutil

import pytest
from pytest import approx

from perfstudy import readers
from readers.figures import counters, region, seconds


def test_perf_without_stacks_as_it_prints_by_default(read_text):
    listing = (
        "# a comment of --header\n"
        "  my solver  41 [001]  9.500000:  250000 cpu-clock:pppH:      55d0 f(int (*)())+0x1f (/opt/a b)\n"
        "  my solver  41 [001]  9.500250:  250000 cpu-clock:pppH:      55d4 f(int (*)())+0x23 (/opt/a b)\n"
        "  my solver  41 [001]  9.500300:      17 page-faults:      55d4 g+0x23 (/opt/a b)\n"
    )
    assert seconds(read_text("perf", listing)) == approx({("cpu", "f(int (*)())"): 5e-4})


def test_perf_turns_cycles_into_seconds_by_the_sample_rate(read_text):
    listing = "".join(
        f"a 41 {n / 1000:.6f}: 2000000 cycles:u: 55d0 {name} (/a)\n" for n, name in enumerate("fffg")
    )
    assert seconds(read_text("perf", listing)) == approx({("cpu", "f"): 3e-3, ("cpu", "g"): 1e-3})


def test_perf_tells_fortran_bindings_from_a_programs_own_names(read_text):
    listing = (
        "a 41 1000\n\t1 mpi_allreduce_f08ts_ (/l/libmpifort.so.12)\n\t2 mpi_setup_ (/a)\n\n"
        "a 41 3000\n\t2 mpi_setup_ (/a)\n\n"
    )
    profile = read_text("perf", listing)
    assert seconds(profile) == approx({("mpi", "MPI_Allreduce"): 1e-6, ("cpu", "mpi_setup_"): 3e-6})
    assert counters(profile) == approx({"mpi_share": 0.25})


def test_aps_before_2021(read_text):
    summary = """
  Number of ranks            : 2
  Elapsed time:                              20.00 sec
  MPI Time:                   5.00 sec            25.00%
    MPI Imbalance:            N/A*
    Top 5 MPI functions (avg time):
        Waitany                      4.00 sec  (20.00 %)
 Disk I/O Bound:             0.01 sec ( 0.05 %)
 Memory Footprint:
"""
    profile = read_text("aps", summary)
    assert seconds(profile) == {("mpi", "MPI_Waitany"): 8}
    assert counters(profile) == {"ranks": 2, "elapsed_time": 20, "mpi_time": 5, "mpi_share": 0.25}


def test_aps_html(read_text):
    data = {
        "INFO": {"NUM_RANKS": "2"},
        "WALLCLOCK": {"WALLCLOCK_VAL": "20.00s"},
        "MPI_TIME": {"MPI_TIME_VAL": "5.00s", "MPI_TIME_PERC": "25.00%"},
        "MPI_IMBALANCE": None,
        "TOP_5": {"Waitany": "20.00"},
    }
    profile = read_text("aps", f"<html><script>var json={json.dumps(data)};</script>")
    assert (seconds(profile), counters(profile)["mpi_share"]) == ({("mpi", "MPI_Waitany"): 8}, 0.25)


def test_ncu_details_amid_its_log_and_advice(read_text):
    table = """==PROF== Connected to process 41
"ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value","Rule Name","Rule Description"
"0","k","Speed Of Light","Duration","msecond","2.00",
"0","k","Speed Of Light","Memory Throughput","%","50.00",
"0","k","Speed Of Light","","","","SOLBottleneck","Look at memory."
"0","k","Memory","Memory Throughput","Gbyte/second","1,500.00",
"0","k","Roofline","smsp__cycles_elapsed.avg.per_second","Ghz","1.50",
"0","k","Roofline","smsp__sass_thread_inst_executed_op_ffma_pred_on.sum.per_cycle_elapsed","inst/cycle","100",
==PROF== Disconnected from process 41
"""
    found = counters(read_text("ncu", table), "k")
    assert (found["bytes"], found["flops"], found["gflops_per_s"]) == approx((3e9, 6e8, 300))


def test_nsys_older_names_and_other_units(read_text):
    table = (
        "Time (%),Total Time (ms),Instances,GridXYZ,BlockXYZ,Name\n"
        "60.0,6.0,1,1 1 1,64 1 1,k\n40.0,4.0,2,2 1 1,64 1 1,k\n"
    )
    [kernel] = read_text("nsys", table, "old_gpukernsum.csv").regions
    assert (kernel.kind, kernel.seconds, kernel.calls) == ("gpu", approx(0.01), 3)


@pytest.mark.parametrize(("source", "calls"), [("p2p", 400), ("other", 800)])
def test_nsys_lists_an_exchange_twice_only_when_it_has_a_partner(read_text, source, calls):
    table = f"Time (%),Total Time (ns),Instances,Source,Name\n100.0,5000,800,{source},MPI_Sendrecv\n"
    assert [call.calls for call in read_text("nsys", table, "a_mpi_event_sum.csv").regions] == [calls]


@pytest.mark.parametrize("column", ["Function", "Source Function", "Function Stack"])
def test_vtune_names_after_the_times(read_text, column):
    assert seconds(read_text("vtune", f"CPU Time,{column}\n3.0,solve\n")) == {("cpu", "solve"): 3}


def test_nvtx_ranges_stay_out_of_the_hotspots(folder_of):
    folder = folder_of("nsys")
    (folder / "nsys.0_nvtx_sum.csv").write_text(
        "Time (%),Total Time (ns),Instances,Range\n100.0,9000000,1,solve\n"
    )
    profile = readers.read("nsys", folder)
    assert counters(profile, "solve") == approx({"inclusive_seconds": 9e-3})
    assert "solve" not in {region.name for region in profile.regions}


@pytest.mark.parametrize(
    ("reader", "file"),
    [
        ("rocprof", "rank0.csv"),
        ("rocprofv3", "rank0_kernel_trace.csv"),
        ("rocprofv3", "rank0_counter_collection.csv"),
    ],
)
def test_a_trace_alone_gives_the_same_sums(reader, file, folder_of):
    top, _ = readers.read(reader, folder_of(reader) / file).hotspots()[0]
    assert (top.kind, top.seconds, top.calls) == ("gpu", approx(3e-3), 2)


def test_rocprofv3_times_one_of_the_runs_that_counters_need(folder_of, tmp_path):
    folder = folder_of("rocprofv3")
    for run in ("pmc_1", "pmc_2"):
        shutil.copytree(folder, tmp_path / "runs" / run)
    assert region(readers.read("rocprofv3", tmp_path / "runs"), "reduce").by_rank == approx((1e-3,))


def test_ranks_come_in_numeric_order(tmp_path):
    for rank in range(11):
        table = f"Name,Calls,TotalDurationNs,AverageNs,Percentage\nk,1,{rank + 1}000000000,1,100\n"
        (tmp_path / f"rank{rank}.stats.csv").write_text(table)
    assert region(readers.read("rocprof", tmp_path), "k").by_rank == tuple(range(1, 12))


def test_papi_leaves_out_an_earlier_run(folder_of):
    folder = folder_of("papi")
    shutil.copytree(folder / "papi_hl_output", folder / "papi_hl_output-20260101-120000")
    assert region(readers.read("papi", folder), "stencil").seconds == 3


def test_craypat_tracing(read_text):
    report = """Number of PEs (MPI ranks):   2
Table 1:  Profile by Function Group and Function

  Time% | Time | Imb. | Calls | Group
        |      | Time |       |  Function
        |      |      |       |   Thread

 100.0% |  2.0 |   -- | 3,001.0 | Total
|---------------------------------------
|  75.0% | 1.5 |   -- | 3,000.0 | USER
||  75.0% | 1.5 | 0.25 | 3,000.0 | operator|
3|  75.0% | 1.5 |   -- | 3,000.0 |  thread.0
||======================================
|  25.0% | 0.5 |   -- |   1.0 | MPI_SYNC
||  25.0% | 0.5 |  -- |   1.0 | MPI_Barrier(sync)
|=======================================
"""
    profile = read_text("craypat", report)
    assert seconds(profile) == {("cpu", "operator|"): 3, ("mpi", "MPI_Barrier(sync)"): 1}
    assert (region(profile, "operator|").calls, region(profile, "operator|").max_seconds) == (6000, 1.75)


def test_craypat_csv(read_text):
    report = "Table 1:  Profile\n\nLevel,Time%,Time,Group/Function\n"
    report += "0,100.0%,2.0,Total\n1,75.0%,1.5,USER\n2,75.0%,1.5,USER/f<a, b>\n\n"
    assert seconds(read_text("craypat", report)) == {("cpu", "f<a, b>"): 1.5}


def test_kokkos_space_time_stack(read_text):
    report = """BEGIN KOKKOS PROFILING REPORT:
TOTAL TIME: 5 seconds
TOP-DOWN TIME TREE:
|-> 4.00e+00 sec 80.0% 75.0% 0.0% 25.0% 1.00e+02 1 solve [region]
    |-> 3.00e+00 sec 60.0% 100.0% 0.0% ------ 400 2 d stencil [x] [for]
BOTTOM-UP TIME TREE:
|-> 3.00e+00 sec 60.0% 100.0% 0.0% ------ 400 2 d stencil [x] [for]
"""
    profile = read_text("kokkos", report)
    assert profile.stacks == {"solve": 1, "solve;2 d stencil [x]": 3}
    assert region(profile, "2 d stencil [x]").calls == 400


def test_the_last_flat_teuchos_table_stays_inclusive(read_text):
    log = """TimeMonitor results over 1 processor
Timer Name    Global time (num calls)
Setup         9 (1)
=====================================
TimeMonitor results over 2 processors
Timer Name         MinOverProcs    MeanOverProcs    MaxOverProcs    MeanOverCallCounts
--------------------------------------------------------------------------------------
Solve (level=0)    0.9 (10)        1 (10)           1.1 (10)        0.1 (10)
Total              4 (1)           4 (1)            4 (1)           4 (1)
======================================================================================
"""
    found = [
        (top.name, top.seconds, top.max_seconds, share) for top, share in read_text("teuchos", log).hotspots()
    ]
    assert found == [("Total", 8, 4, 1), ("Solve (level=0)", 2, 1.1, 0.25)]


def test_scorep_score(read_text):
    table = """flt type max_buf[B] visits time[s] time[%] time/visit[us]  region
     ALL  1,000  1,010  4.00  100.0  1.00  ALL
     MPI    100     10  1.00   25.0  1.00  MPI
 -   USR    900  1,000  3.00   75.0  1.00  stencil
"""
    profile = read_text("scorep", table)
    assert (region(profile, "stencil").calls, counters(profile)["mpi_share"]) == (1000, 0.25)


def test_caliper_takes_the_unit_from_the_file(folder_of, read_text):
    content = (folder_of("caliper") / "profile.cali").read_text().replace("data=sec", "data=usec")
    assert region(read_text("caliper", content), "stencil").seconds == approx(3e-6)
