"""Builds and ranks inside a real Apptainer container, for a user who is not root."""

import functools
import http.server
import threading

import pytest

from support import OPEN_MPI, containers, require
from support.project import BIN, as_a_user

pytestmark = pytest.mark.slow

PROGRAM = """
    #include <mpi.h>
    #include <stdio.h>
    #include <stdlib.h>
    int main(int argc, char **argv) {
        int size;
        MPI_Init(&argc, &argv);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        MPI_Barrier(MPI_COMM_WORLD);
        printf("size %d, %s, %s\\n", size, getenv("WHO"), getenv("PATH"));
        return !fopen("/of-the-image", "r") || !fopen(argv[1], "r") || MPI_Finalize();
    }
"""


def test_two_ranks_under_the_mpi_tool_inside_a_sandbox_that_counts_by_content(open_project):
    project = open_project
    require("mpiexec", "openmpi-bin")
    sandbox = containers.prepare(project, "box")
    project.env |= OPEN_MPI
    project.write("src/app.c", PROGRAM)
    project.write("odd, name: it's/mesh", "cells")
    project.env["APPTAINER_NO_MOUNT"] = "home,cwd"
    env = {
        "WHO": "the study's $ranks",
        "PATH": "/first:$PATH",
        "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    }
    application = {"name": "app", "source": {"path": "src"}, "container": "box", "env": env}
    application |= {
        "build": "test -e /of-the-image && $CC $CFLAGS $source/app.c -o app",
        "run": '$build/app "$mesh"',
    }
    application["files"] = {"mesh": "odd, name: it's/mesh"}
    application["checks"] = {"contains": "^size 2, the study's 2, .*/first:/of-image:"}
    project.write("s.yaml", {"application": application, "sweep": {"ranks": 2}, "repeats": 1, "tools": "mpi"})
    perfstudy = [*as_a_user(project), BIN / "perfstudy"]
    project.call([*perfstudy, "run", "s.yaml"])
    assert {(row["name"], row["calls"]) for row in project.rows("hotspots")} == {("MPI_Barrier", "2")}
    assert all(row["compiler"] for row in project.rows("builds"))
    scripts = [
        path for path in project.results.glob("store/*/*/*/*.sh") if path.stem in ("run", "profile", "build")
    ]
    project.call([require("shellcheck", "shellcheck"), *scripts])

    for content, new_builds in [("one\n", 0), ("two\n", 2)]:
        (sandbox / "of-the-image").write_text(content)
        assert project.call([*perfstudy, "plan", "s.yaml", "--json"]).json()["builds"]["new"] == new_builds

    # An MPI that does not understand the launcher starts each rank alone.
    project.write("lone", '#!/bin/sh\n"$@" && "$@"\n')
    lone = [f"--set=launcher={project.folder}/lone", "--set=tools=[]"]
    assert "separate MPI jobs of size 1" in project.call([*perfstudy, "run", "s.yaml", *lone], code=1).out


def test_an_image_is_pulled_once_from_its_address(open_project):
    project, perfstudy = open_project, [*as_a_user(open_project), BIN / "perfstudy"]
    sandbox = containers.prepare(project, "box")
    project.call(["apptainer", "build", "image.sif", sandbox])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=project.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        application = {"name": "app", "run": "cat /of-the-image", "checks": {"contains": "one"}}
        application["container"] = f"http://127.0.0.1:{server.server_port}/image.sif"
        project.write("s.yaml", {"application": application, "repeats": 1})
        project.env["no_proxy"] = "127.0.0.1"
        project.call([*perfstudy, "run", "s.yaml"])
        server.shutdown()
    project.call([*perfstudy, "run", "s.yaml", "--set", "repeats=2"])
    assert "Pulled images" in (project.results / "s/report.html").read_text()


def test_without_apptainer_the_check_says_so(project):
    project.write("image.sif", "no image")
    project.write("s.yaml", {"application": {"name": "app", "container": "image.sif", "run": "true"}})
    project.env["PATH"] = "/usr/bin:/bin"
    assert "needs apptainer or singularity" in project.perfstudy("check", "s.yaml", code=1).out


@pytest.mark.parametrize("programs", [["singularity"], ["apptainer", "singularity"], []])
def test_a_pull_takes_apptainer_or_else_singularity_or_says_what_to_load(project, programs):
    for name in programs:
        project.write(f"bin/{name}", f"#!/bin/sh\necho error from {name}; exit 1\n")
    application = {"name": "app", "container": "oras://never-reached.invalid/image", "run": "true"}
    project.write("s.yaml", {"application": application})
    project.env["PATH"] = f"{project.folder}/bin:/usr/bin:/bin"
    expected = f"error from {programs[0]}" if programs else "needs apptainer or singularity"
    assert expected in project.perfstudy("run", "s.yaml", code=1).out


def test_a_container_that_does_not_start_gives_its_cause_without_colour(project):
    """The stand-in replays what Apptainer's starter says to a root who lacks a capability."""
    cause = (
        "Requesting capability set 0x000001ffffffffff while permitted capability set is 0x000001fffeffffff"
    )
    project.write("bin/apptainer", f"#!/bin/sh\nprintf '\\033[91mERROR  : {cause}\\n\\033[0m' >&2; exit 1\n")
    project.write("image.sif", "no image")
    project.write("s.yaml", {"application": {"name": "app", "container": "image.sif", "run": "true"}})
    project.env["PATH"] = f"{project.folder}/bin:/usr/bin:/bin"
    said = project.perfstudy("check", "s.yaml", code=1).out
    assert f"does not start: ERROR : {cause}" in " ".join(said.split()) and "\x1b" not in said
