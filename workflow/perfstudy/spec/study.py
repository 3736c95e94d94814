"""A study: which combinations to run, and what to expect of them."""

from math import prod
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from perfstudy.spec import name_patterns, ranges
from perfstudy.spec.adaptive import Repeats, Search
from perfstudy.spec.application import Application, needed_formulas
from perfstudy.spec.expressions import Formula, names_in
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
    or_model,
)
from perfstudy.spec.judging import Expectation, Figure, Reference
from perfstudy.spec.machine import Machine
from perfstudy.spec.name_patterns import NamePattern
from perfstudy.spec.names import PLAIN, Derived
from perfstudy.spec.ranges import Commits
from perfstudy.spec.rules import Rules, SearchNotes
from perfstudy.spec.tool import Tool
from perfstudy.spec.tree import Text

_OR_RANGE = Also({"type": "object", "propertyNames": {"enum": [*ranges.KEYS, "commits", "last"]}})


def _or_expression(value: object, as_duration: ValidatorFunctionWrapHandler) -> object:
    """A bare number stays a mistake, since schedulers would read it as minutes."""
    if isinstance(value, Text) and names_in(value):
        return value
    return as_duration(value)


if TYPE_CHECKING:
    _CaseLimit = float | Text
else:
    _CaseLimit = Annotated[TimeLimit, WrapValidator(_or_expression)]


class ToolUse(Model):
    tool: Annotated[Tool, AS_TEXT]
    when: Selector = {}
    time_limit: _CaseLimit | None = None
    optional: bool = False
    """Skip the tool, with a reason, where it cannot work."""


def _not_empty(values: list[Text]) -> list[Text]:
    if not values:
        raise ValueError("has no values. Give at least one")
    return values


_Sweep = dict[Text, Annotated[Many[Annotated[Text, _OR_RANGE]], AfterValidator(_not_empty)]]


class Experiment(Model):
    """The top level of a study, or one of its `experiments` merged over the top level."""

    name: Name | None = None
    description: Text = NO_TEXT
    application: Many[Annotated[Application, AS_TEXT]]
    machines: Many[Annotated[Machine, AS_TEXT]] = []
    """Where the study is meant to run. Default: wherever you are."""
    sweep: _Sweep = {}
    """Variables and their values, or ranges of them. Every combination is a case."""
    cases: Many[dict[Text, Text]] = []
    """Explicit rows, each crossed with the sweep."""
    derived: Derived = {}
    """Variables that are computed from the others."""
    where: Many[Formula] = []
    """Keeps the cases for which all of these hold."""
    exclude: Many[Selector] = []
    repeats: Annotated[NonNegativeInt | Repeats, or_model(Repeats, NonNegativeInt)] = 3
    search: Search | None = None
    """Tries only some cases of the sweep, and chooses them by the results so far."""
    warmup: Annotated[int, Field(ge=0, le=1000)] = 0
    """Untimed starts before a case's first timed run in an allocation."""
    concurrent: bool = False
    """Without a scheduler: runs that fit share the machine, each on cores of its own."""
    tools: Many[Annotated[ToolUse, AS_TEXT]] = []
    time_limit: _CaseLimit = 600
    """Stops a run. An expression of the case's variables gives seconds."""
    max_node_hours: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """The most that the study may spend on one machine, over all its campaigns."""
    baseline: Selector = {}
    """Selects the case that speed-ups are measured against."""
    scaling: Annotated[Literal["strong", "weak"], ANY_CASE] = "strong"
    rank_within: Many[Text] = []
    """Variables that change the problem. A case is ranked only against those with the same values."""
    figures: Many[Figure] = []
    """Figures to draw beside those that the report chooses."""
    references: Many[Reference] = []
    expect: Many[Expectation] = []
    logs: Many[NamePattern] = []
    """Logs that exist already, such as 'old/run_{nodes}_*.log'. Each is a repeat of the case it spells."""
    profiles: dict[Text, Many[NamePattern]] = {}
    """Profiles that exist already, by tool. All files that spell one case are one profile."""
    predict: _Sweep = {}
    """Numeric variables, and the values at which to predict the figure of merit."""

    @property
    def patterns(self) -> list[tuple[str, Text]]:
        """Each pattern of `logs` and `profiles`, after its tool. An experiment that has any runs nothing."""
        of_tools = ((str(tool), pattern) for tool, patterns in self.profiles.items() for pattern in patterns)
        return [*((PLAIN, pattern) for pattern in self.logs), *of_tools]

    @property
    def spelled(self) -> list[str]:
        """The variables whose values stand in the names of those files."""
        names = (name for _, pattern in self.patterns for name in name_patterns.variables_in(pattern))
        return [*dict.fromkeys(names)]

    @property
    def first_repeats(self) -> int:
        return self.repeats if isinstance(self.repeats, int) else self.repeats.min

    @property
    def most_repeats(self) -> int:
        return self.repeats if isinstance(self.repeats, int) else self.repeats.max

    @property
    def commit_variable(self) -> str:
        """The variable that is swept over commits, or ""."""
        return next((str(name) for name, values in self.sweep.items() if isinstance(values[0], Commits)), "")

    @property
    def chosen(self) -> list[tuple[str, Text, list[Text]]]:
        """The key, the variable and the values of each entry of `sweep` and `cases`."""
        rows = [("cases", name, [value]) for row in self.cases for name, value in row.items()]
        return [*(("sweep", name, values) for name, values in self.sweep.items()), *rows]

    def formulas(self, application: Application) -> dict[str, Text]:
        """Return the derived values. What the study chooses, the application does not derive."""
        chosen = {name for _, name, _ in self.chosen}
        of_needs = needed_formulas(application)
        own = {name: text for name, text in (of_needs | application.derived).items() if name not in chosen}
        return {str(name): text for name, text in (own | self.derived).items()}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for key, name, _ in self.chosen:
            if name in self.derived:
                raise mistake(f'"{name}" is both in {key} and derived. Keep one.', self.derived[name])
        ranged = [value for values in self.sweep.values() for value in values if isinstance(value, Commits)]
        if ranged and (ranged[1:] or self.sweep[Text(self.commit_variable)][1:] or self.application[1:]):
            raise mistake(
                "`commits` takes one variable of one application, and no other value. Keep one.", ranged[-1]
            )
        if self.patterns and (self.search or ranged or isinstance(self.repeats, Repeats)):
            message = "files that exist take no `search`, `commits` or `repeats: {until}`. Leave that out."
            raise mistake(message, self.patterns[0][1])
        if self.search and self.predict:
            raise mistake(
                "a search leaves gaps in a sweep, so it cannot `predict`.", next(iter(self.predict))
            )
        if self.search and not self.first_repeats:
            raise mistake("a search needs timed runs. Give `repeats` of 1 or more.")
        if self.search and (self.scaling == "weak" or self.rank_within):
            raise mistake(
                "a search is for one problem. In place of `rank_within` or weak scaling, use experiments."
            )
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
            repeats=None if isinstance(self.repeats, int) else self.repeats,
            search=self._search_notes(self.search) if self.search else None,
            figures=self.figures,
            derived=[*self.formulas(application)],
            predict={str(name): [*dict.fromkeys(map(str, own))] for name, own in self.predict.items()},
        )

    def _search_notes(self, search: Search) -> SearchNotes:
        size = prod(map(len, self.sweep.values())) * max(1, len(self.cases))
        return SearchNotes(
            budget=search.budget, wave=search.wave, repeats=self.first_repeats, combinations=size
        )


class StudyFile(Experiment):
    experiments: Many[Experiment] = []
    """Blocks with any of these keys, each extending the top level."""
