"""The lines of bash with which a step records its conditions."""

import re
from collections.abc import Iterator, Mapping
from shlex import quote

from perfstudy.plan.steps import Build, PlannedCase
from perfstudy.spec import shell
from perfstudy.spec.application import Application
from perfstudy.store.variables import key_file

COMPILERS = ("CC", "CXX", "FC")
_COMPILER = re.compile(
    r"(?<![\w$./{-])((?:/[\w./+-]*/)?(?:[\w.]+-)*(?:gcc|g\+\+|gfortran|(?:amd)?(?:clang|clang\+\+|flang)|cc|c\+\+|ftn"
    r"|ic[cx]|icp[cx]|ifort|ifx|nvc|nvc\+\+|nvfortran|nvcc|hipcc|mpi(?:cc|cxx|c\+\+|fort|f90|f77)|rustc)"
    r"(?:-[\d.]+)?)(?![\w./=+-])"
)


def compilers_named(application: Application) -> list[str]:
    named = shell.mentioned(f"{application.configure}\n{application.build}")
    return [compiler for compiler in COMPILERS if compiler in named]


def for_build(build: Build) -> Iterator[str]:
    application = build.application
    yield f"ps_note_compilers {' '.join(compilers_named(application) or COMPILERS)}"
    commands = shell.expanded(f"{application.configure}\n{application.build}", build.variables)
    for command in dict.fromkeys(_COMPILER.findall(commands)):
        yield f"ps_note_version compiler.{command} {command}"


def for_run(case: PlannedCase, variables: Mapping[str, str]) -> Iterator[str]:
    own = dict.fromkeys(name for layer in case.stack.layers for name in layer.env)
    yield f"ps_note_surroundings {quote(' '.join(own))} {quote(str(key_file()))}"
    if variables["gpus"] != "0":
        yield f"ps_note_gpu {quote(variables['gpu'])}"
    if case.launcher:
        launcher = re.search(r"[\w./+-]*\bmpi(?:exec|run)[\w.]*", shell.expanded(case.launcher, variables))
        yield f"ps_note_version mpi {launcher[0] if launcher else 'mpiexec'}"
    if case.concurrent:
        yield "ps_note concurrent true"
    program = shell.expanded(shell.command(case.application.run).program, variables).strip("'\"")
    if re.fullmatch(r"(/[\w./+-]+/)?\w[\w.+-]*", program) and not case.stack.container:
        yield f"ps_note_program {program}"
