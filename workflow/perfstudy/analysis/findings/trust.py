"""Reasons to doubt the figures: noise, repeats made under different conditions, and warnings."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis import statistics
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, mismatch
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.store import conditions

NOISY = 0.05  # a case is noisy if both its scatter and its median's uncertainty exceed this
_OWN_LOAD = 2.5  # for each core: two hardware threads that compile, and the driver


def find(analysis: Analysis) -> Iterator[Finding]:
    if noisy := noisy_cases(analysis):
        result = noisy[0].merit.result
        facts = {
            "metric": noisy[0].merit.metric,
            "total": sum(case.merit.correct for case in analysis.cases),
            "repeats": result.n,
            "scatter": result.scatter,
            "extremes": [result.values[0], result.values[-1]],
            "loads": _foreign_loads(noisy[0], analysis.cases),
            "within": NOISY,
            "repeats_needed": repeats_needed(noisy[0]),
        }
        yield Finding(Topic.NOISE, noisy, facts)
    if vague := [case for case in analysis.cases if _has_missed_its_goal(case)]:
        yield Finding(Topic.GOAL_MISSED, vague, {"goal": vague[0].rules.repeats})
    yield from _mixed(analysis)
    runs = [run for run in analysis.results.runs if run.pooled and run.conditions.get("concurrent") == "true"]
    if runs:
        cases = dict.fromkeys(analysis.by_key[run.key] for run in runs)
        yield Finding(Topic.CONCURRENT, [*cases], {"count": len(runs)})
    warnings = (warning for manifest in analysis.results.manifests for warning in manifest.warnings)
    for warning in dict.fromkeys(warnings):
        yield Finding(Topic.WARNING, [], {"warning": warning})


def is_noisy(sample: statistics.Sample) -> bool:
    if not (sample.interval and sample.scatter > NOISY):
        return False
    return max(abs(bound / sample.median - 1) for bound in sample.interval) > NOISY


def noisy_cases(analysis: Analysis) -> list[CaseResult]:
    """The noisiest comes first."""
    found = (case for case in analysis.cases if case.merit.correct and is_noisy(case.merit.result))
    return sorted(found, key=lambda case: -case.merit.result.scatter)


def _foreign_loads(case: CaseResult, cases: Sequence[CaseResult]) -> list[float]:
    """Return the load as each repeat started, if it was more than the study itself can have made.

    The load is an average over the last minute, in which the study's builds may have used every core.
    """
    records = (run.outcome.record for run in case.plain if run.pooled)
    loads = [load for record in records if (load := record.number("load")) is not None]
    cores = case.runs[0].manifest.node.cores
    threads = max(int(each.key.cores_per_node) for each in cases if each.machine == case.machine)
    return loads if cores and max(loads, default=0) > _OWN_LOAD * max(cores, threads) else []


def repeats_needed(case: CaseResult) -> int | None:
    return statistics.repeats_to_narrow(case.merit.result, NOISY)


def _has_missed_its_goal(case: CaseResult) -> bool:
    goal = case.rules.repeats
    if not (goal and goal.precision and case.status == "passed" and case.merit.correct):
        return False
    return len(case.plain) >= goal.max and not case.merit.is_known_within(goal.precision, len(goal.looks))


def _mixed(analysis: Analysis) -> Iterator[Finding]:
    if pair := mismatch(case for case in analysis.cases if case.merit.measured):
        yield Finding(Topic.MIXED, pair, {"conditions": pair[0].differences(pair[1])})
    compared = (each for each in analysis.across_machines if each.samples)
    pairs = ((analysis.by_key[each.old], analysis.by_key[each.new]) for each in compared)
    if pair := next((pair for pair in pairs if _sources_differ(*pair)), None):
        yield Finding(Topic.MIXED, pair, {}, kind="mixed-sources")
    if mixed := [case for case in analysis.cases if any(run.is_left_out for run in case.plain)]:
        older = [run for run in mixed[0].plain if run.is_left_out]
        differences = conditions.differences(older[0].conditions, mixed[0].conditions)
        facts = {"conditions": differences, "left_out": len(older)}
        yield Finding(Topic.MIXED, mixed, facts, kind="mixed-repeats")


def _sources_differ(one: CaseResult, other: CaseResult) -> bool:
    """A `path` source goes by its content, since a commit may not show an edit."""
    first, second = one.plain[0].outcome.record, other.plain[0].outcome.record
    pairs = ((first[key], second[key]) for key in ("content", "commit"))
    return next((ours != theirs for ours, theirs in pairs if ours and theirs), False)
