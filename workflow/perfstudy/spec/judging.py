"""Metrics, checks, references and expectations. None is hashed, so changing one reruns nothing."""

from typing import Annotated, Literal, Self

import regex
from pydantic import FiniteFloat, PositiveInt, model_validator

from perfstudy.spec.fields import ANY_CASE, NO_TEXT, Many, Model, Pattern, Selector, Tolerance, mistake
from perfstudy.spec.selector import selects
from perfstudy.spec.tree import Text

Status = Literal[
    "passed", "wrong", "unreadable", "failed", "timeout", "interrupted", "blocked", "skipped", "pending"
]
WALL_TIME = "wall_time"


class Metric(Model):
    pattern: Pattern
    """A multi-line regular expression whose one group is the number."""
    unit: Text = NO_TEXT
    better: Annotated[Literal["lower", "higher"], ANY_CASE] = "lower"
    file: Text | None = None
    """Read this file of the run's folder instead of its output."""
    pick: Annotated[Literal["first", "last", "min", "max", "sum"], ANY_CASE] | None = None
    """Which of several matches counts."""
    scale: FiniteFloat = 1.0
    count: PositiveInt | None = None
    """Require exactly this many matches."""
    when: Selector = {}

    @model_validator(mode="after")
    def _one_number(self) -> Self:
        if (groups := regex.compile(self.pattern).groups) != 1:
            message = (
                f"the pattern has {groups} groups. Put one ( ) around the number, and use (?: ) elsewhere."
            )
            raise mistake(message, self.pattern)
        if (self.count or 1) > 1 and not self.pick:
            raise mistake("several matches need `pick`. Add first, last, min, max or sum.", self.pattern)
        return self


class Check(Model):
    contains: Pattern | None = None
    absent: Pattern | None = None
    metric: Text | None = None
    near: FiniteFloat | None = None
    tolerance: Tolerance | None = None
    below: FiniteFloat | None = None
    above: FiniteFloat | None = None
    when: Selector = {}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {key for key, value in self if value is not None and key != "when"}
        bounds = [{"near", "tolerance"}, {"below"}, {"above"}, {"below", "above"}]
        if given not in [{"contains"}, {"absent"}, *({"metric", *bound} for bound in bounds)]:
            raise mistake(
                f"a check cannot be {{{', '.join(sorted(given))}}}. Write {{contains}}, {{absent}}, "
                "{metric, near, tolerance}, {metric, below} or {metric, above}."
            )
        return self


class Reference(Model):
    """A result to reproduce. A worse result fails, and a better one passes."""

    when: Selector = {}
    metric: Text | None = None
    """Default: the figure of merit."""
    value: FiniteFloat
    tolerance: Tolerance = Text("10%")
    source: Text = NO_TEXT


class Expectation(Model):
    """A case that is known to be wrong or to fail."""

    when: Selector = {}
    status: Many[Annotated[Literal["wrong", "unreadable", "failed", "timeout", "blocked"], ANY_CASE]]
    contains: Pattern | None = None
    """A pattern that its log must contain."""
    why: Text = NO_TEXT


class Rules(Model):
    """Everything needed to judge one application's cases in one experiment. Manifests store it."""

    application: str
    metrics: dict[Text, Metric] = {}
    checks: list[Check] = []
    expect: list[Expectation] = []
    references: list[Reference] = []
    baseline: Selector = {}
    scaling: Literal["strong", "weak"] = "strong"
    rank_within: list[Text] = []

    def joined(self, other: "Rules") -> "Rules":
        """Add the metrics, checks, references and expectations of another experiment."""
        both: dict[str, object] = {
            key: [*own, *(each for each in getattr(other, key) if each not in own)]
            for key, own in (
                ("checks", self.checks),
                ("expect", self.expect),
                ("references", self.references),
            )
        }
        both["metrics"] = self.metrics | other.metrics | self.metrics
        return self.model_copy(
            update=both | {"rank_within": [*dict.fromkeys(self.rank_within + other.rank_within)]}
        )

    def merit(self, attributes: dict[str, str]) -> str:
        """Return the metric that ranks a case: the first that applies to it."""
        return next(
            (name for name in self.metrics if selects(self.metrics[name].when, attributes)), WALL_TIME
        )

    def unit(self, metric: str) -> str:
        return "s" if metric == WALL_TIME else self.metrics[Text(metric)].unit

    def higher_is_better(self, metric: str) -> bool:
        return metric != WALL_TIME and self.metrics[Text(metric)].better == "higher"
