"""The clashes that people report, on trees that imitate their sites' names."""

import pytest

pytestmark = pytest.mark.slow

FRONTIER = """DefApps/default PrgEnv-amd/8.6.0 amd/6.1.3 amd/6.2.4 rocm/6.1.3 rocm/6.2.4 cray-mpich/8.1.30
    cray-mpich/8.1.31 craype-accel-amd-gfx90a cray-libsci/24.11.0 zlib/1.3 cray-hdf5-parallel/1.12.2.11
    cray-netcdf-hdf5parallel/4.9.0.11 cray-parallel-netcdf/1.12.3.11 ninja/1.12 ums/default ums023/default
    darshan-runtime/3.4.6-mpi"""


def test_frontiers_set_loads_and_darshan_is_unloaded_for_the_profiler_alone(project, site):
    site.add(*FRONTIER.split())
    site.add("DefApps/default", body="module load darshan-runtime")
    site.add("PrgEnv-amd/8.6.0", body="module load amd cray-mpich")
    site.add_programs("hpctoolkit/2025.0.1", hpcrun="true")
    project.env["LMOD_SYSTEM_DEFAULT_MODULES"] = "DefApps"
    tool = {"extends": "hpctoolkit", "wrap": "env", "process": "true", "reader": "none"}
    application = {"name": "app", "options": {"openmp": "true"}, "run": "echo $LOADEDMODULES >> $TRACE"}
    project.write("s.yaml", {"application": application, "repeats": 1, "tools": tool})
    here = ["--machine", "frontier", "--set", "scheduler=null", "--set", "launcher=''"]
    assert "OpenMP runtime" in project.perfstudy("run", "s.yaml", *here).out
    plain, profiled = (set(line.split(":")) for line in project.trace())
    assert {"amd/6.1.3", "rocm/6.1.3", "cray-mpich/8.1.30"} <= plain
    assert not {"amd/6.2.4", "cray-mpich/8.1.31"} & plain
    assert plain - profiled == {"darshan-runtime/3.4.6-mpi"}
    assert "hpctoolkit/2025.0.1" in profiled


@pytest.mark.parametrize("way", ["module load", "depends-on"])
@pytest.mark.parametrize("bundled", [False, True])
def test_two_papi_versions_are_caught_and_the_matching_scorep_is_proposed(project, site, way, bundled):
    site.add("PAPI/7.0.1", "PAPI/7.1.0")
    site.add("solver/1", "Score-P/8.3", body=f"{way} PAPI/7.1.0")
    site.add("Score-P/8.0", "Score-P/8.1", body=f"{way} PAPI/7.0.1")
    project.env["LMOD_QUIET"] = "1"
    if bundled:  # the swap happens inside one command, and Lmod prints nothing
        site.add("both/8.1", body="module load solver/1 Score-P/8.1")
        site.add("both/8.3", body="module load solver/1 Score-P/8.3")
        site.study(["both/8.1"])
    else:
        site.study(["solver/1"], tools={"name": "scorep", "modules": "Score-P/8.1"})
    said = site.check(code=1)
    assert "PAPI/7.1.0" in said
    assert f"loads cleanly: [{'both/8.3' if bundled else 'solver/1, Score-P/8.3'}]" in said


@pytest.mark.parametrize(("cpu", "level"), [("zen4", "error"), ("zen2", "ok")])
def test_an_old_papi_blocks_the_profiler_on_a_new_cpu_only(site, cpu, level):
    for version in ("7.0.1", "7.1.0"):
        site.add_programs(f"PAPI/{version}-GCCcore-12.3.0", papi_command_line="true")
    site.study(["PAPI/7.0.1-GCCcore-12.3.0"], machine={"node": {"cpu": cpu}}, tools="papi")
    said = site.check(code=int(level == "error"))
    assert f"toolchain none papi base ok {level}" in said
    assert ("loads cleanly: [PAPI/7.1.0-GCCcore-12.3.0]" in said) == (level == "error")


# A loaded module, a rule, and whether the rule matches it.
VERSIONS = [
    ("rocm/6.0", "rocm>=6.0.0", True),
    ("short/6.0", "short<6.0.0", False),
    ("padded/6", "padded==6.0.0", True),
    ("longer/6.2.4", "longer<=6.2", True),
    ("newer/6.2.4", "newer>6.2", False),
    ("slash/6.2.4", "slash/6.2", True),
    ("prefix/6.20", "prefix/6.2", False),
    ("numeric/6.10.0", "numeric>=6.2,<6.3", False),
    ("between/6.2.4", "between>=6.2,<6.3", True),
    ("other/6.1", "other!=6.1.0", False),
    ("zeros/2024.01.1", "zeros==2024.1.1", True),
    ("PAPI/7.1-GCCcore-13.2.0", "papi>=7.1.0", True),
    ("suffix/7.1-GCC-12", "suffix<7.1-GCC-13", True),
    ("candidate/6.0.rc1", "candidate<6.0.0", True),
    ("named/afar-5891", "named>=1", False),
    ("bare/afar-5891", "bare", True),
    ("base-extras/1", "base", False),
]


def test_the_check_and_the_unloading_match_the_same_versions(project, site):
    loaded = [module for module, _, _ in VERSIONS]
    site.add(*loaded)
    tools = [
        {"name": name, "conflicts": [{"module": rule, "why": name, **keys} for _, rule, _ in VERSIONS]}
        for name, keys in {"warns": {"severity": "warning"}, "unloads": {"fix": "unload"}}.items()
    ]
    site.study(loaded, tools=tools, repeats=0)
    said = project.perfstudy("run", "s.yaml").out
    matching = {module for module, _, matches in VERSIONS if matches}
    assert {module for module in loaded if f"{module}: warns" in said} == matching
    assert {frozenset(line.split(":")) for line in project.trace()} == {
        frozenset(loaded),
        frozenset(loaded) - matching,
    }


@pytest.mark.parametrize(("wanted", "proposed"), [("6.3", "6.9"), ("6.9.1", "6.10"), ("7", "6.10")])
def test_the_nearest_newer_version_is_proposed_or_else_the_nearest_older(site, wanted, proposed):
    site.add("rocm/6.2", "rocm/6.9", "rocm/6.10", "rocm-extras/6.4")
    site.study([f"rocm/{wanted}"])
    assert f"Take rocm/{proposed} for rocm/{wanted}; " in site.check(code=1)
