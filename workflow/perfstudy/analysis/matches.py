"""Verdicts on revisions that were measured in turns. docs/adaptive.md gives the method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from perfstudy.analysis import statistics
from perfstudy.analysis.case_results import worst
from perfstudy.formatting import labeller
from perfstudy.plan.choices import Match
from perfstudy.results.grouping import grouped, varying
from perfstudy.results.numbers import Place, at_text
from perfstudy.results.outcomes import Results, RunResult
from perfstudy.spec.case_key import CaseKey

Verdict = Literal["slower", "faster", "same", "undecided", "broken"]
Subject = tuple[str, Place | None]  # a metric, and a point if it is a series
_GROWN = 0.05  # of the old run's time, below which a region's growth is not named


@dataclass(frozen=True)
class Judged:
    rivals: "Rivals"
    subject: Subject
    verdict: Verdict
    pairs: int = 0
    ratio: float | None = None  # how many times worse the new revision is
    low: float | None = None
    high: float | None = None
    reason: str = ""

    @property
    def metric(self) -> str:
        return self.subject[0] + at_text(self.rivals.rules.by(self.subject[0]), self.subject[1])

    @property
    def medians(self) -> list[float]:
        """Of each revision, over the pairs that were judged."""
        return [median(values) for values in zip(*self.rivals.turns(self.subject)[: self.pairs], strict=True)]


class Rivals:
    """One case at each revision of a match."""

    def __init__(
        self, key: CaseKey, label: str, match: Match, runs: Sequence[RunResult], unbuilt: set[str]
    ) -> None:
        self.key, self.label, self.revisions, self.rules = key, label, match.revisions, runs[0].rules
        by_revision = grouped(runs, lambda run: run.key.revision)
        self._runs = [by_revision[revision] for revision in match.revisions]
        self._plain = [[run for run in own if run.plain] for own in self._runs]
        self._unbuilt, self.count = unbuilt, len(self._plain[0])
        self.is_expected_to_fail = any(run.expected for own in self._plain for run in own)

    def subjects(self, metric: str = "") -> list[Subject]:
        """Return this metric, or each that states `better`, or else the figure of merit."""
        runs = [own[0] for own in self._plain]
        found = dict.fromkeys((name, at) for run in runs for name, own in run.readings.items() for at in own)
        stated: list[Subject] = [
            subject for subject in found if subject[0] in ([metric] if metric else self.rules.judged)
        ]
        return stated or [(metric or str(self.rules.merit(runs[0].attributes)), None)]

    def trouble(self, revision: str) -> str:
        """Say why a revision gives no valid result, or return ""."""
        run = worst(self._plain[self.revisions.index(revision)])
        # The runs of a turn wait for each other's builds.
        is_innocent = run.status == "blocked" and bool(self._unbuilt) and revision not in self._unbuilt
        return (
            ""
            if run.status in ("passed", "pending", "interrupted") or is_innocent
            else f"{run.status}: {run.outcome.reason}"
        )

    def turns(self, subject: Subject) -> list[tuple[float, ...]]:
        """Return the values of each turn whose runs all passed, in one job."""
        found = []
        for runs in zip(*self._plain, strict=True):
            values = [
                value for run in runs if run.status == "passed" and (value := run.value(*subject)) is not None
            ]
            places = {
                (run.outcome.attempt.record["job_id"], run.outcome.attempt.record["host"])
                for run in runs
                if run.outcome.attempt
            }
            found += [tuple(values)] * (len(values) == len(runs) and len(places) == 1)
        return found

    def costs(self, subject: Subject) -> list[tuple[float, ...]]:
        """Return the turns as logarithms, signed so that higher is worse. Other values are only scaled."""
        turns, sign = self.turns(subject), -1 if self.rules.higher_is_better(subject[0]) else 1
        if all(value > 0 for turn in turns for value in turn):
            return [tuple(sign * math.log(value) for value in turn) for turn in turns]
        scale = max(abs(value) for turn in turns for value in turn) or 1
        return [tuple(sign * value / scale for value in turn) for turn in turns]

    def grown_regions(self) -> list[tuple[str, str, float, float]]:
        """Return the tool, the name and both times of each region that grew, the largest growth first."""
        found = []
        for old, new in zip(self._runs[0], self._runs[-1], strict=True):
            if (before := old.profile()) and (after := new.profile()):
                seconds = {(each.kind, each.name): each.seconds for each in before.regions}
                for region in after.regions:
                    then = seconds.get((region.kind, region.name), 0)
                    if region.seconds - then > _GROWN * sum(seconds.values()):
                        found.append((new.entry.tool, region.name, then, region.seconds))
        return sorted(found, key=lambda each: each[2] - each[3])


def rivals_in(results: Results, match: Match) -> list[Rivals]:
    runs = [run for run in results.runs if run.key.match == match.name]
    unbuilt = {
        each.key.revision
        for each in results.builds
        if each.outcome.status in ("failed", "timeout", "blocked")
    }
    cases = grouped(runs, lambda run: run.key.plain.unmatched)
    named = labeller(varying(key.values for key in cases))
    return [
        Rivals(
            key,
            named(key.values) or own[0].entry.application,
            match,
            own,
            unbuilt & {*match.revisions},
        )
        for key, own in cases.items()
    ]


def judged(cases: Sequence[Rivals], looks: Sequence[int], threshold: float, metric: str = "") -> list[Judged]:
    """Judge the second revision of each case against the first."""
    cases = [case for case in cases if not case.is_expected_to_fail]
    confidence = statistics.jointly(len(looks) * sum(len(case.subjects(metric)) for case in cases))
    return [
        each for case in cases for each in _judged(case, case.subjects(metric), looks, threshold, confidence)
    ]


def _judged(
    case: Rivals, subjects: list[Subject], looks: Sequence[int], threshold: float, confidence: float
) -> Iterator[Judged]:
    old, new = map(case.trouble, case.revisions)
    if old or new:
        yield Judged(
            case, subjects[0], "broken" if new else "undecided", reason=new or f"the old revision is {old}"
        )
        return
    for subject in subjects:
        differences = [after - before for before, after in case.costs(subject)]
        if not differences:
            yield Judged(case, subject, "undecided", reason="no pair of runs has it")
            continue
        verdict, pairs, logs = sequential(differences, looks, threshold, confidence)
        has_ratio = not any(differences) or all(value > 0 for turn in case.turns(subject) for value in turn)
        ratio, low, high = (math.exp(each) if has_ratio and abs(each) < 700 else None for each in logs)
        yield Judged(case, subject, verdict, pairs, ratio, low, high)


def sequential(
    differences: Sequence[float], looks: Sequence[int], threshold: float, confidence: float
) -> tuple[Verdict, int, tuple[float, float, float]]:
    """Return the verdict of the first look that gives one, with its pairs, their mean and its interval."""
    limit = math.log1p(threshold)
    for pairs in dict.fromkeys(min(count, len(differences)) for count in looks):
        logs = mean, low, high = statistics.paired(differences[:pairs], confidence)
        if low > 0 and mean > limit:
            return "slower", pairs, logs
        if high < 0 and mean < -limit:
            return "faster", pairs, logs
        if high <= limit and (low >= -limit or high < 0):
            return "same", pairs, logs
    return "undecided", pairs, logs
