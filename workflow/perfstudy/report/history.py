"""history.csv: the summary of each campaign that ran something. It is only ever added to."""

import json
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from perfstudy.plan import review
from perfstudy.results.outcomes import Results
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import OPEN, WALL_TIME
from perfstudy.spec.selector import selects
from perfstudy.store import conditions, files
from perfstudy.store.conditions import Conditions

if TYPE_CHECKING:
    from perfstudy.analysis.trends import Trend

FILE = "history.csv"
COLUMNS = "metric unit n median low high better campaign measured commit conditions"


def extend(results: Results, has_run: bool) -> None:
    """Add the results unless they are all there. Those of a killed campaign are added by the next."""
    file, newest = results.folder / FILE, max((run.started for run in results.runs if run.pooled), default=0)
    is_open = any(run.is_open and (run.rules.repeats or run.rules.search) for run in results.runs)
    if not newest or is_open or (not has_run and file.exists() and file.stat().st_mtime > newest):
        return

    import pandas as pd

    from perfstudy.analysis.cases import cases_of
    from perfstudy.report import sheets

    rows, now = [], _stamp(time.time())
    for case in (case for case in cases_of(results.runs) if case.correct and case.status not in OPEN):
        last = max((run for run in case.plain if run.pooled), key=lambda run: run.started)
        assert last.outcome.attempt
        origin = (
            now,
            _stamp(last.started),
            last.outcome.attempt.record["commit"],
            json.dumps(case.conditions, ensure_ascii=False),
        )
        variables = {
            f"{name}.variable" if name in COLUMNS.split() else name: v for name, v in case.identity.items()
        }
        for metric in map(str, [*case.rules.metrics, WALL_TIME]):
            if sample := case.sample(metric):
                way = ("higher" if case.rules.higher_is_better(metric) else "lower") * (
                    metric in (case.merit, *case.rules.judged)
                )
                cells = (
                    metric,
                    case.rules.unit(metric),
                    sample.n,
                    sample.median,
                    *(sample.interval or (None, None)),
                    way,
                    *origin,
                )
                rows.append(variables | dict(zip(COLUMNS.split(), cells, strict=True)))
    earlier = (
        sheets.read(file, COLUMNS)
        if file.exists() and file.stat().st_size
        else pd.DataFrame(columns=COLUMNS.split())
    )
    if not {row["measured"] for row in rows} <= set(earlier["measured"]):
        table = pd.concat(
            [part.astype(object) for part in (earlier, pd.DataFrame(rows)) if len(part)], ignore_index=True
        )
        order = [*(name for name in table if name not in COLUMNS.split()), *COLUMNS.split()]
        files.write(file, sheets.as_csv(table[order].astype(dict.fromkeys(["median", "low", "high"], float))))


def trends_in(folder: Path, only: Selector | None = None) -> list["Trend"]:
    from perfstudy.analysis import trends
    from perfstudy.report import sheets

    if not (folder / FILE).exists() or not (folder / FILE).stat().st_size:
        return []
    table = sheets.read(folder / FILE, COLUMNS)
    if only:
        review.refuse_unknown("this", only, set(table.columns))
        table = table.loc[
            [selects(only, {str(k): str(v) for k, v in row.items()}) for row in table.to_dict("records")]
        ]
    if table["campaign"].nunique() < 2:
        return []
    return list(
        trends.over_time(table, {text: _conditions_in(text) for text in table["conditions"].unique()})
    )


def _conditions_in(text: str) -> Conditions:
    with suppress(ValueError, TypeError):  # a spreadsheet cuts long cells
        return {
            key: value
            for key, value in dict(json.loads(text)).items()
            if isinstance(value, str) and conditions.is_known(key)
        }
    return {}


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
