"""Each case's lost efficiency, from its best profiles and from the smallest case of its sweep."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.diagnosis.losses import RankLosses, ThreadLosses
from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.speedups import BaselinePair
from perfstudy.grouping import grouped
from perfstudy.results.matching import without
from perfstudy.spec import units
from perfstudy.spec.names import SETTABLE_COUNTS

SHORTEST = 0.2  # seconds, below which a run is mostly its start
_NO_THREADS = ThreadLosses(0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Diagnosis:
    case: CaseResult
    timed: Profiled  # tells most about the ranks
    sampled: Profiled | None  # tells about threads and loops
    ranks: RankLosses
    reference: "Diagnosis | None" = None  # the same problem on the fewest cores
    growth: float = 0.0  # the share of its cores' time that goes into work which the reference does not have
    least_growth: float = 0.0  # the same, as far as noise cannot explain it

    @property
    def uses_gpus(self) -> bool:
        return self.case.key.count("gpus") > 0

    @property
    def threads(self) -> ThreadLosses:
        """The host's threads are not what a case with GPUs waits for."""
        if self.sampled and not self.sampled.is_thin and not self.uses_gpus:
            return self.sampled.thread_losses or _NO_THREADS
        return _NO_THREADS

    @property
    def knows_its_work(self) -> bool:
        """Without samples of its threads, their waiting would pass for work."""
        return not self.uses_gpus and (self.timed.threads == 1 or self.threads is not _NO_THREADS)

    @property
    def working(self) -> float:
        """The share of its cores' time in which they work."""
        return max(0.0, self.ranks.computing - self.threads.serial - self.threads.imbalance)

    @property
    def parts(self) -> dict[str, float]:
        """Shares of its cores' time, which add up to 1."""
        ranks = self.ranks
        return {
            "efficiency": self.working - self.growth,
            "rank imbalance": ranks.imbalance,
            "communication": ranks.communication,
            "serial": self.threads.serial,
            "thread imbalance": self.threads.imbalance,
            "I/O": max(0.0, 1 - ranks.computing - ranks.imbalance - ranks.communication),
            "growth of the work": self.growth,
        }


def diagnoses_of(profiles: Sequence[Profiled]) -> list[Diagnosis]:
    found = []
    for case, own in grouped(profiles, lambda profile: profile.case).items():
        timed = min((each for each in own if each.rank_losses), key=_doubts, default=None)
        sampled = min((each for each in own if each.works or each.loops), key=_doubts, default=None)
        if timed and timed.rank_losses and not case.has_wrong_run:
            found.append(Diagnosis(case, timed, sampled, timed.rank_losses))
    comparable = grouped((each for each in found if each.knows_its_work), _problem)
    references = {
        problem: min(own, key=lambda each: each.case.key.cores) for problem, own in comparable.items()
    }
    return [_against(each, references.get(_problem(each))) for each in found]


def _doubts(profile: Profiled) -> tuple[bool, ...]:
    """Sort the most telling profile first. Timed calls beat samples, which miss a rank that sleeps."""
    is_timed = any(region.calls for region, _ in profile.regions("mpi"))
    return not is_timed, profile.doubtful, not profile.works, not profile.cpu_vector_bits


def _problem(diagnosis: Diagnosis) -> object:
    case = diagnosis.case
    counts = {*SETTABLE_COUNTS, *case.rules.derived}
    if case.rules.scaling == "strong":
        counts -= {*case.rules.rank_within}
    return case.experiment, diagnosis.timed.tool, *without(case.values, counts).items()


def _against(own: Diagnosis, reference: Diagnosis | None) -> Diagnosis:
    if not reference or not own.knows_its_work or own.case.key.cores == reference.case.key.cores:
        return own
    if own.case.differences(reference.case) or reference.ranks.elapsed < SHORTEST:
        return own
    ideal = 1.0 if own.case.rules.scaling == "weak" else reference.case.key.cores / own.case.key.cores
    efficiency = ideal * reference.ranks.elapsed / own.ranks.elapsed
    # A profile is one run. The work has grown only as far as the repeats bear that out.
    growth, least = (
        max(0.0, own.working - max(efficiency, plain) * reference.working)
        for plain in _plain_efficiencies(own, reference, ideal)
    )
    return replace(own, reference=reference, growth=growth, least_growth=least)


def _plain_efficiencies(own: Diagnosis, reference: Diagnosis, ideal: float) -> tuple[float, float]:
    """Return the efficiency of the plain runs and the highest that they allow, or 0 if they do not tell."""
    merit = own.case.merit
    if not (merit.correct and reference.case.merit.correct):
        return 0.0, 0.0
    if not (speedup := BaselinePair(merit, reference.case.merit).speedup):
        return 0.0, 0.0
    improves = units.improves_with_weak_scaling(merit.metric.unit, merit.metric.higher_is_better)
    if own.case.rules.scaling == "weak" and improves:
        ideal = reference.case.key.cores / own.case.key.cores
    # The best repeat against the reference's worst is a bound too, which one odd repeat widens far less.
    ours, theirs = merit.result.values, reference.case.merit.result.values
    best = ours[-1] / theirs[0] if merit.metric.higher_is_better else theirs[-1] / ours[0]
    return ideal * speedup.value, ideal * min(best, speedup.interval[1] if speedup.interval else best)
