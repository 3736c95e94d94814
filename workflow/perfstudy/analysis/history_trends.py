"""The trends in the rows of history.csv, which go on while the study's variables and units change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from perfstudy.analysis.trends import LOST, Mark, Trend
from perfstudy.formatting import labeller
from perfstudy.results.grouping import grouped, varying
from perfstudy.spec import units
from perfstudy.spec.judging import WALL_TIME, MetricNotes

_Row = Mapping[str, Any]


@dataclass
class _Visit:
    """One case in one campaign."""

    values: dict[str, str]
    last: _Row  # for what all its rows share
    numbers: dict[tuple[str, str], _Row]  # by metric and place

    @property
    def status(self) -> str:
        return self.last["status"] or "passed"


def over_time(rows: Sequence[_Row], variables: Sequence[str]) -> Iterator[Trend]:
    """Take the rows with their `conditions` as mappings."""
    visits = [
        _Visit(
            {name: own[0][name] for name in variables if own[0][name]},
            own[-1],
            {(row["metric"], row["at"]): row for row in own if row["median"] is not None},
        )
        for own in grouped(rows, itemgetter(*variables, "campaign", "measured")).values()
    ]
    for alike in grouped(
        visits, lambda visit: (visit.values.get("machine"), visit.values.get("application"))
    ).values():
        _fill_in_variables(alike, variables)
    cases = grouped(visits, lambda visit: frozenset(visit.values.items())).values()
    named = labeller(varying(own[-1].values for own in cases))
    for own in cases:
        # A campaign that did not run a case again adds no new point for it.
        by_time = {visit.last["measured"]: visit for visit in own}
        if len(by_time) > 1:
            values = own[-1].values
            label = named(values) or values.get("application", "")
            yield from _trends_of([by_time[time] for time in sorted(by_time)], label)


def _fill_in_variables(visits: Sequence[_Visit], variables: Sequence[str]) -> None:
    """A variable that came or went with one value is taken to have that in the campaigns without it."""
    by_campaign = grouped(visits, lambda visit: visit.last["campaign"])
    campaigns = [by_campaign[time] for time in sorted(by_campaign)]
    for name in variables:
        for order in (campaigns[::-1], campaigns):
            nearest: set[str | None] = set()
            for own in order:
                if (values := {visit.values.get(name) for visit in own}) != {None}:
                    nearest = values
                elif len(nearest) == 1:
                    for visit in own:
                        visit.values[name] = str(*nearest)


def _trends_of(visits: Sequence[_Visit], label: str) -> Iterator[Trend]:
    """Yield one for each number that was ever ranked, or else one that shows the case's failures."""
    times = [visit.last["measured"][:19].replace("T", " ") for visit in visits]
    numbers = dict.fromkeys(key for visit in visits for key in visit.numbers)
    for key in numbers or [(visits[-1].last["metric"], "")]:
        rows = [visit.numbers.get(key) for visit in visits]
        given = [row for row in rows if row] or [visits[-1].last]
        better = next((row["better"] for row in given[::-1] if row["better"]), "")
        if not better or (key[0] == WALL_TIME and not given[-1]["better"]):  # it has given way to a metric
            continue
        is_higher = better == "higher"
        for unit in _distinct([row["unit"] for row in given]):
            marks: list[Mark] = []
            has_begun = False
            for time, visit, row in zip(times, visits, rows, strict=True):
                mark = _mark_of(time, visit, row, unit)
                has_begun = has_begun or mark.median is not None
                if has_begun or visit.status != "passed":
                    marks.append(mark)
            if len(marks) > 1:
                metric = MetricNotes(
                    key[0], unit, higher_is_better=is_higher, is_speed=units.is_speed(unit, is_higher)
                )
                yield Trend(visits[-1].values, label, metric, marks, is_by_commit=False, place=key[1] or None)


def _distinct(used: Sequence[str]) -> list[str]:
    """Of units that convert into each other, keep the latest."""
    kept: list[str] = []
    for unit in dict.fromkeys(used[::-1]):
        if not any(units.factor(unit, other) for other in kept):
            kept.append(unit)
    return kept


def _mark_of(time: str, visit: _Visit, row: _Row | None, unit: str) -> Mark:
    commit, status = visit.last["commit"], visit.status
    if row is None:
        return Mark(time, None, note=commit, status=LOST if status == "passed" else status)
    if (factor := units.factor(row["unit"], unit)) is None:
        return Mark(time, None, note=commit, status=f'in "{row["unit"]}" and not in "{unit}"')
    interval = None if None in (row["low"], row["high"]) else (row["low"] * factor, row["high"] * factor)
    median = units.scaled(row["median"], factor)
    return Mark(time, median, int(row["n"] or 1), interval, commit, row["conditions"], status)
