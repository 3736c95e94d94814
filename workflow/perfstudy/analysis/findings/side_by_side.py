"""How cases compare with their baseline, with themselves on another machine, and with their past."""

import math
from collections.abc import Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.compare import Change
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.trends import Shift
from perfstudy.grouping import grouped
from perfstudy.results.numbers import place_text
from perfstudy.spec.selector import described


def find(analysis: Analysis) -> Iterator[Finding]:
    def selector(change: Change) -> str:
        return described(analysis.by_key[change.new].rules.baseline)

    def machines(change: Change) -> object:
        return change.new.machine, change.old.machine, _is_of_merit(analysis, change) or change.metric.name

    for changes in grouped(_wholes(analysis.against_baselines), selector).values():
        yield from _against_baseline(analysis, changes)
    compared = [change for change in analysis.across_machines if change.samples]
    for changes in grouped(_wholes(compared), machines).values():
        yield from _across_machines(analysis, changes)
    failures = (change for change in analysis.across_machines if not change.samples)
    for (machine, other), changes in grouped(failures, lambda c: (c.new.machine, c.old.machine)).items():
        facts = {"machine": machine, "other": other, "count": len(changes)}
        yield Finding(Topic.MACHINES, _cases(analysis, changes), facts, kind="passes-elsewhere", weight=2)
    for alike, total in _points_apart(analysis.against_baselines):
        against = analysis.by_key[alike[0].old].label_with(analysis.by_key[alike[0].new].rules.baseline)
        topic = Topic.REGRESSION if alike[0].verdict == "worse" else Topic.BASELINE
        yield _points(analysis, topic, alike, total, against)
    for alike, total in _points_apart(compared):
        yield _points(analysis, Topic.MACHINES, alike, total, alike[0].old.machine)
    for trend in analysis.trends:  # of a history, only the newest step is news
        yield from map(step, trend.shifts if trend.is_by_commit else trend.shifts[-1:])


def step(shift: Shift) -> Finding:
    trend = shift.trend
    facts = {
        "metric": trend.metric,
        "before": shift.before,
        "after": shift.after,
        "size": shift.size,
        "place": trend.place,
        "at": None if trend.place is None else place_text(trend.place),
        "marks": shift.candidates,
        "notes": [shift.previous.note, shift.mark.note],
        "conditions": shift.new_conditions,
        "is_by_commit": trend.is_by_commit,
    }
    topic = Topic.STEP_WORSE if shift.is_worse else Topic.STEP_BETTER
    return Finding(topic, [trend], facts, weight=shift.size or math.inf)


def _wholes(changes: Sequence[Change]) -> list[Change]:
    return [change for change in changes if change.is_whole]


def _points_apart(changes: Sequence[Change]) -> Iterator[tuple[list[Change], int]]:
    """Yield the points that change otherwise than their series as a whole, with the number of all."""
    for own in grouped(changes, lambda change: (change.new, change.metric)).values():
        known = {"same", "undecided", "untested", *(change.verdict for change in _wholes(own))}
        points = [change for change in own if change.place is not None]
        news = (change for change in points if change.verdict not in known)
        yield from ((alike, len(points)) for alike in grouped(news, lambda change: change.verdict).values())


def _points(analysis: Analysis, topic: Topic, alike: Sequence[Change], total: int, against: str) -> Finding:
    places = [change.place for change in alike if change.place is not None]
    facts = _summed_up(alike) | {"total": total, "against": against}
    facts |= {"places": places, "points": [*map(place_text, places)]}
    return Finding(topic, _cases(analysis, alike[:1]), facts, alike, kind="points")


def _is_of_merit(analysis: Analysis, change: Change) -> bool:
    return change.metric.name == analysis.by_key[change.new].merit.metric.name


def _cases(analysis: Analysis, changes: Sequence[Change]) -> list[CaseResult]:
    return [analysis.by_key[change.new] for change in changes]


def _against_baseline(analysis: Analysis, changes: Sequence[Change]) -> Iterator[Finding]:
    """Sum up by the values of the variables that the baseline names, such as a variant."""
    named = [*analysis.by_key[changes[0].new].rules.baseline]
    shared = {"named": named, "baselines": [analysis.by_key[change.old] for change in changes]}
    # With two cases, the ranking's finding already says that one is better, or that they are level.
    ranking_says_it = all(len(ranking.ranked) == 2 for ranking in analysis.merit_rankings)

    def variant(change: Change) -> str:
        return analysis.by_key[change.new].label_with(named)

    of_merit = [change for change in changes if _is_of_merit(analysis, change)]
    verdicts = {change.new: change.verdict for change in of_merit}
    for own in grouped(changes, lambda change: (variant(change), change.metric.name)).values():
        is_merit = _is_of_merit(analysis, own[0])
        # A further metric that is worse where the figure of merit is too says nothing new.
        news = [change for change in own if is_merit or verdicts.get(change.new) != change.verdict]
        for verdict, alike in grouped(news, lambda change: change.verdict).items():
            if verdict == "worse" or (verdict == "better" and not (is_merit and ranking_says_it)):
                facts = {**shared, **_summed_up(alike), "total": len(own), "is_merit": is_merit}
                topic = Topic.REGRESSION if verdict == "worse" else Topic.BASELINE
                yield Finding(topic, _cases(analysis, alike), facts, evidence=alike, weight=alike[0].size)
    by_variant = grouped(of_merit, variant).values()
    level = [change for own in by_variant if all(each.is_level for each in own) for change in own]
    if level and not ranking_says_it:
        yield Finding(Topic.BASELINE, _cases(analysis, level), shared, evidence=level, kind="level")


def _across_machines(analysis: Analysis, changes: Sequence[Change]) -> Iterator[Finding]:
    tested = [change for change in changes if change.verdict != "untested"]
    is_merit = _is_of_merit(analysis, changes[0])
    if not tested or (not is_merit and all(change.is_level for change in tested)):
        return
    parts = grouped(tested, lambda change: change.is_level or change.verdict).values()
    facts = {
        "machine": tested[0].new.machine,
        "other": tested[0].old.machine,
        "metric": tested[0].metric,
        "is_merit": is_merit,
        "parts": [_summed_up(alike) | {"case": analysis.by_key[alike[0].new]} for alike in parts],
        "total": len(tested),
    }
    yield Finding(Topic.MACHINES, _cases(analysis, tested), facts, evidence=tested, weight=int(is_merit))


def _summed_up(alike: Sequence[Change]) -> dict[str, object]:
    sizes = [change.size for change in alike if change.ratio and not change.is_level]
    return {"metric": alike[0].metric, "verdict": alike[0].verdict, "sizes": sizes, "count": len(alike)}
