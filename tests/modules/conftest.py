"""Real Lmod and real Tcl Modules. Debian's two packages exclude each other, so both come from conda-forge."""

import subprocess
import sys

import pytest

from perfstudy.store.paths import cache_folder
from support import missing

PACKAGES = {"lmod": "lmod", "tcl": "environment-modules"}


@pytest.fixture(scope="session")
def homes():
    found = {}
    for kind, package in PACKAGES.items():
        prefix = cache_folder() / "test-envs" / package
        create = [
            sys.executable,
            "-m",
            "perfstudy.scripts.create_environment",
            prefix,
            "conda-forge",
            package,
        ]
        done = subprocess.run(create, capture_output=True, text=True, check=False)
        if done.returncode:
            missing(package, f"let this machine reach conda-forge ({done.returncode}: {done.stderr.strip()})")
        found[kind] = next(prefix.glob("lmod/[0-9]*"), prefix)
    return found


class Site:
    """A module tree, and a shell that has no `module` function, as in a batch job."""

    def __init__(self, project, kind, home):
        self.project, self.kind, self.home = project, kind, home
        self.tree = project.folder / "modules"
        for name in [name for name in project.env if "MOD" in name.upper() or name == "BASH_ENV"]:
            del project.env[name]
        project.env |= {"MODULESHOME": str(home), "MODULEPATH": str(self.tree), "HOME": str(project.folder)}

    def add(self, *names, body="", under="modules"):
        for name in names:
            self.project.write(f"{under}/{name}", f"#%Module\n{body}\n")

    def add_programs(self, module, **programs):
        for name, bash in programs.items():
            self.project.write(f"bin/{module}/{name}", f"#!/bin/bash\n{bash}\n")
        self.add(module, body=f"prepend-path PATH {self.project.folder}/bin/{module}")

    def study(self, modules, application=None, machine=None, **keys):
        application = {"name": "app", "run": "echo $LOADEDMODULES >> $TRACE", **(application or {})}
        machine = {"name": "site", "toolchains": {"base": {"modules": modules}}, **(machine or {})}
        self.project.write("s.yaml", {"application": application, "machines": machine, "repeats": 1, **keys})

    def check(self, *arguments, code=0):
        return " ".join(self.project.perfstudy("check", "s.yaml", *arguments, code=code).out.split())


@pytest.fixture(params=PACKAGES)
def site(request, project, homes):
    return Site(project, request.param, homes[request.param])


@pytest.fixture
def lmod(project, homes):
    return Site(project, "lmod", homes["lmod"])
