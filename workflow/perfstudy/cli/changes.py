"""The rows in which `compare` and `reproduce` set two results side by side."""

from collections.abc import Callable, Iterator, Sequence

from perfstudy.analysis.comparison import Change
from perfstudy.formatting import counted, number, percent, span
from perfstudy.results.grouping import grouped

_POINTS_SHOWN = 10


def rows_of(changes: Sequence[Change], worded: Callable[[Change], str]) -> Iterator[list[str]]:
    """Of a series, show the points that changed most, and count the others."""
    for (case, metric, _, verdict, _), alike in grouped(
        changes, lambda c: (c.case, c.metric, bool(c.point), c.verdict, worded(c))
    ).items():
        shown = alike
        if len(alike) > 1 and alike[0].point:
            largest = sorted(alike, key=lambda c: -c.ratio.size if c.ratio else 0)
            shown = (
                [] if verdict in ("same", "untested") else [c for c in alike if c in largest[:_POINTS_SHOWN]]
            )
        yield from ([*_row(change), worded(change)] for change in shown)
        if rest := len(alike) - len(shown):
            points = counted(rest, "more point" if shown else "point")
            yield [case, f"{metric} at {points}", "", "", "", "", worded(alike[0])]


def _row(change: Change) -> list[str]:
    def signed(ratio: float) -> str:
        return percent(ratio - 1, "+")

    ratio = change.ratio
    sides = [number(sample.median, 4) for sample in change.samples] if change.samples else change.statuses
    by = [signed(ratio.value), span(ratio.interval, signed) if ratio.interval else ""] if ratio else ["", ""]
    metric = f"{change.metric} at {change.point}" if change.point else change.metric
    return [change.case, metric, *sides, *by]
