"""Judges what one run cannot show alone: a cut series, an answer unlike the baseline's, older conditions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median_low

from perfstudy.formatting import assignments
from perfstudy.results.checks import checked_values, missed_points
from perfstudy.results.numbers import Place, at_text, points_in
from perfstudy.results.outcomes import RunResult
from perfstudy.spec.fields import allowance
from perfstudy.spec.judging import BASELINE, Check, Status
from perfstudy.spec.selector import described, selects
from perfstudy.store import conditions


def with_whole_series(repeats: list[RunResult]) -> list[RunResult]:
    """Fail each repeat that lacks a point which another one has."""
    rules, passed = repeats[0].rules, [run for run in repeats if run.status == "passed"]
    for name, metric in rules.metrics.items():
        if metric.count == "any":
            continue
        places = dict.fromkeys(at for run in passed for at in points_in(run.readings, name))
        for index, run in enumerate(repeats):
            if run.status == "passed" and len(own := points_in(run.readings, name)) < len(places):
                lacked = at_text(rules.by(name), next(at for at in places if at not in own))
                reason = (
                    f"{name} has {len(own):,} of the {len(places):,} points of its repeats, "
                    f"and none{lacked}: the table is cut off; if its rows may vary, add `count: any`"
                )
                repeats[index] = run.judged_as("unreadable", reason, fault=f"points of {name}")
    return repeats


def held_to_baseline(run: RunResult, baseline_runs: Callable[[RunResult], Sequence[RunResult]]) -> RunResult:
    """Apply the checks with `near: baseline`. `baseline_runs` gives none if the case has no baseline."""
    if run.status != "passed":
        return run
    for number, check in enumerate(run.rules.checks, 1):
        if check.near == BASELINE and selects(check.when, run.attributes):
            problem = _unlike(check, run, baseline_runs(run))
            if problem:
                return run.judged_as(*problem, fault=f"check {number}")
    return run


def _unlike(check: Check, run: RunResult, theirs: Sequence[RunResult]) -> tuple[Status, str] | None:
    name, selector = check.metric or "", run.rules.baseline
    by = run.rules.by(name)
    if not (values := checked_values(check, by, run.readings)):
        return None
    if not theirs:
        return "unreadable", f"{name} cannot be checked: no one case with {described(selector)} is like it"
    baseline = f"its baseline, {assignments({key: theirs[0].attributes[key] for key in selector})}"
    if not (passed := [each for each in theirs if each.status == "passed"]):
        if any(each.status == "pending" for each in theirs):
            return "pending", f"{name} will be checked once {baseline}, has run"
        return "unreadable", f"{name} cannot be checked: {baseline}, has no passed run"
    missed: dict[Place | None, str] = {}
    for at, value in values.items():
        answers = [answer for each in passed if (answer := each.value(name, at)) is not None]
        if not answers:
            return "unreadable", f"{baseline}, has no {name}{at_text(by, at)}"
        if abs(value - (answer := median_low(answers))) > allowance(check.tolerance or "0", answer):
            missed[at] = f"is {value:.15g}, not within {check.tolerance} of the {answer:.15g} of {baseline}"
    if missed:
        return "wrong", missed_points(name, by, missed, len(values))
    is_of_every_point = check.at is None and None not in values
    lacked = [at for each in passed for at in points_in(each.readings, name) if at not in values]
    if is_of_every_point and lacked:
        return "wrong", f"{name} has no point{at_text(by, lacked[0])}, which {baseline}, has"
    return None


def under_one_set_of_conditions(repeats: list[RunResult]) -> list[RunResult]:
    """Leave out of the median the repeats whose conditions differ from those of the newest."""
    passed = [run for run in repeats if run.pooled]
    if len(passed) < 2:
        return repeats
    newest = max(passed, key=lambda run: run.started).conditions

    def marked(run: RunResult) -> RunResult:
        if run.pooled and (found := conditions.differences(run.conditions, newest)):
            what = conditions.described(found.items())
            reason = f"left out of the median, as it differs from newer runs in its {what}"
            return replace(run.judged_as("passed", reason), is_left_out=True)
        return run

    return [*map(marked, repeats)]
