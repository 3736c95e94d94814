"""What the counters of memory, CPU time and energy show."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.diagnosis.efficiency import SHORTEST
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.profiled import Profiled
from perfstudy.grouping import grouped
from perfstudy.results.matching import without
from perfstudy.spec.names import SETTABLE_COUNTS

_BUSY = 0.6  # of its threads, below which a rank did not run in parallel
_NOTABLE_BYTES = 64e6  # less is mostly the libraries
_FRUGAL = 1.1  # one run of each case cannot show a smaller saving


def find(analysis: Analysis) -> Iterator[Finding]:
    profiles = [profile for profile in analysis.profiles if profile.counter("max_rss")]
    explained = {each.case for each in analysis.diagnoses if each.knows_its_work}
    yield from _idle_threads([profile for profile in profiles if profile.case not in explained])
    yield from _memory(profiles)
    yield from _energy(analysis)


def _idle_threads(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    def share(profile: Profiled) -> float:
        return profile.busy_cores / profile.threads

    threaded = (each for each in profiles if each.threads > 1 and not each.case.key.count("gpus"))
    idle = sorted((p for p in threaded if p.counter("elapsed") >= SHORTEST and share(p) < _BUSY), key=share)
    if idle:
        facts = {"threads": idle[0].threads, "busy_cores": idle[0].busy_cores}
        yield Finding(Topic.IDLE_THREADS, [each.case for each in idle], facts)


def _memory(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    def problem(profile: Profiled) -> object:
        return tuple(without(profile.case.values, {*SETTABLE_COUNTS, *profile.case.rules.derived}).items())

    for own in grouped((p for p in profiles if p.case.rules.scaling == "strong"), problem).values():
        few, many = (pick(own, key=lambda profile: profile.ranks) for pick in (min, max))
        before, after = few.counter("max_rss"), many.counter("max_rss")
        if many.ranks >= 2 * few.ranks and after >= max(_NOTABLE_BYTES, 0.9 * before):
            yield Finding(Topic.MEMORY, [few.case, many.case], {"bytes": [before, after]})


def _energy(analysis: Analysis) -> Iterator[Finding]:
    metered = {profile.case: profile for profile in analysis.profiles if profile.counter("energy")}
    for ranking in analysis.merit_rankings:
        if (fastest := metered.get(ranking.first.case)) is None or ranking.is_mixed:
            continue
        ranked = (metered[each.case] for each in ranking.ranked if each.case in metered)
        alike = (profile for profile in ranked if _meters(profile) == _meters(fastest))
        frugal = min(alike, key=lambda profile: profile.counter("energy"), default=fastest)
        less, more = frugal.counter("energy"), fastest.counter("energy")
        if more > _FRUGAL * less and frugal.case.merit not in ranking.leaders:
            yield Finding(Topic.ENERGY, [frugal.case, fastest.case], {"joules": [less, more]})


def _meters(profile: Profiled) -> set[str]:
    return {counter.name for counter in profile.counters if counter.name.endswith("_energy")}
