"""What the counters of memory, CPU time and energy show."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import counted, number, quantity, size
from perfstudy.results.grouping import grouped
from perfstudy.spec.names import COUNTS, PER_NODE

_BUSY = 0.6  # of its threads, below which a rank did not run in parallel
_SHORTEST = 0.2  # seconds, below which a run is mostly its start
_NOTABLE_BYTES = 64e6  # less is mostly the libraries
_FRUGAL = 1.1  # one run of each case cannot show a smaller saving


def find(analysis: Analysis) -> Iterator[Finding]:
    profiles = [profile for profile in analysis.profiles if profile.counter("max_rss")]
    yield from _idle_threads(profiles)
    yield from _memory(profiles)
    yield from _energy(analysis)


def busy_cores(profile: Profiled) -> float:
    """Return how many cores a rank kept busy on average."""
    elapsed = profile.counter("elapsed") * int(profile.case.identity["ranks"])
    return profile.counter("cpu_time") / elapsed if elapsed else 0


def _idle_threads(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    def share(profile: Profiled) -> float:
        return busy_cores(profile) / int(profile.case.identity["threads"])

    threaded = (p for p in profiles if p.case.identity["threads"] != "1" and p.case.identity["gpus"] == "0")
    if idle := sorted(
        (p for p in threaded if p.counter("elapsed") >= _SHORTEST and share(p) < _BUSY), key=share
    ):
        case, more = idle[0].case, f" So it is in {counted(len(idle) - 1, 'more case')}." * (len(idle) > 1)
        text = (
            f"The {case.identity['threads']} threads of {case.label} did not run in parallel: a rank kept "
            f"{number(busy_cores(idle[0]))} cores busy.{more} Check its build and its `bind`."
        )
        yield Finding(Topic.IDLE_THREADS, text)


def _memory(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    def ranks(profile: Profiled) -> int:
        return int(profile.case.identity["ranks"])

    def problem(profile: Profiled) -> object:
        ignored = {*COUNTS, PER_NODE, *profile.case.rules.derived}
        return tuple(item for item in profile.case.identity.items() if item[0] not in ignored)

    for own in grouped((p for p in profiles if p.case.rules.scaling == "strong"), problem).values():
        few, many = min(own, key=ranks), max(own, key=ranks)
        before, after = few.counter("max_rss"), many.counter("max_rss")
        if ranks(many) >= 2 * ranks(few) and after >= max(_NOTABLE_BYTES, 0.9 * before):
            text = (
                f"A rank's peak memory does not shrink with more ranks: it is {size(before)} in "
                f"{few.case.label}, and {size(after)} in {many.case.label}. Each may hold the whole problem."
            )
            yield Finding(Topic.MEMORY, text)


def _energy(analysis: Analysis) -> Iterator[Finding]:
    metered = {profile.case: profile for profile in analysis.profiles if profile.counter("energy")}
    for ranking in analysis.rankings:
        if (fastest := metered.get(ranking.first)) is None or ranking.is_mixed:
            continue
        alike = (metered[case] for case in ranking.ranked if case in metered)
        frugal = min(
            (p for p in alike if _parts(p) == _parts(fastest)),
            key=lambda p: p.counter("energy"),
            default=fastest,
        )
        less, more = frugal.counter("energy"), fastest.counter("energy")
        if more > _FRUGAL * less and frugal.case not in ranking.leaders:
            text = (
                f"{frugal.case.label} is the most frugal case, with {quantity(less, 'J')}. The fastest, "
                f"{fastest.case.label}, takes {quantity(more, 'J')}, in one run of each."
            )
            yield Finding(Topic.ENERGY, text)


def _parts(profile: Profiled) -> set[str]:
    return {counter.name for counter in profile.counters if counter.name.endswith("_energy")}
