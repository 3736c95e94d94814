"""Tests a study's earlier results against new ones: findings, numbers and conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.claims import Answer, Retester
from perfstudy.analysis.compare import Comparison, compare, comparison
from perfstudy.analysis.context import Context, Difference, differing_settings
from perfstudy.analysis.findings import Finding, Topic, findings_of
from perfstudy.analysis.ranking import TIE
from perfstudy.results.outcomes import Results
from perfstudy.spec.tree import Text

# These speak of how the measuring went, and not of the program.
_OF_THE_CAMPAIGN = {
    *(Topic.MIXED, Topic.UNFINISHED, Topic.NOISE, Topic.GOAL_MISSED, Topic.CONCURRENT),
    *(Topic.THIN_PROFILE, Topic.OVERHEAD, Topic.SKIPPED, Topic.WARNING),
}


@dataclass(frozen=True)
class Retest:
    finding: Finding
    holds: Answer
    now: Finding | None  # the nearest of the new findings, if this one is not confirmed


@dataclass(frozen=True)
class Reproduction:
    machines: tuple[list[str], list[str]]  # of the earlier results, and of the new
    findings: list[Retest]
    numbers: Comparison
    differences: list[Difference]


def reproductions(earlier: Results, new: Results) -> Iterator[Reproduction]:
    """Compare each new machine with the old one of the same name. If there is none, with every old one."""
    old_names, new_names = (
        [each.machine for each in side.manifests if each.entries] for side in (earlier, new)
    )
    if shared := [name for name in new_names if name in old_names]:
        yield _compared(earlier, shared, new, shared)
    for name in new_names:
        if name not in shared:
            yield from (_compared(earlier, [other], new, [name]) for other in old_names)


def is_reproduced(found: Sequence[Reproduction]) -> bool:
    """Whether anything could be compared, and no finding is contradicted. Numbers may differ."""
    is_contradicted = any(retest.holds is False for each in found for retest in each.findings)
    return any(each.numbers.changes for each in found) and not is_contradicted


def _compared(earlier: Results, old_names: list[str], new: Results, new_names: list[str]) -> Reproduction:
    then, now = (
        side.narrowed({Text("machine"): [*map(Text, names)]})
        for side, names in ((earlier, old_names), (new, new_names))
    )
    before, after = Analysis(then), Analysis(now)
    retester, retests = Retester(before, after, _of_the_program(after)), []
    for finding in _of_the_program(before):
        holds = retester.holds(finding)
        retests.append(Retest(finding, holds, None if holds else retester.nearest(finding)))
    settings = differing_settings(then.measurements.cases, now.measurements.cases)
    return Reproduction(
        (old_names, new_names),
        retests,
        compare(then.measurements, now.measurements, threshold=TIE, gated=comparison.declared),
        [*settings, *Context.of(then).differences(Context.of(now))],
    )


def _of_the_program(analysis: Analysis) -> list[Finding]:
    """A ranking with too few repeats has no evidence, and is left out too."""
    return [
        finding
        for finding in findings_of(analysis)
        if finding.evidence or finding.topic not in (*_OF_THE_CAMPAIGN, Topic.NO_WINNER)
    ]
