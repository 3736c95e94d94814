"""`perfstudy history`."""

import json

from perfstudy.cli.options import RESULTS, AsJson, Machines, Only, ResultsFolder, Settings, StudyName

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
    from perfstudy.cli.text import table
    from perfstudy.formatting import counted, number, printable
    from perfstudy.report import history as stored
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
    selector |= {Text("machine"): [*map(Text, machine_names(machines))]} if machines else {}
    trends = sorted(stored.trends_in(folder, selector), key=lambda trend: not trend.shifts)
    shifts = [shift for trend in trends for shift in trend.shifts]
    if as_json:
        changes = [
            {
                "case": each.trend.label,
                "metric": each.trend.metric,
                "measured": each.mark.name,
                "commit": each.mark.note,
            }
            | {
                "before": each.before,
                "after": each.after,
                "ratio": each.after / each.before,
                "worse": each.is_worse,
            }
            | {"conditions": {key: list(pair) for key, pair in each.new_conditions.items()}}
            for each in shifts
        ]
        print(json.dumps({"changes": changes}, indent=1))
        return
    if not trends:
        print(f"No case has been measured twice. `perfstudy run {study} --rerun all` does that.")
        return
    rows = []
    for trend in trends[:_MOST_TRENDS]:
        values = [mark.median for mark in trend.marks[-_MOST_MARKS:]]
        top = max(map(abs, values)) or 1  # from zero, so that noise looks small
        bars = "".join(_LEVELS[round(7 * abs(value) / top)] for value in values)
        rows.append(
            [trend.label, trend.metric, number(trend.marks[0].median), number(values[-1]), trend.unit, bars]
        )
    print(
        printable(table(["case", "metric", "first", "last", "unit", "trend"], rows, right=["first", "last"]))
    )
    if trends[_MOST_TRENDS:]:
        print(f"and {len(trends) - _MOST_TRENDS:,} more; --only narrows this list")
    print(printable("\n".join(["", *(each.text for each in shifts), f"{counted(len(shifts), 'change')}."])))
