"""Revisions of a source that were measured in turns, for `gate` and `bisect`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from perfstudy.analysis.compare import comparison
from perfstudy.analysis.compare.change import Change
from perfstudy.analysis.compare.significance import Turn
from perfstudy.plan.choices import Match
from perfstudy.results.grouping import grouped
from perfstudy.results.measurements import Measurement, Measurements
from perfstudy.results.numbers import Place
from perfstudy.results.outcomes import Results, RunResult, rows_of, worst
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import MetricNotes

_GROWN = 0.05  # of the old run's time, below which a region's growth is not named


@dataclass(frozen=True)
class Growth:
    tool: str
    region: str
    before: float  # seconds
    after: float


class Rivals:
    """One case at each revision of a match."""

    def __init__(self, match: Match, runs: Sequence[RunResult], unbuilt: set[str]) -> None:
        self.key, self.revisions, self.rules = runs[0].key.plain.unmatched, match.revisions, runs[0].rules
        self._runs = grouped(runs, lambda run: run.key.revision)
        self._plain = {name: [run for run in self._runs[name] if run.plain] for name in match.revisions}
        self._unbuilt = unbuilt.intersection(match.revisions)
        turns = list(zip(*self._plain.values(), strict=True))
        self.count = len(turns)
        self.is_expected_to_fail = any(run.expected for turn in turns for run in turn)
        self._whole_turns = [turn for turn in turns if _is_whole(turn)]

    def trouble(self, revision: str) -> RunResult | None:
        """Return the run that shows why a revision gives no valid result, if there is one."""
        run = worst(self._plain[revision])
        return None if run.status == "passed" or run.is_open or self._only_waited(run) else run

    def turns(self, metric: str, place: Place | None) -> list[Turn]:
        found = (tuple(run.value(metric, place) for run in turn) for turn in self._whole_turns)
        return [tuple(value for value in turn if value is not None) for turn in found if None not in turn]

    def measurements(self, revision: str) -> Iterator[Measurement]:
        """Yield a revision's rows under the study's own key. Only the runs of whole turns count."""
        whole = {turn[0].repeat for turn in self._whole_turns}
        runs = self._plain[revision]
        has_no_fault = self.trouble(revision) is None
        for row in rows_of(runs):
            status = "passed" if has_no_fault else row.status
            yield row._replace(case=self.key, status=status, in_median=row.repeat in whole)

    def grown_regions(self) -> list[Growth]:
        """Compare the profiles of the first and the last revision. The largest growth comes first."""
        found = []
        for old, new in zip(self._runs[self.revisions[0]], self._runs[self.revisions[-1]], strict=True):
            if (before := old.profile()) and (after := new.profile()):
                seconds = {(each.kind, each.name): each.seconds for each in before.regions}
                for region in after.regions:
                    then = seconds.get((region.kind, region.name), 0)
                    if region.seconds - then > _GROWN * sum(seconds.values()):
                        found.append(Growth(new.key.tool, region.name, then, region.seconds))
        return sorted(found, key=lambda growth: growth.before - growth.after)

    def _only_waited(self, run: RunResult) -> bool:
        """The runs of a turn wait for each other's builds, so one revision's failed build blocks all."""
        return run.status == "blocked" and bool(self._unbuilt) and run.key.revision not in self._unbuilt


def _is_whole(turn: Sequence[RunResult]) -> bool:
    """Whether all its runs passed, in one job."""
    records = [run.outcome.attempt.record for run in turn if run.outcome.attempt]
    jobs = {(record["job_id"], record["host"]) for record in records}
    return len(jobs) == 1 and all(run.status == "passed" for run in turn)


def rivals_in(results: Results, match: Match) -> dict[CaseKey, Rivals]:
    failed = (build for build in results.builds if build.outcome.status in ("failed", "timeout", "blocked"))
    unbuilt = {build.key.revision for build in failed}
    runs = (run for run in results.runs if run.key.match == match.name)
    by_case = grouped(runs, lambda run: run.key.plain.unmatched)
    return {key: Rivals(match, own, unbuilt) for key, own in by_case.items()}


def compare_revisions(
    cases: Sequence[Rivals], looks: Sequence[int], threshold: float, metric: str = ""
) -> list[Change]:
    """Judge each case's last revision against its first. Every case has a change, if only to say why not."""
    cases = [case for case in cases if not case.is_expected_to_fail]
    old, new = (
        Measurements(row for case in cases for row in case.measurements(case.revisions[end]))
        for end in (0, -1)
    )
    choice = comparison.named(metric) if metric else _stated_or_first
    by_case = grouped(comparison.compare(old, new, looks, threshold, choice).changes, lambda each: each.new)
    label = comparison.labels_for(old.cases, new.cases)
    changes: list[Change] = []
    for key in new.cases:
        unmeasured = Change(key, key, label(key), ("passed", "passed"), "unfinished")
        # A case without numbers is listed under the metric that it would have been judged by.
        metrics = choice([next(iter(series.values()))[0].metric for series in new.of(key).values()])
        wanted = metrics[0] if metrics else MetricNotes(metric)
        changes += (
            each if each.metric.name else replace(each, metric=wanted)
            for each in by_case.get(key, [unmeasured])
        )
    return changes


def _stated_or_first(metrics: Sequence[MetricNotes]) -> Sequence[MetricNotes]:
    stated = [metric for metric in metrics if metric.states_better]
    return stated or [metric for metric in metrics if metric.is_single][:1]
