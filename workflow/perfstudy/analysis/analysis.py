"""All that follows from a study's results. Each part is computed when it is first asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from perfstudy.analysis.case_results import CaseResult, cases_of
from perfstudy.analysis.compare import Change, within_study
from perfstudy.analysis.diagnosis.efficiency import Diagnosis, diagnoses_of
from perfstudy.analysis.effects import Effect, effects_in
from perfstudy.analysis.estimates import Estimate, are_equal
from perfstudy.analysis.predictions import PredictedCurve, predicted_curves
from perfstudy.analysis.profiled import Profiled, best_first, profiles_of
from perfstudy.analysis.ranking import Ranking, rankings_of
from perfstudy.analysis.roofline import RooflinePoint, roofline_points
from perfstudy.analysis.speedups import BaselinePair, Curve, scaling_curves
from perfstudy.analysis.trends import Shift, Trend, along_commits
from perfstudy.grouping import grouped
from perfstudy.labels import Labels
from perfstudy.results.matching import baselines_in
from perfstudy.results.outcomes import Results
from perfstudy.spec.case_key import CaseKey

_MOST_EXPLAINED = 24  # rankings


@dataclass(frozen=True)
class Analysis:
    results: Results
    history: Sequence[Trend] = ()
    whole: "Analysis | None" = None  # of which this is a part
    narrowed_to: str = ""  # what chose that part, like "size=1"

    @cached_property
    def labels(self) -> Labels:
        if self.whole:
            return self.whole.labels
        values = (key.values for key in {run.key for run in self.results.runs})
        return Labels(values, self._named_points(), self._functions())

    def _named_points(self) -> Iterator[str]:
        for case in self.cases:
            for series in case.measurements.values():
                yield from (place for place in series if isinstance(place, str))

    def _functions(self) -> Iterator[str]:
        for profile in self.profiles:
            yield from (region.name for region, _ in profile.hotspots)
            yield from (counter.region for counter in profile.counters)
            yield from (loop.function for loop in profile.loops)

    @cached_property
    def cases(self) -> list[CaseResult]:
        return cases_of(self.results, self.labels, self.whole.results if self.whole else None)

    @cached_property
    def by_key(self) -> dict[CaseKey, CaseResult]:
        return {case.key: case for case in self.cases}

    @cached_property
    def estimates(self) -> list[Estimate]:
        """The figure of merit of each case, and then each other metric that states `better` and varies."""
        constant = {each for own in self.constants for each in own}
        return [each for each in self._stated if each.is_merit or each not in constant]

    @cached_property
    def constants(self) -> list[list[Estimate]]:
        """For each metric that is equal in all cases of an application, its estimates."""
        measured = (each for each in self._stated if each.measured)
        by_metric = grouped(measured, lambda each: (each.case.application, each.metric.name))
        return [own for own in by_metric.values() if are_equal(own)]

    @cached_property
    def _stated(self) -> list[Estimate]:
        stated = ((case, metric) for case in self.cases for metric in case.metrics if metric.states_better)
        others = (case.estimate(metric) for case, metric in stated if metric != case.merit.metric)
        return [*(case.merit for case in self.cases), *others]

    @cached_property
    def rankings(self) -> list[Ranking]:
        """Those by the figure of merit come first. No other metric ranks cases that are all equal in it."""
        by_metric = grouped(self.estimates, lambda each: each.is_merit or each.metric.name)
        rankings = (ranking for own in by_metric.values() for ranking in rankings_of(own))
        return [each for each in rankings if each.first.is_merit or not are_equal(each.ranked + each.wrong)]

    @cached_property
    def merit_rankings(self) -> list[Ranking]:
        return [ranking for ranking in self.rankings if ranking.first.is_merit]

    @cached_property
    def baselines(self) -> dict[CaseResult, CaseResult]:
        """The baseline of each case, if both are correct and were measured under the same conditions."""
        found = baselines_in((run.manifest, run.entry) for run in self.results.runs if run.repeat == 1)
        pairs = ((self.by_key[key], self.by_key[base]) for key, base in found.items())
        return {
            case: base
            for case, base in pairs
            if case.merit.correct and base.merit.correct and not case.differences(base)
        }

    def with_baseline(self, estimate: Estimate) -> BaselinePair | None:
        if estimate.correct and (base := self.baselines.get(estimate.case)):
            theirs = base.estimate(estimate.metric)
            return BaselinePair(estimate, theirs) if theirs.correct else None
        return None

    @cached_property
    def curves(self) -> list[Curve]:
        return scaling_curves(pair for case in self.baselines if (pair := self.with_baseline(case.merit)))

    @cached_property
    def predicted_curves(self) -> list[PredictedCurve]:
        return predicted_curves(self.cases)

    @cached_property
    def against_baselines(self) -> list[Change]:
        return within_study.against_baselines(self.results.measurements, self.baselines, self.merit_rankings)

    @cached_property
    def across_machines(self) -> list[Change]:
        return within_study.across_machines(self.results.measurements, self.cases)

    @cached_property
    def trends(self) -> list[Trend]:
        past = (replace(each, label=self.labels.values(each.telling) or each.label) for each in self.history)
        return [*along_commits(self.cases), *past]

    @cached_property
    def shifts(self) -> list[Shift]:
        """The steps of all trends, those for the worse first."""
        shifts = (each for trend in self.trends for each in trend.shifts)
        return sorted(shifts, key=lambda each: not each.is_worse)

    @cached_property
    def searches(self) -> list[list[CaseResult]]:
        """The cases that each search has tried, in order."""
        tried = (case for case in self.cases if case.rules.search and case.plain)
        return list(grouped(tried, lambda case: case.experiment).values())

    @cached_property
    def effects(self) -> dict[Ranking, list[Effect]]:
        return {each: found for each in self.merit_rankings[:_MOST_EXPLAINED] if (found := effects_in(each))}

    @property
    def unexplained(self) -> list[Ranking]:
        """The rankings beyond those in which effects are looked for."""
        return self.merit_rankings[_MOST_EXPLAINED:]

    @cached_property
    def profiles(self) -> list[Profiled]:
        return list(profiles_of(self.cases, self.results.builds))

    @cached_property
    def ranked_profiles(self) -> list[Profiled]:
        return best_first(self.profiles, self.merit_rankings)

    @cached_property
    def diagnoses(self) -> list[Diagnosis]:
        return diagnoses_of(self.profiles)

    @cached_property
    def roofline_points(self) -> list[RooflinePoint]:
        """Those of the best cases come first."""
        ranked = [each.case for ranking in self.merit_rankings for each in ranking.ranked]
        return roofline_points(self.results, [*dict.fromkeys([*ranked, *self.cases])], self.ranked_profiles)
