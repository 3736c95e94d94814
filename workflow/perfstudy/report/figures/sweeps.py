"""A figure of merit over a sweep: lines along a number, or points along categories."""

import math
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from perfstudy.analysis.estimates import Estimate
from perfstudy.formatting import as_numbers
from perfstudy.report.figures import canvas, lettering
from perfstudy.report.figures.canvas import COLOURS, DASHES, INK, MARKERS, PAPER, SYMBOLS, Drawing, LegendItem
from perfstudy.report.figures.shapes import Panel

_CROWDED = 40  # values along a line, beyond which markers and error bars would hide it
_WIDEST_TICK = 1.9  # inches
_MOST_SHAPES = 3000  # more points than this are drawn as one picture

Median = tuple[float, str, float, tuple[float, float] | None]  # position, hue, median or NaN, interval
_CARETS = {"left": 8, "right": 9, "up": 10, "down": 11}  # matplotlib's markers


def draw(panel: Panel) -> Drawing:
    lines, wanted = panel.kind == "lines", panel.wanted

    def along(estimate: Estimate) -> str:
        return estimate.case.values[panel.axis]

    peers = [each for each in panel.peers if each.measured]
    hues = list(dict.fromkeys(map(panel.hue, peers)))
    values = dict.fromkeys(along(e) for e in panel.peers if e.measured or (lines and as_numbers([along(e)])))
    shown = [each for each in panel.estimates if along(each) in values and panel.hue(each) in hues]
    names = [] if lines else [peers[0].case.labels.value(panel.axis, value) for value in values]
    if lines:
        axes = canvas.new_axes()
        positions = {each: float(along(each)) for each in shown}
    else:
        axes, offsets = category_axes(names, hues)
        positions = {each: [*values].index(along(each)) + offsets[panel.hue(each)] for each in shown}
    rows: dict[Estimate, Median] = {}
    for each, at in positions.items():
        if each.correct:
            rows[each] = at, panel.hue(each), each.result.median, each.result.interval
        elif each.case.status != "pending":
            rows[each] = at, panel.hue(each), math.nan, None
    legend = medians(axes, list(rows.values()), hues, lines) + _repeats(axes, panel, positions, hues)
    log_x, log_y = (wanted.is_logarithmic(axis) if wanted and wanted.log else None for axis in "xy")
    if lines:
        canvas.sweep_axis(axes, [float(value) for value in values], log_x)
    marks = [value for each in peers for value in (*each.result.values, *each.targets)]
    canvas.value_axis(axes, "y" if lines else "x", marks, log_y)
    not_wrong = [row for each, row in rows.items() if each.correct or not each.measured]
    legend += margins(axes, not_wrong, hues, lines)
    metric = canvas.axis_label(panel.metric)
    canvas.labelled(axes, *(panel.axis, metric) if lines else (metric, panel.axis))
    data = data_of(panel.estimates)
    return Drawing(*panel.titles(panel.axis), axes, legend, data, panel.metric.better, names)


def data_of(estimates: Iterable[Estimate]) -> Iterator[dict[str, object]]:
    for each in estimates:
        named = {"status": each.case.status, "metric": each.metric.name, "unit": each.metric.unit}
        yield {**each.case.values, **named, **(each.result.cells if each.correct else {})}


def margins(axes: Axes, rows: Sequence[Median], hues: list[str], lines: bool = True) -> list[LegendItem]:
    """Once the axis is set, mark at its edge each interval that runs past it, and each missing point."""
    low, high = axes.get_ylim() if lines else axes.get_xlim()
    found: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for position, hue, median, interval in rows:
        if math.isnan(median):
            found.setdefault((hue, "X"), []).append((position, low))
        if interval and interval[0] < low:
            found.setdefault((hue, "down" if lines else "left"), []).append((position, low))
        if interval and interval[1] > high:
            found.setdefault((hue, "up" if lines else "right"), []).append((position, high))
    for (hue, marker), points in found.items():
        along, values = zip(*points, strict=True)
        pair = (along, values) if lines else (values, along)
        look = {"marker": _CARETS.get(marker, marker), "color": COLOURS[hues.index(hue)], "markersize": 7}
        axes.plot(*pair, linestyle="", clip_on=False, zorder=6, scalex=False, scaley=False, **look)  # type: ignore[arg-type]
    markers, legend = {marker for _, marker in found}, []
    if "X" in markers:
        legend.append(LegendItem("✖", "did not pass"))
    if markers - {"X"}:
        legend.append(LegendItem("⌃", "the interval goes on"))
    return legend


