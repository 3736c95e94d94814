"""The libraries that time MPI and I/O, on programs that sleep."""

import json
import re

import pytest
from pytest import approx

from perfstudy import readers
from support import OPEN_MPI, ROOT, require

pytestmark = pytest.mark.slow

# The families of calls that the MPI standard lets wait.
MAY_WAIT = re.compile(
    r"(?i)MPI_(\w*(send|recv|probe|wait|gather|scatter|alltoall|bcast|barrier|scan|accumulate)\w*|\w*reduce(_c)?"
    r"|test(all|any|some)?|r?(put|get)(_c)?|file_(open|close|sync|set_view|i?read\w*|i?write\w*)|buffer_detach"
    r"|win_(allocate\w*|create|free|fence|start|complete|lock\w*|unlock\w*|flush\w*)|\w*(cart|graph)_(create\w*|sub)"
    r"|comm_(create|create_group|i?dup\w*|split\w*|free|spawn\w*|accept|connect|disconnect)|intercomm_\w*)"
)
WAITS = """
    #include <mpi.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
        int rank, out[2] = {0}, in[2], counts[2] = {1, 1}, offsets[2] = {0, 4};
        MPI_Message message;
        MPI_Datatype types[2] = {MPI_INT, MPI_INT};
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        if (rank == 0) sleep(1), MPI_Send(out, 1, MPI_INT, 1, 0, MPI_COMM_WORLD), sleep(2);
        else MPI_Mprobe(0, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE),
            MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE), sleep(1);
        MPI_Alltoallw(out, counts, offsets, types, in, counts, offsets, types, MPI_COMM_WORLD);
        return MPI_Finalize();
    }
"""
PRINTS = """
    #define _GNU_SOURCE
    #include <fcntl.h>
    #include <stdio.h>
    #include <sys/stat.h>
    int asked;
    int fstat(int file, struct stat *status) { return asked++, fstatat(file, "", status, AT_EMPTY_PATH); }
    int main(void) {
        FILE *file = fopen("out", "w");
        for (int i = 0; i < 20000; i++) fprintf(file, "%.15e", i * 1.37);
        printf("%d", asked);
    }
"""
FORTRAN = """
    use {module}
    {kind} :: made
    call MPI_Init(ierror)
    call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, made, ierror)
    call MPI_Barrier(made, ierror)
    call MPI_Finalize(ierror)
    end
"""


@pytest.mark.parametrize(("mpi", "package"), [("openmpi", "libopenmpi-dev"), ("mpich", "libmpich-dev")])
def test_every_call_of_mpi_h_that_can_wait_is_timed_in_c_and_fortran(project, mpi, package):
    project.env |= OPEN_MPI | {"CC": require(f"mpicc.{mpi}", package)}
    project.call(["sh", ROOT / "apps/mpi-timer/build.sh", "."])
    declared = set(re.findall(r"\b(MPI_\w+)\s*\(", (project.folder / "mpi-calls.i").read_text()))
    waiting = set(filter(MAY_WAIT.fullmatch, declared))
    exported = set(project.call(["nm", "-D", "--defined-only", "libmpi-timer.so"]).out.split())
    assert len(waiting) > 140 and waiting <= exported
    assert {f"{name.lower()}_" for name in waiting if not name.endswith("_c")} <= exported
    assert not {"MPI_Comm_rank", "MPI_Wtime", "MPI_Type_size"} & exported

    for module, kind in (("mpi", "integer"), ("mpi_f08", "type(MPI_Comm)")):
        project.write("a.f90", FORTRAN.format(module=module, kind=kind))
        project.call([f"mpifort.{mpi}", "a.f90"])
        project.call(["env", "LD_PRELOAD=./libmpi-timer.so", "./a.out"])
        calls = {region.name: region.calls for region in readers.read("mpi", project.folder).regions}
        assert calls == {"MPI_Comm_split_type": 1, "MPI_Barrier": 1}


def test_without_perf_the_ranks_are_still_diagnosed(project):
    project.write("src/a.c", WAITS)
    project.write("bin/perf", "#!/bin/sh\nexit 1\n")
    application = {
        "name": "app",
        "source": {"path": "src"},
        "build": "$CC $source/a.c",
        "run": "$build/a.out",
    }
    application["env"] = {"PATH": f"{project.folder}/bin:$PATH"}
    sweep = {"toolchain": "gnu", "ranks": 2}
    project.write("s.yaml", {"application": application, "sweep": sweep, "repeats": 0, "tools": "diagnose"})
    said = project.perfstudy("run", "s.yaml").out
    found = json.loads((project.results / "s" / "findings.json").read_text())
    assert [each["cause"] for each in found if each["cause"]] == [found[0]["cause"]] == ["rank-imbalance"]
    assert "perf cannot record here" in said
    counters = {row["name"]: float(row["value"]) for row in project.rows("counters")}
    assert (counters["load_balance"], counters["mpi_share"]) == approx((2 / 3, 1 / 3), abs=0.07)


