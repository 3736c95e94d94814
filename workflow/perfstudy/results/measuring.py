"""Reads and computes the metrics of one run."""

import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.formatting import counted, listing, shortened
from perfstudy.results import extraction, suites
from perfstudy.results.extraction import Found
from perfstudy.results.logs import EndlessPattern, Log
from perfstudy.results.numbers import PREFIXED, NumberReader, Place, at_text, points_in
from perfstudy.spec import expressions, limits, units
from perfstudy.spec.expressions import ExpressionError, Value
from perfstudy.spec.judging import WALL_TIME, Metric
from perfstudy.spec.rules import Rules
from perfstudy.spec.selector import selects
from perfstudy.spec.tree import Text
from perfstudy.store import secrets

_LARGEST = 1e300  # beyond it sums overflow; such a number is an unset minimum, not a measurement
_PICKS: dict[str, Callable[[float, float], float]] = {
    "first": lambda kept, _: kept,
    "last": lambda _, new: new,
    "min": min,
    "max": max,
    "sum": lambda kept, new: kept + new,
}
_TOTAL = re.compile(r"\W*((grand )?totals?|sum|overall|average|avg|mean)\W*", re.IGNORECASE)

Points = Iterator[tuple[float, Place | None]]


class Wrong(Exception):
    """The program gave a wrong answer. A ValueError means only that its output cannot be read."""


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
            points = self._computed(name, metric) if metric.expr else self._read(name, metric)
            self._keep(name, metric, points)
        except _Skipped:
            pass
        except (Wrong, EndlessPattern) as problem:
            self.problems[name] = problem
        except OSError as error:
            self.problems[name] = cannot_read(error)
        except ValueError as problem:
            self.problems.setdefault(name, ValueError(f"{name}: {problem}"))

    def logs_of(self, file: str | None) -> Iterator[Log]:
        """Yield the files that a metric's or a check's `file` names, or else the output."""
        if not file:
            yield self.output
            return
        for path in extraction.files_of(file, self.attributes, self.work):
            if self.confined and not Path(os.path.realpath(path)).is_relative_to(self.work.parent.resolve()):
                raise ValueError("an imported run has no file outside its own folder")
            yield Log(path, self.output.endless)

    def _keep(self, name: str, metric: Metric, points: Points) -> None:
        by, pick = self.rules.by(name), _PICKS[metric.pick or "first"]
        picked, count, series = 0.0, 0, dict[Place | None, float]()
        for count, (value, place) in enumerate(_without_totals(points), 1):
            if not abs(scaled := value * metric.scale) <= _LARGEST:
                raise Wrong(f"{name}{at_text(by, place)} is {_unbounded(scaled)}")
            picked = value if count == 1 else pick(picked, value)
            if place is not None:
                if place in series and not metric.pick:
                    fix = "narrow it to one table with `between`, or choose with `pick`"
                    raise ValueError(f"found two values{at_text(by, place)}; {fix}")
                series[place] = pick(series[place], value) if place in series else value
                if len(series) > limits.POINTS:
                    raise ValueError(f"the series has over {limits.POINTS:,} points; print fewer")
        if count == 0:
            raise ValueError(f"nothing in {metric.file or 'the output'} {_sought(metric)}")
        if metric.count not in (None, "any", count):
            raise ValueError(
                f"found {count} {'points' if by else 'matches'}, and `count` demands {metric.count}"
            )
        if count > 1 and not metric.pick and not by:
            raise ValueError(f"found {count} matches; choose with `pick`: first, last, min, max or sum")
        if abs(picked * metric.scale) > _LARGEST:
            raise Wrong(f"{name} is {_unbounded(picked * metric.scale)}")
        if metric.pick or not by:
            series[None] = picked
        self.readings[name] = {place: value * metric.scale for place, value in series.items()}

    def _read(self, name: str, metric: Metric) -> Points:
        numbers, places = NumberReader(metric.decimal), NumberReader(metric.decimal)
        sources = self.logs_of(metric.file)
        if between := metric.between:
            sources = (part for source in sources for part in source.between(*between))
        if metric.format:
            found = self._benchmarks(name, metric.format, sources)
        else:
            found = (each for source in sources for each in extraction.found_in(source, metric))
        for value, place, unit, is_mid_word in found:
            if isinstance(value, str) and value[-1:].isalpha():
                value = _unambiguous(value, is_mid_word, metric)
            number, own_unit = numbers.with_unit(value) if isinstance(value, str) else (value, None)
            at = None if place is None else places.place(place)
            yield _converted(number, own_unit or unit, metric.unit), at

    def _benchmarks(self, name: str, library: str, sources: Iterator[Log]) -> Iterator[Found]:
        """One that failed makes the run wrong. The others are still read."""
        every = [each for source in sources for each in suites.benchmarks_in(source, library)]
        if failed := [
            f"{each.name} ({shortened(secrets.masked(each.error, self.output.path))})"
            for each in every
            if each.error
        ]:
            self.problems[name] = Wrong(f"{counted(len(failed), 'benchmark')} failed: {listing(failed, 20)}")
        return (Found(each.time, each.name, each.unit) for each in every if not each.error)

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


def cannot_read(error: OSError) -> ValueError:
    return ValueError(f"cannot read {Path(error.filename).name}: {error.strerror}")


def _without_totals(points: Points) -> Points:
    """Leave out a row such as "Total" from a table whose other rows go by numbers."""
    totals, has_numbers, has_names = [], False, False
    for value, place in points:
        if isinstance(place, str) and _TOTAL.fullmatch(place):
            totals.append((value, place))
            continue
        is_name = isinstance(place, str) and not place[0].isdigit()  # 4K is a number here
        has_names, has_numbers = has_names or is_name, has_numbers or not is_name
        yield value, place
    if has_names or not has_numbers:
        yield from totals


def _unambiguous(text: str, is_mid_word: bool, metric: Metric) -> str:
    """The letter after a number is a prefix, but for the m that ends a time such as 2m or 1h30m."""
    if text.endswith("m") and not is_mid_word and units.factor(metric.unit, "s"):
        return f"{text}0s" if "h" in text else f"{text}in"
    is_scaled = metric.scale != 1 or metric.unit_from
    if PREFIXED.fullmatch(text) and units.has_prefix(metric.unit) and not is_scaled:
        problem = f'{text[:40]!r} has a prefix, and so has its unit "{metric.unit}"'
        raise ValueError(f"{problem}; give it a `scale`, or a unit without one")
    return text


def _converted(value: float, unit: str | None, wanted: str) -> float:
    """`unit` is the one that the output gives. A metric without one takes a time in seconds."""
    if unit is None:
        return value
    if (factor := units.factor(unit, wanted or "s")) is None:
        raise ValueError(f'"{shortened(unit, 40)}" cannot be converted to its unit, "{wanted}"')
    return units.scaled(value, factor)


def _sought(metric: Metric) -> str:
    within = " between '{}' and '{}'".format(*metric.between) if metric.between else ""
    if metric.format:
        return f"is a benchmark with a time{within}"
    if metric.pattern:
        return f"matches '{metric.pattern}'{within}"
    return f"is at {metric.key or metric.column}{within}"


def _unbounded(value: float) -> str:
    if math.isfinite(value):
        return f"{value:g}, which is as good as infinite"
    return "NaN" if math.isnan(value) else "infinite"
