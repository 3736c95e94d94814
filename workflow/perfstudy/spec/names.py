"""Names that perfstudy reserves."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from perfstudy.spec.expressions import Formula
from perfstudy.spec.fields import Identifier, mistake
from perfstudy.spec.tree import Text

COUNTS = ("ranks", "threads", "gpus", "nodes")
PER_NODE = "ranks_per_node"
SETTABLE_COUNTS = (*COUNTS, PER_NODE)
OF_EVERY_CASE = ("toolchain", *COUNTS)
OF_SELECTORS = ("machine", "application", "tool", "cpu", "cpu_model")
BIND = "bind"
BINDINGS = ("default", "none", "cores", "sockets", "shared")
OF_A_NODE = (PER_NODE, "gpus_per_node")
PLAIN = "none"  # the tool of a run that has none

_IN_SCRIPTS = "gpu source build prefix jobs profile program rank log"
_COLUMNS = """status reason seconds commit compiler folder repeat wall_time started host job_id metric unit n
    median low high reference speedup efficiency kind name max_seconds share calls region value in_median"""
_KEYS = "derived where warmup concurrent search figures"
_OF_THE_SHELL = """CC CXX FC CFLAGS CXXFLAGS FFLAGS LDFLAGS PATH HOME IFS PWD UID EUID PPID RANDOM SECONDS
    LINENO GROUPS SHELLOPTS BASHOPTS BASHPID"""

_RESERVED = {
    **dict.fromkeys(_COLUMNS.split(), "a column of the result tables"),
    **dict.fromkeys(_KEYS.split(), "a key of a study, which --set would change"),
    **dict.fromkeys(_OF_THE_SHELL.split(), "a variable of the shell"),
    **dict.fromkeys(
        [*OF_EVERY_CASE, BIND, *OF_SELECTORS, *OF_A_NODE, *_IN_SCRIPTS.split()], "one of perfstudy's own"
    ),
}


def is_reserved(name: str) -> bool:
    return name in _RESERVED


def refuse_reserved(names: Iterable[Text], what: str) -> None:
    for name in names:
        if name in _RESERVED:
            fix = "Set it in the study's sweep" if name in OF_EVERY_CASE else f'Rename it, say to "my_{name}"'
            raise mistake(f'a {what} cannot be named "{name}", which is {_RESERVED[name]}. {fix}.', name)


def prefix_variable(application: str) -> str:
    """Name the variable that holds a needed application's install prefix."""
    return re.sub(r"\W|^(?=\d)", "_", application, flags=re.ASCII) + "_prefix"


def _derivable(formulas: dict[Text, Text]) -> dict[Text, Text]:
    refuse_reserved((name for name in formulas if name not in (*SETTABLE_COUNTS, BIND)), "derived value")
    return formulas


Derived = Annotated[dict[Identifier, Formula], AfterValidator(_derivable)]
