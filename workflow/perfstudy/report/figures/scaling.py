"""Strong and weak scaling against the ideal."""

from perfstudy.analysis.baselines import Curve, curve_label
from perfstudy.report.figures import canvas, sweeps
from perfstudy.report.figures.canvas import MUTED, Drawing, LegendItem


def draw(group: list[Curve]) -> Drawing:
    first = group[0][0]
    strong, base = first.case.rules.scaling == "strong", first.base_size
    rows = [
        (pair.size, curve_label(curve), ratio.value, ratio.interval)
        for curve in group
        for pair in curve
        if (ratio := pair.speedup() if strong else (part := pair.efficiency()) and part.scaled(100))
    ]
    sizes, ratios = sorted({base, *(row[0] for row in rows)}), [row[2] for row in rows]
    ideal = [size / base if strong else 100 for size in sizes]

    axes = canvas.new_axes()
    axes.plot(sizes, ideal, linestyle="--", linewidth=1.2, color=MUTED)
    legend = sweeps.medians(axes, rows, list(dict.fromkeys(row[1] for row in rows)))
    canvas.sweep_axis(axes, sizes)
    canvas.value_axis(axes, "y", [*ideal, *ratios])
    if strong and axes.get_xscale() == "log":  # so that the ideal is a straight line
        axes.set(yscale="log", ylim=(min(ratios) / 1.25, max(*ideal, *ratios) * 1.25))
        canvas.tick(axes.yaxis, logarithmic=True)
        axes.set_yticks(ideal[:: 1 + len(ideal) // 10])
    svg = canvas.svg_of(axes, first.resource, "speed-up (×)" if strong else "efficiency (%)")
    title = f"{first.case.application}: {first.case.rules.scaling} scaling"
    subtitle = f"{first.case.merit} against {first.resource}={base}"
    return Drawing(title, subtitle, svg, [*legend, LegendItem("╌", "ideal")])
