"""Single profiles in full: their longest regions, counters, flame graph and viewer command."""

import re
import shlex

from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.study import Analysis
from perfstudy.readers import Counter
from perfstudy.report import stacks
from perfstudy.report.flame import flame_of
from perfstudy.results.profiles import RAW
from perfstudy.spec.errors import shown

_MOST_PROFILES, _MOST_FLAMES, _MOST_COUNTERS = 48, 12, 16


def details_of(analysis: Analysis) -> list[dict[str, object]]:
    chosen = analysis.ranked_profiles[:_MOST_PROFILES]
    drawn = [profile for profile in chosen if profile.has_stacks][:_MOST_FLAMES]
    return [
        {
            "profile": profile,
            "flame": profile in drawn and (whole := profile.run.profile()) and flame_of(whole.stacks),
            "folded": profile.has_stacks and stacks.name_of(profile),
            "counters": _counters(profile),
            "viewer": _viewer(profile),
        }
        for profile in chosen
    ]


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
