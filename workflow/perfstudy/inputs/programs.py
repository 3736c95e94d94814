"""Finds the files and shell variables of the user's that a step's bash names.

It follows plain words and assignments. What only bash can work out, the step notes as it ends.
"""

import glob
import os
import re
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from itertools import pairwise
from pathlib import Path

from perfstudy.inputs.named_paths import (
    file_in,
    folders_in,
    is_a_folder_of_the_users,
    is_a_script,
    is_absent,
    is_the_users,
    matches_of,
)
from perfstudy.inputs.simple_commands import commands_in, redirected_to
from perfstudy.inputs.wanted import Section
from perfstudy.spec import shell
from perfstudy.spec.names import OF_A_NODE
from perfstudy.spec.passwords import SECRET_NAME
from perfstudy.store.variables import FAMILIES

_SHELL = re.compile(r"(ba|da|z|k)?sh")
_INTERPRETER = re.compile(rf"{_SHELL.pattern}|(python|pypy)[\d.]*|perl|ruby|julia|Rscript|node|lua|tclsh")
_BARE_NAME = re.compile(r"[A-Za-z_][\w.+-]*")
_SEARCH_PATH = re.compile(r"(C|LD_LIBRARY_|LIBRARY_|PYTHON|MAN|MODULE|PKG_CONFIG_|CMAKE_PREFIX_)?PATH")
# These differ from one shell or job to the next without meaning anything, or never reach a step.
_INCIDENTAL = re.compile(
    rf"{_SEARCH_PATH.pattern}|(OLD)?PWD|TMPDIR|HOSTNAME|SHLVL|DISPLAY|_|(SSH|XDG_RUNTIME|SLURM|PBS|LSB)_\w+"
    r"|CC|CXX|FC|(C|CXX|F|LD)FLAGS|\w+_NUM_THREADS|LOADEDMODULES|MODULESHOME|CONDA_PREFIX"
)
_OF_MODULES = re.compile(r"\w+_(PATH|ROOT|DIR|HOME|PREFIX|VERSION)|(EB|PE_|CRAY_|OLCF_)\w+")
_PICKS_SOFTWARE = re.compile(r"(\w+_)?(CC|CXX|FC|F77|F90|COMPILER|HOME)|\w*PATH")
_COMPILERS_PATH = re.compile(r"CPATH|(C|CPLUS)_INCLUDE_PATH|LIBRARY_PATH")
_COMPILERS_FOLDER = re.compile(r"(?<!\S)-(?:I|L|isystem)\s*(/\S+)")
_OWN_FOLDER = re.compile(r"""\$\(dirname "?\$\{?BASH_SOURCE(\[0\])?\}?"?\)|\$\{BASH_SOURCE(\[0\])?%/\*\}""")
_KEYWORDS = ("then", "else", "do", "if", "!", "{", "export")  # a command or an assignment may follow these
_TESTS = frozenset(["test", "[", "[[", "]]"])  # && and || cut a test into several commands
_RESERVED = re.compile(r"fi|elif|for|while|until|done|case|esac|select|function|time|coproc|in")  # by bash
_IN_THE_STORE = re.compile(r"\$\{?(source|build|\w*prefix)\b")


