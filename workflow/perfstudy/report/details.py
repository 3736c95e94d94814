"""Single profiles in full: their longest regions, counters, flame graph and viewer command."""

import re
import shlex
from collections.abc import Iterable, Mapping

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import shortened
from perfstudy.readers import Counter
from perfstudy.report import stacks
from perfstudy.report.flame import flame_of
from perfstudy.results.grouping import grouped
from perfstudy.results.profiles import RAW
from perfstudy.spec.errors import shown

_MOST_PROFILES, _MOST_FLAMES, _MOST_COUNTERS = 48, 12, 16
_MOST_REGIONS, _MOST_CALLERS = 10, 6


def details_of(analysis: Analysis) -> list[dict[str, object]]:
    chosen = from_both_ends(analysis, analysis.profiles, _MOST_PROFILES)
    drawn = from_both_ends(analysis, (profile for profile in chosen if profile.has_stacks), _MOST_FLAMES)
    details: list[dict[str, object]] = []
    for profile in chosen:
        paths = profile.stacks()
        details.append(
            {
                "profile": profile,
                "flame": profile in drawn and flame_of(paths),
                "callers": _callers(paths, {region.name for region, _ in profile.hotspots[:_MOST_REGIONS]}),
                "regions": profile.hotspots[:_MOST_REGIONS],
                "folded": profile.has_stacks and stacks.name_of(profile),
                "counters": _counters(profile),
                "viewer": _viewer(profile),
            }
        )
    return details


def differences_of(analysis: Analysis) -> list[dict[str, object]]:
    """For each tool, return the seconds of its cases in the regions that are long in any of them."""
    tools: list[dict[str, object]] = []
    chosen = (each for each in from_both_ends(analysis, analysis.profiles, _MOST_PROFILES) if each.hotspots)
    for (_, tool), profiles in grouped(chosen, lambda each: (each.case.application, each.tool)).items():
        long = list(
            dict.fromkeys((r.kind, r.name) for each in profiles for r, _ in each.hotspots[:_MOST_REGIONS])
        )
        cases = []
        for profile in profiles:
            seconds = {(region.kind, region.name): region.seconds for region, _ in profile.hotspots}
            cases.append(
                {
                    "label": profile.case.label,
                    "seconds": [float(f"{seconds.get(key, 0):.5g}") for key in long],
                }
            )
        if cases[1:]:
            tools.append(
                {"tool": tool, "regions": [shortened(name, 160) for _, name in long], "cases": cases}
            )
    return tools


def from_both_ends(analysis: Analysis, profiles: Iterable[Profiled], most: int) -> list[Profiled]:
    """Choose profiles of the best and of the slowest cases in turns, and keep the best first."""
    wanted = set(profiles)
    ranked = [profile for profile in analysis.ranked_profiles if profile in wanted]
    by_case = list(grouped(ranked, lambda profile: profile.case).values())
    in_turns = [own for pair in zip(by_case, reversed(by_case), strict=True) for own in pair][: len(by_case)]
    # Both ends get their first profile before any case gets a second.
    in_order = dict.fromkeys([*(own[0] for own in in_turns[:2]), *(each for own in in_turns for each in own)])
    chosen = set(list(in_order)[:most])
    return [profile for profile in ranked if profile in chosen]


def _callers(paths: Mapping[str, float], regions: set[str]) -> dict[str, list[tuple[str, float]]]:
    """Return who called each region, with the region's own seconds under that caller."""
    names = {name.replace(";", ","): name for name in regions}
    found: dict[str, dict[str, float]] = {}
    for path, seconds in paths.items():
        *above, leaf = path.split(";")
        if leaf in names and (caller := next((name for name in reversed(above) if name != leaf), None)):
            own = found.setdefault(names[leaf], {})
            own[caller] = own.get(caller, 0) + seconds
    return {
        name: sorted(own.items(), key=lambda pair: -pair[1])[:_MOST_CALLERS] for name, own in found.items()
    }


def _counters(profile: Profiled) -> list[Counter]:
    """Choose counters of the whole run and of its longest region."""
    regions = ["", *(region.name for region, _ in profile.hotspots[:1])]
    found = (entry for region in regions for entry in profile.counters if entry.region == region)
    # Derived counters have plain names, and say more than a tool's raw dram__bytes.sum.
    return sorted(found, key=lambda entry: "__" in entry.name)[:_MOST_COUNTERS]


def _viewer(profile: Profiled) -> str:
    """Return the command that opens the raw data, if the data is here."""
    if not (raw := profile.attempt.folder / RAW).is_dir():
        return ""
    path, view = shlex.quote(shown(raw)), profile.run.manifest.tools[profile.run.entry.tool].view
    if path != shown(raw):  # the command may have quotes of its own around the variable
        return view and f"profile={path}; {view}"
    return re.sub(r"\$(profile\b|\{profile\})", lambda _: path, view)
