"""What did not pass, and what those cases have in common."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from perfstudy.analysis.cases import CaseResult, worst
from perfstudy.analysis.findings.common import in_common
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import counted, listing, shortened
from perfstudy.results.outcomes import RunResult

_VERBS = {
    "passed": ("passes", "pass"),
    "wrong": ("is wrong", "are wrong"),
    "failed": ("fails", "fail"),
    "timeout": ("times out", "time out"),
    "unreadable": ("is unreadable", "are unreadable"),
    "blocked": ("is blocked", "are blocked"),
    "interrupted": ("was interrupted", "were interrupted"),
}


@dataclass(frozen=True, eq=False)
class _Series:
    case: CaseResult
    runs: list[RunResult]
    worst: RunResult

    @property
    def place(self) -> dict[str, str]:
        return {**self.case.place, "tool": self.worst.entry.tool, **self.worst.entry.tool_variables}

    @property
    def label(self) -> str:
        return self.case.label + ("" if self.worst.plain else f" under {self.worst.entry.tool}")

    @property
    def why(self) -> str:
        return self.worst.expectation.why if self.worst.expected and self.worst.expectation else ""


def find(analysis: Analysis) -> Iterator[Finding]:
    runs = analysis.results.runs
    if not runs:
        yield Finding(Topic.UNFINISHED, "There are no runs to report.")
    if pending := sum(run.status == "pending" for run in runs):
        text = f"{pending:,} of {counted(len(runs), 'run')} {'has' if pending == 1 else 'have'} not finished"
        yield Finding(Topic.UNFINISHED, f"{text}{', so the findings may change' * (pending < len(runs))}.")
    skipped = ((run.entry.tool, run.outcome.reason) for run in runs if run.status == "skipped")
    for tool, reason in dict.fromkeys(skipped):
        yield Finding(Topic.SKIPPED, _sentence(f"{tool} was skipped: {reason}"))

    every = [_Series(case, series, worst(series)) for case, _, series in analysis.all_series()]
    ended = [series for series in every if series.worst.status in _VERBS]
    plain = [series for series in ended if series.worst.plain]
    # A case that fails by itself says nothing about a tool.
    profiled = [s for s in ended if not s.worst.plain and (s.case.status == "passed" or not s.case.plain)]
    finished = "finished " * bool(pending)
    yield from _among(plain, f"{finished}case")
    yield from _among(profiled, f"{finished}profiled run")
    passed = [series for series in plain if series.worst.status == "passed"]
    if 1 < len(passed) <= 0.75 * len(plain) and (shared := _shared(passed, plain)):
        yield Finding(
            Topic.WORKING, f"Every {finished}case with {shared} passes ({len(passed)} of {len(plain)})."
        )


def _among(every: Sequence[_Series], noun: str) -> Iterator[Finding]:
    failing = [series for series in every if series.worst.status != "passed"]
    for alike in _grouped(failing, lambda series: (series.worst.status, series.worst.expected, series.why)):
        by_cause = _grouped(alike, lambda series: re.sub(r"[-+\d.e]*\d", "", series.worst.outcome.reason))
        for group in by_cause if len(by_cause) <= 3 and not alike[0].why else [alike]:
            run = group[0].worst
            subject = _subject(group, every, noun)
            if run.expected:
                text = f"{subject}, as expected: {shortened(group[0].why or run.outcome.reason, 240)}"
                yield Finding(Topic.EXPECTED_FAILURE, _sentence(text))
            else:
                same = all(series.worst.outcome.reason == run.outcome.reason for series in group)
                text = f"{subject}{':' if same else '. For one,'} {shortened(run.outcome.reason, 240)}"
                yield Finding(Topic.FAILURE, _sentence(text))
    if surprises := [s for s in every if s.worst.status == "passed" and s.worst.expectation]:
        expectation = surprises[0].worst.expectation
        why = f" ({expectation.why})" if expectation and expectation.why else ""
        text = f"{_subject(surprises, every, noun)}, though the study expects otherwise{why}."
        yield Finding(Topic.UNEXPECTED_PASS, text)


def _subject(group: Sequence[_Series], every: Sequence[_Series], noun: str) -> str:
    status = group[0].worst.status
    singular, plural = _VERBS[status]
    ended = [run for series in group for run in series.runs if run.status != "pending"]
    hit = sum(run.status == status for run in ended)
    sometimes = f" in {hit} of {len(ended)} repeats" if hit < len(ended) else ""
    if len(group) == 1:
        return f"{group[0].label} {singular}{sometimes}"
    share = f"{len(group):,} of {len(every):,}"
    if len(group) == len(every):
        return f"All {len(group):,} {noun}s {plural}{sometimes}"
    if shared := _shared(group, every):
        return f"Every {noun} with {shared} {singular}{sometimes} ({share}{f' {noun}s' * bool(sometimes)})"
    return f"{share} {noun}s {plural}{sometimes} ({listing((series.label for series in group), 2)})"


def _shared(group: Sequence[_Series], every: Sequence[_Series]) -> str | None:
    members = set(group)
    return in_common([s.place for s in group], [s.place for s in every if s not in members])


def _grouped(items: Sequence[_Series], key: Callable[[_Series], Hashable]) -> list[list[_Series]]:
    """The largest group first."""
    groups: dict[Hashable, list[_Series]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return sorted(groups.values(), key=len, reverse=True)


def _sentence(text: str) -> str:
    return text.rstrip(". ") + "."
