"""history.csv: the summary of each campaign that ran something. It is only ever added to."""

import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from perfstudy.plan import crosscheck
from perfstudy.report import history_file
from perfstudy.report.history_file import COLUMNS, VARIABLE, History, Row
from perfstudy.results.numbers import place_text
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.results.past import PastResult
from perfstudy.spec.errors import InputError
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import OPEN
from perfstudy.spec.selector import selects
from perfstudy.store import conditions
from perfstudy.store.conditions import Conditions

if TYPE_CHECKING:
    from perfstudy.analysis.case_results import CaseResult
    from perfstudy.analysis.trends import Trend

FILE = "history.csv"


def extend(results: Results, has_run: bool) -> None:
    """Add the results unless they are all there. Those of a killed campaign are added by the next."""
    file, ended = results.folder / FILE, [run for run in results.runs if run.plain and not run.is_open]
    is_open = any(run.is_open and (run.rules.repeats or run.rules.search) for run in results.runs)
    if not ended or is_open:
        return
    if _is_empty(file):
        if rows := list(_rows(results)):
            history_file.create(file, rows)
        return
    if not has_run and _is_up_to_date(file.read_bytes(), ended):
        return
    try:
        earlier, rows = History.read(file), list(_rows(results))
        known = {(each.measured, each.status) for each in earlier.results()}
        if any((row["measured"], row["status"]) not in known for row in rows):
            earlier.append(rows)
    except (InputError, PermissionError) as problem:
        print(f"Warning: {problem} The same command then adds these results to it.", file=sys.stderr)


def _is_up_to_date(history: bytes, runs: Sequence[RunResult]) -> bool:
    """Whether it has the newest run, and no status that an edited pattern could change. This is quick."""
    return _stamp(_last_start(runs)).encode() in history and not re.search(rb"wrong|unreadable", history)


def _last_start(runs: Sequence[RunResult]) -> float:
    """A blocked run has the time of the step that blocked it. If a check did, the time is now."""
    causes = (run.outcome.cause for run in runs)
    return max((cause.record.started for cause in causes if cause), default=0) or time.time()


def _rows(results: Results) -> Iterator[Row]:
    from perfstudy.analysis.case_results import cases_of

    now = _stamp(time.time())
    for case in cases_of(results):
        if not case.plain or case.status in (*OPEN, "skipped") or any(run.expected for run in case.plain):
            continue
        cause = max(case.plain, key=lambda run: run.started).outcome.cause
        shared = {name + VARIABLE: value for name, value in case.values.items()} | {
            "campaign": now,
            "measured": _stamp(_last_start(case.plain)),
            "commit": cause.record["commit"] if cause else "",
            "conditions": json.dumps(case.conditions, ensure_ascii=False),
            "at": "",
            "status": case.status,
        }
        yield from ({**shared, **cells} for cells in _numbers(case))


def _numbers(case: "CaseResult") -> Iterator[Row]:
    """A case without a correct result has one row, which is for its status."""
    merit = case.merit.metric
    if not case.merit.correct:
        yield {"metric": merit.name, "unit": merit.unit, "better": merit.better}
        return
    for metric in case.metrics:
        better = metric.better if case.is_followed_by(metric) else ""
        for place, estimate in case.followed(metric).items():
            at = "" if place is None else place_text(place)
            named = {"metric": metric.name, "unit": metric.unit}
            yield {**named, **estimate.result.cells, "better": better, "at": at}


def trends_in(folder: Path, only: Selector | None = None) -> list["Trend"]:
    if _is_empty(folder / FILE):
        return []
    history = History.read(folder / FILE)
    results = history.results()
    if only:
        crosscheck.refuse_unknown("this", only, {*history.variables, *COLUMNS})
        blank = dict.fromkeys(history.variables, "")
        results = [each for each in results if selects(only, _cells(each) | blank | dict(each.case))]
    if len({each.campaign for each in results}) < 2:
        return []

    from perfstudy.analysis.history_trends import over_time

    return list(over_time(results, history.variables, cache(_conditions_in)))


def _cells(result: PastResult) -> dict[str, str]:
    return {name: str(cell) for name, cell in result._asdict().items()}


def readable_trends(folder: Path) -> list["Trend"]:
    """A history that cannot be read must not cost a campaign its report. `extend` has warned of it."""
    with suppress(InputError):
        return trends_in(folder)
    return []


def _is_empty(file: Path) -> bool:
    return not file.exists() or not file.stat().st_size


def _conditions_in(text: str) -> Conditions:
    with suppress(ValueError, TypeError):  # a spreadsheet cuts long cells
        return {
            key: conditions.public(key, value)
            for key, value in dict(json.loads(text)).items()
            if isinstance(value, str) and conditions.is_known(key)
        }
    return {}


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
