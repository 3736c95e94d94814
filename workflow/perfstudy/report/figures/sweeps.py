"""A figure of merit over a sweep: lines along a number, or points along categories."""

import math
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.statistics import Sample
from perfstudy.formatting import as_numbers, told_apart
from perfstudy.report.figures import canvas
from perfstudy.report.figures.canvas import COLOURS, DASHES, INK, MARKERS, PAPER, SYMBOLS, Drawing, LegendItem
from perfstudy.report.figures.shapes import Panel

_CROWDED = 40  # values along a line, beyond which markers and error bars would hide it
_MOST_SHAPES = 3000  # more points than this are drawn as one picture

Median = tuple[float, str, float, tuple[float, float] | None]  # position, hue, median or NaN, interval
_CARETS = {"left": 8, "right": 9, "up": 10, "down": 11}  # matplotlib's markers


def draw(panel: Panel) -> Drawing:
    first, lines, wanted = panel.cases[0], panel.kind == "lines", panel.wanted
    peers = [case for case in panel.peers if case.measured]
    hues = list(dict.fromkeys(map(panel.hue, peers)))
    values = list(
        dict.fromkeys(
            case.identity[panel.axis]
            for case in panel.peers
            if case.measured or (lines and as_numbers([case.identity[panel.axis]]))
        )
    )
    marks = [value for case in peers for value in (*case.result.values, *case.targets)]
    metric = canvas.axis_label(first.merit, first.unit)
    placed = set(values)
    cases = [case for case in panel.cases if case.identity[panel.axis] in placed and panel.hue(case) in hues]
    if lines:
        axes = canvas.new_axes()
        positions = {case: float(case.identity[panel.axis]) for case in cases}
    else:
        axes, offsets = category_axes(values, hues)
        positions = {c: values.index(c.identity[panel.axis]) + offsets[panel.hue(c)] for c in cases}
    rows: dict[CaseResult, Median] = {
        case: (at, panel.hue(case), case.result.median, case.result.interval)
        if case.correct
        else (at, panel.hue(case), math.nan, None)
        for case, at in positions.items()
        if case.correct or case.status != "pending"
    }
    legend = medians(axes, list(rows.values()), hues, lines) + _repeats(axes, panel, positions, hues)
    log_x, log_y = (wanted.is_logarithmic(axis) if wanted and wanted.log else None for axis in "xy")
    if lines:
        canvas.sweep_axis(axes, [float(value) for value in values], log_x)
    canvas.value_axis(axes, "y" if lines else "x", marks, log_y)
    legend += margins(
        axes, [row for case, row in rows.items() if case.correct or not case.measured], hues, lines
    )
    canvas.labelled(axes, *(panel.axis, metric) if lines else (metric, panel.axis))
    titles = panel.titles(panel.axis, "higher" if first.higher_is_better else "lower")
    return Drawing(*titles, axes, legend, data_of(panel.cases))


def data_of(cases: Iterable[CaseResult]) -> Iterator[dict[str, object]]:
    for case in cases:
        figures = figures_of(case.result) if case.correct else {}
        yield {**case.identity, "status": case.status, "metric": case.merit, "unit": case.unit, **figures}


def figures_of(sample: Sample) -> dict[str, object]:
    low, high = sample.interval or (None, None)
    return {"n": sample.n, "median": sample.median, "low": low, "high": high}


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
        pair = list(zip(*points, strict=True))[:: 1 if lines else -1]
        look = {"marker": _CARETS.get(marker, marker), "color": COLOURS[hues.index(hue)], "markersize": 7}
        axes.plot(*pair, linestyle="", clip_on=False, zorder=6, scalex=False, scaley=False, **look)  # type: ignore[arg-type]
    kinds = {marker == "X" for _, marker in found}
    return [LegendItem("✖", "did not pass")] * (True in kinds) + [LegendItem("⌃", "the interval goes on")] * (
        False in kinds
    )


def category_axes(values: Sequence[str], hues: Sequence[str]) -> tuple[Axes, dict[str, float]]:
    """Start a figure with a row for each value. Return it with each hue's offset within a row."""
    names = list(told_apart(values, 24).values())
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
    table = pd.DataFrame(cells, columns=["position", "hue", "median", "low", "high"]).sort_values("position")
    table["stretch"] = (
        table["median"].isna().groupby(table["hue"]).cumsum()
    )  # no line crosses a missing point
    drawn = set(table["hue"])
    legend = [
        LegendItem(SYMBOLS[n], name or "median", COLOURS[n]) for n, name in enumerate(hues) if name in drawn
    ]
    if (table := table.dropna(subset="median")).empty:
        return legend * (len(hues) > 1)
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


def _repeats(
    axes: Axes, panel: Panel, positions: dict[CaseResult, float], hues: list[str]
) -> list[LegendItem]:
    def scatter(points: list[tuple[float, float]], **look: object) -> None:
        if points:
            along, values = zip(*points, strict=True)
            pair = (along, values) if panel.kind == "lines" else (values, along)
            axes.plot(*pair, linestyle="", rasterized=len(points) > _MOST_SHAPES, **look)  # type: ignore[arg-type]

    measured = [case for case in positions if case.measured]
    for name, colour in zip(hues, COLOURS, strict=False):
        own = [case for case in measured if panel.hue(case) == name]
        repeats = [(positions[c], v) for c in own if c.correct and c.result.n > 1 for v in c.result.values]
        size = 2 if len(own) > _CROWDED else 3.5
        scatter(repeats, marker="o", color=colour, markersize=size, alpha=0.45, mew=0)
        wrong = [(positions[case], value) for case in own if not case.correct for value in case.result.values]
        scatter(wrong, marker="x", color=colour, markersize=7, markeredgewidth=1.6, zorder=4)
    targets = [(positions[case], value) for case in measured for value in case.targets]
    scatter(targets, marker="D", markerfacecolor="none", markeredgecolor=INK, markersize=6, zorder=5)
    legend = [LegendItem("✕", "wrong")] * any(not case.correct for case in measured)
    return legend + [LegendItem("◇", "reference")] * bool(targets)
