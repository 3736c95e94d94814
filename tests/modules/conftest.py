"""Real Lmod and real Tcl Modules. Debian's two packages exclude each other, so both come from conda-forge."""

import pytest

from support import conda_package

PACKAGES = {"lmod": "lmod", "tcl": "environment-modules"}


@pytest.fixture(scope="session")
def homes():
    prefixes = {kind: conda_package(package) for kind, package in PACKAGES.items()}
    return {kind: next(prefix.glob("lmod/[0-9]*"), prefix) for kind, prefix in prefixes.items()}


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
