"""`perfstudy compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from perfstudy.cli.parameters import AsJson, Threshold, fraction_of


def compare(
    first: Annotated[Path, typer.Argument(metavar="A", help="A study's output folder, or a copy of one.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="The one to judge against A.")],
    threshold: Threshold = "2%",
    fail: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression", help="Exit with 1 if there is one, or too few repeats to clear one."
        ),
    ] = False,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="The metric that can regress, or all. Default: the first.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Compare two studies' results case by case, with confidence intervals."""
    from perfstudy import exits
    from perfstudy.analysis.compare.output_folders import ALL, OutputTables, compare_folders
    from perfstudy.analysis.context import Context
    from perfstudy.formatting import printable
    from perfstudy.report import comparison_text, sheets
    from perfstudy.spec.errors import InputError, Where, suggestion

    fraction = fraction_of(threshold)
    old, new = (OutputTables(sheets.read_all(side), Context.read(side)) for side in (first, second))
    known = {ALL, *(each.name for side in (old, new) for own in side.metrics.values() for each in own)}
    if metric and metric not in known:
        raise InputError(
            f'{second} has no metric "{metric}". {suggestion(metric, known)}', Where(option="--metric")
        )
    found = compare_folders(old, new, fraction, metric)
    numbers = [change for change in found.numbers.changes if change.metric.name]
    has_it = any(change.metric.name == metric and change.verdict != "new" for change in numbers)
    if numbers and metric not in ("", ALL) and not has_it:
        raise InputError(f"no case has {metric} on both sides. Name another.", Where(option="--metric"))
    if not found.numbers.changes and not found.moves and (found.numbers.only_old or found.numbers.only_new):
        raise InputError(f"{first} and {second} have no case in common. Give two results of one study.")
    if as_json:
        print(json.dumps(comparison_text.compare_json(found), indent=1))
    else:
        print(printable("\n".join([f"A: {first}", f"B: {second}", *comparison_text.compare_lines(found)])))
    if fail and (found.numbers.regressions or found.numbers.suspects):
        raise typer.Exit(exits.NOT_PASSED)
