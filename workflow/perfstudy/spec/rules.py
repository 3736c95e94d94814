"""The rules by which an experiment's cases are judged, and what analysis needs to know of each metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from perfstudy.spec import units
from perfstudy.spec.adaptive import Repeats
from perfstudy.spec.fields import Model, Selector
from perfstudy.spec.judging import (
    BASELINE,
    WALL_TIME,
    Check,
    Expectation,
    Figure,
    Metric,
    Reference,
    series_by,
)
from perfstudy.spec.selector import selects
from perfstudy.spec.tree import Text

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
    def sign(self) -> int:
        """The factor that turns its values into costs, of which the lower is better."""
        return -1 if self.higher_is_better else 1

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
            "metrics": self.metrics | other.metrics | self.metrics,  # ours come first, and win
            "predict": other.predict | self.predict,
            "rank_within": [*dict.fromkeys(self.rank_within + other.rank_within)],
        }
        for key in ("checks", "expect", "references"):
            own = getattr(self, key)
            both[key] = [*own, *(each for each in getattr(other, key) if each not in own)]
        return self.model_copy(update=both)

    @property
    def checks_need_baseline(self) -> bool:
        return any(check.near == BASELINE for check in self.checks)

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
        return str(series_by(metric, self.metrics, ()))

    def is_single(self, metric: str) -> bool:
        """Whether a run has one number of it. A series has with `pick`."""
        return not self.by(metric) or bool(self.metrics[Text(metric)].pick)
