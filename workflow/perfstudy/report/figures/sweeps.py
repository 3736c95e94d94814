"""A figure of merit over a sweep: lines along a number, or points along categories."""

from collections.abc import Sequence

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from perfstudy.analysis.cases import CaseResult
from perfstudy.formatting import shortened
from perfstudy.report.figures import canvas
from perfstudy.report.figures.canvas import COLOURS, INK, MARKERS, PAPER, SYMBOLS, Drawing, LegendItem
from perfstudy.report.figures.shapes import Panel

_CROWDED = 40  # values along a line, beyond which markers and error bars would hide it
_MOST_SHAPES = 3000  # more points than this are drawn as one picture

Median = tuple[float, str, float, tuple[float, float] | None]  # position, hue, median, interval


def draw(panel: Panel) -> Drawing:
    first = panel.cases[0]
    hues = list(dict.fromkeys(map(panel.hue, panel.peers)))
    values = list(dict.fromkeys(case.identity[panel.axis] for case in panel.peers))
    marks = [value for case in panel.peers for value in (*case.result.values, *case.targets)]
    metric = canvas.axis_label(first.merit, first.unit)
    if panel.kind == "lines":
        axes = canvas.new_axes()
        positions = {case: float(case.identity[panel.axis]) for case in panel.cases}
    else:
        axes, offsets = category_axes(values, hues)
        positions = {c: values.index(c.identity[panel.axis]) + offsets[panel.hue(c)] for c in panel.cases}

    legend = _plot(axes, panel, positions, hues)
    if panel.kind == "lines":
        canvas.sweep_axis(axes, [float(value) for value in values])
        canvas.value_axis(axes, "y", marks)
        svg = canvas.svg_of(axes, panel.axis, metric)
    else:
        canvas.value_axis(axes, "x", marks)
        svg = canvas.svg_of(axes, metric, panel.axis)
    return Drawing(*panel.titles(panel.axis, "higher" if first.higher_is_better else "lower"), svg, legend)


def category_axes(values: Sequence[str], hues: Sequence[str]) -> tuple[Axes, dict[str, float]]:
    """Start a figure with a row for each value. Return it with each hue's offset within a row."""
    names = [shortened(" ".join(value.split()), 20) for value in values]
    height = 0.75 + len(values) * max(0.32, 0.13 * (len(hues) + 1))
    axes = canvas.new_axes(height, left=0.45 + 0.072 * max(map(len, names)))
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
    table = pd.DataFrame(cells, columns=["position", "hue", "median", "low", "high"])
    crowded = table["position"].nunique() > _CROWDED and lines
    colours, markers = (dict(zip(hues, looks, strict=False)) for looks in (COLOURS, MARKERS))
    for name, own in table.dropna().sort_values("position").groupby("hue"):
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
        dashes=False,
        estimator=None,
        legend=False,
        linewidth=1.2 if crowded else 1.8,
        markersize=6.5,
        markeredgecolor=PAPER,
        zorder=3,
        ax=axes,
    )
    drawn = set(table["hue"])
    return [
        LegendItem(SYMBOLS[n], name or "median", COLOURS[n]) for n, name in enumerate(hues) if name in drawn
    ]


def _plot(axes: Axes, panel: Panel, positions: dict[CaseResult, float], hues: list[str]) -> list[LegendItem]:
    def scatter(points: list[tuple[float, float]], **look: object) -> None:
        if points:
            along, values = zip(*points, strict=True)
            pair = (along, values) if panel.kind == "lines" else (values, along)
            axes.plot(*pair, linestyle="", rasterized=len(points) > _MOST_SHAPES, **look)  # type: ignore[arg-type]

    correct = [case for case in panel.cases if case.correct]
    rows = [(positions[c], panel.hue(c), c.result.median, c.result.interval) for c in correct]
    legend = medians(axes, rows, hues, lines=panel.kind == "lines")
    for name, colour in zip(hues, COLOURS, strict=False):
        own = [case for case in panel.cases if panel.hue(case) == name]
        repeats = [(positions[c], v) for c in own if c.correct and c.result.n > 1 for v in c.result.values]
        size = 2 if len(own) > _CROWDED else 3.5
        scatter(repeats, marker="o", color=colour, markersize=size, alpha=0.45, mew=0)
        wrong = [(positions[case], value) for case in own if not case.correct for value in case.result.values]
        scatter(wrong, marker="x", color=colour, markersize=7, markeredgewidth=1.6, zorder=4)
    targets = [(positions[case], value) for case in panel.cases for value in case.targets]
    scatter(targets, marker="D", markerfacecolor="none", markeredgecolor=INK, markersize=6, zorder=5)
    legend += [LegendItem("✕", "wrong")] * (len(correct) < len(panel.cases))
    return legend + [LegendItem("◇", "reference")] * bool(targets)
