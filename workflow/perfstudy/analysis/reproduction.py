"""Holds a study's earlier results against new ones: findings, numbers and conditions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from math import isclose

from perfstudy.analysis import comparison
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.claims import NEAR, Answer, Twins
from perfstudy.analysis.comparison import Comparison, Side
from perfstudy.analysis.context import Context
from perfstudy.analysis.findings import Finding, Topic, every_finding
from perfstudy.analysis.ranking import TIE
from perfstudy.analysis.tables import tables_of
from perfstudy.results.outcomes import Results
from perfstudy.spec.tree import Text

# These speak of how the measuring went, and not of the program.
_OF_THE_CAMPAIGN = {
    *(Topic.MIXED, Topic.UNFINISHED, Topic.NOISE, Topic.GOAL_MISSED, Topic.CONCURRENT),
    *(Topic.THIN_PROFILE, Topic.OVERHEAD, Topic.SKIPPED, Topic.WARNING),
}
_FIGURE = re.compile(r"(?<![\w=.,-])-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?(?![\w])")  # but no variable's value
_ASIDE = re.compile(r" \((?:the median of|95 % interval)[^)]*\)")  # it varies with the noise alone


@dataclass(frozen=True)
class Retest:
    text: str
    holds: Answer
    now: str  # the nearest of the new findings, if this one is not confirmed


@dataclass(frozen=True)
class Reproduction:
    machines: tuple[list[str], list[str]]  # of the earlier results, and of the new
    findings: list[Retest]
    numbers: Comparison


def reproductions(earlier: Results, new: Results) -> Iterator[Reproduction]:
    """A machine is held against its namesake, and one without any against each of the earlier machines."""
    old_names, new_names = (
        [each.machine for each in side.manifests if each.entries] for side in (earlier, new)
    )
    if shared := [name for name in new_names if name in old_names]:
        yield _compared(earlier, shared, new, shared)
    for name in (name for name in new_names if name not in shared):
        yield from (_compared(earlier, [other], new, [name]) for other in old_names)


def _compared(earlier: Results, old_names: list[str], new: Results, new_names: list[str]) -> Reproduction:
    before, after = (
        Analysis(side.narrowed({Text("machine"): [*map(Text, names)]}))
        for side, names in ((earlier, old_names), (new, new_names))
    )
    twins, present = Twins(before, after), _of_the_program(after)
    retests = [_retest(finding, twins, present) for finding in _of_the_program(before)]
    sides = (Side(tables_of(each), Context.of(each.results)) for each in (before, after))
    return Reproduction(
        (old_names, new_names), retests, comparison.compare(next(sides), next(sides), TIE, comparison.EVERY)
    )


def _of_the_program(analysis: Analysis) -> list[Finding]:
    """A ranking with too few repeats claims nothing."""
    return [
        finding
        for finding in every_finding(analysis)
        if finding.claim or finding.topic not in (*_OF_THE_CAMPAIGN, Topic.NO_WINNER)
    ]


def _retest(finding: Finding, twins: Twins, present: list[Finding]) -> Retest:
    related = [each.text for each in present if each.topic.section == finding.topic.section]
    if finding.claim:
        holds = finding.claim(twins)
    else:
        holds = any(_says_the_same(finding.text, text) for text in related) or None
    nearest = [] if holds else get_close_matches(finding.text, related, n=1, cutoff=0.3)
    return Retest(finding.text, holds, "".join(nearest))


def _says_the_same(first: str, second: str) -> bool:
    texts = [_ASIDE.sub("", text) for text in (first, second)]
    figures = ([float(each.replace(",", "")) for each in _FIGURE.findall(text)] for text in texts)
    return _FIGURE.sub("", texts[0]) == _FIGURE.sub("", texts[1]) and all(
        isclose(old, new, rel_tol=NEAR) for old, new in zip(*figures, strict=False)
    )
