"""A case, before it has steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from perfstudy.plan.choices import NOW
from perfstudy.plan.values import DEFAULT_COUNTS, Values
from perfstudy.spec.application import Application, defaults
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.expressions import names_in
from perfstudy.spec.machine import Machine, Toolchain
from perfstudy.spec.names import (
    OF_EVERY_CASE,
    OF_SELECTORS,
    PER_NODE,
    PLAIN,
)
from perfstudy.spec.selector import selects
from perfstudy.spec.settings import pair
from perfstudy.spec.study import ToolUse
from perfstudy.spec.tool import Conflict, Tool
from perfstudy.spec.tree import Text


@dataclass(frozen=True, eq=False)
class Case:
    """One combination of values on one machine, without a tool or under one."""

    application: Application
    toolchain: Toolchain
    variables: dict[str, str]
    use: ToolUse | None
    tool_variables: dict[str, str]
    attributes: dict[str, str]  # everything that a selector may name
    unfit_reason: str  # why it does not fit the machine, or ""
    bind: str
    undeclared: tuple[str, ...]  # the variables that are only derived, or only used to derive others
    warmup: int
    concurrent: bool
    commit_variable: str  # the variable that is swept over commits, or ""
    revision: str = field(default="", kw_only=True)  # that `gate` or `bisect` chose: a commit, or NOW
    match: str = field(default="", kw_only=True)  # names the revisions that are measured in turns

    @property
    def tool(self) -> Tool | None:
        return self.use.tool if self.use else None

    @property
    def commit(self) -> str:
        """The commit that takes the place of the working tree, or ""."""
        commit = self.revision or self.variables.get(self.commit_variable, NOW)
        return "" if commit == NOW else commit

    @cached_property
    def key(self) -> CaseKey:
        machine, application, tool = (
            str(self.attributes[name]) for name in ("machine", "application", "tool")
        )
        return CaseKey(
            machine, application, self.variables, tool, self.tool_variables, self.revision, self.match
        )

    @property
    def conflicts(self) -> list[Conflict]:
        """The tool's conflict rules whose `when` selects this case."""
        rules = self.tool.conflicts if self.tool else []
        return [rule for rule in rules if selects(rule.when, self.attributes)]


def lone_case(application: Application, settings: Sequence[str]) -> dict[str, str]:
    """Return the attributes of a run that was made elsewhere: the defaults, changed by `--set`."""
    own = defaults(application, application.needs)
    known = [*own, *application.derived, *OF_EVERY_CASE, PER_NODE, *OF_SELECTORS]
    known += [name for selector in application.selectors for name in selector]
    known += [name for metric in application.metrics.values() for name in names_in(metric.expr or "")]
    chosen: dict[str, Text] = {}
    for name, value in (pair("--set", option) for option in settings):
        if name not in known:
            raise InputError(
                f'{application.name} does not declare "{name}". {suggestion(name, known)}', name.where
            )
        if not isinstance(value, Text):
            raise InputError("one log is one case. Give one value.", name.where)
        chosen[name] = value
    given = {"application": application.name, "tool": PLAIN, **own}
    formulas = {str(name): text for name, text in application.derived.items()}
    values = Values(Machine(name=Text("local")), chosen, formulas, given)
    return {str(name): values[name] for name in (*given, *DEFAULT_COUNTS, "nodes", *formulas, *chosen)}
