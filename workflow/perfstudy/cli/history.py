"""`perfstudy history`."""

import json
from typing import TYPE_CHECKING

from perfstudy.cli.options import RESULTS, AsJson, Machines, Only, ResultsFolder, Settings, StudyName

if TYPE_CHECKING:
    from perfstudy.analysis.trends import Shift, Trend

_MOST_TRENDS, _MOST_MARKS = 40, 30
_LEVELS = "▁▂▃▄▅▆▇█"


def history(
    study: StudyName,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Show the study's results over time, and where they changed."""
    from perfstudy.analysis.findings.side_by_side import step
    from perfstudy.formatting import counted, printable, table
    from perfstudy.report import history as stored
    from perfstudy.report.wording import text_of
    from perfstudy.results.loading import machine_names, output_folder
    from perfstudy.spec.errors import InputError, Where
    from perfstudy.spec.request import Request
    from perfstudy.spec.settings import only as selector_of
    from perfstudy.spec.tree import Text

    folder = output_folder(Request(study, results=results, settings=settings or ()))
    if not (folder / stored.FILE).exists():
        raise InputError(
            f"there is no history yet. `perfstudy run {study}` starts it.", Where(folder / stored.FILE)
        )
    selector = selector_of(only or ())
    if machines:
        selector[Text("machine")] = [*map(Text, machine_names(machines))]
    trends = sorted(stored.trends_in(folder, selector), key=lambda trend: not trend.shifts)
    shifts = [shift for trend in trends for shift in trend.shifts]
    if as_json:
        print(json.dumps({"changes": [*map(_as_json, shifts)]}, indent=1))
    elif not trends:
        print(f"No case has been measured twice. `perfstudy run {study} --rerun all` does that.")
    else:
        header = ["case", "metric", "first", "last", "unit", "trend"]
        print(printable(table(header, [*map(_row, trends[:_MOST_TRENDS])], right=["first", "last"])))
        if trends[_MOST_TRENDS:]:
            print(f"and {len(trends) - _MOST_TRENDS:,} more; --only narrows this list")
        print("", *(text_of(step(shift)) for shift in shifts), f"{counted(len(shifts), 'change')}.", sep="\n")


def _row(trend: "Trend") -> list[str]:
    from perfstudy.formatting import number

    values = [mark.median for mark in trend.marks[-_MOST_MARKS:]]
    top = max(map(abs, values)) or 1  # from zero, so that noise looks small
    bars = "".join(_LEVELS[round(7 * abs(value) / top)] for value in values)
    ends = number(trend.marks[0].median), number(values[-1])
    return [trend.label, trend.metric.name, *ends, trend.metric.unit, bars]


def _as_json(shift: "Shift") -> dict[str, object]:
    return {
        "case": shift.trend.label,
        "metric": shift.trend.metric.name,
        "measured": shift.mark.name,
        "commit": shift.mark.note,
        "before": shift.before,
        "after": shift.after,
        "ratio": shift.after / shift.before,
        "worse": shift.is_worse,
        "conditions": shift.new_conditions,
    }
