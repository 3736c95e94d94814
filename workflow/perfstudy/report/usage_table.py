"""The table of the tool `usage`, with the peak memory of each rank."""

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.profiled import Profiled

_MOST_CASES, _ALL_RANKS, _FEWEST_RANKS = 500, 4000, 4


def usage_of(analysis: Analysis) -> dict[str, object]:
    profiles = [profile for profile in analysis.profiles if profile.counter("max_rss")]
    chosen = profiles[:_MOST_CASES]
    most = max(_FEWEST_RANKS, _ALL_RANKS // max(1, len(chosen)))
    return {"rows": [_row(profile, most) for profile in chosen], "left_out": len(profiles) - len(chosen)}


def _row(profile: Profiled, most: int) -> dict[str, object]:
    """If there are more ranks than that, name the largest."""
    memory = {each.region: each.value for each in profile.counters if each.name == "max_rss" and each.region}
    largest_first = sorted(memory, key=lambda rank: -memory[rank])
    in_order = sorted(largest_first[:most], key=lambda rank: (len(rank), rank))
    return {
        "profile": profile,
        "ranks": {rank: memory[rank] for rank in in_order},
        "other_ranks": [memory[rank] for rank in largest_first[most:]],
        "total": sum(memory.values()),
    }
