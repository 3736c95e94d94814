"""The tables of a study. Their columns are listed in docs/results.md."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

import pandas as pd

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.statistics import Sample
from perfstudy.results.numbers import place_text
from perfstudy.results.outcomes import Outcome, rows_of

Cells = dict[str, object]  # one row by column; no variable may be named like a column
Rows = Iterator[tuple[object, ...]]

COLUMNS = {
    "builds": "tool status reason seconds commit compiler folder",
    "runs": "tool repeat status reason wall_time {metrics} started host job_id folder in_median",
    "summary": "metric unit n median low high reference speedup efficiency",
    "hotspots": "tool kind name seconds max_seconds share calls",
    "counters": "tool region name value unit",
    "series": "metric unit by at n median low high",
    "points": "metric at repeat value",
}
SERIES_TABLES = ("series", "points")  # the first release wrote neither


def tables_of(analysis: Analysis) -> dict[str, pd.DataFrame]:
    runs, builds = analysis.results.runs, analysis.results.builds
    named = [*(run.key.values for run in runs if run.repeat == 1), *(build.key.values for build in builds)]
    leading = dict.fromkeys(["machine", "application", *(n for names in named for n in names if n != "tool")])
    # One application's metric may be named like another's variable.
    every_rules = {id(run.rules): run.rules for run in runs}.values()
    singles = (str(name) for rules in every_rules for name in rules.metrics if rules.is_single(name))
    headings = {name: f"{name}.metric" if name in leading else name for name in singles}
    rows: dict[str, list[Cells] | pd.DataFrame] = {
        "builds": [
            {**b.key.values, "tool": b.key.tool, "seconds": b.seconds, **_ending(b.outcome)} for b in builds
        ],
        "runs": [
            {
                **run.key.values,
                "tool": run.key.tool,
                "repeat": run.repeat,
                "in_median": int(run.pooled),
                **_ending(run.outcome),
            }
            | {headings.get(name, name): own[None] for name, own in run.readings.items() if None in own}
            for run in runs
        ],
        "summary": list(_summary(analysis)),
        "hotspots": _by_profile(analysis, "hotspots", _hotspots),
        "counters": _by_profile(analysis, "counters", _counters),
    }
    metrics = " ".join(headings.values())
    tables = {
        name: pd.DataFrame(rows[name]).reindex(columns=[*leading, *columns.format(metrics=metrics).split()])
        for name, columns in COLUMNS.items()
        if name in rows
    }
    for name, rows_for in zip(SERIES_TABLES, (_series, _points), strict=True):
        tables[name] = _by_case(analysis, name, rows_for, list(leading))
    tables["hotspots"]["calls"] = tables["hotspots"]["calls"].astype("float").round().astype("Int64")
    return tables


def timestamp(seconds: float | None) -> str:
    try:
        return "" if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (OverflowError, OSError, ValueError):  # a damaged record
        return ""


def _ending(outcome: Outcome) -> Cells:
    cells: Cells = {"status": outcome.status, "reason": outcome.reason}
    if attempt := outcome.attempt:
        cells |= {key: attempt.record[key] for key in ("commit", "compiler", "host", "job_id")}
        cells["started"] = timestamp(attempt.record.number("started"))
        cells["folder"] = "/".join(attempt.folder.parts[-4:])  # relative to results/, which may be moved
    return cells


def _summary(analysis: Analysis) -> Iterator[Cells]:
    for case in analysis.cases:
        for estimate in map(case.estimate, case.metrics):
            if sample := estimate.passed:
                pair, metric = analysis.with_baseline(estimate), estimate.metric
                ratios = (pair.speedup, pair.efficiency) if pair else (None, None)
                reference = estimate.targets[-1] if estimate.targets else None
                against = (reference, *(ratio and ratio.value for ratio in ratios))
                cells = (metric.name, metric.unit, *_figures(sample), *against)
                yield {**case.values, **dict(zip(COLUMNS["summary"].split(), cells, strict=True))}


def _figures(sample: Sample) -> tuple[float | None, ...]:
    return sample.n, sample.median, *(sample.interval or (None, None))


def _by_profile(analysis: Analysis, table: str, rows_for: Callable[[Profiled], Rows]) -> pd.DataFrame:
    """Join each profile's rows to its identity. The rows are tuples, since there can be millions."""
    rows = [(index, *row) for index, profile in enumerate(analysis.profiles) for row in rows_for(profile)]
    frame = pd.DataFrame(rows, columns=["profile", *COLUMNS[table].split()[1:]]).set_index("profile")
    return frame.join(pd.DataFrame([p.run.key.values for p in analysis.profiles])).reset_index(drop=True)


def _by_case(
    analysis: Analysis, table: str, rows_for: Callable[[CaseResult], Rows], leading: list[str]
) -> pd.DataFrame:
    cases, columns = [case for case in analysis.cases if case.series], COLUMNS[table].split()
    rows = [(index, *row) for index, case in enumerate(cases) for row in rows_for(case)]
    variables = pd.DataFrame([case.values for case in cases]).reindex(columns=leading)
    variables = variables.rename(columns={name: f"{name}.variable" for name in columns})  # such as `by`
    frame = pd.DataFrame(rows, columns=["", *columns]).set_index("").join(variables)
    return frame[[*variables.columns, *columns]].reset_index(drop=True)


def _series(case: CaseResult) -> Rows:
    for metric, points in case.series.items():
        for at, point in points.items():
            yield metric.name, metric.unit, metric.by, place_text(at), *_figures(point.result)


def _points(case: CaseResult) -> Rows:
    for row in rows_of(case.plain):
        if row.in_median and row.place is not None:
            yield row.metric.name, place_text(row.place), row.repeat, row.value


def _hotspots(profile: Profiled) -> Rows:
    for region, share in profile.hotspots:
        yield region.kind, region.name, region.seconds, region.max_seconds, share, region.calls


def _counters(profile: Profiled) -> Rows:
    for number, overhead in enumerate(profile.overheads, 1):
        yield f"pass {number}" if number > 1 else "", "overhead", overhead, ""
    yield from ((each.region, each.name, each.value, each.unit) for each in profile.counters)
