"""Metrics, checks, references and expectations. None is hashed, so changing one reruns nothing."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import FiniteFloat, PositiveInt, model_validator

from perfstudy.spec import units
from perfstudy.spec.expressions import Formula, names_in
from perfstudy.spec.fields import (
    ANY_CASE,
    NO_TEXT,
    Many,
    Model,
    Pattern,
    Selector,
    Tolerance,
    matching,
    mistake,
    or_word,
)
from perfstudy.spec.tree import Text, without_blanks

Status = Literal[
    "passed", "wrong", "unreadable", "failed", "timeout", "interrupted", "blocked", "skipped", "pending"
]
OPEN = ("pending", "interrupted")  # the statuses of a run that has yet to reach an end of its own
WALL_TIME = "wall_time"
BASELINE = "baseline"
_SOURCES = ("pattern", "key", "column", "format", "expr")
_UNIT_OF_FORMAT = {"google-benchmark": "ns", "pytest-benchmark": "s"}
_Threshold = Annotated[
    Text,
    matching(r"(?i:none)|(\d+\.?\d*|\.\d+) ?%", "is no threshold. Write a percentage such as 10%, or none"),
]


class Metric(Model):
    pattern: Pattern | None = None
    """A multi-line regular expression. Its one group, or the group `value`, is the number."""
    key: Text | None = None
    """A JMESPath expression, for JSON or YAML."""
    column: Text | None = None
    """The heading of a column, for CSV."""
    format: Annotated[Literal["google-benchmark", "pytest-benchmark"], ANY_CASE] | None = None
    """The JSON of a benchmark library, read as a series of times by name."""
    expr: Formula | None = None
    """An expression of variables and other metrics."""
    by: Text | None = None
    """Makes it a series: the group, key or column that gives each number its place."""
    unit: Text = NO_TEXT
    unit_from: Text | None = None
    """The group, key or column with each number's own unit, from which it is converted to `unit`."""
    better: Annotated[Literal["lower", "higher"], ANY_CASE] | None = None
    """Default: higher for a rate's unit, or else lower. A metric that states it is ranked and compared."""
    threshold: _Threshold | None = None
    """Its own, in `gate` and `compare`. With `none` it never fails them."""
    speed: bool | None = None
    """Whether it is a time or a rate, and so has a speed-up. Default: its unit tells."""
    file: Text | None = None
    """Read this file of the run's folder instead of its output. It may be a glob."""
    between: Many[Pattern] | None = None
    """Read only what follows the first pattern, up to the second."""
    pick: Annotated[Literal["first", "last", "min", "max", "sum"], ANY_CASE] | None = None
    """Which of several matches counts."""
    scale: FiniteFloat = 1.0
    decimal: Annotated[Literal["point", "comma"], ANY_CASE] | None = None
    """The decimal mark, which settles what 1,234 means."""
    count: Annotated[PositiveInt | Literal["any"], or_word("any", PositiveInt)] | None = None
    """Require exactly this many matches. With `any`, the repeats of a series may differ in their points."""
    when: Selector = {}

    @cached_property
    def value_group(self) -> int:
        """The number of the pattern's group that holds the value."""
        named = regex.compile(self.pattern or "").groupindex
        others = {named.get(name or "") for name in (self.by, self.unit_from)}
        return named.get("value", min({1, 2, 3} - others))

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_format(cls, data: Any) -> Any:
        if isinstance(data, dict) and (unit := _UNIT_OF_FORMAT.get(str(data.get("format")).lower())):
            return {"by": "name", "unit": unit, "better": "lower", **without_blanks(data)}
        return data

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [getattr(self, key) for key in _SOURCES if getattr(self, key) is not None]
        if len(given) != 1:
            problem = "has several sources" if given else 'lacks "pattern"'
            raise mistake(f"this metric {problem}. Give one of {', '.join(_SOURCES)}.", *given[-1:])
        if self.count not in (None, 1, "any") and not self.pick and not self.by and not self.expr:
            raise mistake("several matches need `pick`. Add first, last, min, max or sum.", given[0])
        if self.expr and (self.file or self.between or self.unit_from):
            raise mistake(
                "an `expr` reads no file. Make the number in the file a metric of its own.",
                self.file or self.expr,
            )
        if self.between is not None and len(self.between) != 2:
            fix = "Write it like ['^Allreduce', '^Bcast']"
            raise mistake(f"`between` takes two patterns. {fix}.", next(iter(self.between), None))
        if self.unit_from and self.format:
            raise mistake(f"{self.format} gives each unit itself. Leave out `unit_from`.", self.unit_from)
        if self.unit_from and not self.unit:
            raise mistake("`unit_from` needs a `unit` to convert to. Add one, such as us.", self.unit_from)
        if self.format and units.factor("s", self.unit) is None:
            raise mistake(f'{self.format} gives times, and "{self.unit}" is none. Write ms, say.', self.unit)
        if self.pattern is not None:
            _refuse_unclear_groups(self.pattern, {"by": self.by, "unit_from": self.unit_from})
        if self.key:
            _refuse_bad_path(self.key)
        return self


