"""`perfstudy compare`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from perfstudy.analysis.comparison import Change, Comparison

_MOVES_SHOWN = 10
_VERDICTS = {
    "worse": "REGRESSION",
    "broken": "REGRESSION: stopped passing",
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
    threshold: Annotated[str, typer.Option(metavar="PERCENT", help="A smaller change is none.")] = "2%",
    fail: Annotated[bool, typer.Option("--fail-on-regression", help="Exit with 1 if there is one.")] = False,
) -> None:
    """Compare two studies' results case by case, with confidence intervals."""
    from perfstudy.analysis import comparison
    from perfstudy.analysis.context import Context
    from perfstudy.campaign import exits
    from perfstudy.formatting import printable
    from perfstudy.report import sheets
    from perfstudy.spec.errors import InputError, Where

    if not (percent := re.fullmatch(r"(\d+\.?\d*|\.\d+) ?%?", threshold)):
        raise InputError(f'"{threshold}" is not a percentage. Write it like 5%.', Where(option="--threshold"))
    before, after = (comparison.Side(sheets.read_all(side), Context.read(side)) for side in (first, second))
    found = comparison.compare(before, after, float(percent[1]) / 100)
    if not found.changes and not found.moves and any(found.unmatched):
        raise InputError(f"{first} and {second} have no case in common. Give two results of one study.")
    print(printable("\n".join([f"A: {first}", f"B: {second}", *_lines(found)])))
    if fail and any(change.is_regression for change in found.changes):
        raise typer.Exit(exits.NOT_PASSED)


def _lines(found: "Comparison") -> Iterator[str]:
    from perfstudy.cli.text import table
    from perfstudy.formatting import counted, listing, percent, shortened

    header = ["case", "metric", "A", "B", "change", "interval", "verdict"]
    yield f"\n{table(header, [_row(change) for change in found.changes], right=header[2:5])}"
    for side, cases in zip("AB", found.unmatched, strict=True):
        if cases:
            yield f"\nOnly in {side}: {listing(cases, most=5)}."
    if moves := found.moves[:_MOVES_SHOWN]:
        rows = [[shortened(move.region, 60), *map(percent, move.shares), move.case] for move in moves]
        yield f"\n{table(['hotspot that moved', 'A', 'B', 'case'], rows, right=['A', 'B'])}"
    if found.differences:
        rows = [[what, old or "-", new or "-"] for what, old, new in found.differences]
        yield f"\n{table(['what differs', 'only in A', 'only in B'], rows)}"
    regressions = sum(change.is_regression for change in found.changes)
    untested = sum(change.verdict == "untested" for change in found.changes)
    doubt = f" The speed of {counted(untested, 'case')} is not judged: that needs 3 repeats." * bool(untested)
    yield f"\n{counted(regressions, 'regression')} in {counted(len(found.changes), 'case')}.{doubt}"


def _row(change: "Change") -> list[str]:
    from perfstudy.formatting import number, percent, span

    def signed(ratio: float) -> str:
        return percent(ratio - 1, "+")

    ratio = change.ratio
    sides = [number(sample.median, 4) for sample in change.samples] if change.samples else change.statuses
    by = [signed(ratio.value), span(ratio.interval, signed) if ratio.interval else ""] if ratio else ["", ""]
    return [change.case, change.metric, *sides, *by, _VERDICTS[change.verdict]]
