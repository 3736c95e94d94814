"""A study's results with all that is derived from them. Findings, tables and figures are drawn from this."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from perfstudy.analysis.baselines import Sibling, siblings_of
from perfstudy.analysis.cases import CaseResult, cases_of, varying
from perfstudy.analysis.profiled import Profiled, tool_label
from perfstudy.analysis.ranking import Ranking, rankings_of
from perfstudy.analysis.references import ReferenceCheck, reference_checks
from perfstudy.readers import Profile, Unreadable
from perfstudy.results.outcomes import Results, RunResult


@dataclass(frozen=True)
class Analysis:
    results: Results
    cases: list[CaseResult]
    series: dict[CaseResult, dict[str, list[RunResult]]]  # each case's runs, by the label of their tool
    rankings: list[Ranking]
    siblings: dict[CaseResult, Sibling]
    references: dict[CaseResult, list[ReferenceCheck]]
    profiles: list[Profiled]

    def all_series(self) -> Iterator[tuple[CaseResult, str, list[RunResult]]]:
        return ((case, *entry) for case, by_tool in self.series.items() for entry in by_tool.items())

    @cached_property
    def telling_profiles(self) -> list[Profiled]:
        """Those of the best cases first, and for each case the most trustworthy first."""
        rank = {case: place for ranking in self.rankings for place, case in enumerate(ranking.ranked)}
        return sorted(
            self.profiles,
            key=lambda profile: (
                rank.get(profile.case, len(rank)),
                not profile.regions("gpu"),
                not profile.has_stacks,
                profile.doubtful,
            ),
        )


def analyse(results: Results, on_profile: Callable[[Profiled, Profile], None] | None = None) -> Analysis:
    """`on_profile` sees each whole profile, of which only one is in memory at a time."""
    cases = cases_of(results.runs)
    swept = set(varying(run.entry.tool_variables for run in results.runs))
    series: dict[CaseResult, dict[str, list[RunResult]]] = {case: {} for case in cases}
    profiles = []
    for case in cases:
        for run in case.runs:
            tool = tool_label(run, swept)
            series[case].setdefault(tool, []).append(run)
            if not run.plain and run.status == "passed":
                profile = _profile(run)
                profiles.append(Profiled.of(case, run, tool, profile))
                if on_profile:
                    on_profile(profiles[-1], profile)
    by_key = {case.key: case for case in cases}
    references: dict[CaseResult, list[ReferenceCheck]] = {}
    for check in reference_checks(results.runs):
        references.setdefault(by_key[check.run.case], []).append(check)
    return Analysis(results, cases, series, rankings_of(cases), siblings_of(cases), references, profiles)


def _profile(run: RunResult) -> Profile:
    """Without a profile, a run still shows its tool's overhead."""
    try:
        return run.profile() or Profile()
    except Unreadable:  # its normal form is damaged, and the raw data is elsewhere
        return Profile()
