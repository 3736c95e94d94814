"""Single profiles in full: their longest regions, counters, flame graph and viewer command."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.profiled import Profiled
from perfstudy.grouping import grouped, in_turns
from perfstudy.readers import Counter, Region
from perfstudy.report import flame_search, stacks
from perfstudy.report.flame import MOST_FRAMES, flame_of
from perfstudy.results.profiles import RAW
from perfstudy.spec.errors import shown

_MOST_PROFILES, _MOST_FLAMES, _MOST_COUNTERS = 48, 12, 16
_MOST_REGIONS, _MOST_CALLERS = 10, 12
# What all profiles of a page share, so that it stays small.
_ALL_FRAMES, _LETTERS_TO_SEARCH, _LETTERS_OF_CALLERS = 4800, 480_000, 200_000


class Rest(NamedTuple):
    """What a list leaves out."""

    length: int
    seconds: float
    share: float = 0


class Callers(NamedTuple):
    """Where a region's own seconds come from. The three parts add up to them."""

    longest: list[tuple[str, float]]
    rest: Rest
    unknown: float  # seconds for which the stacks name no caller


def details_of(analysis: Analysis) -> Iterator[dict[str, object]]:
    chosen = from_both_ends(analysis, analysis.profiles, _MOST_PROFILES)
    with_stacks = [profile for profile in chosen if profile.has_stacks]
    drawn = from_both_ends(analysis, with_stacks, _MOST_FLAMES)
    room = _LETTERS_OF_CALLERS // max(1, len(with_stacks))
    for profile in chosen:
        paths, regions = profile.stacks(), profile.hotspots[:_MOST_REGIONS]
        flame = flame_of(paths, min(MOST_FRAMES, _ALL_FRAMES // len(drawn))) if profile in drawn else None
        counters = _counters(profile)
        yield {
            "profile": profile,
            "flame": flame,
            "search": flame_search.packed(flame, paths, _LETTERS_TO_SEARCH // len(drawn)) if flame else "",
            "callers": _callers(paths, [region for region, _ in regions], room),
            "regions": regions,
            "other_regions": _by_kind(profile.hotspots[_MOST_REGIONS:]),
            "folded": stacks.name_of(profile) if profile.has_stacks else "",
            "counters": counters,
            "other_counters": len(profile.counters) - len(counters),
            "viewer": _viewer(profile),
        }


def from_both_ends(analysis: Analysis, profiles: Iterable[Profiled], most: int) -> list[Profiled]:
    """Choose profiles of the best and of the slowest cases in turns, and keep the best first."""
    wanted = set(profiles)
    ranked = [profile for profile in analysis.ranked_profiles if profile in wanted]
    by_case = list(grouped(ranked, lambda profile: profile.case).values())
    cases = in_turns([by_case, reversed(by_case)])[: len(by_case)]
    # Both ends get their first profile before any case gets a second.
    in_order = dict.fromkeys([*(own[0] for own in cases[:2]), *(each for own in cases for each in own)])
    chosen = set(list(in_order)[:most])
    return [profile for profile in ranked if profile in chosen]


def _by_kind(regions: Sequence[tuple[Region, float]]) -> dict[str, Rest]:
    return {
        kind: Rest(len(own), sum(region.seconds for region, _ in own), sum(share for _, share in own))
        for kind, own in grouped(regions, lambda pair: pair[0].kind).items()
    }


def _callers(paths: Mapping[str, float], regions: Sequence[Region], room: int) -> dict[Region, Callers]:
    """Name as many callers of each region as there is `room` for, in letters."""
    by_leaf = {region.name.replace(";", ","): region for region in reversed(regions)}
    found = defaultdict[Region, dict[str, float]](lambda: defaultdict(float))
    for path, seconds in paths.items():
        *above, leaf = path.split(";")
        if leaf in by_leaf and (caller := next((name for name in reversed(above) if name != leaf), None)):
            found[by_leaf[leaf]][caller] += seconds
    ranked = {region: sorted(own.items(), key=lambda pair: -pair[1]) for region, own in found.items()}
    most = _MOST_CALLERS
    while most > 1 and sum(len(name) + 50 for own in ranked.values() for name, _ in own[:most]) > room:
        most -= 1
    return {
        region: Callers(
            own[:most],
            Rest(len(own[most:]), sum(seconds for _, seconds in own[most:])),
            region.seconds - sum(seconds for _, seconds in own),
        )
        for region, own in ranked.items()
    }


def _counters(profile: Profiled) -> list[Counter]:
    """Choose counters of the whole run and of its longest region."""
    regions = ["", *(region.name for region, _ in profile.hotspots[:1])]
    found = (entry for region in regions for entry in profile.counters if entry.region == region)
    # Derived counters have plain names, and say more than a tool's raw dram__bytes.sum.
    return sorted(found, key=lambda entry: "__" in entry.name)[:_MOST_COUNTERS]


def _viewer(profile: Profiled) -> str:
    """Return the command that opens the raw data, if the data is here."""
    if profile.run.adopted or not (raw := profile.attempt.folder / RAW).is_dir():
        return ""
    path, view = shlex.quote(shown(raw)), profile.run.manifest.tools[profile.run.entry.tool].view
    if path != shown(raw):  # the command may have quotes of its own around the variable
        return f"profile={path}; {view}" if view else ""
    return re.sub(r"\$(profile\b|\{profile\})", lambda _: path, view)
