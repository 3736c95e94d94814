"""The tools that can be installed, on real MPI programs."""

from pathlib import Path

import pytest

from support import require

pytestmark = pytest.mark.slow


def test_heat_under_perf_gprof_mpi_and_papi(project):
    require("perf", "linux-perf")
    keys = {
        "sweep": {"toolchain": "gnu", "ranks": 2},
        "repeats": 0,
        "tools": ["perf", "gprof", "mpi", "papi"],
    }
    project.write("s.yaml", {"application": "heat", **keys})
    project.perfstudy("run", "s.yaml")
    hotspots = project.rows("hotspots")
    tops = {row["tool"]: row["name"] for row in reversed(hotspots) if row["kind"] == "cpu"}
    assert tops["perf"] == tops["gprof"] == "apply_stencil"
    (exchange,) = [row for row in hotspots if (row["tool"], row["name"]) == ("mpi", "MPI_Sendrecv")]
    assert int(exchange["calls"]) >= 2 * 400
    clocks = [row for row in project.rows("counters") if row["name"] == "perf::TASK-CLOCK"]
    assert clocks and all(float(row["value"]) > 0 for row in clocks)


def test_perf_and_mpi_agree_on_a_program_that_waits(project):
    require("perf", "linux-perf")
    application = {"name": "waits", "source": {"path": str(Path(__file__).with_name("waits.c"))}}
    application |= {"build": "$CC $CFLAGS -O2 $source/waits.c -o waits", "run": "$build/waits"}
    keys = {"sweep": {"toolchain": "gnu", "ranks": 2}, "repeats": 0, "tools": ["perf", "mpi"]}
    project.write("s.yaml", {"application": application, **keys})
    project.perfstudy("run", "s.yaml")
    perf, mpi = (float(row["value"]) for row in project.rows("counters") if row["name"] == "mpi_share")
    assert mpi == pytest.approx(0.5, abs=0.05)
    assert perf == pytest.approx(mpi, abs=0.05)


def test_a_bad_profile_spoils_only_its_run_and_checks_apply_under_a_tool(project, command):
    timers = Path(__file__).parents[1] / "readers" / "fixtures" / "gprof" / "gprof.0.txt"
    outputs = {"sound": f"cat {timers}", "empty": "true", "foreign": "echo '<html>'"}
    tools = [
        {"name": name, "reader": "gprof", "process": f"{output} > $profile/gprof.0.txt"}
        for name, output in outputs.items()
    ]
    tools += [{"name": "silent", "reader": "papi"}, {"name": "upsetting", "env": {"ANSWER": "wrong"}}]
    application = {"name": "app", "run": "echo ${ANSWER:-right}", "checks": {"contains": "right"}}
    project.write("s.yaml", {"application": application, "repeats": 1, "tools": tools})
    project.perfstudy("run", "s.yaml", code=1)
    rows = {row["tool"]: row for row in project.rows("runs")}
    statuses = ["passed", "passed", "unreadable", "unreadable", "unreadable", "wrong"]
    assert [row["status"] for row in rows.values()] == statuses
    assert "the file is empty" in rows["empty"]["reason"]
    assert rows["silent"]["reason"].startswith("profile: ")

    # The normal form outlives the raw data, and a newer reader reads those again.
    folder, hotspots = project.results / rows["sound"]["folder"], project.rows("hotspots")
    normal = (folder / "profile.json").read_text()
    (folder / "profile.json").write_text('{"reader": "gprof", "version": 0}\n{}')
    command("report", "s.yaml", code=1)
    assert (folder / "profile.json").read_text() == normal
    (folder / "profile").rename(project.folder / "raw")
    command("report", "s.yaml", code=1)
    assert hotspots and project.rows("hotspots") == hotspots
    read = command("read", "--tool", "gprof", "raw", "--json").json()
    assert [row["name"] for row in read["hotspots"]] == [row["name"] for row in hotspots]
