"""The seconds of each case by region, from which the page shows the difference of any two."""

from collections.abc import Iterator, Sequence

import pandas as pd

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import key_lines
from perfstudy.grouping import grouped, summed
from perfstudy.readers.profile import TIMELINE
from perfstudy.report.details import from_both_ends

_MOST_CASES, _MOST_REGIONS = 48, 60  # for each tool
_TITLES = {"host": "", "device": "GPU kernels and copies", "api": "calls to the GPU's runtime"}


def differences_of(analysis: Analysis) -> Iterator[dict[str, object]]:
    for (_, tool), own in grouped(analysis.profiles, lambda each: (each.case.application, each.tool)).items():
        for timeline, kinds in grouped(TIMELINE, TIMELINE.__getitem__).items():
            fitting = [profile for profile in own if profile.regions(*kinds)]
            if len(fitting) > 1:
                chosen = from_both_ends(analysis, fitting, _MOST_CASES)
                yield {
                    "tool": tool,
                    "timeline": _TITLES[timeline],
                    "labels": [profile.case.label for profile in chosen],
                    "key": key_lines(*(profile.case.label for profile in chosen)),
                    "left_out": len(fitting) - len(chosen),
                    "numbers": _numbers(analysis, chosen, kinds),
                }


def _numbers(analysis: Analysis, profiles: Sequence[Profiled], kinds: Sequence[str]) -> dict[str, object]:
    """Name the regions that weigh most in some case, or differ most between cases. Sum up the others."""
    rows = [summed((region.name, region.seconds) for region, _ in each.regions(*kinds)) for each in profiles]
    seconds = pd.DataFrame(rows).fillna(0)
    shares, spread = seconds.div(seconds.sum(axis=1), axis=0).max(), seconds.max() - seconds.min()
    named = [*dict.fromkeys(name for by in (spread, shares) for name in by.nlargest(_MOST_REGIONS).index)]
    return {
        "regions": [[analysis.labels.function(name), name] for name in named],
        "seconds": [[float(f"{value:.6g}") for value in row] for row in seconds[named].to_numpy()],
        "others": seconds.drop(columns=named).sum(axis=1).tolist(),
    }
