"""The lines of bash with which a step records its conditions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shlex import quote

from perfstudy.plan.steps import Build, PlannedCase
from perfstudy.spec import shell
from perfstudy.spec.application import Application

COMPILERS = ("CC", "CXX", "FC")
_COMPILER = re.compile(
    r"(?<![\w$./{-])((?:/[\w./+-]*/)?(?:[\w.]+-)*(?:gcc|g\+\+|gfortran|(?:amd)?(?:clang|clang\+\+|flang)|cc|c\+\+|ftn"
    r"|ic[cx]|icp[cx]|ifort|ifx|nvc|nvc\+\+|nvfortran|nvcc|hipcc|mpi(?:cc|cxx|c\+\+|fort|f90|f77)|rustc)"
    r"(?:-[\d.]+)?)(?![\w./=+-])"
)
_LOOKED_UP = re.compile(r"(?:\$\(|`)(?:which|command -v|type -[pP]) +(\w[\w.+-]*) *[)`]")
_BINDS = re.compile(
    r"\b(SLURM_CPU_BIND|HYDRA_BINDING|PALS_CPU_BIND|I_MPI_PIN\w*|(OMPI|PRTE)_MCA_(hwloc|rmaps)\w+)="
)
_RUNS_A_COMMAND = re.compile(r"\$\((?!\()|`")


def compilers_named(application: Application) -> list[str]:
    named = shell.mentioned(f"{application.configure}\n{application.build}")
    return [compiler for compiler in COMPILERS if compiler in named]


def for_build(build: Build) -> Iterator[str]:
    application = build.application
    yield f"ps_note_compilers {' '.join(compilers_named(application) or COMPILERS)}"
    commands = shell.expanded(f"{application.configure}\n{application.build}", build.variables)
    for command in dict.fromkeys(_COMPILER.findall(commands)):
        yield f"ps_note_version compiler.{command} {command}"


def for_run(case: PlannedCase, variables: Mapping[str, str], key_file: Path) -> Iterator[str]:
    own = dict.fromkeys(name for layer in case.stack.layers for name in layer.env)
    yield f"ps_note_surroundings {quote(' '.join(own))} {quote(str(key_file))}"
    if variables["gpus"] != "0":
        yield f"ps_note_gpu {quote(variables['gpu'])}"
    if case.launcher:
        launcher = re.search(r"[\w./+-]*\bmpi(?:exec|run)[\w.]*", shell.expanded(case.launcher, variables))
        yield f"ps_note_version mpi {launcher[0] if launcher else 'mpiexec'}"
    if case.concurrent:
        yield "ps_note concurrent true"
    program = shell.expanded(shell.command(case.application.run).program, variables).strip("'\"")
    if re.fullmatch(r"\w[\w.+-]*", program) and not case.stack.container:
        yield f"ps_note_program {program}"
    elif found := _LOOKED_UP.fullmatch(program):
        yield f"ps_note_program {found[1]}"


@dataclass(frozen=True)
class Started:
    """The `run` command, written so that the step can note what its words named, and run none twice."""

    computed: dict[str, str]  # the words that run a command, by the array that takes each one's result
    program: str
    rest: str
    words: list[str]  # those that may name a file
    assignments: str  # unless they run a command
    plain_program: str  # its word, unless it takes a command to find out


@cache
def started(run: str, has_tool: bool, is_contained: bool) -> Started:
    command = shell.command(run)
    text, computed, words, previous = command.program + command.rest, dict[str, str](), [], ""
    pieces, end = [], 0
    for start, stop in shell.spans(text):
        word = piece = text[start:stop]
        is_plain = not re.match(r"[<>|({]|&>", word) and not re.fullmatch(r"&?>[>&|]?|<<<?", previous)
        if has_tool and not start:
            words.append('"${_ps_words[@]}"')
        elif is_plain and _RUNS_A_COMMAND.search(word):
            name = f"_ps_word_{len(computed)}"
            computed[name], piece = word, f'${{{name}[@]+"${{{name}[@]}}"}}'
            words.append(piece)
        elif is_plain and not re.fullmatch(r"[-\d][^$/]*", word):
            words.append(word)
        pieces.append(text[end:start] + piece)
        previous, end = word, stop
    assignments = "" if _RUNS_A_COMMAND.search(command.assignments) else command.assignments
    plain = "" if re.search(r"\$\(|`", command.program) else command.program
    # Inside a container the same words name other files.
    named = [] if is_contained else words
    return Started(computed, pieces[0], "".join(pieces[1:]), named, assignments, plain)


@dataclass(frozen=True)
class OwnBinding:
    """Where a study sets one of the launchers' variables for binding, which the probe must see too."""

    texts: list[str]
    assignments: str  # in front of `run`
    is_prepared: bool  # whether `prepare` does, which comes after the first probe


def own_binding(case: PlannedCase, assignments: str) -> OwnBinding:
    prepared = [case.application.prepare, case.tool.prepare if case.tool else ""]
    texts = [assignments, *prepared]
    for layer in case.stack.layers:
        texts += [layer.setup, *(f"{name}={value}" for name, value in layer.env.items())]
    own = [text for text in texts if _BINDS.search(text)]
    return OwnBinding(own, assignments if assignments in own else "", any(text in own for text in prepared))
