"""Strong and weak scaling against the ideal."""

from collections.abc import Iterator

import pandas as pd

from perfstudy.analysis.baselines import Sibling, scaling_series, series_label
from perfstudy.analysis.study import Analysis
from perfstudy.report.figures import canvas, sweeps
from perfstudy.report.figures.canvas import MUTED, Drawing, Key
from perfstudy.report.figures.shapes import MOST_SERIES


def groups_of(analysis: Analysis) -> Iterator[list[list[Sibling]]]:
    """The series that share an ideal line, as many at a time as there are colours."""
    groups: dict[tuple[object, ...], list[list[Sibling]]] = {}
    for series in scaling_series(analysis.siblings.values()):
        first = series[0]
        key = (first.case.application, first.case.rules.scaling, first.resource, first.size(first.baseline))
        groups.setdefault(key, []).append(series)
    for group in groups.values():
        yield from (group[start : start + MOST_SERIES] for start in range(0, len(group), MOST_SERIES))


def draw(group: list[list[Sibling]]) -> Drawing:
    first = group[0][0]
    strong, base = first.case.rules.scaling == "strong", first.size(first.baseline)
    rows = [
        (member.size(member.case), series_label(series), ratio.value, *(ratio.interval or (None, None)))
        for series in group
        for member in series
        if (ratio := member.speedup() if strong else (part := member.efficiency()) and part.scaled(100))
    ]
    table = pd.DataFrame(rows, columns=["place", "series", "median", "low", "high"])
    sizes = sorted({base, *table["place"]})
    ideal = [size / base if strong else 100 for size in sizes]

    axes = canvas.new_axes()
    axes.plot(sizes, ideal, linestyle="--", linewidth=1.2, color=MUTED)
    legend = sweeps.medians(axes, table, list(dict.fromkeys(table["series"])))
    canvas.sweep_axis(axes, sizes)
    canvas.value_axis(axes, "y", [*ideal, *table["median"]])
    if strong and axes.get_xscale() == "log":  # so that the ideal is a straight line
        axes.set(yscale="log", ylim=(table["median"].min() / 1.25, max(*ideal, *table["median"]) * 1.25))
        canvas.tick(axes.yaxis, logarithmic=True)
        axes.set_yticks(ideal[:: 1 + len(ideal) // 10])
    canvas.label(axes, first.resource, "speed-up (×)" if strong else "efficiency (%)")
    title = f"{first.case.application}: {first.case.rules.scaling} scaling"
    subtitle = f"{first.case.merit} against {first.resource}={base}"
    return Drawing(title, subtitle, canvas.svg_of(axes), [*legend, Key("╌", "ideal")])
