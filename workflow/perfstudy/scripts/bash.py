"""Rendering templates, with users' values kept as text."""

import hashlib
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from perfstudy.batch.schedulers import DIALECTS, generic
from perfstudy.inputs import git
from perfstudy.inputs.named_paths import CODE_ENDINGS, SCRIPT_SUFFIXES, SYSTEM
from perfstudy.inputs.user_files import LFS_POINTER
from perfstudy.spec import limits
from perfstudy.spec.environment import module_commands
from perfstudy.spec.names import prefix_variable
from perfstudy.spec.shell import VARIABLE
from perfstudy.spec.tool import module_rule
from perfstudy.store import conditions, files, variables
from perfstudy.templating import templates_beside

_LIBRARY = Path(__file__).with_name("lib")
# Every step parses the harness, so it holds only what all need.
_PARTS = {
    "harness": ("step", "conditions", "processes", "supervisor"),
    "extras": ("paths", "versions", "files", "launcher", "placement", "container"),
    "modules": ("modules",),
    "used": ("used",),
}
# Users' commands are pasted as they are, with their unquoted and unused variables and their sourced files.
_QUIET = (
    "SC1090,SC1091,SC2016,SC2030,SC2031,SC2034,SC2046,SC2086,SC2154,SC2164,SC2206,SC2207,SC2317,SC2319,SC2320"
)


@dataclass(frozen=True)
class Library:
    """The bash that all scripts share. File names hold a hash, so an upgrade leaves queued jobs alone."""

    harness: Path
    extras: Path
    modules: Path
    used: Path

    @classmethod
    def under(cls, folder: Path) -> "Library":
        return cls(*(folder / _versioned(name) for name in _PARTS))

    def texts(self) -> dict[Path, str]:
        return {getattr(self, name): _text(name) for name in _PARTS}

    def write(self) -> None:
        self.harness.parent.mkdir(parents=True, exist_ok=True)
        variables.create_key()
        for path, text in self.texts().items():
            if not path.is_file() or path.stat().st_size != len(text.encode()):
                files.write(path, text)


@cache
def _text(name: str) -> str:
    text = "\n".join((_LIBRARY / f"{part}.sh").read_text(encoding="utf-8") for part in _PARTS[name])
    dialects = DIALECTS.values()
    for mark, bash in {
        "@GIT_KEPT@": " | ".join(f"{prefix}*" for prefix in git.KEPT),
        "@FAMILIES@": " ".join(f'"${{!{prefix}@}}"' for prefix in variables.FAMILIES),
        "@STEERING@": " ".join(sorted(variables.STEERING)),
        "@SCRIPTS@": " -o ".join(f"-name '*{suffix}'" for suffix in SCRIPT_SUFFIXES),
        "@CODE@": " -o ".join(f"-name '*{ending}'" for ending in CODE_ENDINGS),
        "@SYSTEM@": SYSTEM,
        "@LARGE@": str(conditions.LARGE_FILE),
        "@MOST_FILES@": str(limits.FILES_BESIDE_A_SCRIPT),
        "@RANK@": _rank(),
        "@NODE@": _first_of(each.NODE_VARIABLE for each in dialects),
        "@JOB_ID@": _first_of((each.JOB_ID_VARIABLE for each in dialects), generic.OTHER_JOB_ID),
        "@BINDING@": " ".join(f"{each.BIND_VARIABLE}=$1" for each in dialects if each.BIND_VARIABLE),
    }.items():
        text = text.replace(mark, bash)
    return text


def _first_of(variables: Iterable[str], otherwise: str = "") -> str:
    """Return bash that expands to the first of the variables that is set."""
    names = list(filter(None, dict.fromkeys(variables)))
    return "".join(f"${{{name}:-" for name in names) + otherwise + "}" * len(names)


def _rank() -> str:
    # The launcher's own come first: under mpiexec, every rank inherits the scheduler's rank 0.
    launchers = ["PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK"]
    return _first_of([*launchers, *(each.RANK_VARIABLE for each in reversed(DIALECTS.values()))], "0")


def _versioned(name: str) -> str:
    return f"{name}-{hashlib.sha256(_text(name).encode()).hexdigest()[:8]}.sh"


def expanding(text: str) -> str:
    """Quote text as one bash word in which `$name` and `${name}` expand, and nothing else does."""
    special = re.compile(rf'{VARIABLE.pattern}|([\\"`$])', re.ASCII)
    return '"' + special.sub(lambda match: f"\\{match[3]}" if match[3] else match[0], text) + '"'


@cache
def _templates() -> jinja2.Environment:
    templates = templates_beside(__file__, comment_start_string="{# ")  # bash writes ${#array}
    templates.filters |= {
        "quote": lambda value: shlex.quote(str(value)),
        "seconds": lambda value: f"{value:.2f}".rstrip("0").rstrip("."),  # bash reads no exponent
        "expanding": expanding,
        "module_commands": module_commands,
        "module_rule": module_rule,
        "prefix_variable": prefix_variable,
    }
    templates.tests["using"] = lambda layers, key: any(getattr(layer, key) for layer in layers)
    templates.globals |= {
        "QUIET": _QUIET,
        "RANK": _rank(),
        "DESCRIBE": git.DESCRIBE,
        "LFS_POINTER": LFS_POINTER,
    }
    return templates


def render(template: str, **context: Any) -> str:
    text = _templates().get_template(f"{template}.sh.j2").render(context)
    if _calls_of_extras().search(text):
        return text
    # Parsing the extras would slow down a trivial run.
    return re.sub(r"\nsource .*/extras-\w+\.sh'?\n", "\n", text, count=1)


@cache
def _calls_of_extras() -> re.Pattern[str]:
    return re.compile("|".join(re.findall(r"(?m)^(ps_\w+)\(\)", _text("extras"))))
