"""Finds what a step takes from the user beyond the study's files: programs, scripts and shell variables.

It reads bash only as far as plain words and assignments go. What it cannot resolve is left to the
conditions that the step records.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from perfstudy.plan.inputs import Inputs
from perfstudy.plan.steps import Input, Outside, Stack, digest_of
from perfstudy.spec import shell
from perfstudy.spec.names import OF_A_NODE

_SYSTEM = re.compile(r"/(usr(?!/local/)|bin|sbin|lib|lib64|etc)/")  # the site's, so a condition
_INTERPRETER = re.compile(r"(ba|da|z|k)?sh|python[\d.]*|perl|ruby|julia|Rscript|node|lua|tclsh")
_PREFIX_COMMAND = re.compile(r"env|time|nice|numactl|taskset|stdbuf|timeout|exec")
_SEARCH_PATH = re.compile(r"(C|LD_LIBRARY_|LIBRARY_|PYTHON|MAN|MODULE|PKG_CONFIG_|CMAKE_PREFIX_)?PATH")
# These differ from one shell or job to the next without meaning anything, or never reach a step.
_INCIDENTAL = re.compile(
    rf"{_SEARCH_PATH.pattern}|(OLD)?PWD|TMPDIR|HOSTNAME|SHLVL|DISPLAY|_|(SSH|XDG_RUNTIME|SLURM|PBS|LSB)_\w+"
    r"|CC|CXX|FC|(C|CXX|F|LD)FLAGS|\w+_NUM_THREADS|LOADEDMODULES|MODULESHOME|CONDA_PREFIX"
)
_OF_MODULES = re.compile(r"\w+_(PATH|ROOT|DIR|HOME|PREFIX|VERSION)|(EB|PE_|CRAY_|OLCF_)\w+")
_PICKS_SOFTWARE = re.compile(r"(\w+_)?(CC|CXX|FC|F77|F90|COMPILER|HOME)|\w*PATH")
_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s;&|()<>"'])+"""
_STATEMENT = re.compile(
    rf"(?:^|[;&|({{]|\b(?:then|else|do)\s)\s*(?:(?:source|\.)\s+({_WORD})|(?:export\s+)?(\w+)=({_WORD}))",
    re.MULTILINE,
)
_OWN_FOLDER = re.compile(r"""\$\(dirname "?\$\{?BASH_SOURCE(\[0\])?\}?"?\)|\$\{BASH_SOURCE(\[0\])?%/\*\}""")


@cache
def relevant(stack: Stack, commands: tuple[str, ...], run: str) -> tuple[str, ...]:
    """Return the variables on which `find` depends, so that its result can be shared among cases."""
    texts = [text for layer in stack.layers for text in (*layer.modules, layer.setup, *layer.env.values())]
    texts += [match[0] for text in commands for match in _STATEMENT.finditer(text)]
    return tuple(sorted(shell.mentioned("\n".join([*texts, *_programs(run)]))))


def find(
    stack: Stack,
    variables: Mapping[str, str],
    commands: Sequence[str],
    run: str,
    request: str,
    inputs: Inputs,
) -> Outside:
    reader = _Reader(variables, inputs)
    reader.read_layers(stack)
    for text in commands:
        reader.read_bash(text)
    for word in _programs(run):
        reader.read_program(word)
    named = {name: file for layer in stack.layers for name, file in layer.files.items()}
    owned = [file for file in reader.files.values() if not any(map(file.is_inside, named.values()))]
    image = [stack.container.image] if stack.container and stack.container.image else []
    parts = {
        "files": {name: file.depths for name, file in named.items() if file.depths},
        "scripts": [file.surface for file in owned],
        "variables": reader.inherited,
        "request": request,
    }
    return Outside(
        digest=digest_of(**parts) if any(parts.values()) else "",
        watched=(*named.values(), *owned, *image),
        edited=max([0, *(file.depths_edited for file in named.values()), *(file.edited for file in owned)]),
        variables=tuple(sorted(reader.inherited.items())),
        software=digest_of(software=reader.software),
    )


