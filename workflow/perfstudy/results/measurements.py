"""The table of measurements: a row for each number of each run."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from perfstudy.results.numbers import Place
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME, Status
from perfstudy.spec.rules import MetricNotes


class Measurement(NamedTuple):
    case: CaseKey
    repeat: int  # from 1
    metric: MetricNotes  # its name, its unit and which way is better
    place: Place | None  # a single number is a series of one point, at None
    value: float | None  # None if the run did not give this metric
    status: Status  # of the run
    in_median: bool  # whether the run counts for its case's median
    reason: str = ""  # why the run did not pass, or does not count


Series = Mapping[Place | None, list[Measurement]]  # one metric of one case: the repeats at each place


class Measurements:
    """Every run has a row for `wall_time`, so a run that gave no number is in the table too."""

    def __init__(self, rows: Iterable[Measurement]) -> None:
        self._rows = list(rows)
        self._cases: dict[CaseKey, dict[str, dict[Place | None, list[Measurement]]]] = {}
        for row in self._rows:
            series = self._cases.setdefault(row.case, {}).setdefault(row.metric.name, {})
            series.setdefault(row.place, []).append(row)

    def __iter__(self) -> Iterator[Measurement]:
        return iter(self._rows)

    @property
    def cases(self) -> list[CaseKey]:
        return list(self._cases)

    def of(self, case: CaseKey) -> Mapping[str, Series]:
        """Return a case's metrics in the study's order, with `wall_time` last."""
        return self._cases.get(case, {})

    def runs_of(self, case: CaseKey) -> list[Measurement]:
        """Return one row for each run of a case."""
        return self._cases[case][WALL_TIME][None]

    def where(self, is_wanted: Callable[[Measurement], object]) -> "Measurements":
        return Measurements(filter(is_wanted, self._rows))


def counted_values(rows: Iterable[Measurement]) -> dict[int, float]:
    """Return the values that count for the median, by repeat."""
    return {row.repeat: row.value for row in rows if row.in_median and row.value is not None}


def shared_places(many: Iterable[Series]) -> tuple[Place, ...]:
    """Return the points that have a ratio between any two runs that count: all have it, and above zero."""
    shared: list[Place] | None = None
    for series in many:
        points = {at: counted_values(rows) for at, rows in series.items() if at is not None}
        if runs := len({repeat for values in points.values() for repeat in values}):
            whole = {at for at, values in points.items() if len(values) == runs and min(values.values()) > 0}
            shared = [at for at in (points if shared is None else shared) if at in whole]
    return tuple(shared or ())


def geometric_means(series: Series, places: Sequence[Place]) -> list[Measurement]:
    """Return a row for each run, with its mean over these points, or else over all of its own.

    The ratio of two such means is the geometric mean of the points' ratios.
    """
    by_run: dict[int, list[Measurement]] = {}
    for at in places or [at for at in series if at is not None]:
        for row in series.get(at, ()):
            by_run.setdefault(row.repeat, []).append(row)
    whole = (rows for rows in by_run.values() if len(rows) >= len(places))
    return [rows[0]._replace(place=None, value=_mean([row.value or 0 for row in rows])) for rows in whole]


def _mean(values: Sequence[float]) -> float:
    sizes = [abs(value) for value in values if value]
    return math.copysign(geometric_mean(sizes), sum(values)) if sizes else 0


def given_in(metrics: Mapping[str, Series]) -> set[str]:
    """Return the names of those that have a value in some run."""
    return {name for name, series in metrics.items() if _runs_with(series)}


def excused(metrics: Mapping[str, Series], given_elsewhere: Collection[str]) -> Mapping[str, Series]:
    """Pass a case's runs that are unreadable for lack of a metric which only the other side prints.

    So the rest of them can be compared, and that metric be called new or lost.
    """
    runs = {row.repeat for row in metrics[WALL_TIME][None] if row.status == "unreadable"}
    if not runs or metrics.keys().isdisjoint(set(given_elsewhere) - given_in(metrics)):
        return metrics
    runs.intersection_update(*filter(None, map(_runs_with, metrics.values())))

    def passed(row: Measurement) -> Measurement:
        return row._replace(status="passed", in_median=True) if row.repeat in runs else row

    return {name: {at: [*map(passed, rows)] for at, rows in own.items()} for name, own in metrics.items()}


def _runs_with(series: Series) -> set[int]:
    return {row.repeat for rows in series.values() for row in rows if row.value is not None}
