"""What `history` prints."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple, get_args

from perfstudy.analysis.findings.side_by_side import step
from perfstudy.analysis.trends import Mark, Shift, Trend
from perfstudy.formatting import counted, key_lines, listing, number, table, whole_of
from perfstudy.grouping import gathered, grouped
from perfstudy.report.change_table import directions
from perfstudy.report.wording import text_of
from perfstudy.spec.judging import Status

_MOST_TRENDS, _MOST_MARKS = 40, 30
_LEVELS, _GAP = "▁▂▃▄▅▆▇█", "✕"


class _Loss(NamedTuple):
    """A number that its case no longer gives, or only in a unit that does not convert."""

    trend: Trend
    since: Mark


def lines(trends: Sequence[Trend]) -> Iterator[str]:
    ordered = sorted(trends, key=lambda trend: (not trend.shifts, trend.marks[-1].status == "passed"))
    header = ["case", "metric", "first", "last", "unit", "trend"]
    yield table(header, [*map(_row, ordered[:_MOST_TRENDS])], right=["first", "last"])
    if ordered[_MOST_TRENDS:]:
        yield f"and {len(ordered) - _MOST_TRENDS:,} more; --only narrows this list"
    yield ""
    yield from directions(trend.metric for trend in trends)
    shifts, failures, losses = _shifts(trends), _failures(trends), [*_losses(trends)]
    yield from (steps := [text_of(step(shift)) for shift in shifts])
    for label, marks in failures.items():
        last = f"last at {marks[-1].name}: {marks[-1].status}"
        yield f"{label} did not pass in {counted(len(marks), 'campaign')}, {last}."
    alike = grouped(losses, lambda loss: (loss.trend.label, loss.since.name, loss.since.status))
    for (label, since, status), own in alike.items():
        names = listing((loss.trend.name for loss in own), 20)
        yield f"From {since}, the {names} of {label} {'are' if own[1:] else 'is'} {status}."
    yield from key_lines(*(trend.label for trend in trends), *steps)
    counts = [counted(len(shifts), "change")]
    if failures:
        counts.append(f"{counted(len(failures), 'case')} that did not always pass")
    if losses:
        counts.append(f"{counted(len(losses), 'number')} no longer measured")
    if short := sum(trend.is_too_short for trend in trends):
        counts.append(f"{counted(short, 'trend')} not judged, which needs 3 repeats or 6 campaigns")
    yield f"{listing(counts)}."


def as_json(trends: Sequence[Trend]) -> dict[str, object]:
    return {
        "changes": [*map(_change, _shifts(trends))],
        "failures": [
            {"case": whole_of(label), "measured": mark.name, "commit": mark.note, "status": mark.status}
            for label, marks in _failures(trends).items()
            for mark in marks
        ],
        "unjudged": [_named(trend, trend.marks[-1]) for trend in trends if trend.is_too_short],
        "lost": [_named(trend, mark) | {"reason": mark.status} for trend, mark in _losses(trends)],
    }


def _shifts(trends: Sequence[Trend]) -> list[Shift]:
    return [shift for trend in trends for shift in trend.shifts]


def _failures(trends: Sequence[Trend]) -> dict[str, list[Mark]]:
    """Return the campaigns in which a case did not pass, by its label."""
    failed, by_case = set(get_args(Status)) - {"passed"}, grouped(trends, lambda trend: trend.label)
    longest = (max(own, key=lambda trend: len(trend.marks)) for own in by_case.values())
    return gathered((trend.label, mark) for trend in longest for mark in trend.marks if mark.status in failed)


def _losses(trends: Sequence[Trend]) -> Iterator[_Loss]:
    for trend in trends:
        gap = takewhile(lambda mark: mark.median is None, reversed(trend.marks))
        if marks := [mark for mark in gap if mark.status not in get_args(Status)]:
            yield _Loss(trend, marks[-1])


def _row(trend: Trend) -> list[str]:
    marks, last = trend.marks[-_MOST_MARKS:], trend.marks[-1]
    top = max(abs(mark.median or 0) for mark in marks) or 1  # from zero, so that noise looks small
    bars = (_GAP if mark.median is None else _LEVELS[round(7 * abs(mark.median) / top)] for mark in marks)
    first = next(map(number, trend.medians.values()), "")
    ending = last.status if last.median is None else number(last.median)
    return [trend.label, trend.name, first, ending, trend.metric.unit, "".join(bars)]


def _named(trend: Trend, mark: Mark) -> dict[str, object]:
    named: dict[str, object] = {"case": whole_of(trend.label), "metric": trend.metric.name, "at": trend.place}
    return named | {"measured": mark.name, "commit": mark.note}


def _change(shift: Shift) -> dict[str, object]:
    return _named(shift.trend, shift.mark) | {
        "before": shift.before,
        "after": shift.after,
        "ratio": shift.after / shift.before if shift.before else None,
        "worse": shift.is_worse,
        "better": shift.trend.metric.better,
        "conditions": shift.new_conditions,
        "candidates": [{"measured": mark.name, "commit": mark.note} for mark in shift.candidates],
    }
