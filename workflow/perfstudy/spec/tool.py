"""A tool: how to profile a run."""

import re
from typing import Annotated, Literal, Self

from pydantic import model_validator

from perfstudy.spec.application import Need
from perfstudy.spec.environment import Block, EnvironmentName
from perfstudy.spec.fields import (
    ANY_CASE,
    AS_TEXT,
    NO_TEXT,
    Bash,
    Line,
    Many,
    Model,
    Name,
    Selector,
    matching,
    mistake,
)
from perfstudy.spec.names import PLAIN
from perfstudy.spec.tree import Text

_BOUND = re.compile(r"(<=|>=|==|!=|<|>|=)\s*(\d[\w.-]*)")
_MODULE_RULE = rf"[^\s<>=!,]+\s*({_BOUND.pattern}\s*(,\s*{_BOUND.pattern}\s*)*)?"


def module_rule(rule: str) -> list[str]:
    """Split `rocm>=6.2,<6.3` into the name, then each operator and version. `rocm/6.2` means `rocm==6.2`."""
    rule = re.sub(r"/(?=\d[^/]*$)", "==", rule)
    return [re.split(r"[\s<>=!]", rule)[0], *(word for bound in _BOUND.findall(rule) for word in bound)]


class ToolBuild(Model):
    """Changes to the application's build that this tool needs."""

    flags: Text = NO_TEXT
    """Added to CFLAGS, CXXFLAGS, FFLAGS and LDFLAGS."""
    env: dict[EnvironmentName, Text] = {}
    configure_env: dict[EnvironmentName, Text] = {}
    """Set during `configure` only."""


class Conflict(Model):
    module: (
        Annotated[Text, matching(_MODULE_RULE, "is not a module rule. Write NAME, or NAME>=6.2,<6.3")] | None
    ) = None
    when: Selector = {}
    fix: Annotated[Literal["unload"], ANY_CASE] | None = None
    severity: Annotated[Literal["error", "warning"], ANY_CASE] = "error"
    why: Text
    source: Text = NO_TEXT

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not self.module and (self.fix or not self.when):
            raise mistake("a conflict needs `module` or `when`, and a fix needs `module`. Add it.")
        return self


class Tool(Block):
    name: Name
    needs: Many[Annotated[Need, AS_TEXT]] = []
    build: ToolBuild | None = None
    """Only for a tool that needs a build of its own."""
    probe: Bash = NO_TEXT
    """Bash that fails where the tool cannot work."""
    prepare: Bash = NO_TEXT
    """Runs before the program, and may replace $program."""
    wrap: Many[Bash] = []
    """Goes between the launcher and the program. A list means several passes."""
    process: Bash = NO_TEXT
    """Runs once after the passes."""
    reader: Text = Text("none")
    view: Text = NO_TEXT
    """The command that opens the raw data."""
    conflicts: Many[Conflict] = []
    scheduler_options: Many[Line] = []

    @model_validator(mode="after")
    def _not_plain(self) -> Self:
        if self.name == PLAIN:
            raise mistake(f'"{PLAIN}" stands for a run without a tool. Choose another name.', self.name)
        return self
