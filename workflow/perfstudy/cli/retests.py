"""How `reproduce` words its findings, numbers and conditions."""

from collections import Counter
from collections.abc import Iterator

from perfstudy.analysis import statistics
from perfstudy.analysis.comparison import Change
from perfstudy.analysis.ranking import TIE
from perfstudy.analysis.reproduction import Reproduction
from perfstudy.cli.changes import rows_of
from perfstudy.cli.text import table
from perfstudy.formatting import listing

_ANSWERS = {False: "DOES NOT HOLD", None: "not confirmed", True: "holds"}
_DIFFERENT = {
    "broken": "DIFFERS: it does not pass now",
    "lost": "DIFFERS: the point is gone",
    "mended": "DIFFERS: it passes now",
    "worse": "DIFFERS",
    "better": "DIFFERS",
}
_UNTESTED = {"unfinished": "not run in both", "untested": "too few repeats", "failing": "passes in neither"}


def lines(found: Reproduction, outside: list[list[str]], most: int | None) -> Iterator[str]:
    """`outside` has further rows of conditions. A list longer than `most` is cut, the news first."""

    def cut(count: int) -> list[str]:
        return [f"and {count - most:,} more"] if most and count > most else []

    old, new = map(listing, found.machines)
    yield f"\n==== Your results on {new}, against the author's on {old}\n"
    retests = sorted(found.findings, key=lambda retest: [*_ANSWERS].index(retest.holds))
    for retest in retests[:most]:
        yield f"{_ANSWERS[retest.holds]:13}  {retest.text}"
        yield from [f"{'now:':>13}  {retest.now}"] * bool(retest.now)
    yield from cut(len(retests))

    changes = sorted(found.numbers.changes, key=lambda change: change.verdict not in _DIFFERENT)
    header, rows = (
        ["case", "metric", "author", "you", "change", "interval", "verdict"],
        [*rows_of(changes, _verdict)],
    )
    yield (
        f"\n{table(header, rows[:most], right=header[2:5])}" if rows else "\nThe two have no case in common."
    )
    yield from cut(len(rows))
    for side, cases in zip(("the author has", "you have"), found.numbers.unmatched, strict=True):
        yield from [f"Only {side} {listing(cases, most=5)}."] * bool(cases)

    conditions = [[what, then or "-", now or "-"] for what, then, now in found.numbers.differences] + outside
    yield (
        f"\n{table(['condition', 'author', 'you'], conditions)}"
        if conditions
        else "\nNo recorded condition differs."
    )

    answers = Counter(retest.holds for retest in retests)
    different = sum(change.verdict in _DIFFERENT for change in changes)
    untested = sum(_verdict(change) in _UNTESTED.values() for change in changes)
    yield f"\nFindings: {answers[True]} hold, {answers[None]} not confirmed, {answers[False]} contradicted."
    yield f"Numbers: {len(changes) - different - untested} agree, {different} differ, {untested} untested."


def _verdict(change: Change) -> str:
    if change.samples:
        old, new = change.samples
        if len({*old.values, *new.values}) == 1:
            return "equal"
        if change.verdict == "same":
            is_real = statistics.exceeds(old, new) or statistics.exceeds(new, old)
            is_small = abs(new.median - old.median) <= TIE * abs(old.median)
            return f"within {100 * TIE:.0f} %" if is_real and is_small else "within noise"
    return (_DIFFERENT | _UNTESTED)[change.verdict]
