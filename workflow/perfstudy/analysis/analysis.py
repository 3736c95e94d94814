"""A study's results with all that is derived from them: the input of findings, tables and figures."""

from collections.abc import Callable, Iterable, Sequence

from perfstudy.analysis import duels
from perfstudy.analysis.baselines import baselines_of, scaling_curves
from perfstudy.analysis.case_results import cases_of
from perfstudy.analysis.effects import effects_in
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.ranking import rankings_of
from perfstudy.analysis.trends import Trend, along_commits
from perfstudy.readers import Profile, Unreadable
from perfstudy.results.grouping import grouped
from perfstudy.results.outcomes import Results

_MOST_EXPLAINED = 8  # rankings


class Analysis:
    def __init__(
        self,
        results: Results,
        on_profile: Callable[[Profiled, Profile], None] | None = None,
        history: Sequence[Trend] = (),
    ) -> None:
        """`on_profile` is called with each whole profile, since only one is in memory at a time."""
        self.results = results
        self.cases = cases_of(results.runs)
        self.groups = [group for case in self.cases for group in case.groups.values()]
        self.checks = [(case, check) for case in self.cases for check in case.checks]
        self.rankings = rankings_of(self.cases)
        self.baselines = baselines_of(self.cases)
        self.curves = scaling_curves(self.baselines.values())
        self.trends = [*along_commits(self.cases), *history]
        self.searches = list(
            grouped((c for c in self.cases if c.rules.search and c.plain), lambda c: c.experiment).values()
        )
        self.effects = {
            each: found for each in self.rankings[:_MOST_EXPLAINED] if (found := effects_in(each))
        }
        # The same again for each further metric that states `better`.
        views = [view for case in self.cases for view in case.other_views()]
        self.views = grouped(views, lambda view: view.merit)
        self.other_rankings = [ranking for own in self.views.values() for ranking in rankings_of(own)]
        self.other_baselines = {
            case: pair for own in self.views.values() for case, pair in baselines_of(own).items()
        }
        self.against_baselines = duels.against_baselines(self.baselines | self.other_baselines, self.rankings)
        self.across_machines = duels.across_machines([*self.cases, *views]) if results.manifests[1:] else []
        self.profiles: list[Profiled] = []
        for group in self.groups:
            for run in group.runs:
                if not run.plain and run.status == "passed":
                    try:
                        profile = run.profile() or Profile()  # an empty one still shows the overhead
                    except Unreadable:  # its normal form is damaged, and the raw data is elsewhere
                        profile = Profile()
                    self.profiles.append(Profiled(group, run, profile))
                    if on_profile:
                        on_profile(self.profiles[-1], profile)
        # The best cases come first, and of a case's profiles the most informative.
        rank = {case: index for ranking in self.rankings for index, case in enumerate(ranking.ranked)}
        self.ranked_profiles = sorted(
            self.profiles,
            key=lambda p: (
                rank.get(p.case, len(rank)),
                not p.regions("gpu"),
                p.is_thin,
                not p.has_stacks,
                p.doubtful,
            ),
        )

    def from_both_ends(self, profiles: Iterable[Profiled], most: int) -> list[Profiled]:
        """Choose profiles of the best and of the slowest cases in turns, and keep the best first."""
        wanted = set(profiles)
        ranked = [profile for profile in self.ranked_profiles if profile in wanted]
        queues = list(grouped(ranked, lambda profile: profile.case).values())
        ends = [own for pair in zip(queues, reversed(queues), strict=True) for own in pair][: len(queues)]
        # Both ends get their first profile before any case gets a second.
        chosen = set(
            [*(own[0] for own in ends[:2]), *(each for n, own in enumerate(ends) for each in own[n < 2 :])][
                :most
            ]
        )
        return [profile for profile in ranked if profile in chosen]
