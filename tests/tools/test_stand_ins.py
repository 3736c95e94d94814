"""The tools that cannot be installed, through the whole chain, on one rank and on two."""

import sys
from pathlib import Path

import pytest

from support import require, sample

pytestmark = pytest.mark.slow

COMMANDS = """hpcrun hpcstruct hpcprof aps vtune advisor rocprof rocprofv3 nsys ncu scorep scorep-cc pat_build
    pat_report kp_reader libraries"""
TOOLS = "hpctoolkit aps vtune advisor rocprof rocprofv3 nsys ncu scorep darshan craypat kokkos caliper"
PROGRAM = """
    #include <stdio.h>
    #include <stdlib.h>
    int main(void) {
    #ifdef SCOREP
        if (system("libraries instrumented")) return 1;
    #endif
        return system("libraries") || puts("the answer is right") < 0;
    }
"""


def test_each_tool_collects_processes_and_is_read(project):
    require("cmake", "cmake")
    stand_in = f"{sys.executable} -S {Path(__file__).with_name('stand_in.py')} {sample('profiles')}"
    for name in COMMANDS.split():
        project.write(f"bin/{name}", f'#!/bin/sh\nexec {stand_in} {name} "$@"\n')
    project.write(
        "bin/launch",
        '#!/bin/sh\n[ $1 = 1 ] && shift && exec "$@"\nshift\nPMI_RANK=0 "$@" && PMI_RANK=1 "$@"\n',
    )
    for library in ("libdarshan.so", "libkp_kernel_timer.so"):
        project.call(["cc", "-shared", "-x", "c", "/dev/null", "-o", f"bin/{library}"])
    project.write("src/app.c", PROGRAM)
    project.write("src/CMakeLists.txt", "project(app C)\nadd_executable(app app.c)\n")
    env = {
        "CC": "cc",
        "CXX": "cc",
        "FC": "cc",
        "PATH": f"{project.folder}/bin:$PATH",
        "LD_LIBRARY_PATH": f"{project.folder}/bin",
    }
    machine = {"name": "site", "launcher": "launch $ranks", "toolchains": {"cc": {"env": env}}}
    application = {"name": "app", "source": {"path": "src"}, "configure": "cmake $source", "build": "make"}
    application |= {"run": "$build/app", "checks": {"contains": "is right"}}
    keys = {"machines": machine, "sweep": {"ranks": [1, 2]}, "repeats": 1, "tools": TOOLS.split()}
    project.write("s.yaml", {"application": application, **keys})

    project.perfstudy("run", "s.yaml")
    found = {(row["tool"], row["ranks"]) for row in project.rows("hotspots")}
    assert found == {(tool, ranks) for tool in TOOLS.split() for ranks in "12"}
    assert (
        len([*project.results.glob("store/site/runs/*ranks-2-under-vtune*/profile/hotspots.node?.csv")]) == 2
    )
    project.call(
        [require("shellcheck", "shellcheck"), *project.results.glob("store/site/runs/*ranks-1*/*.sh")]
    )
