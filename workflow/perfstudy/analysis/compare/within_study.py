"""Cases of one study side by side: each against its baseline, and against itself on another machine."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.compare import significance
from perfstudy.analysis.compare.change import Change
from perfstudy.analysis.compare.comparison import compare
from perfstudy.analysis.ranking import Ranking
from perfstudy.grouping import grouped
from perfstudy.results.matching import counterparts
from perfstudy.results.measurements import Measurements
from perfstudy.spec.names import COUNTS, PLAIN

_MOST_POINTS = 20_000  # that a report compares one by one


def against_baselines(
    table: Measurements, baselines: Mapping[CaseResult, CaseResult], rankings: Sequence[Ranking]
) -> list[Change]:
    """A baseline that names a count is a matter of scaling, and is left out."""
    pairs = {
        case: base
        for case, base in baselines.items()
        if case is not base and not any(count in case.rules.baseline for count in COUNTS)
    }
    # A winner has beaten every other case, which needs no allowance for the many comparisons.
    confidence = {
        (ranking.first.case.key, rival.case.key, ranking.metric.name): ranking.confidence
        for ranking in rankings
        if ranking.has_winner
        for rival in ranking.ranked
    }
    changes, by_key = [], {case.key: case for pair in pairs.items() for case in pair}
    for change in _compared(table, pairs):
        own = confidence.get((change.new, change.old, change.metric.name))
        tested = change
        if own and change.samples and change.is_whole:
            tested = significance.independent(change, *change.samples, threshold=0, confidence=own)
        changes.append(_allowing_for_nodes(tested, by_key[change.old], by_key[change.new]))
    return _worst_first(changes)


def _allowing_for_nodes(change: Change, old: CaseResult, new: CaseResult) -> Change:
    ours, theirs = (case.estimate(change.metric) for case in (new, old))
    if (doubt := ours.doubt_by_nodes(theirs)) == 1 or not change.ratio or not change.ratio.interval:
        return change
    ratio = change.ratio.widened(doubt)
    is_explained = change.is_whole and ours.is_confounded_with(theirs)
    if is_explained or (ratio.interval and ratio.interval[0] <= 1 <= ratio.interval[1]):
        return replace(change, ratio=ratio, verdict="undecided", is_beyond_noise=False)
    return replace(change, ratio=ratio)


def across_machines(table: Measurements, cases: Sequence[CaseResult]) -> list[Change]:
    """Compare each case with the same case on the first machine where that is correct."""
    ended = {case.key: case for case in cases if case.merit.correct or _has_failed(case)}
    pairs = {}
    for keys in grouped(ended, lambda key: key.application).values():
        # What no label shows follows from the machine, such as its toolchain or the number of nodes.
        shown = {name for key in keys for name in ended[key].label_values} - {"machine"}
        hidden = {name for key in keys for name in key.values} - shown
        correct = [key for key in keys if ended[key].merit.correct]
        for key, alike in counterparts(keys, correct, ignoring=hidden).items():
            if alike and alike[0].machine != key.machine:
                pairs[ended[key]] = ended[alike[0]]
    failures = [_failure(case, other) for case, other in pairs.items() if not case.merit.correct]
    changes = _compared(table, {case: other for case, other in pairs.items() if case.merit.correct})
    # An imported machine may have been judged by other rules.
    return [*failures, *_worst_first(each for each in changes if each.metric in ended[each.old].metrics)]


def _has_failed(case: CaseResult) -> bool:
    return bool(case.plain) and case.status not in ("passed", "pending", "skipped")


def _failure(case: CaseResult, other: CaseResult) -> Change:
    reason = case.groups[PLAIN].worst.outcome.reason
    statuses = other.status, case.status
    return Change(other.key, case.key, case.label, statuses, "broken", reason, other.merit.metric)


def _compared(table: Measurements, pairs: Mapping[CaseResult, CaseResult]) -> list[Change]:
    """Compare the numbers that the passed runs of both cases have."""
    if not pairs:
        return []
    numbers = table.where(lambda row: row.in_median)
    labels = {case.key: case.label for case in pairs}
    points = sum(len(own) for case in pairs for own in case.series.values())
    keys = {case.key: other.key for case, other in pairs.items()}
    found = compare(numbers, numbers, counterparts=keys, by_point=points <= _MOST_POINTS)
    return [replace(change, label=labels[change.new]) for change in found.changes if change.samples]


def _worst_first(changes: Iterable[Change]) -> list[Change]:
    order = {"worse": 0, "better": 1, "untested": 3}
    return sorted(changes, key=lambda change: (order.get(change.verdict, 2), -change.size))
