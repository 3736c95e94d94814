"""Measured curves, continued by predictions: dotted, with hollow markers and a shaded interval."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from perfstudy.analysis.predictions import PredictedCurve
from perfstudy.report.figures import canvas, sweeps
from perfstudy.report.figures.canvas import COLOURS, MARKERS, MUTED, PAPER, SYMBOLS, Drawing, LegendItem


def draw(curves: list[PredictedCurve]) -> Drawing:
    first, axes = curves[0], canvas.new_axes()
    for curve, colour, marker in zip(curves, COLOURS, MARKERS, strict=False):
        _draw_curve(axes, curve, colour, marker)
    measured = [(curve.x_of(case), case.merit.result.median) for curve in curves for case in curve.measured]
    predicted = [each for curve in curves for each in curve.predictions]
    canvas.sweep_axis(axes, [*(x for x, _ in measured), *(float(each.at) for each in predicted)])
    values = [*(y for _, y in measured), *(end for each in predicted for end in (each.low, each.high))]
    is_log_log = axes.get_xscale() == "log" and max(values) > 4 * min(values)
    canvas.value_axis(axes, "y", values, log=is_log_log or None)
    largest = max(x for x, _ in measured)
    if any(float(each.at) > largest for each in predicted):
        axes.axvline(largest, color=MUTED, linewidth=0.8)
        place = {"transform": axes.transAxes, "ha": "right", "va": "top"}
        axes.text(1, 1, "predicted", color=MUTED, size=8, style="italic", **place)  # type: ignore[arg-type]
    canvas.labelled(axes, first.variable, canvas.axis_label(first.metric))
    legend = [LegendItem(SYMBOLS[n], curve.label or "measured", COLOURS[n]) for n, curve in enumerate(curves)]
    legend.append(LegendItem("○", "predicted, with its 90 % interval"))
    title = f"{first.last.application}: predicted {first.metric.title}"
    return Drawing(title, f"by {first.variable}", axes, legend, _data_of(curves), first.metric.better)


def _draw_curve(axes: Axes, curve: PredictedCurve, colour: str, marker: str) -> None:
    xs, ys = [*map(curve.x_of, curve.measured)], [case.merit.result.median for case in curve.measured]
    axes.plot(xs, ys, color=colour, linewidth=1.8, marker=marker, markersize=6.5, markeredgecolor=PAPER)
    rows = [(float(each.at), each.value, each.low, each.high) for each in curve.predictions]
    ats, values, lows, highs = zip(*rows, strict=True)
    axes.vlines(ats, lows, highs, color=colour, linewidth=1.2, alpha=0.8)
    axes.plot(ats, values, color=colour, linestyle="", marker=marker, markerfacecolor=PAPER, zorder=3)
    beyond = [(xs[-1], ys[-1], ys[-1], ys[-1]), *(row for row in rows if row[0] > xs[-1])]
    ats, values, lows, highs = zip(*beyond, strict=True)
    axes.plot(ats, values, color=colour, linewidth=1.4, linestyle=":")
    axes.fill_between(ats, lows, highs, color=colour, alpha=0.15, linewidth=0)


def _data_of(curves: list[PredictedCurve]) -> Iterator[dict[str, object]]:
    for curve in curves:
        yield from sweeps.data_of(case.merit for case in curve.measured)
        for each in curve.predictions:
            named = {"status": "predicted", "metric": curve.metric.name, "unit": curve.metric.unit}
            yield {**each.key.values, **named, "low": each.low, "high": each.high, "predicted": each.value}
