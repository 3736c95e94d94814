"""What `compare` and `reproduce` print."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from perfstudy.analysis.compare import Change, Comparison
from perfstudy.analysis.context import Difference
from perfstudy.analysis.reproduction import Reproduction
from perfstudy.analysis.statistics import cells_of
from perfstudy.formatting import counted, key_lines, listing, percent, period, shortened, table, whole_of
from perfstudy.labels import Labels
from perfstudy.report.change_table import compare_word, folded_rows, json_word, notes, reproduce_word
from perfstudy.report.wording import text_of
from perfstudy.results.numbers import place_text

if TYPE_CHECKING:
    from perfstudy.analysis.compare.output_folders import FolderComparison

_MOVES_SHOWN = _REASONS_SHOWN = 10
_ANSWERS = {False: "DOES NOT HOLD", None: "not confirmed", True: "holds"}


def compare_lines(found: "FolderComparison") -> Iterator[str]:
    changes = found.numbers.changes
    yield _changes(["A", "B"], [*folded_rows(changes, compare_word)])
    stopped = (each for each in changes if each.verdict in ("broken", "timeout") and each.reason)
    reasons = [f"{each.label} in B: {shortened(each.reason, 400).rstrip('.')}." for each in stopped]
    if rest := reasons[_REASONS_SHOWN:]:
        reasons[_REASONS_SHOWN:] = [f"B's report has the reasons of {counted(len(rest), 'more case')}."]
    if sentences := [*reasons, *notes(changes, compare_word)]:
        yield "\n".join(["", *sentences])
    for side, cases in (("A", found.numbers.only_old), ("B", found.numbers.only_new)):
        if cases:
            yield f"\nOnly in {side}: {listing(cases, most=5)}."
    labels, moves = Labels(functions=(move.region for move in found.moves)), found.moves[:_MOVES_SHOWN]
    if rows := [[labels.function(move.region), *map(percent, move.shares), move.case] for move in moves]:
        yield f"\n{table(['hotspot that moved', 'A', 'B', 'case'], rows, right=['A', 'B'])}"
    if more := len(found.moves) - len(moves):
        yield f"and {more:,} more moved; hotspots.csv of each side has their shares"
    yield from _key(found.numbers, *(cell for row in rows for cell in row))
    if found.differences:
        yield _differences(["what differs", "only in A", "only in B"], found.differences)
    if found.apart:
        yield (
            f"\nA and B were measured {period(found.apart)} apart, and a machine's drift looks like a "
            "change. `perfstudy gate` measures two commits in turns."
        )
    ungated = (each.metric for each in changes if each.verdict == "worse" and not each.is_gated)
    if outside := dict.fromkeys(metric.name for metric in ungated if metric.can_regress):
        yield f"\nWorse, but outside the gate: {listing(outside, most=20)}. `--metric all` counts them."
    total = len({change.new for change in changes})
    ending = f"\n{counted(found.numbers.regressions, 'regression')} in {counted(total, 'case')}."
    if untested := {change.new for change in changes if change.verdict == "untested"}:
        ending += f" The speed of {counted(len(untested), 'case')} is not judged: that needs 3 repeats."
    if suspects := {change.new for change in found.numbers.suspects}:
        ending += f" {len(suspects):,} of those may be slower, which fails --fail-on-regression."
    if unfinished := {change.new for change in changes if change.verdict == "unfinished"}:
        ending += f" {counted(len(unfinished), 'case')} did not run in both."
    yield ending


def compare_json(found: "FolderComparison") -> dict[str, object]:
    def entry(change: Change) -> dict[str, object]:
        a, b = [sample.median for sample in change.samples] if change.samples else (None, None)
        return {
            "case": whole_of(change.label),
            "metric": change.metric.name or None,
            "at": None if change.place is None else place_text(change.place),
            "verdict": json_word(change),
            "regression": change.is_regression,
            "a": a,
            "b": b,
            **cells_of(change.ratio),
            "unit": change.metric.unit,
            "better": change.metric.better if change.metric.name else None,
            "reason": change.reason,
        }

    changes = found.numbers.changes
    return {
        "cases": [entry(each) for each in changes if not each.averaged],
        "means": [entry(each) | {"points": len(each.averaged)} for each in changes if each.averaged],
        "regressions": found.numbers.regressions,
        "only_in_a": [*map(whole_of, found.numbers.only_old)],
        "only_in_b": [*map(whole_of, found.numbers.only_new)],
        "differences": [{"what": name, "a": old, "b": new} for name, old, new in found.differences],
    }


def reproduce_lines(found: Reproduction, outside: Sequence[Sequence[str]], most: int | None) -> Iterator[str]:
    """`outside` has further rows of conditions. A list longer than `most` is cut, the news first."""

    def the_rest(items: Sequence[object]) -> Iterator[str]:
        if most and len(items) > most:
            yield f"and {len(items) - most:,} more"

    old, new = map(listing, found.machines)
    yield f"\n==== Your results on {new}, against the author's on {old}\n"
    retests = sorted(found.findings, key=lambda retest: [*_ANSWERS].index(retest.holds))
    for retest in retests[:most]:
        yield f"{_ANSWERS[retest.holds]:13}  {text_of(retest.finding)}"
        if retest.now:
            yield f"{'now:':>13}  {text_of(retest.now)}"
    yield from the_rest(retests)

    changes = sorted(found.numbers.changes, key=lambda change: not _differs(change))
    rows = [*folded_rows(changes, reproduce_word)]
    yield _changes(["author", "you"], rows[:most]) if rows else "\nThe two have no case in common."
    yield from the_rest(rows)
    yield from notes(changes, reproduce_word)
    changes = [change for change in changes if not change.averaged]
    for side, cases in (("the author has", found.numbers.only_old), ("you have", found.numbers.only_new)):
        if cases:
            yield f"Only {side} {listing(cases, most=5)}."
    findings = (each for retest in retests for each in (retest.finding, retest.now) if each)
    yield from _key(found.numbers, *map(text_of, findings))
    if conditions := [*found.differences, *(Difference(*row) for row in outside)]:
        yield _differences(["condition", "author", "you"], conditions)
    else:
        yield "\nNo recorded condition differs."

    answers = Counter(retest.holds for retest in retests)
    different, agreeing = sum(map(_differs, changes)), sum(each.is_level or each.is_exact for each in changes)
    yield f"\nFindings: {answers[True]} hold, {answers[None]} not confirmed, {answers[False]} contradicted."
    yield f"Numbers: {agreeing} agree, {different} differ, {len(changes) - agreeing - different} untested."


def _key(numbers: Comparison, *more: str) -> Iterator[str]:
    cases = (*(change.label for change in numbers.changes), *numbers.only_old, *numbers.only_new)
    if lines := key_lines(*cases, *more):
        yield "\n".join(["", *lines])


def _differs(change: Change) -> bool:
    return change.is_worse or change.verdict in ("better", "mended")


def _changes(sides: list[str], rows: list[list[str]]) -> str:
    header = ["case", "metric", *sides, "change", "interval", "verdict"]
    return f"\n{table(header, rows, right=[*sides, 'change'])}"


def _differences(header: list[str], differences: Sequence[Difference]) -> str:
    return f"\n{table(header, [[name, old or '-', new or '-'] for name, old, new in differences])}"
