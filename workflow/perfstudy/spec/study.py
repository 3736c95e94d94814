"""A study: which combinations to run, and what to expect of them."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from perfstudy.spec import ranges
from perfstudy.spec.application import Application
from perfstudy.spec.expressions import Formula
from perfstudy.spec.fields import (
    ANY_CASE,
    AS_TEXT,
    NO_TEXT,
    Also,
    Many,
    Model,
    Name,
    Selector,
    TimeLimit,
    mistake,
)
from perfstudy.spec.judging import Expectation, Reference, Rules
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import Derived
from perfstudy.spec.tool import Tool
from perfstudy.spec.tree import Text

_OR_RANGE = Also({"type": "object", "propertyNames": {"enum": ranges.KEYS}})


class ToolUse(Model):
    tool: Annotated[Tool, AS_TEXT]
    when: Selector = {}
    time_limit: TimeLimit | None = None
    optional: bool = False
    """Skip the tool, with a reason, where it cannot work."""


def _not_empty(values: list[Text]) -> list[Text]:
    if not values:
        raise ValueError("has no values. Give at least one")
    return values


class Experiment(Model):
    """The top level of a study, or one of its `experiments` merged over the top level."""

    name: Name | None = None
    description: Text = NO_TEXT
    application: Many[Annotated[Application, AS_TEXT]]
    machines: Many[Annotated[Machine, AS_TEXT]] = []
    """Where the study is meant to run. Default: wherever you are."""
    sweep: dict[Text, Annotated[Many[Annotated[Text, _OR_RANGE]], AfterValidator(_not_empty)]] = {}
    """Variables and their values, or ranges of them. Every combination is a case."""
    cases: Many[dict[Text, Text]] = []
    """Explicit rows, each crossed with the sweep."""
    derived: Derived = {}
    """Variables that are computed from the others."""
    where: Many[Formula] = []
    """Keeps the cases for which all of these hold."""
    exclude: Many[Selector] = []
    repeats: NonNegativeInt = 3
    warmup: Annotated[int, Field(ge=0, le=1000)] = 0
    """Untimed starts before a case's first timed run in an allocation."""
    concurrent: bool = False
    """Without a scheduler: runs that fit share the machine, each on cores of its own."""
    tools: Many[Annotated[ToolUse, AS_TEXT]] = []
    time_limit: TimeLimit = 600
    baseline: Selector = {}
    """Selects the case that speed-ups are measured against."""
    scaling: Annotated[Literal["strong", "weak"], ANY_CASE] = "strong"
    rank_within: Many[Text] = []
    """Variables that change the problem. A case is ranked only against those with the same values."""
    references: Many[Reference] = []
    expect: Many[Expectation] = []

    @property
    def chosen(self) -> list[tuple[str, Text, list[Text]]]:
        """The key, the variable and the values of each entry of `sweep` and `cases`."""
        rows = [("cases", name, [value]) for row in self.cases for name, value in row.items()]
        return [*(("sweep", name, values) for name, values in self.sweep.items()), *rows]

    def formulas(self, application: Application) -> dict[str, Text]:
        """Return the derived values. What the study chooses, the application does not derive."""
        chosen = {name for _, name, _ in self.chosen}
        own = {name: text for name, text in application.derived.items() if name not in chosen}
        return {str(name): text for name, text in (own | self.derived).items()}

    @model_validator(mode="after")
    def _chosen_or_derived(self) -> Self:
        for key, name, _ in self.chosen:
            if name in self.derived:
                raise mistake(f'"{name}" is both in {key} and derived. Keep one.', self.derived[name])
        return self

    def rules(self, application: Application) -> Rules:
        return Rules(
            application=application.name,
            metrics=application.metrics,
            checks=application.checks,
            expect=self.expect,
            references=self.references,
            baseline=self.baseline,
            scaling=self.scaling,
            rank_within=self.rank_within,
            derived=[*self.formulas(application)],
        )


class StudyFile(Experiment):
    experiments: Many[Experiment] = []
    """Blocks with any of these keys, each extending the top level."""
