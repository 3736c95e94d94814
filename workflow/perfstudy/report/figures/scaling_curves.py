"""Strong and weak scaling against the ideal."""

import math
from collections.abc import Sequence

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.speedups import Curve, curve_label
from perfstudy.formatting import Phrase, assignments
from perfstudy.grouping import varying
from perfstudy.report.figures import canvas, sweeps
from perfstudy.report.figures.canvas import MUTED, Drawing, LegendItem
from perfstudy.spec.names import COUNTS, SETTABLE_COUNTS


def draw(group: list[Curve], cases: Sequence[CaseResult], of_efficiency: bool) -> Drawing:
    """`cases` are all of the study's, among which some may be gaps in a curve."""
    first = group[0][0]
    base, hues = first.base_size, list(dict.fromkeys(map(curve_label, group)))
    ratios = {
        pair: (curve_label(curve), ratio)
        for curve in group
        for pair in curve
        if (ratio := pair.efficiency.scaled(100) if of_efficiency and pair.efficiency else pair.speedup)
    }
    rows: list[sweeps.Median] = [
        (pair.size, hue, ratio.value, ratio.interval) for pair, (hue, ratio) in ratios.items()
    ]
    rows += [(size, curve_label(curve), math.nan, None) for curve in group for size in _gaps(curve, cases)]
    sizes, values = sorted({base, *(row[0] for row in rows)}), [ratio.value for _, ratio in ratios.values()]
    ideal = [100 if of_efficiency else size / base for size in sizes]

    axes = canvas.new_axes()
    axes.plot(sizes, ideal, linestyle="--", linewidth=1.2, color=MUTED)
    legend = sweeps.medians(axes, rows, hues)
    canvas.sweep_axis(axes, sizes)
    canvas.value_axis(axes, "y", [*ideal, *values], log=False if of_efficiency else None)
    if not of_efficiency and axes.get_xscale() == "log":  # so that the ideal is a straight line
        axes.set(yscale="log", ylim=(min(values) / 1.25, max(*ideal, *values) * 1.25))
        canvas.tick(axes.yaxis, logarithmic=True)
        axes.set_yticks(ideal[:: 1 + len(ideal) // 10])
    legend += sweeps.margins(axes, rows, hues)
    what = "efficiency" if of_efficiency else "speedup"
    canvas.labelled(axes, first.resource, "efficiency (%)" if of_efficiency else "speed-up (×)")
    kind = first.case.rules.scaling
    title = f"{first.case.application}: {kind} scaling"
    if of_efficiency and kind == "strong":
        title += ", efficiency"
    data = (
        {**pair.case.values, what: ratio.value}
        | dict(zip(("low", "high"), ratio.interval or (), strict=False))
        for pair, (_, ratio) in ratios.items()
    )
    subtitle = Phrase(first.estimate.metric.title, " against ", assignments({first.resource: str(base)}))
    return Drawing(title, subtitle, axes, [*legend, LegendItem("╌", "ideal")], data)


def _gaps(curve: Curve, cases: Sequence[CaseResult]) -> list[int]:
    """Return the sizes at which a curve's cases did not pass."""
    pair, ignored = curve[0], {*SETTABLE_COUNTS, *varying(pair.case.values for pair in curve)}
    level = (name for name in COUNTS if len({each.case.values[name] for each in curve}) == 1)
    ignored -= {name for name in level if name in pair.case.label_values}
    same = {item for item in pair.case.values.items() if item[0] not in ignored}
    failed = (case for case in cases if case.plain and not case.merit.correct and case.status != "pending")
    return [pair.size_of(case) for case in failed if same <= case.values.items()]