class BashReader:
    """Follows a step's script in order, with the values that its variables will have."""

    def __init__(
        self, variables: Mapping[str, str], which: Callable[[str, str | None], str | None], is_a_run: bool
    ) -> None:
        """`which` finds a program on a search path."""
        self._which = which
        self._is_a_run = is_a_run
        self._own = {*variables, *OF_A_NODE, "source", "build", "prefix", "profile", "jobs", "gpu", "log"}
        self._values = dict(variables)
        self._loads = False  # whether modules or a script may have set variables by now
        self.programs: dict[Path, None] = {}  # what `run` starts, and the scripts that are sourced
        self.scripts: list[Path] = []  # those that `run` starts, which may use what lies beside them
        self.data: dict[Path, None] = {}  # any other file, and each folder that a command names
        self.origins: dict[str, Path] = {}  # of these, what a word with a variable or a bare name leads to
        self.absent: dict[Path, None] = {}  # the files that a command names, and that are not there now
        self.outputs: set[Path] = set()  # the files that output is redirected to
        self.helpers: list[Path] = []  # the scripts that other commands start
        self.names: dict[str, None] = {}  # of the programs that they start, where only the step knows PATH
        self._loops: dict[str, list[str]] = {}  # the values of each `for` variable, as patterns
        self.inherited: dict[str, str] = {}  # what its environment blocks take from the user's shell
        self.expands: set[str] = set()  # the names of what its commands may take from there
        self.software: list[object] = [variables["toolchain"]]

    def read_section(self, section: Section, files: Mapping[str, Path], software: list[str]) -> None:
        """`software` has the hashes of its conda environment and its container."""
        self._set({name: str(path) for name, path in files.items()})
        self.software += software
        for text in filter(None, (*section.modules, *section.unload, section.setup)):
            self._note_variables(text)
            self.software += [text, *self._own_values(text)]
        self._loads |= bool(section.modules or software)
        self._read_commands(section.setup)
        for name, text in section.env.items():
            self._note_variables(text)
            if _PICKS_SOFTWARE.fullmatch(name):
                self.software += [name, text, *self._own_values(text)]
            if not self._is_a_run:
                self._add_compilers_folders(name, text)
            self._set({name: self._expanded(text)})
            self._add_word(self._values[name], files_only=True)

    def _add_compilers_folders(self, name: str, text: str) -> None:
        """Only those that the study spells count. The rest of a search path is the site's."""
        if _COMPILERS_PATH.fullmatch(name):
            words = [self._expanded(word) for word in text.split(":") if name not in shell.mentioned(word)]
        else:
            words = _COMPILERS_FOLDER.findall(self._expanded(text))
        for word in words:
            self._add_word(word)

    def read_block(self, text: str) -> None:
        """Read `prepare`, `build` or the like."""
        self._note_expansions(text)
        self._read_commands(text)

    def _read_commands(self, text: str, is_sourced: bool = False) -> None:
        for words in commands_in(text):
            while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0])):
                name, equals, value = words[0].partition("=")
                if equals:
                    self._set({name: self._expanded(value)})
                    if not is_sourced:
                        self._add_word(self._values[name], value, files_only=True)
                words = words[1:]
            if words[1:] and words[0] in ("source", "."):
                self._read_sourced(Path(self._expanded(words[1])))
            elif words and not is_sourced:
                self._read_command(words)
        self._add_outputs(text)

    @property
    def library_folders(self) -> list[Path]:
        """The user's folders on LD_LIBRARY_PATH, but for those that a module or a script adds."""
        folders = map(Path, (self._value("LD_LIBRARY_PATH") or "").split(":"))
        return list(filter(is_a_folder_of_the_users, folders))

    def _read_command(self, written: tuple[str, ...]) -> None:
        words = list(map(self._expanded, written))
        if words[0] == "for" and words[2:3] == ["in"]:
            values = [value for word in words[3:] for value in word.split()]
            self._loops[words[1]] = ["*" if re.search("[$`{]", value) else value for value in values]
        elif self._is_a_run and _BARE_NAME.fullmatch(words[0]) and not _RESERVED.fullmatch(words[0]):
            # A build's compilers are conditions, and so are not looked for.
            if self._loads:
                self.names[words[0]] = None
            else:
                words[0] = self._which(words[0], self._value("PATH")) or words[0]
        may_start, is_interpreted = True, False
        for word, origin in zip(words, written, strict=True):
            self._add_word(word, origin)
            if _INTERPRETER.fullmatch(Path(word).name):
                may_start = is_interpreted = True
            elif may_start and not word.startswith("-"):
                if is_the_users(Path(word)) and (is_interpreted or is_a_script(Path(word))):
                    self.helpers.append(Path(word))
                may_start = False
        self._read_code(written)
        self._add_absent(written)

    def _add_absent(self, written: tuple[str, ...]) -> None:
        """A file that is only tested for is a signal, such as a request to stop, and no input."""
        is_a_test = written[0].startswith("-") or not _TESTS.isdisjoint(written)
        if not is_a_test:
            self.absent |= dict.fromkeys(map(Path, filter(is_absent, map(self._expanded, written))))

    def _read_code(self, words: tuple[str, ...]) -> None:
        """Read what an interpreter is given with -c or -e. All that it names is data, which no hash holds."""
        interpreter = ""
        for previous, word in pairwise(words):
            if _INTERPRETER.fullmatch(name := Path(self._expanded(previous)).name):
                interpreter = name
            elif _SHELL.fullmatch(interpreter) and re.fullmatch(r"-[a-z]*c", previous):
                inner = copy(self)
                inner._values, inner._own, inner.programs = dict(self._values), set(self._own), {}
                inner._read_commands(word)
                self.data |= inner.programs
            elif interpreter and re.fullmatch(r"-[a-zA-Z]*[ce]", previous):
                for text in re.findall(r"""(?<=['"])[/$][^'"]+(?=['"])""", word):
                    self._add_word(self._expanded(text), text, files_only=True)

    def _add_outputs(self, text: str) -> None:
        self.outputs.update(Path(self._expanded(word)) for word in redirected_to(text))

    def read_run(self, run: str) -> None:
        self._note_expansions(run)
        self._add_outputs(run)
        for words in commands_in(run):
            self._read_code(words)
            self._add_absent(words)
            has_started = False  # whether the user's own program has been named
            awaits_script = False
            for written in words:
                word = self._expanded(written)
                if not has_started and not self._loads and _BARE_NAME.fullmatch(word):
                    word = self._which(word, self._value("PATH")) or word
                path = Path(word)
                is_interpreter = bool(_INTERPRETER.fullmatch(path.name))
                if path.name.startswith(("python", "pypy")) or path.suffix == ".py":
                    for place, folder in enumerate((self._value("PYTHONPATH") or "").split(":")):
                        self._add_word(folder, f"$PYTHONPATH {place}")
                if not is_the_users(path):
                    self._add_word(word, written)
                    if _IN_THE_STORE.match(word) and not is_interpreter:
                        has_started, awaits_script = True, False
                elif is_a_script(path) or (awaits_script and not is_interpreter):
                    self.programs[path] = None
                    if not is_interpreter:
                        self.scripts.append(path)
                        has_started, awaits_script = True, False
                elif not has_started and os.access(path, os.X_OK):
                    self.programs[path], has_started = None, not is_interpreter
                else:
                    self._add_word(word, written, files_only=True)
                awaits_script |= is_interpreter and not has_started
                if re.fullmatch(r"-[a-z]*c|-m", word):  # the interpreter is given its code
                    awaits_script = False

    def _read_sourced(self, path: Path) -> None:
        self._loads = True
        if path not in self.programs and is_the_users(path):
            self.programs[path] = None
            content = _OWN_FOLDER.sub(lambda _: str(path.parent), path.read_text(errors="replace"))
            self._read_commands(content, is_sourced=True)

    def _add_word(self, word: str, written: str = "", files_only: bool = False) -> None:
        paths: list[Path] = []
        for part in dict.fromkeys([word, *_parts_of(word, written)]):
            paths += file_in(part)
            if not files_only:
                paths += [*folders_in(part), *matches_of(part)]
        if paths and written and written != word:
            self.origins[written] = paths[0]
        self.data |= dict.fromkeys([*paths, *self._files_of_loops(word)])

    def _files_of_loops(self, word: str) -> Iterator[Path]:
        patterns = [word]
        for name in shell.mentioned(word) & self._loops.keys():
            patterns = [shell.expanded(each, {name: v}) for each in patterns for v in self._loops[name]]
        for pattern in patterns:
            if pattern != word and pattern.startswith("/") and not pattern.endswith("/*"):
                yield from filter(is_the_users, map(Path, sorted(glob.glob(pattern))))  # noqa: PTH207

    def _set(self, values: Mapping[str, str]) -> None:
        self._values |= values
        self._own.update(values)

    def _value(self, name: str) -> str | None:
        return self._values.get(name) if name in self._own else os.environ.get(name)

    def _own_values(self, text: str) -> list[str]:
        names = sorted(shell.mentioned(text) & self._own)
        return [self._values.get(name, "") for name in names if not _SEARCH_PATH.fullmatch(name)]

    def _note_variables(self, text: str) -> None:
        self.inherited |= {name: os.environ[name] for name in self._of_the_shell(text) if name in os.environ}

    def _note_expansions(self, text: str) -> None:
        """A colleague's name or a renewed token gives no other result. The families are conditions."""
        names = (name for name in self._of_the_shell(text) if name not in ("USER", "LOGNAME"))
        self.expands.update(
            name for name in names if not SECRET_NAME.search(name) and not name.startswith(FAMILIES)
        )

    def _of_the_shell(self, text: str) -> Iterator[str]:
        for name in shell.mentioned(text) - self._own:
            is_of_a_module = self._loads and _OF_MODULES.fullmatch(name)
            if not _INCIDENTAL.fullmatch(name) and not is_of_a_module:
                yield name

    def _expanded(self, word: str) -> str:
        """A variable without a known value stays, and so names no file."""
        if "$" in word:
            word = re.sub(r"\$\{(\w+):?-([^}]*)\}", lambda match: self._value(match[1]) or match[2], word)
            known = {name: self._value(name) for name in shell.mentioned(word)}
            word = shell.expanded(word, {name: value for name, value in known.items() if value is not None})
        return os.path.expanduser(word)  # noqa: PTH111 - it never raises


def _parts_of(word: str, written: str) -> list[str]:
    """Bash splits a value such as `$flags`. Of quoted text, as in `CFLAGS="-O2 -I/x"`, only options count."""
    if " " in written:
        return [part for part in word.split() if re.match(r"(\w+=)?-", part)]
    return word.split()
