"""The trends in a study's history, which go on while its variables and units change."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from perfstudy.analysis.trends import LOST, Mark, Trend
from perfstudy.grouping import gathered, grouped, varying
from perfstudy.labels import Labels
from perfstudy.results.past import PastResult, Values
from perfstudy.spec import units
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.rules import MetricNotes
from perfstudy.store.conditions import Conditions


class _Visit(NamedTuple):
    """One measuring of one case."""

    time: str
    last: PastResult  # for what all its rows share
    conditions: Conditions
    numbers: Mapping[tuple[str, str], PastResult]  # by metric and place


def over_time(
    results: Sequence[PastResult], variables: Sequence[str], conditions_in: Callable[[str], Conditions]
) -> Iterator[Trend]:
    by_visit = grouped(results, attrgetter("campaign", "case", "measured"))
    by_campaign = gathered((campaign, case) for campaign, case, _ in by_visit)
    filled = _with_all_variables(dict(sorted(by_campaign.items())))
    cases: dict[Values, dict[str, _Visit]] = {}
    for (campaign, case, measured), own in by_visit.items():
        numbers = {(row.metric, row.at): row for row in own if row.median is not None}
        visit = _Visit(measured[:19].replace("T", " "), own[-1], conditions_in(own[-1].conditions), numbers)
        # A campaign that did not run a case again adds no new point for it.
        cases.setdefault(filled.get((campaign, case), case), {})[measured] = visit
    ordered = {case: dict(sorted(case, key=lambda pair: variables.index(pair[0]))) for case in cases}
    labels, names = Labels(ordered.values()), varying(ordered.values())
    for case, visits in cases.items():
        if len(visits) > 1:
            values = ordered[case]
            telling = {name: values[name] for name in names if values.get(name)}
            label = labels.values(telling) or values.get("application", "")
            trends = _trends_of(values, label, [visits[time] for time in sorted(visits)])
            yield from (replace(trend, telling=telling) for trend in trends)


def _with_all_variables(campaigns: Mapping[str, Sequence[Values]]) -> dict[tuple[str, Values], Values]:
    """Give a variable that came or went with one value that value in the campaigns without it."""
    distinct = {case: dict(case) for cases in campaigns.values() for case in cases}
    filled: dict[tuple[str, Values], dict[str, str]] = {}
    homes = (((values.get("machine"), values.get("application")), case) for case, values in distinct.items())
    for alike in gathered(homes).values():
        members = set(alike)
        for name in dict.fromkeys(name for case in alike for name, _ in case):
            if all(name in distinct[case] for case in alike):
                continue
            present = {time: [case for case in cases if case in members] for time, cases in campaigns.items()}
            values = {time: {distinct[c].get(name) for c in own} for time, own in present.items() if own}
            for time, value in _nearest_values(values).items():
                for case in present[time]:
                    filled.setdefault((time, case), dict(case))[name] = value
    return {key: frozenset(values.items()) for key, values in filled.items()}


def _nearest_values(values: Mapping[str, set[str | None]]) -> dict[str, str]:
    """For each campaign without a value, take that of the next one with values, or else of the one before."""
    found = {}
    for times in (list(values), list(values)[::-1]):
        nearest: set[str | None] = set()
        for time in times:
            if values[time] != {None}:
                nearest = values[time]
            elif len(nearest) == 1:
                found[time] = str(*nearest)
    return found


def _trends_of(values: Mapping[str, str], label: str, visits: Sequence[_Visit]) -> Iterator[Trend]:
    """Yield one for each number that was ever ranked, or else one that shows the case's failures."""
    numbers = dict.fromkeys(key for visit in visits for key in visit.numbers)
    for name, at in numbers or [(visits[-1].last.metric, "")]:
        rows = [visit.numbers.get((name, at)) for visit in visits]
        given = [row for row in rows if row] or [visits[-1].last]
        better = next((row.better for row in reversed(given) if row.better), "")
        if not better or (name == WALL_TIME and not given[-1].better):  # it has given way to a metric
            continue
        is_higher = better == "higher"
        for unit in _distinct([row.unit for row in given]):
            marks = [_mark_of(visit, row, unit) for visit, row in zip(visits, rows, strict=True)]
            # Before its first value a number is not missing, but its case may have failed.
            first = next((index for index, mark in enumerate(marks) if mark.median is not None), 0)
            marks[:first] = [marks[index] for index in range(first) if visits[index].last.status != "passed"]
            if len(marks) > 1:
                is_speed = units.is_speed(unit, is_higher)
                metric = MetricNotes(name, unit, higher_is_better=is_higher, is_speed=is_speed)
                yield Trend(values, label, metric, marks, is_by_commit=False, place=at or None)


def _distinct(used: Sequence[str]) -> list[str]:
    """Of units that convert into each other, keep the latest."""
    kept: list[str] = []
    for unit in dict.fromkeys(reversed(used)):
        if not any(units.factor(unit, other) for other in kept):
            kept.append(unit)
    return kept


def _mark_of(visit: _Visit, row: PastResult | None, unit: str) -> Mark:
    commit, status = visit.last.commit, visit.last.status
    if row is None or row.median is None:
        return Mark(visit.time, None, note=commit, status=LOST if status == "passed" else status)
    if (factor := units.factor(row.unit, unit)) is None:
        return Mark(visit.time, None, note=commit, status=f"{_in(row.unit)} and not {_in(unit)}")
    interval = None if row.low is None or row.high is None else (row.low * factor, row.high * factor)
    median = units.scaled(row.median, factor)
    return Mark(visit.time, median, int(row.n or 1), interval, commit, visit.conditions, status)


def _in(unit: str) -> str:
    return f'in "{unit}"' if unit else "without a unit"