def category_axes(values: Sequence[str], hues: Sequence[str]) -> tuple[Axes, dict[str, float]]:
    """Start a figure with a row for each value. Return it with each hue's offset within a row."""
    names = [lettering.wrapped(value, _WIDEST_TICK, canvas.LETTERS) for value in values]
    lines = max(name.count("\n") + 1 for name in names)
    axes = canvas.new_axes(0.75 + len(values) * max(0.32, 0.13 * (len(hues) + 1), 0.1 + 0.18 * lines))
    axes.set_yticks(range(len(values)), names)
    axes.set_ylim(len(values) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
    for row in range(0, len(values), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=canvas.GRID, alpha=0.35, linewidth=0, zorder=0)
    step = 0.8 / (len(hues) + 1)
    return axes, {name: step * (index - (len(hues) - 1) / 2) for index, name in enumerate(hues)}


def medians(axes: Axes, rows: Sequence[Median], hues: list[str], lines: bool = True) -> list[LegendItem]:
    """Draw medians with their intervals. Without lines, the positions run down the y axis."""
    if not rows:
        return []
    cells = [(position, hue, median, *(interval or (None, None))) for position, hue, median, interval in rows]
    table = pd.DataFrame(cells, columns=["position", "hue", "median", "low", "high"]).sort_values("position")
    # No line crosses a missing point.
    table["stretch"] = table["median"].isna().groupby(table["hue"]).cumsum()
    drawn = set(table["hue"])
    legend = [
        LegendItem(SYMBOLS[n], name or "median", COLOURS[n]) for n, name in enumerate(hues) if name in drawn
    ]
    if (table := table.dropna(subset="median")).empty:
        return legend if len(hues) > 1 else []
    crowded = table["position"].nunique() > _CROWDED and lines
    colours, markers = (dict(zip(hues, looks, strict=False)) for looks in (COLOURS, MARKERS))
    for name, own in table.dropna().groupby("hue"):
        bounds, colour = (own["position"], own["low"], own["high"]), colours[str(name)]
        if crowded:
            axes.fill_between(*bounds, color=colour, alpha=0.2, linewidth=0)
        else:
            (axes.vlines if lines else axes.hlines)(*bounds, color=colour, linewidth=1.2, alpha=0.8)
    sns.lineplot(
        table,
        **{"x": "position", "y": "median"} if lines else {"x": "median", "y": "position", "linestyle": ""},
        hue="hue",
        style="hue",
        palette=colours,
        markers=False if crowded else markers,
        dashes=dict(zip(hues, DASHES, strict=False)) if lines else False,
        units="stretch",
        estimator=None,
        legend=False,
        linewidth=1.2 if crowded else 1.8,
        markersize=6.5,
        markeredgecolor=PAPER,
        zorder=3,
        ax=axes,
    )
    return legend


def _repeats(axes: Axes, panel: Panel, positions: dict[Estimate, float], hues: list[str]) -> list[LegendItem]:
    def scatter(points: list[tuple[float, float]], **look: object) -> None:
        if points:
            along, values = zip(*points, strict=True)
            pair = (along, values) if panel.kind == "lines" else (values, along)
            axes.plot(*pair, linestyle="", rasterized=len(points) > _MOST_SHAPES, **look)  # type: ignore[arg-type]

    measured = [each for each in positions if each.measured]
    for name, colour in zip(hues, COLOURS, strict=False):
        own = [each for each in measured if panel.hue(each) == name]
        repeats = [(positions[e], v) for e in own if e.correct and e.result.n > 1 for v in e.result.values]
        size = 2 if len(own) > _CROWDED else 3.5
        scatter(repeats, marker="o", color=colour, markersize=size, alpha=0.45, mew=0)
        wrong = [(positions[each], value) for each in own if not each.correct for value in each.result.values]
        scatter(wrong, marker="x", color=colour, markersize=7, markeredgewidth=1.6, zorder=4)
    legend = [] if all(each.correct for each in measured) else [LegendItem("✕", "wrong")]
    if targets := [(positions[each], value) for each in measured for value in each.targets]:
        scatter(targets, marker="D", markerfacecolor="none", markeredgecolor=INK, markersize=6, zorder=5)
        legend.append(LegendItem("◇", "reference"))
    return legend
