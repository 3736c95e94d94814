"""Single profiles in full: their longest regions, counters, flame graph and viewer command."""

import re
import shlex
from dataclasses import dataclass

from perfstudy.analysis.profiled import Profiled
from perfstudy.analysis.study import Analysis
from perfstudy.readers import Counter
from perfstudy.report import stacks
from perfstudy.report.flame import Flame, flame_of
from perfstudy.results.profiles import RAW
from perfstudy.spec.errors import shown

_MOST_PROFILES, _MOST_FLAMES, _MOST_COUNTERS = 48, 12, 16


@dataclass(frozen=True)
class Detail:
    profile: Profiled
    flame: Flame | None

    @property
    def folded(self) -> str:
        return stacks.name_of(self.profile) if self.profile.has_stacks else ""

    @property
    def counters(self) -> list[Counter]:
        """Those of the whole run, and of its longest region."""
        regions = ["", *(region.name for region, _ in self.profile.hotspots[:1])]
        found = (entry for region in regions for entry in self.profile.counters if entry.region == region)
        # Those that a reader derives have plain names, and say more than a tool's raw dram__bytes.sum.
        return sorted(found, key=lambda entry: "__" in entry.name)[:_MOST_COUNTERS]

    @property
    def viewer(self) -> str:
        """The command that opens the raw data, if they are here."""
        run = self.profile.run
        if not (run.outcome.attempt and (raw := run.outcome.attempt.folder / RAW).is_dir()):
            return ""
        path = shlex.quote(shown(raw))
        view = run.manifest.tools[run.entry.tool].view
        if path != shown(raw):  # the command may have quotes of its own around the variable
            return view and f"profile={path}; {view}"
        return re.sub(r"\$(profile\b|\{profile\})", lambda _: path, view)


def details_of(analysis: Analysis) -> list[Detail]:
    chosen = analysis.telling_profiles[:_MOST_PROFILES]
    drawn = [profile for profile in chosen if profile.has_stacks][:_MOST_FLAMES]
    return [Detail(profile, _flame(profile) if profile in drawn else None) for profile in chosen]


def _flame(profiled: Profiled) -> Flame | None:
    profile = profiled.run.profile()
    return flame_of(profile.stacks) if profile else None
