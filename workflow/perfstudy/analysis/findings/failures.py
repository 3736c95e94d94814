"""What did not pass, and what those cases have in common."""

import re
from collections.abc import Callable, Iterator, Sequence

from perfstudy.analysis import claims
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import RunGroup
from perfstudy.analysis.findings.common import in_common
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.formatting import counted, listing, shortened
from perfstudy.results.grouping import grouped

_VERBS = {
    "passed": ("passes", "pass"),
    "wrong": ("is wrong", "are wrong"),
    "failed": ("fails", "fail"),
    "timeout": ("times out", "time out"),
    "unreadable": ("is unreadable", "are unreadable"),
    "blocked": ("is blocked", "are blocked"),
    "interrupted": ("was interrupted", "were interrupted"),
}


def find(analysis: Analysis) -> Iterator[Finding]:
    runs = analysis.results.runs
    for found in analysis.results.manifests:
        if found.sent and not found.sent.is_back:
            state = "Its results here are of an earlier one" if found.entries else "It has no results here"
            text = f"{found.machine} has not reported on the study's present state. {state}."
            yield Finding(Topic.UNFINISHED, f"{text} `perfstudy run` brings them.")
    if not runs:
        yield Finding(Topic.UNFINISHED, "There are no runs to report.")
    if pending := sum(run.status == "pending" for run in runs):
        text = f"{pending:,} of {counted(len(runs), 'run')} {'has' if pending == 1 else 'have'} not finished"
        yield Finding(Topic.UNFINISHED, f"{text}{', so the findings may change' * (pending < len(runs))}.")
    skipped = ((run.entry.tool, run.outcome.reason) for run in runs if run.status == "skipped")
    for tool, reason in dict.fromkeys(skipped):
        yield Finding(Topic.SKIPPED, _sentence(f"{tool} was skipped: {reason}"))

    ended = [group for group in analysis.groups if group.status in _VERBS]
    plain = [group for group in ended if group.worst.plain]
    # A case that fails by itself says nothing about a tool.
    profiled = [g for g in ended if not g.worst.plain and (g.case.status == "passed" or not g.case.plain)]
    finished = "finished " * bool(pending)
    yield from _among(plain, f"{finished}case")
    yield from _among(profiled, f"{finished}profiled run")
    passed = [group for group in plain if group.status == "passed"]
    if 1 < len(passed) <= 0.75 * len(plain) and (shared := _shared(passed, plain)):
        text = f"Every {finished}case with {shared} passes ({len(passed)} of {len(plain)})."
        yield Finding(Topic.WORKING, text, claim=claims.ends_alike(passed))


def _among(every: Sequence[RunGroup], noun: str) -> Iterator[Finding]:
    failing = [group for group in every if group.status != "passed"]
    for alike in _largest_first(failing, lambda group: (group.status, group.worst.expected, _why(group))):
        by_cause = _largest_first(alike, lambda group: re.sub(r"[-+\d.e]*\d", "", group.worst.outcome.reason))
        for some in by_cause if len(by_cause) <= 3 and not _why(alike[0]) else [alike]:
            subject, reason = _subject(some, every, noun), some[0].worst.outcome.reason
            if some[0].worst.expected:
                topic, link = Topic.EXPECTED_FAILURE, ", as expected:"
            else:
                same = all(group.worst.outcome.reason == reason for group in some)
                topic, link = Topic.FAILURE, ":" if same else ". For one,"
            text = _sentence(f"{subject}{link} {shortened(_why(some[0]) or reason, 240)}")
            yield Finding(topic, text, len(some), subject, claims.ends_alike(some))
    if surprises := [group for group in every if group.status == "passed" and group.worst.expectation]:
        expectation = surprises[0].worst.expectation
        why = f" ({expectation.why})" if expectation and expectation.why else ""
        text = f"{_subject(surprises, every, noun)}, though the study expects otherwise{why}."
        yield Finding(Topic.UNEXPECTED_PASS, text, claim=claims.ends_alike(surprises))


def _subject(some: Sequence[RunGroup], every: Sequence[RunGroup], noun: str) -> str:
    singular, plural = _VERBS[some[0].status]
    ended = sum(run.status != "pending" for group in some for run in group.runs)
    hit = sum(group.with_status for group in some)
    sometimes = f" in {hit} of {ended} repeats" if hit < ended else ""
    labels = [g.case.label + ("" if g.worst.plain else f" under {g.worst.entry.tool}") for g in some]
    if len(some) == 1:
        return f"{labels[0]} {singular}{sometimes}"
    share = f"{len(some):,} of {len(every):,}"
    if len(some) == len(every):
        return f"All {len(some):,} {noun}s {plural}{sometimes}"
    if shared := _shared(some, every):
        return f"Every {noun} with {shared} {singular}{sometimes} ({share}{f' {noun}s' * bool(sometimes)})"
    return f"{share} {noun}s {plural}{sometimes} ({listing(labels, 2)})"


def _why(group: RunGroup) -> str:
    return group.worst.expectation.why if group.worst.expected and group.worst.expectation else ""


def _shared(some: Sequence[RunGroup], every: Sequence[RunGroup]) -> str | None:
    members = set(some)
    return in_common(
        [g.worst.key.values for g in some], [g.worst.key.values for g in every if g not in members]
    )


def _largest_first(groups: Sequence[RunGroup], key: Callable[[RunGroup], object]) -> list[list[RunGroup]]:
    return sorted(grouped(groups, key).values(), key=len, reverse=True)


def _sentence(text: str) -> str:
    return text.rstrip(". ") + "."
