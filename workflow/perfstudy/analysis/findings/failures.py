"""What did not pass, and what those cases have in common."""

from collections.abc import Callable, Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import RunGroup
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.findings.in_common import Trait, in_common
from perfstudy.grouping import grouped
from perfstudy.results.outcomes import Outcome, RunResult

_MOST_CAUSES = 3  # of one status, that get a finding each
_HELD_BACK = ("blocked", "interrupted")


def find(analysis: Analysis) -> Iterator[Finding]:
    runs = analysis.results.runs
    for found in analysis.results.manifests:
        if found.sent and not found.sent.is_current:
            facts = {"machine": found.machine, "has_results": bool(found.entries)}
            yield Finding(Topic.UNFINISHED, [], facts, kind="not-reported")
    if not runs:
        yield Finding(Topic.UNFINISHED, [], {}, kind="no-runs")
    if pending := sum(run.status == "pending" for run in runs):
        yield Finding(Topic.UNFINISHED, [], {"count": pending, "total": len(runs)})
    groups = [group for case in analysis.cases for group in case.groups.values()]
    skipped = (group for group in groups if group.status == "skipped")
    for (tool, reason), own in grouped(skipped, lambda g: (g.worst.key.tool, g.worst.outcome.reason)).items():
        yield Finding(Topic.SKIPPED, own, {"tool": tool, "reason": reason})

    ended = [group for group in groups if group.status not in ("pending", "skipped")]
    plain = [group for group in ended if group.worst.plain]
    # A case that fails by itself says nothing about a tool.
    profiled = [g for g in ended if not g.worst.plain and (g.case.status == "passed" or not g.case.plain)]
    yield from _among(plain, is_partial=bool(pending))
    yield from _among(profiled, is_partial=bool(pending))
    passed = [group for group in plain if group.status == "passed"]
    if 1 < len(passed) <= 0.75 * len(plain) and _shared(passed, plain):
        yield Finding(Topic.WORKING, passed, _facts(passed, plain, bool(pending)), evidence=passed)


def _among(every: Sequence[RunGroup], is_partial: bool) -> Iterator[Finding]:
    failing = [part for group in every for part in _failed_parts(group)]
    for alike in _largest_first(failing, lambda part: (part.status, part.worst.expected, _why(part))):
        for some in _by_cause(alike):
            reasons = list(dict.fromkeys(part.worst.outcome.reason for part in some))
            facts = _facts(some, every, is_partial)
            facts |= {"reason": _why(some[0]) or reasons[0], "reason_varies": len(reasons) > 1}
            topic = Topic.EXPECTED_FAILURE if some[0].worst.expected else Topic.FAILURE
            cases = [*dict.fromkeys(map(_whole, some))]
            yield Finding(topic, cases, facts, evidence=some, weight=len(cases))
    if surprises := [group for group in every if group.status == "passed" and group.worst.expectation]:
        expectation = surprises[0].worst.expectation
        facts = _facts(surprises, every, is_partial) | {"reason": expectation.why if expectation else ""}
        yield Finding(Topic.UNEXPECTED_PASS, surprises, facts, evidence=surprises)


def _failed_parts(group: RunGroup) -> list[RunGroup]:
    """Split the runs that did not pass by how they ended, the worst first."""
    failed = [run for run in group.failed_runs if _counts(run, group)]
    alike = grouped(failed, lambda run: (run.status, run.expected, run.outcome.fault, _ending(run.outcome)))
    return [RunGroup(group.case, group.tool, runs) for runs in alike.values()]


def _counts(run: RunResult, group: RunGroup) -> bool:
    """A blocked or interrupted repeat counts only if no other repeat has failed."""
    return run.status != "pending" and (run.status not in _HELD_BACK or group.status in _HELD_BACK)


def _whole(part: RunGroup) -> RunGroup:
    return part.case.groups[part.tool]


def _by_cause(alike: list[RunGroup]) -> list[list[RunGroup]]:
    """Split groups of one status by their reason, or else by their ending, if that gives few parts."""
    if not _why(alike[0]):
        by_reason = _largest_first(alike, lambda g: g.worst.outcome.fault or g.worst.outcome.reason)
        by_ending = _largest_first(alike, lambda g: _ending(g.worst.outcome))
        for parts in (by_reason, by_ending):
            if len(parts) <= _MOST_CAUSES:
                return parts
    return [alike]


def _ending(outcome: Outcome) -> object:
    return (outcome.cause.record["stage"], outcome.cause.record["exit"]) if outcome.cause else None


def _facts(parts: Sequence[RunGroup], every: Sequence[RunGroup], is_partial: bool) -> dict[str, object]:
    some = [*dict.fromkeys(map(_whole, parts))]
    ended = [(run, group) for group in some for run in group.runs if run.status != "pending"]
    repeats = sum(_counts(*pair) for pair in ended)
    return {
        "status": parts[0].status,
        "count": len(some),
        "total": len(every),
        "repeats_hit": sum(part.with_status for part in parts),
        "repeats": repeats,
        "repeats_held_back": len(ended) - repeats,
        "shared": _shared(some, every) if 1 < len(some) < len(every) else None,
        "is_profiled": not some[0].worst.plain,
        "is_partial": is_partial,
    }


def _why(group: RunGroup) -> str:
    return group.worst.expectation.why if group.worst.expected and group.worst.expectation else ""


def _shared(some: Sequence[RunGroup], every: Sequence[RunGroup]) -> list[Trait] | None:
    members = set(some)
    return in_common([group.values for group in some], [g.values for g in every if g not in members])


def _largest_first(groups: Sequence[RunGroup], key: Callable[[RunGroup], object]) -> list[list[RunGroup]]:
    return sorted(grouped(groups, key).values(), key=len, reverse=True)
