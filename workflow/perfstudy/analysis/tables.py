"""The tables of a study. Their columns are listed in docs/results.md."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

import pandas as pd

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.profiled import Profiled
from perfstudy.results.numbers import place_text
from perfstudy.results.outcomes import BuildResult, Outcome, RunResult, rows_of
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME

Cells = tuple[object, ...]  # a row after its case's columns. It is no mapping, since there can be millions

COLUMNS = {
    "builds": "tool status reason seconds commit compiler folder",
    "runs": "tool repeat status reason wall_time {metrics} started host job_id folder in_median",
    "summary": "metric unit n median low high reference speedup efficiency",
    "hotspots": "tool kind name seconds max_seconds share calls",
    "counters": "tool region name value unit",
    "loops": "tool function file line seconds share vector_bits remark",
    "series": "metric unit by at n median low high status",
    "points": "metric at repeat value status",
    "predictions": "metric unit predicted low high node_hours",
}
# `perfstudy.load` leaves these out unless they have rows.
OPTIONAL_TABLES = ("series", "points", "loops", "predictions")


def tables_of(analysis: Analysis) -> dict[str, pd.DataFrame]:
    runs, builds, cases = analysis.results.runs, analysis.results.builds, analysis.cases
    keys = dict.fromkeys([*(run.key for run in runs), *(build.key for build in builds)])
    named = (name for key in keys for name in key.values if name != "tool")
    leading = list(dict.fromkeys(["machine", "application", *named]))
    every_rules = {id(run.rules): run.rules for run in runs}.values()
    singles = dict.fromkeys(
        str(name) for rules in every_rules for name in rules.metrics if rules.is_single(name)
    )
    parts: dict[str, Iterable[tuple[CaseKey, Iterable[Cells]]]] = {
        "builds": ((build.key, [_build(build)]) for build in builds),
        "runs": ((run.key, [_run(run, singles)]) for run in runs),
        "summary": ((case.key, _summary(analysis, case)) for case in cases),
        "hotspots": ((each.run.key, _hotspots(each)) for each in analysis.profiles),
        "counters": ((each.run.key, _counters(each)) for each in analysis.profiles),
        "loops": ((each.run.key, _loops(each)) for each in analysis.profiles),
        "series": ((case.key, _series(case)) for case in cases),
        "points": ((case.key, _points(case)) for case in cases if any(metric.by for metric in case.metrics)),
        "predictions": _predictions(analysis),
    }
    # One application's metric may be named like another's variable.
    metrics = " ".join(f"{name}.metric" if name in leading else name for name in singles)
    tables = {
        name: _table(leading, COLUMNS[name].format(metrics=metrics).split(), parts[name]) for name in parts
    }
    if any(manifest.adopted for manifest in analysis.results.manifests):
        tables["runs"]["log"] = [run.adopted for run in runs]
    tables["hotspots"]["calls"] = tables["hotspots"]["calls"].astype("float").round().astype("Int64")
    tables["loops"] = tables["loops"].astype({"line": "Int64", "vector_bits": "Int64"})
    return tables


def timestamp(seconds: float | None) -> str:
    try:
        return "" if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (OverflowError, OSError, ValueError):  # a damaged record
        return ""


def _table(
    leading: Sequence[str], columns: Sequence[str], parts: Iterable[tuple[CaseKey, Iterable[Cells]]]
) -> pd.DataFrame:
    """Put each case's values in front of its rows."""
    rows: list[Cells] = []
    for key, own in parts:
        values = tuple(map(key.values.get, leading))
        rows += (values + cells for cells in own)
    variables = (f"{name}.variable" if name in columns else name for name in leading)  # such as `by`
    return pd.DataFrame(rows, columns=[*variables, *columns])


def _noted(outcome: Outcome) -> Mapping[str, str]:
    """Return what its record says, and its folder relative to results/, which may be moved."""
    if not (attempt := outcome.attempt):
        return {}
    started, folder = timestamp(attempt.record.number("started")), "/".join(attempt.folder.parts[-4:])
    return {**attempt.record.notes, "started": started, "folder": folder}


def _build(build: BuildResult) -> Cells:
    noted = map(_noted(build.outcome).get, ("commit", "compiler", "folder"))
    return build.key.tool, build.outcome.status, build.outcome.reason, build.seconds, *noted


def _run(run: RunResult, metrics: Iterable[str]) -> Cells:
    numbers = map(run.value, (WALL_TIME, *metrics))
    noted = map(_noted(run.outcome).get, ("started", "host", "job_id", "folder"))
    return run.key.tool, run.repeat, run.status, run.outcome.reason, *numbers, *noted, int(run.pooled)


def _summary(analysis: Analysis, case: CaseResult) -> Iterator[Cells]:
    for estimate in (case.estimate(metric) for metric in case.metrics if metric.is_single):
        if sample := estimate.passed:
            pair, metric = analysis.with_baseline(estimate), estimate.metric
            ratios = (pair.speedup, pair.efficiency) if pair else (None, None)
            reference = estimate.targets[-1] if estimate.targets else None
            gains = (ratio.value if ratio else None for ratio in ratios)
            yield metric.name, metric.unit, *sample.cells.values(), reference, *gains


def _series(case: CaseResult) -> Iterator[Cells]:
    status = "wrong" if case.has_wrong_run else "passed"
    for metric, points in case.measured_series.items():
        for at, point in points.items():
            yield metric.name, metric.unit, metric.by, place_text(at), *point.result.cells.values(), status


def _points(case: CaseResult) -> Iterator[Cells]:
    for row in rows_of(case.plain):
        if row.place is not None and (row.in_median or row.status in ("wrong", "unreadable")):
            yield row.metric.name, place_text(row.place), row.repeat, row.value, row.status


def _predictions(analysis: Analysis) -> Iterator[tuple[CaseKey, list[Cells]]]:
    for curve in analysis.predicted_curves:
        for each in curve.predictions:
            numbers = each.value, each.low, each.high, each.node_hours
            yield each.key, [(curve.metric.name, curve.metric.unit, *numbers)]


def _hotspots(profile: Profiled) -> Iterator[Cells]:
    for region, share in profile.hotspots:
        numbers = region.seconds, region.max_seconds, share, region.calls
        yield profile.run.key.tool, region.kind, region.name, *numbers


def _counters(profile: Profiled) -> Iterator[Cells]:
    tool = profile.run.key.tool
    for number, overhead in enumerate(profile.overheads, 1):
        yield tool, f"pass {number}" if number > 1 else "", "overhead", overhead, ""
    yield from ((tool, each.region, each.name, each.value, each.unit) for each in profile.counters)


def _loops(profile: Profiled) -> Iterator[Cells]:
    for each in profile.loops:
        numbers = each.line, each.loop.seconds, each.share, each.loop.vector_bits
        yield profile.run.key.tool, each.function, each.file, *numbers, each.remark