def test_files_count_as_io_and_pipes_do_not(project):
    source = ROOT / "apps/wait-timer/wait-timer.c"
    project.call(["cc", "-Wall", "-Werror", "-O2", "-shared", "-fPIC", source, "-ldl", "-o", "timer.so"])
    timed = "WAIT_TIMER_FILE=times LD_PRELOAD=./timer.so dd bs=1M status=none"
    project.call(["bash", "-c", f"{timed} if=/dev/zero count=20 of=file; sleep 1 | {timed} | cat"])
    writing, waiting = map(json.loads, (project.folder / "times").read_text().splitlines())
    assert writing["io_calls"] >= 20 and (project.folder / "file").stat().st_size == 20 << 20
    assert waiting["io_calls"] == 0 and waiting["cpus"]


def test_short_calls_are_all_counted_and_seldom_asked_about(project):
    source = ROOT / "apps/wait-timer/wait-timer.c"
    project.call(["cc", "-O2", "-shared", "-fPIC", source, "-ldl", "-o", "timer.so"])
    project.write("a.c", PRINTS)
    project.call(["cc", "-rdynamic", "a.c"])
    asked = project.call(["env", "WAIT_TIMER_FILE=times", "LD_PRELOAD=./timer.so", "./a.out"]).out
    assert json.loads((project.folder / "times").read_text())["io_calls"] == 20001
    assert 0 < int(asked) < 2000


@pytest.mark.parametrize(
    ("compiler", "file", "text"),
    [
        ("mpicc", "a.c", "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }"),
        ("mpifort", "a.f90", FORTRAN.format(module="mpi", kind="integer")),
    ],
)
def test_the_files_that_mpi_reads_to_start_are_no_io(project, compiler, file, text):
    project.env |= OPEN_MPI | {"CC": require("mpicc.openmpi", "libopenmpi-dev")}
    project.call(["sh", ROOT / "apps/mpi-timer/build.sh", "."])
    project.call(["cc", "-shared", "-fPIC", ROOT / "apps/wait-timer/wait-timer.c", "-ldl", "-o", "timer.so"])
    project.write(file, text)
    project.call([f"{compiler}.openmpi", file])
    project.call(["env", "WAIT_TIMER_FILE=times", "LD_PRELOAD=./timer.so:./libmpi-timer.so", "./a.out"])
    # Open MPI also starts a daemon, which is no rank and ends later.
    assert json.loads((project.folder / "times").read_text().splitlines()[0])["io_calls"] < 50


def test_gprof_names_no_hotspot_in_threaded_code(project):
    project.write(
        "src/a.c", "int main(void) {\n#pragma omp parallel\nfor (volatile int i = 0; i < 1e8; i++); }"
    )
    application = {"name": "app", "source": {"path": "src"}, "run": "$build/a.out"}
    application["build"] = "gcc $CFLAGS -fopenmp $source/a.c $LDFLAGS"
    project.write("s.yaml", {"application": application, "repeats": 0, "tools": "gprof"})
    assert "gprof names no hotspot" in project.perfstudy("run", "s.yaml").out
    assert not project.rows("hotspots")


NVML = """
    #include <stdio.h>
    static int asked[8];
    int nvmlInit_v2(void) { return 0; }
    int nvmlDeviceGetCount_v2(unsigned *count) { return *count = 8, 0; }
    int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **gpu) { return *gpu = asked + index, 0; }
    int nvmlDeviceGetUUID(int *gpu, char *uuid, unsigned size) {
        return snprintf(uuid, size, "GPU-%d", (int)(gpu - asked)), 0;
    }
    int nvmlDeviceGetTotalEnergyConsumption(int *gpu, unsigned long long *millijoules) {
        return *millijoules = (*gpu)++ ? 1000 << (gpu - asked) : 0, 0;
    }
"""


@pytest.mark.parametrize(
    ("visible", "seen", "joules"),
    [(None, "GPU-0,GPU-1", 3), ("5,2,3", "GPU-5,GPU-2", 36), ("4,6", "4,6", 80)],
)
def test_energy_is_that_of_the_gpus_which_the_program_sees(project, visible, seen, joules):
    project.call(["cc", "-shared", "-fPIC", project.write("nvml.c", NVML), "-o", "libnvidia-ml.so.1"])
    project.call(["cc", '-DSYSFS="none"', ROOT / "apps/usage/usage.c", "-ldl", "-o", "usage"])
    project.env.pop("CUDA_VISIBLE_DEVICES", None)
    project.env |= {"LD_LIBRARY_PATH": "."} | ({"CUDA_VISIBLE_DEVICES": visible} if visible else {})
    assert project.call(["./usage", ".", "0", "2", "printenv", "CUDA_VISIBLE_DEVICES"]).out.strip() == seen
    assert {each.value for each in readers.read("usage", project.folder).counters if each.unit == "J"} == {
        joules
    }
