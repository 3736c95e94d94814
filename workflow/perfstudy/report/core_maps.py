"""Small maps of ranks on cores, one for each distinct placement."""

from perfstudy.analysis.analysis import Analysis
from perfstudy.results.grouping import grouped

_MOST_MAPS, _MOST_ROWS = 12, 16


def maps_of(analysis: Analysis) -> list[dict[str, object]]:
    placed = (case for case in analysis.cases if case.placement)
    alike = grouped(placed, lambda c: (c.values["threads"], *((r.cores, r.gpus) for r in c.placement)))
    return [
        {
            "cases": [case.label for case in cases],
            "threads": int(cases[0].values["threads"]),
            "rows": cases[0].placement[:_MOST_ROWS],
            "left_out": max(0, int(cases[0].values["ranks"]) - _MOST_ROWS),
            "cores": sorted(
                {core for each in alike.values() for rank in each[0].placement for core in rank.cores}
            ),
        }
        for cases in list(alike.values())[:_MOST_MAPS]
    ]
