"""The table of measurements: a row for each number of each run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from perfstudy.results.numbers import Place
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME, MetricNotes, Status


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
