"""A study: which combinations to run, and what to expect of them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, NonNegativeInt

from perfstudy.spec.application import Application
from perfstudy.spec.fields import ANY_CASE, AS_TEXT, NO_TEXT, Many, Model, Name, Selector, TimeLimit
from perfstudy.spec.judging import Expectation, Reference, Rules
from perfstudy.spec.machine import Machine
from perfstudy.spec.tool import Tool
from perfstudy.spec.tree import Text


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
    sweep: dict[Text, Annotated[Many[Text], AfterValidator(_not_empty)]] = {}
    """Variables and their values. Every combination is a case."""
    cases: Many[dict[Text, Text]] = []
    """Explicit rows, each crossed with the sweep."""
    exclude: Many[Selector] = []
    repeats: NonNegativeInt = 3
    tools: Many[Annotated[ToolUse, AS_TEXT]] = []
    time_limit: TimeLimit = 600
    baseline: Selector = {}
    """Selects the case that speed-ups are measured against."""
    scaling: Annotated[Literal["strong", "weak"], ANY_CASE] = "strong"
    rank_within: Many[Text] = []
    """Variables that change the problem. A case is ranked only against those with the same values."""
    references: Many[Reference] = []
    expect: Many[Expectation] = []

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
        )


class StudyFile(Experiment):
    experiments: Many[Experiment] = []
    """Blocks with any of these keys, each extending the top level."""
