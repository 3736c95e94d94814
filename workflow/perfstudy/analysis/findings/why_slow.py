"""Why the cases are slow, what their builds leave unused, and what could not be looked at."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.diagnosis.causes import better_flags, causes_of, noise_in_waiting, queued
from perfstudy.analysis.diagnosis.efficiency import SHORTEST, Diagnosis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.profiled import Profiled
from perfstudy.grouping import gathered, grouped

_NOTABLE = 0.2  # of the time, in loops whose build is worth a word


def find(analysis: Analysis) -> Iterator[Finding]:
    for own in grouped(analysis.diagnoses, lambda each: each.case.application).values():
        yield from _causes(own)
    for profiles in grouped(analysis.ranked_profiles, lambda each: each.case.application).values():
        yield from _builds([each for each in profiles if not each.is_thin])
    gaps = (((kind, each.tool), each.case) for each in analysis.profiles for kind in each.left_out)
    for (kind, tool), cases in gathered(gaps).items():
        yield Finding(Topic.LEFT_OUT, cases, {"tool": tool}, kind=kind)


def _causes(diagnoses: Sequence[Diagnosis]) -> Iterator[Finding]:
    short = [each for each in diagnoses if each.ranks.elapsed < SHORTEST]
    found = {each.case: causes_of(each) for each in diagnoses if each.ranks.elapsed >= SHORTEST}
    pairs = [(each, cause) for each in diagnoses for cause in found.get(each.case, ())]
    pairs.sort(key=lambda pair: -pair[1].share)
    for kind, alike in grouped(pairs, lambda pair: pair[1].kind).items():
        diagnosis, cause = alike[0]
        facts = {**cause.facts, "share": cause.share, "gain": 1 / max(0.001, 1 - cause.share)}
        facts |= {"tool": diagnosis.timed.tool, "shares": [each.share for _, each in alike]}
        cases, weight = [each.case for each, _ in alike], cause.weight or cause.share
        name = None if kind == "growth" else kind
        yield Finding(Topic.CAUSE, cases, facts, kind=f"cause-{kind}", weight=weight, cause=name)
    if clear := [each for each in diagnoses if found.get(each.case) == [] and _looked_at(each)]:
        looked_at = [*dict.fromkeys(part for each in clear for part in _looked_at(each))]
        noise = max(map(noise_in_waiting, clear))
        facts = {"looked_at": looked_at, "noise": noise, "queued": max(map(queued, clear))}
        facts |= {"sampled": min(map(_sampled_share, clear)), "is_alone": not pairs}
        yield Finding(Topic.NO_CAUSE, [each.case for each in clear], facts)
    if short and not found and any(each.timed.cpu_vector_bits for each in short):
        facts = {"seconds": max(each.ranks.elapsed for each in short), "least": SHORTEST}
        yield Finding(Topic.LEFT_OUT, [each.case for each in short], facts, kind="too-short")


def _sampled_share(diagnosis: Diagnosis) -> float:
    """Samples alone miss the time in which a program sleeps, waits for files or has no core."""
    times = diagnosis.timed.rank_times
    if not diagnosis.timed.samples or any(time.crowding or time.in_mpi for time in times):
        return 1
    return min(1.0, diagnosis.timed.host_seconds / len(times) / diagnosis.ranks.elapsed)


def _looked_at(diagnosis: Diagnosis) -> list[str]:
    timed, sampled = diagnosis.timed, diagnosis.sampled
    parts = {
        "ranks": timed.ranks > 1 and any(time.in_mpi for time in timed.rank_times),
        "threads": timed.threads > 1 and diagnosis.knows_its_work,
        "loops": bool(sampled and not sampled.is_thin and any(each.loop.flags for each in sampled.loops)),
        "I/O": any(time.crowding for time in timed.rank_times),
    }
    return [part for part, was_seen in parts.items() if was_seen]


def _builds(profiles: Sequence[Profiled]) -> Iterator[Finding]:
    found: dict[str, list[tuple[Profiled, dict[str, object]]]] = {}
    for profile in profiles:
        widest = profile.cpu_vector_bits or 0
        kinds = {
            "unoptimised": [each for each in profile.loops if each.is_unoptimised],
            "narrow-vectors": [
                each
                for each in profile.loops
                if each.loop.flags and 0 < (each.loop.vector_bits or 0) < widest and each.could_be_wider
            ],
        }
        for kind, loops in kinds.items():
            if (share := sum(each.share for each in loops)) >= _NOTABLE:
                facts: dict[str, object] = {
                    "loop": loops[0],
                    "share": min(1.0, share),
                    "cpu_vector_bits": widest,
                    "setting": better_flags(profile.case.values, loops[0]),
                }
                found.setdefault(kind, []).append((profile, facts))
    for kind, own in found.items():
        yield Finding(Topic.BUILD, [*dict.fromkeys(profile.case for profile, _ in own)], own[0][1], kind=kind)