def _refuse_unclear_groups(pattern: Text, keys: Mapping[str, Text | None]) -> None:
    """`keys` has the groups that the metric's other keys name."""
    compiled, named = regex.compile(pattern), {key: group for key, group in keys.items() if group}
    for key, group in named.items():
        if group not in compiled.groupindex or group == "value":
            problem = f'{key} names "{group}", and the pattern needs such a group beside the value.'
            raise mistake(f"{problem} Write (?P<{group}>…).", group)
    if "value" not in compiled.groupindex and compiled.groups != 1 + len(named):
        fix = "Put one ( ) around the number, and use (?: ) elsewhere"
        if named:
            fix = "Name the number (?P<value>…)"
        raise mistake(f"the pattern has {compiled.groups} groups. {fix}.", pattern)


def _refuse_bad_path(path: Text) -> None:
    import jmespath

    try:
        jmespath.compile(path)
    except (ValueError, RecursionError):
        fix = """Write it like summary.gflops or runs[0].time, with odd names in quotes: '"GFLOP/s"'"""
        raise mistake(f'"{path}" is not a JMESPath expression. {fix}.', path) from None


class Check(Model):
    contains: Pattern | None = None
    absent: Pattern | None = None
    file: Text | None = None
    """Search this file of the run's folder, or each that a glob matches. Default: the output, and for
    `absent` also the files that metrics read."""
    metric: Text | None = None
    at: Text | None = None
    """A point of a series. Default: its `pick`, or else every point."""
    near: Annotated[FiniteFloat | Literal["baseline"], or_word(BASELINE, FiniteFloat)] | None = None
    """A number, or `baseline` for the value of the case's baseline."""
    tolerance: Tolerance | None = None
    below: FiniteFloat | None = None
    above: FiniteFloat | None = None
    when: Selector = {}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {key for key, value in self if value is not None and key != "when"}
        if self.metric:
            given.discard("at")
        elif self.contains is not None or self.absent is not None:
            given.discard("file")
        bounds = [{"near", "tolerance"}, {"below"}, {"above"}, {"below", "above"}]
        if given not in [{"contains"}, {"absent"}, *({"metric", *bound} for bound in bounds)]:
            raise mistake(
                f"a check cannot be {{{', '.join(sorted(given))}}}. Write {{contains}}, {{absent}}, "
                "{metric, near, tolerance}, {metric, below} or {metric, above}."
            )
        return self


def refuse_inconsistent(metrics: Mapping[Text, Metric], checks: Iterable[Check]) -> None:
    """Raise if expressions form a cycle or mix series, or if `at` is given for a single number."""
    for name, metric in metrics.items():
        if metric.expr and metric.by and not _series_in(metric, metrics, (name,)):
            raise mistake(f'"{metric.expr}" names no series. Leave out `by`.', metric.by)
        series_by(name, metrics, ())
    for check in checks:
        if check.at is not None and not series_by(check.metric or "", metrics, ()):
            raise mistake(
                f"{check.metric} is not a series. Leave out `at`, or give the metric `by`.", check.at
            )


def series_by(name: str, metrics: Mapping[Text, Metric], chain: Sequence[str]) -> str:
    if (metric := metrics.get(Text(name))) is None:
        return ""
    if name in chain:
        raise mistake(f"metrics form a cycle: {' -> '.join([*chain, name])}. Remove one link.", metric.expr)
    places = {*filter(None, [metric.by]), *_series_in(metric, metrics, (*chain, name))}
    if len(places) > 1:
        raise mistake(
            f"{name} mixes series by {' and '.join(sorted(places))}. Use series by one.", metric.expr
        )
    return next(iter(places), "")


def _series_in(metric: Metric, metrics: Mapping[Text, Metric], chain: Sequence[str]) -> set[str]:
    """An expression takes a series with `pick` as one number, unless it has `by` itself."""
    if not metric.expr:
        return set()
    found = {name: series_by(name, metrics, chain) for name in names_in(metric.expr)}
    return {by for name, by in found.items() if by and (metric.by or not metrics[Text(name)].pick)}


class Reference(Model):
    """A result to reproduce. A worse result fails, and a better one passes."""

    when: Selector = {}
    metric: Text | None = None
    """Default: the first that is one number."""
    at: Text | None = None
    """A point of a series."""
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


class Figure(Model):
    x: Text
    """A variable, or what a series runs along."""
    y: Text | None = None
    """A metric. Default: the figure of merit."""
    by: Many[Text] = []
    """The variables that get a line each."""
    log: Many[Annotated[Literal["x", "y", "xy", "both"], ANY_CASE]] = []
    """The axes that are logarithmic."""

    def is_logarithmic(self, axis: str) -> bool:
        return any(axis in each or each == "both" for each in self.log)
