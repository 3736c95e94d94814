"""`perfstudy compare`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.options import AsJson, Threshold, fraction_of

if TYPE_CHECKING:
    from perfstudy.analysis.comparison import Change, Comparison

_MOVES_SHOWN = 10
_VERDICTS = {
    "worse": "REGRESSION",
    "broken": "REGRESSION: stopped passing",
    "lost": "REGRESSION: the point is gone",
    "better": "improved",
    "mended": "passes now",
    "same": "unchanged",
    "untested": "too few repeats",
    "failing": "passes in neither",
    "unfinished": "not run in both",
}


def compare(
    first: Annotated[Path, typer.Argument(metavar="A", help="A study's output folder, or a copy of one.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="The one to judge against A.")],
    threshold: Threshold = "2%",
    fail: Annotated[bool, typer.Option("--fail-on-regression", help="Exit with 1 if there is one.")] = False,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="The metric that can regress, or all. Default: the first.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Compare two studies' results case by case, with confidence intervals."""
    from perfstudy.analysis import comparison
    from perfstudy.analysis.context import Context
    from perfstudy.campaign import exits
    from perfstudy.formatting import printable
    from perfstudy.report import sheets
    from perfstudy.spec.errors import InputError, Where, suggestion
    from perfstudy.spec.judging import WALL_TIME

    fraction = fraction_of(threshold)
    before, after = (comparison.Side(sheets.read_all(side), Context.read(side)) for side in (first, second))
    known = {
        comparison.ALL,
        WALL_TIME,
        *(name for own in after.context.higher_is_better.values() for name in own),
    }
    if metric and metric not in known:
        raise InputError(
            f'{second} has no metric "{metric}". {suggestion(metric, known)}', Where(option="--metric")
        )
    found = comparison.compare(before, after, fraction, metric)
    if (
        metric
        and any(change.metric for change in found.changes)
        and not any(c.metric and c.is_gated for c in found.changes)
    ):
        raise InputError(f"no case has {metric} on both sides. Name another.", Where(option="--metric"))
    if not found.changes and not found.moves and any(found.unmatched):
        raise InputError(f"{first} and {second} have no case in common. Give two results of one study.")
    if as_json:
        print(json.dumps(_as_json(found), indent=1))
    else:
        print(printable("\n".join([f"A: {first}", f"B: {second}", *_lines(found)])))
    if fail and found.regressions:
        raise typer.Exit(exits.NOT_PASSED)


def _lines(found: "Comparison") -> Iterator[str]:
    from perfstudy.cli.changes import rows_of
    from perfstudy.cli.text import table
    from perfstudy.formatting import counted, listing, percent, period, shortened

    header = ["case", "metric", "A", "B", "change", "interval", "verdict"]
    yield f"\n{table(header, [*rows_of(found.changes, _verdict)], right=header[2:5])}"
    for side, cases in zip("AB", found.unmatched, strict=True):
        if cases:
            yield f"\nOnly in {side}: {listing(cases, most=5)}."
    if moves := found.moves[:_MOVES_SHOWN]:
        rows = [[shortened(move.region, 60), *map(percent, move.shares), move.case] for move in moves]
        yield f"\n{table(['hotspot that moved', 'A', 'B', 'case'], rows, right=['A', 'B'])}"
    if found.differences:
        rows = [[what, old or "-", new or "-"] for what, old, new in found.differences]
        yield f"\n{table(['what differs', 'only in A', 'only in B'], rows)}"
    if found.apart:
        yield (
            f"\nA and B were measured {period(found.apart)} apart, and a machine's drift looks like a "
            "change. `perfstudy gate` measures two commits in turns."
        )
    if outside := dict.fromkeys(c.metric for c in found.changes if c.is_worse and not c.is_gated):
        yield f"\nWorse, but outside the gate: {listing(outside, most=20)}. `--metric all` counts them."
    untested = len({change.case for change in found.changes if change.verdict == "untested"})
    doubt = f" The speed of {counted(untested, 'case')} is not judged: that needs 3 repeats." * bool(untested)
    total = len({change.case for change in found.changes})
    yield f"\n{counted(found.regressions, 'regression')} in {counted(total, 'case')}.{doubt}"


def _as_json(found: "Comparison") -> dict[str, object]:
    def entry(change: "Change") -> dict[str, object]:
        ratio, medians = change.ratio, [each and each.median for each in change.samples or (None, None)]
        low, high = (ratio and ratio.interval) or (None, None)
        named = {"case": change.case, "metric": change.metric or None, "at": change.point or None}
        figures = {"a": medians[0], "b": medians[1], "ratio": ratio and ratio.value, "low": low, "high": high}
        return {**named, "verdict": change.verdict, "regression": change.is_regression, **figures}

    return {
        "cases": [*map(entry, found.changes)],
        "regressions": len(
            {(change.case, change.metric) for change in found.changes if change.is_regression}
        ),
        "only_in_a": found.unmatched[0],
        "only_in_b": found.unmatched[1],
        "differences": [{"what": what, "a": old, "b": new} for what, old, new in found.differences],
    }


def _verdict(change: "Change") -> str:
    text = _VERDICTS[change.verdict]
    return text if change.is_gated else text.replace("REGRESSION", "worse")