class _Reader:
    """Follows a step's script in order, with the values that its variables will have."""

    def __init__(self, variables: Mapping[str, str], inputs: Inputs) -> None:
        self._inputs = inputs
        self._own = {*variables, *OF_A_NODE, "source", "build", "prefix", "profile", "jobs", "gpu", "log"}
        self._values = {name: value for name, value in os.environ.items() if name not in self._own}
        self._values |= variables
        self._loads = False  # whether modules or a script may have set variables by now
        self.files: dict[Path, Input] = {}
        self.inherited: dict[str, str] = {}
        self.software: list[object] = [variables["toolchain"]]

    def read_layers(self, stack: Stack) -> None:
        for layer in stack.layers:
            self._set({name: str(file.path) for name, file in layer.files.items()})
            self.software += [layer.environment.digest] if layer.environment else []
            self.software += [layer.container.digest] if layer.container else []
            for text in filter(None, (*layer.modules, *layer.unload, layer.setup)):
                self._note_variables(text)
                self.software += [text, *self._own_values(text)]
            self._loads |= bool(layer.modules or layer.environment or layer.container)
            self.read_bash(layer.setup)
            for name, text in layer.env.items():
                self._note_variables(text)
                if _PICKS_SOFTWARE.fullmatch(name):
                    self.software += [name, text, *self._own_values(text)]
                self._set({name: shell.expanded(text, self._values)})

    def read_bash(self, text: str) -> None:
        for script, name, value in _STATEMENT.findall(re.sub(r"(?m)^\s*#.*", "", text)):
            if name:
                self._set({name: self._resolved(value)})
                continue
            self._loads = True
            if (path := Path(self._resolved(script))) not in self.files and self._add(path):
                content = path.read_text(errors="replace")
                self.read_bash(_OWN_FOLDER.sub(lambda _: str(path.parent), content))

    def read_program(self, word: str) -> None:
        name = self._resolved(word)
        if "/" not in name and not self._loads:
            name = shutil.which(name, path=self._values.get("PATH")) or name
        self._add(Path(name))

    def _add(self, path: Path) -> bool:
        is_owned = path.is_absolute() and not _SYSTEM.match(os.path.realpath(path))
        if is_owned and os.path.isfile(path) and os.access(path, os.R_OK, effective_ids=True):  # noqa: PTH113 - it never raises
            self.files[path] = self._inputs.single_file(path)
        return path in self.files

    def _set(self, values: Mapping[str, str]) -> None:
        self._values |= values
        self._own.update(values)

    def _own_values(self, text: str) -> list[str]:
        names = sorted(shell.mentioned(text) & self._own)
        return [self._values.get(name, "") for name in names if not _SEARCH_PATH.fullmatch(name)]

    def _note_variables(self, text: str) -> None:
        for name in shell.mentioned(text).intersection(os.environ) - self._own:
            if not _INCIDENTAL.fullmatch(name) and not (self._loads and _OF_MODULES.fullmatch(name)):
                self.inherited[name] = os.environ[name]

    def _resolved(self, word: str) -> str:
        """Expand a word. A variable without a known value stays, and so names no file."""
        with suppress(ValueError):
            word = "".join(shlex.split(word))
        word = re.sub(r"\$\{(\w+):?-([^}]*)\}", lambda match: self._values.get(match[1]) or match[2], word)
        return os.path.expanduser(shell.expanded(word, self._values))  # noqa: PTH111 - it never raises


def _programs(run: str) -> Iterator[str]:
    """Yield the program's word. After an interpreter or a command such as `env`, go on to what that runs."""
    for word in shell.words(run) if run else ():
        if word.startswith(("<", ">", "|")):
            return
        if not re.match(r"-|\w+=|[\d.,-]+[smh]?$", word):
            yield word
            name = word.strip("'\"").rpartition("/")[2]
            if not _INTERPRETER.fullmatch(name) and not _PREFIX_COMMAND.fullmatch(name):
                return
