"""Reads and computes the metrics of one run."""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.results import extraction
from perfstudy.results.logs import EndlessPattern, Log
from perfstudy.results.numbers import NumberReader, Place, at_text, points_in
from perfstudy.spec import expressions, limits
from perfstudy.spec.expressions import ExpressionError, Value
from perfstudy.spec.judging import WALL_TIME, Metric, Rules
from perfstudy.spec.selector import selects
from perfstudy.spec.tree import Text

_LARGEST = 1e300  # beyond it sums overflow; such a number is an unset minimum, not a measurement
_PICKS: dict[str, Callable[[float, float], float]] = {
    "first": lambda kept, _: kept,
    "last": lambda _, new: new,
    "min": min,
    "max": max,
    "sum": lambda kept, new: kept + new,
}

Points = Iterator[tuple[float, Place | None]]


class Wrong(Exception):
    pass


class _Skipped(Exception):
    """An expression needs a metric that is missing for a reason already given."""


@dataclass
class Measurer:
    rules: Rules
    attributes: Mapping[str, str]
    output: Log
    work: Path  # holds the files that metrics name
    confined: bool  # then none is read outside the run's folder
    readings: dict[str, dict[Place | None, float]] = field(default_factory=dict)
    problems: dict[str, Exception] = field(default_factory=dict)  # by metric
    _tried: set[str] = field(default_factory=set)

    def measure(self, name: str) -> None:
        metric = self.rules.metrics[Text(name)]
        if name in self._tried or not selects(metric.when, self.attributes):
            return
        self._tried.add(name)
        try:
            self._keep(name, metric, self._computed(name, metric) if metric.expr else self._read(metric))
        except _Skipped:
            pass
        except (Wrong, EndlessPattern) as problem:
            self.problems[name] = problem
        except OSError as error:
            self.problems[name] = ValueError(f"cannot read {Path(error.filename).name}: {error.strerror}")
        except ValueError as problem:
            self.problems[name] = ValueError(f"{name}: {problem}")

    def _keep(self, name: str, metric: Metric, points: Points) -> None:
        by, pick = self.rules.by(name), _PICKS[metric.pick or "first"]
        picked, count, series = 0.0, 0, dict[Place | None, float]()
        for count, (value, place) in enumerate(points, 1):
            if not abs(scaled := value * metric.scale) <= _LARGEST:
                raise Wrong(f"{name}{at_text(by, place)} is {_unbounded(scaled)}")
            picked = value if count == 1 else pick(picked, value)
            if place is not None:
                if place in series:
                    raise ValueError(f"found two values{at_text(by, place)}; narrow it to one table")
                if count > limits.POINTS:
                    raise ValueError(f"the series has over {limits.POINTS:,} points; print fewer")
                series[place] = scaled
        if count == 0:
            sought = (
                f"matches '{metric.pattern}'" if metric.pattern else f"is at {metric.key or metric.column}"
            )
            raise ValueError(f"nothing in {metric.file or 'the output'} {sought}")
        if metric.count not in (None, "any", count):
            raise ValueError(
                f"found {count} {'points' if by else 'matches'}, and `count` demands {metric.count}"
            )
        if count > 1 and not metric.pick and not by:
            raise ValueError(f"found {count} matches; choose with `pick`: first, last, min, max or sum")
        if abs(picked := picked * metric.scale) > _LARGEST:
            raise Wrong(f"{name} is {_unbounded(picked)}")
        if metric.pick or not by:
            series[None] = picked
        self.readings[name] = series

    def _read(self, metric: Metric) -> Points:
        numbers, places = NumberReader(metric.decimal), NumberReader(metric.decimal)
        for source in self._sources(metric):
            for value, place in extraction.found_in(source, metric):
                yield (
                    numbers.read(value) if isinstance(value, str) else value,
                    None if place is None else places.place(place),
                )

    def _sources(self, metric: Metric) -> Iterator[Log]:
        if not metric.file:
            yield self.output
            return
        for path in extraction.files_of(metric, self.attributes, self.work):
            if self.confined and not Path(os.path.realpath(path)).is_relative_to(self.work.parent.resolve()):
                raise ValueError("an imported run has no file outside its own folder")
            yield Log(path, self.output.endless)

    def _computed(self, name: str, metric: Metric) -> Points:
        expression, by = expressions.parse(metric.expr or ""), self.rules.by(name)
        for other in expression.names:
            if other in self.rules.metrics:
                self.measure(other)
        # A series with `pick` stands for that one number, unless this metric has `by` itself.
        used = {
            other: self.readings[other]
            for other in expression.names
            if points_in(self.readings, other) and (metric.by or None not in self.readings[other])
        }
        places: list[Place | None] = [place for other in used for place in points_in(self.readings, other)]

        def value_of(other: str) -> Value:
            if other in used and place is not None:
                if place not in used[other]:
                    raise ExpressionError(f"{other} has no such point")
                return used[other][place]
            return place if other == by and place is not None else self._single(other, by)

        for place in dict.fromkeys(places or [None]):
            try:
                value = expression.evaluate(value_of)
            except ExpressionError as error:
                raise ValueError(f'"{metric.expr}" fails{at_text(by, place)}: {error}') from None
            if isinstance(value, str):
                raise ValueError(f'"{metric.expr}" gives the text "{value}", not a number')
            yield float(value), place

    def _single(self, name: str, by: str) -> Value:
        if None in self.readings.get(name, ()):
            return self.readings[name][None]
        if name in self._tried or name == WALL_TIME or (name == by and self.problems):
            raise _Skipped
        if name in self.rules.metrics:
            raise ExpressionError(f"{name} does not apply to this case. Give both the same `when`")
        if name not in self.attributes:
            raise expressions.unknown(name, [*self.attributes, *self.rules.metrics], "known for this run")
        return expressions.typed(self.attributes[name])


def _unbounded(value: float) -> str:
    if math.isfinite(value):
        return f"{value:g}, which is as good as infinite"
    return "NaN" if math.isnan(value) else "infinite"
