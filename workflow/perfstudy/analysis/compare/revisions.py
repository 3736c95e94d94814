"""Revisions of a source that were measured in turns, for `gate` and `bisect`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from perfstudy.analysis.compare import comparison
from perfstudy.analysis.compare.change import Change
from perfstudy.analysis.compare.significance import Turn
from perfstudy.analysis.statistics import FEWEST
from perfstudy.formatting import counted
from perfstudy.grouping import grouped
from perfstudy.plan.choices import Match
from perfstudy.results.measurements import (
    Measurement,
    Measurements,
    counted_values,
    excused,
    geometric_means,
    given_in,
)
from perfstudy.results.outcomes import Results, RunResult, rows_of, worst
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME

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
        tables = {name: Measurements(rows_of(own)).of(own[0].key) for name, own in self._plain.items()}
        given = {metric for table in tables.values() for metric in given_in(table)}
        self._metrics = {name: excused(table, given) for name, table in tables.items()}
        self._passed = {
            name: {row.repeat for row in table[WALL_TIME][None] if row.status == "passed"}
            for name, table in self._metrics.items()
        }
        turns = list(zip(*self._plain.values(), strict=True))
        self.is_expected_to_fail = any(run.expected for turn in turns for run in turn)
        # A turn is whole if all its runs passed, in one job.
        in_one_job = {turn[0].repeat for turn in turns if len(set(map(_job_of, turn))) == 1}
        self._whole = in_one_job.intersection(*self._passed.values())
        self.count, self.whole_count = len(turns), len(self._whole)

    def trouble(self, revision: str) -> RunResult | None:
        """Return the worst run of a revision that gave no valid result, if there is one."""
        if not (failed := [run for run in self._plain[revision] if run.repeat not in self._passed[revision]]):
            return None
        return None if (run := worst(failed)).is_open or self._only_waited(run) else run

    def turns(self, change: Change) -> list[Turn]:
        """Return the whole turns' values of the number that a change is about."""
        sides = []
        for table in self._metrics.values():
            series = table.get(change.metric.name, {})
            places = change.averaged
            rows = geometric_means(series, places) if places else series.get(change.place, ())
            sides.append(counted_values(row._replace(in_median=True) for row in rows))
        repeats = sorted(self._whole.intersection(*sides))
        return [tuple(side[repeat] for side in sides) for repeat in repeats]

    def measurements(self, revision: str) -> Iterator[Measurement]:
        """Yield a revision's rows under the study's own key. Only the runs of whole turns count.

        A failure of the oldest revision is no fault of the change, and costs only its turn.
        """
        is_good = not self.trouble(revision) or (revision == self.revisions[0] and self._passed[revision])
        for series in self._metrics[revision].values():
            for row in (row for rows in series.values() for row in rows):
                status = "passed" if is_good else row.status
                yield row._replace(case=self.key, status=status, in_median=row.repeat in self._whole)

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


def _job_of(run: RunResult) -> object:
    return run.outcome.record["job_id"], run.outcome.record["host"]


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
    choice = comparison.named(metric) if metric else comparison.of_a_gate
    required = choice if metric else comparison.declared
    found = comparison.compare(old, new, looks, threshold, choice, required=required)
    by_case = grouped(found.changes, lambda each: each.new)
    label = comparison.labels_for(old.cases, new.cases)
    changes: list[Change] = []
    for case in cases:
        own = by_case.get(case.key, [])
        # A case without numbers is listed under the metric that it would have been judged by.
        metrics = choice([next(iter(series.values()))[0].metric for series in new.of(case.key).values()])
        if metric and not metrics:  # it does not apply to this case
            continue
        if not any(each.pairs >= FEWEST or each.is_regression or not each.metric.name for each in own):
            key, reason = case.key, _why_unmeasured(case)
            own.append(Change(key, key, label(key), ("passed", "passed"), "unfinished", reason))
        changes += (each if each.metric.name else replace(each, metric=metrics[0]) for each in own)
    return changes


def _why_unmeasured(case: Rivals) -> str:
    if case.whole_count >= FEWEST:
        return "the two revisions print no judged number in common"
    reason = f"{case.whole_count} of {counted(case.count, 'pair')} ran whole, in one job"
    if trouble := case.trouble(case.revisions[0]):
        return f"{reason}; the old revision is {trouble.status}: {trouble.outcome.reason}"
    return reason
