"""history.csv: the summary of each campaign that ran something. It is only ever added to."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from perfstudy.plan import review
from perfstudy.report import history_file
from perfstudy.report.history_file import COLUMNS, VARIABLE, History, Row
from perfstudy.results.outcomes import Results
from perfstudy.spec.errors import InputError
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import OPEN
from perfstudy.spec.selector import selects
from perfstudy.store import conditions
from perfstudy.store.conditions import Conditions

if TYPE_CHECKING:
    from perfstudy.analysis.trends import Trend

FILE = "history.csv"


def extend(results: Results, has_run: bool) -> None:
    """Add the results unless they are all there. Those of a killed campaign are added by the next."""
    file, newest = results.folder / FILE, max((run.started for run in results.runs if run.pooled), default=0)
    is_open = any(run.is_open and (run.rules.repeats or run.rules.search) for run in results.runs)
    if not newest or is_open:
        return
    if _is_empty(file):
        if rows := list(_rows(results)):
            history_file.create(file, rows)
        return
    if not has_run and _stamp(newest).encode() in file.read_bytes():
        return
    try:
        earlier, rows = History.read(file), list(_rows(results))
        if not {row["measured"] for row in rows} <= {row["measured"] for row in earlier.rows()}:
            earlier.append(rows)
    except (InputError, PermissionError) as problem:
        print(f"Warning: {problem} The same command then adds these results to it.", file=sys.stderr)


def _rows(results: Results) -> Iterator[Row]:
    from perfstudy.analysis.case_results import cases_of

    now = _stamp(time.time())
    for case in (case for case in cases_of(results) if case.merit.correct and case.status not in OPEN):
        last = max((run for run in case.plain if run.pooled), key=lambda run: run.started)
        assert last.outcome.attempt
        shared = {name + VARIABLE: value for name, value in case.values.items()} | {
            "campaign": now,
            "measured": _stamp(last.started),
            "commit": last.outcome.attempt.record["commit"],
            "conditions": json.dumps(case.conditions, ensure_ascii=False),
        }
        for metric in case.metrics:
            if sample := case.estimate(metric).passed:
                better = metric.better if metric.states_better or metric == case.merit.metric else ""
                yield {**shared, "metric": metric.name, "unit": metric.unit, **sample.cells, "better": better}


def trends_in(folder: Path, only: Selector | None = None) -> list["Trend"]:
    if _is_empty(folder / FILE):
        return []
    history = History.read(folder / FILE)
    variables = {name: _shown(name) for name in history.names if name.endswith(VARIABLE)}
    rows = [{variables.get(name, name): cell for name, cell in row.items()} for row in history.rows()]
    if only:
        review.refuse_unknown("this", only, {*variables.values(), *COLUMNS})
        rows = [row for row in rows if selects(only, {name: str(cell) for name, cell in row.items()})]
    if len({row["campaign"] for row in rows}) < 2:
        return []

    from perfstudy.analysis.trends import over_time

    meanings = {text: _conditions_in(str(text)) for text in {row["conditions"] for row in rows}}
    return list(
        over_time([{**row, "conditions": meanings[row["conditions"]]} for row in rows], [*variables.values()])
    )


def readable_trends(folder: Path) -> list["Trend"]:
    """A history that cannot be read must not cost a campaign its report. `extend` has warned of it."""
    with suppress(InputError):
        return trends_in(folder)
    return []


def _is_empty(file: Path) -> bool:
    return not file.exists() or not file.stat().st_size


def _shown(variable: str) -> str:
    name = variable.removesuffix(VARIABLE)
    return variable if name in COLUMNS else name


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
