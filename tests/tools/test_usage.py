"""The tools `usage` and `py-spy`, really run. Energy counters are files that the program advances."""

import json
import sys

import pytest

from perfstudy import readers
from support import ROOT, missing
from support.project import BIN

HOARDS = "import time\nhoard = bytearray(b'x') * 100_000_000\nwhile time.process_time() < 0.5: pass\n"
SPINS = """
    import sys, time
    def spin():
        end = time.process_time() + 0.6
        while time.process_time() < end: pass
    spin()
    sys.exit(int(sys.argv[1]))
"""


@pytest.mark.slow
def test_usage_finds_idle_threads_and_memory_that_does_not_shrink(project):
    project.write("hoard.py", HOARDS)
    application = {"name": "app", "files": {"script": "hoard.py"}, "run": f"{sys.executable} $script"}
    sweep = {"toolchain": "gnu", "ranks": [1, 2], "threads": 2}
    project.write("s.yaml", {"application": application, "sweep": sweep, "repeats": 0, "tools": "usage"})
    said = project.perfstudy("run", "s.yaml").out
    assert "did not run in parallel" in said and "does not shrink with more ranks" in said
    counters = {
        (r["region"], r["name"]): float(r["value"]) for r in project.rows("counters") if r["ranks"] == "2"
    }
    assert 100e6 < counters["rank 1", "max_rss"] < 140e6
    assert 1 <= counters["", "cpu_time"] < 1.5 and counters["rank 0", "page_faults"] > 50


@pytest.fixture
def metered(project):
    """Run bash under the wrapper, with `sys` as its sysfs. Return the counters of energy."""
    flags = [f'-DSYSFS="{project.folder}/sys"', "-DPOLL_MS=20"]
    project.call(["cc", "-Wall", "-Werror", *flags, ROOT / "apps/usage/usage.c", "-ldl", "-o", "usage"])

    def of(bash, code=0):
        out = project.folder / f"out-{len([*project.folder.glob('out-*')])}"
        out.mkdir()
        project.call(["./usage", out, "0", "0", "bash", "-c", bash], code=code)
        return {each.name: each.value for each in readers.read("usage", out).counters if each.unit == "J"}

    return of


def test_energy_adds_packages_and_memory_across_wraps_and_is_never_zero(project, metered):
    assert metered("exit 3", code=3) == {}
    zones = {"0": "package-0", "0:0": "core", "0:1": "dram", "1": "psys"}
    for zone, name in zones.items():
        for file, text in {"name": name, "energy_uj": "8000000", "max_energy_range_uj": "10000000"}.items():
            project.write(f"sys/class/powercap/intel-rapl:{zone}/{file}", text)
    assert metered("kill -SEGV $$", code=139) == {}
    count = "for f in sys/class/powercap/*/energy_uj; do echo {}000000 > new; mv new $f; done; sleep 0.3"
    assert metered("; ".join(map(count.format, [3, 9, 1]))) == {"energy": 26, "cpu_energy": 26}
    project.write("sys/cray/pm_counters/energy", "100 J 123 us\n")
    assert metered("echo 350 J 456 us > new; mv new sys/cray/pm_counters/energy") == {
        "energy": 250,
        "node_energy": 250,
    }


def test_energy_that_one_host_lacks_is_left_out(project):
    record = json.loads((ROOT / "tests/readers/fixtures/usage/usage.0.json").read_text())
    project.write("usage.0.json", json.dumps(record))
    project.write("usage.1.json", json.dumps(record | {"rank": 1, "host": "n2", "joules": {"gpu": 1}}))
    found = {
        each.name: each.value for each in readers.read("usage", project.folder).counters if each.unit == "J"
    }
    assert found == {"energy": 301, "gpu_energy": 301}


@pytest.mark.slow
def test_py_spy_finds_the_function_and_keeps_the_programs_exit_code(project):
    if not (BIN / "py-spy").exists():
        missing("py-spy", "pip install py-spy")
    project.env["PATH"] += f":{BIN}"
    project.write("spin.py", SPINS)
    application = {"name": "app", "files": {"script": "spin.py"}, "parameters": {"code": 0}}
    # The program outlives its Python, after which py-spy stops.
    project.write("wrapper", f'#!/bin/sh\n{sys.executable} "$@"\ncode=$?\nsleep 0.5\nexit $code\n')
    application["run"] = f"{project.folder}/wrapper $script $code"
    project.write(
        "s.yaml", {"application": application, "sweep": {"code": [0, 3]}, "repeats": 0, "tools": "py-spy"}
    )
    project.perfstudy("run", "s.yaml", code=1)
    passed, failed = project.rows("runs")
    assert passed["status"] == "passed" and "exited with code 3" in failed["reason"]
    assert project.rows("hotspots")[0]["name"] == "spin (spin.py)"
