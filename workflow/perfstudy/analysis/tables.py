"""The five tables of a study. Their columns are listed in docs/results.md."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

import pandas as pd

from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.study import Analysis
from perfstudy.results.outcomes import Outcome, RunResult
from perfstudy.spec.judging import WALL_TIME
from perfstudy.store.record import Record

Row = tuple[Mapping[str, str], Sequence[object]]  # the machine, application and variables; the further cells

COLUMNS = {
    "builds": "tool status reason seconds commit compiler folder",
    "runs": "tool repeat status reason wall_time {metrics} started host job_id folder",
    "summary": "metric unit n median low high reference speedup efficiency",
    "hotspots": "tool kind name seconds max_seconds share calls",
    "counters": "tool region name value unit",
}
_NO_RECORD = Record({})


def tables_of(analysis: Analysis) -> dict[str, pd.DataFrame]:
    runs, builds = analysis.results.runs, analysis.results.builds
    places = [*(_place(run) for run in runs if run.repeat == 1), *(build.variables for build in builds)]
    leading = list(dict.fromkeys(["machine", "application", *(name for place in places for name in place)]))
    rules = {id(run.rules): run.rules for run in runs}.values()
    metrics = list(dict.fromkeys(str(name) for entry in rules for name in entry.metrics))
    # One application's metric may be named like another's variable.
    headings = " ".join(f"{name}.metric" if name in leading else name for name in metrics)
    rows = {
        "builds": _builds(analysis),
        "runs": _runs(analysis, metrics),
        "summary": _summary(analysis),
        "hotspots": _hotspots(analysis.profiles),
        "counters": _counters(analysis.profiles),
    }
    tables = {
        name: _table(leading, COLUMNS[name].format(metrics=headings).split(), rows[name]) for name in COLUMNS
    }
    tables["hotspots"]["calls"] = tables["hotspots"]["calls"].astype("float").round().astype("Int64")
    return tables


def timestamp(seconds: float | None) -> str:
    try:
        return "" if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (OverflowError, OSError, ValueError):  # a damaged record
        return ""


def _table(leading: list[str], further: list[str], rows: Iterable[Row]) -> pd.DataFrame:
    cells = [(*map(place.get, leading), *rest) for place, rest in rows]
    return pd.DataFrame(cells, columns=[*leading, *further])


def _place(run: RunResult) -> dict[str, str]:
    series = run.entry
    where = {"machine": run.manifest.machine, "application": series.application}
    return {**where, **series.variables, **series.tool_variables}


def _evidence(outcome: Outcome) -> tuple[Record, str]:
    """The step's record, and its folder from the results folder down, so that it holds after a move."""
    attempt = outcome.attempt
    return (attempt.record, "/".join(attempt.folder.parts[-4:])) if attempt else (_NO_RECORD, "")


def _builds(analysis: Analysis) -> Iterator[Row]:
    for build in analysis.results.builds:
        outcome, (record, folder) = build.outcome, _evidence(build.outcome)
        place = {"machine": build.machine, "application": build.application, **build.variables}
        made = (build.seconds, record["commit"], record["compiler"], folder)
        yield place, (build.tool, outcome.status, outcome.reason, *made)


def _runs(analysis: Analysis, metrics: list[str]) -> Iterator[Row]:
    for run in analysis.results.runs:
        record, folder = _evidence(run.outcome)
        figures = map(run.metrics.get, [WALL_TIME, *metrics])
        origin = (timestamp(record.number("started")), record["host"], record["job_id"], folder)
        yield _place(run), (run.entry.tool, run.repeat, run.status, run.outcome.reason, *figures, *origin)


def _summary(analysis: Analysis) -> Iterator[Row]:
    for case in analysis.cases:
        sibling = analysis.siblings.get(case)
        references = {entry.metric: entry.reference.value for entry in analysis.references.get(case, ())}
        for metric in map(str, [*case.rules.metrics, WALL_TIME]):
            if sample := case.sample(metric):
                ratios = (sibling.speedup(metric), sibling.efficiency(metric)) if sibling else (None, None)
                estimate = (sample.n, sample.median, *(sample.interval or (None, None)))
                against = (references.get(metric), *(ratio and ratio.value for ratio in ratios))
                yield case.place, (metric, case.rules.unit(metric), *estimate, *against)


def _hotspots(profiles: Iterable[Profiled]) -> Iterator[Row]:
    for profile in profiles:
        place, tool = _place(profile.run), profile.run.entry.tool
        for spot, share in profile.hotspots:
            yield place, (tool, spot.kind, spot.name, spot.seconds, spot.max_seconds, share, spot.calls)


def _counters(profiles: Iterable[Profiled]) -> Iterator[Row]:
    for profile in profiles:
        place, tool = _place(profile.run), profile.run.entry.tool
        for number, overhead in enumerate(profile.overheads, 1):
            yield place, (tool, f"pass {number}" if number > 1 else "", "overhead", overhead, "")
        for counter in profile.counters:
            yield place, (tool, counter.region, counter.name, counter.value, counter.unit)
