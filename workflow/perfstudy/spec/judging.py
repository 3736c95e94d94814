"""Metrics, checks, references and expectations. None is hashed, so changing one reruns nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import FiniteFloat, PositiveInt, model_validator

from perfstudy.spec import units
from perfstudy.spec.adaptive import Repeats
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
from perfstudy.spec.selector import selects
from perfstudy.spec.tree import Text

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
            given = {key: value for key, value in data.items() if not getattr(value, "blank", False)}
            return {"by": "name", "unit": unit, "better": "lower", **given}
        return data

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [getattr(self, key) for key in _SOURCES if getattr(self, key) is not None]
        if len(given) != 1:
            problem = "has several sources" if given else 'lacks "pattern"'
            raise mistake(f"this metric {problem}. Give one of {', '.join(_SOURCES)}.", given and given[-1])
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
        _by(name, metrics, ())
    for check in checks:
        if check.at is not None and not _by(check.metric or "", metrics, ()):
            raise mistake(
                f"{check.metric} is not a series. Leave out `at`, or give the metric `by`.", check.at
            )


def _by(name: str, metrics: Mapping[Text, Metric], chain: Sequence[str]) -> str:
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
    found = {name: _by(name, metrics, chain) for name in names_in(metric.expr)}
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


_PICKED = {"first": "first point", "last": "last point", "min": "minimum", "max": "maximum", "sum": "sum"}


@dataclass(frozen=True, slots=True)
class MetricNotes:
    """What analysis needs to know of a metric."""

    name: str
    unit: str = ""
    by: str = ""  # what it runs along, if it is a series
    higher_is_better: bool = False
    states_better: bool = False
    is_speed: bool | None = None  # whether it is a time or a rate; None if nothing says
    is_single: bool = True  # a run has one number of it, as a series has with `pick`
    is_ragged: bool = False  # its repeats may differ in their points
    threshold: float | None = None  # its own, as a fraction
    can_regress: bool = True  # false with `threshold: none`
    pick: str = ""  # which number of a series stands for it

    @property
    def better(self) -> str:
        return "higher" if self.higher_is_better else "lower"

    @property
    def is_judged(self) -> bool:
        """Whether the study says which way it should go: by `better`, a threshold, or a unit of speed."""
        return self.name != WALL_TIME and bool(
            self.states_better or self.threshold is not None or self.is_speed
        )

    @property
    def title(self) -> str:
        """The name of the one number that stands for it in a ranking."""
        if self.pick:
            return f"{self.name} ({_PICKED[self.pick]})"
        return self.name if self.is_single else f"geometric mean {self.name}"


def merit_of(metrics: Sequence[MetricNotes]) -> MetricNotes:
    """Choose the figure of merit among a case's metrics. docs/files.md gives the rule."""
    declared = [metric for metric in metrics if metric.name != WALL_TIME] or metrics
    single = next((metric for metric in declared if metric.is_single), None)
    if single and single.states_better:
        return single
    return next((metric for metric in declared if metric.states_better or metric is single), declared[0])


class SearchNotes(Model):
    budget: int
    wave: int
    repeats: int  # of a case that is tried; a leader has more
    combinations: int
    allowed: int | None = None  # the cases among them, unless there are too many to count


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
    derived: list[str] = []
    figures: list[Figure] = []
    repeats: Repeats | None = None
    search: SearchNotes | None = None
    predict: dict[str, list[str]] = {}
    commit_variable: str = ""
    commits: dict[str, str] = {}  # the subject of each of its values, the oldest first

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
        both["predict"] = other.predict | self.predict
        return self.model_copy(
            update=both | {"rank_within": [*dict.fromkeys(self.rank_within + other.rank_within)]}
        )

    def expectation(self, attributes: Mapping[str, str]) -> Expectation | None:
        """Return the first entry of `expect` that selects a case."""
        return next((entry for entry in self.expect if selects(entry.when, attributes)), None)

    def metrics_of(self, attributes: Mapping[str, str]) -> list[MetricNotes]:
        """Return the metrics that apply to a case, with `wall_time` last."""
        names = [str(name) for name, metric in self.metrics.items() if selects(metric.when, attributes)]
        return [*map(self.notes, [*names, WALL_TIME])]

    def notes(self, name: str) -> MetricNotes:
        if name == WALL_TIME:
            return MetricNotes(name, "s", is_speed=True)
        metric = self.metrics[Text(name)]
        is_higher = metric.better == "higher" if metric.better else units.is_rate(metric.unit)
        threshold = (metric.threshold or "").lower()
        return MetricNotes(
            str(name),
            str(metric.unit),
            self.by(name),
            is_higher,
            states_better=metric.better is not None,
            is_speed=units.is_speed(metric.unit, is_higher) if metric.speed is None else metric.speed,
            is_single=self.is_single(name),
            is_ragged=metric.count == "any",
            threshold=float(threshold[:-1]) / 100 if threshold.endswith("%") else None,
            can_regress=threshold != "none",
            pick=metric.pick if metric.pick and self.by(name) else "",
        )

    def files_read(self, attributes: Mapping[str, str]) -> list[str]:
        """Return each `file` of the metrics and checks that apply to a case, as written."""
        readers: list[Metric | Check] = [*self.metrics.values(), *self.checks]
        return [*dict.fromkeys(each.file for each in readers if each.file and selects(each.when, attributes))]

    def by(self, metric: str) -> str:
        """Return what a series runs along, or "" for any other metric."""
        return str(_by(metric, self.metrics, ()))

    def is_single(self, metric: str) -> bool:
        """Whether a run has one number of it. A series has with `pick`."""
        return not self.by(metric) or bool(self.metrics[Text(metric)].pick)
