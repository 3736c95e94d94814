"""A figure of merit over two numeric variables."""

import math

import numpy as np
import seaborn as sns
from matplotlib.colors import LogNorm, Normalize, to_hex

from perfstudy.formatting import number, quantity
from perfstudy.report.figures import canvas
from perfstudy.report.figures.canvas import MUTED, Drawing, LegendItem
from perfstudy.report.figures.shapes import Panel
from perfstudy.report.figures.sweeps import data_of

_POINTS_ACROSS = 277
_MOST_SHAPES = 1500


def draw(panel: Panel) -> Drawing:
    metric, across, up = panel.metric, panel.axis, panel.second[0]
    columns, rows = (
        sorted({each.case.values[name] for each in panel.peers}, key=_size) for name in (across, up)
    )
    cells = {(each.case.values[up], each.case.values[across]): each for each in panel.estimates}
    medians = {cell: each.result.median for cell, each in cells.items() if each.correct}
    table = np.array([[medians.get((row, column), math.nan) for column in columns] for row in rows])

    every = [each.result.median for each in panel.peers if each.correct] or [1.0]
    low, high = min(every), max(every)
    norm = (LogNorm if low > 0 and high > 50 * low else Normalize)(low, high if high > low else low + 1)
    colours = sns.color_palette("viridis" if metric.higher_is_better else "viridis_r", as_cmap=True)
    axes = canvas.new_axes()
    axes.grid(visible=False)
    unlabelled = {"cbar": False, "xticklabels": False, "yticklabels": False, "vmin": low, "vmax": high}
    sns.heatmap(table, cmap=colours, norm=norm, rasterized=table.size > _MOST_SHAPES, ax=axes, **unlabelled)
    axes.invert_yaxis()

    # A figure is written only where it fits its cell.
    widest = max((len(number(median)) for median in medians.values()), default=1)
    size = min(8.5, _POINTS_ACROSS / len(columns) / (0.64 * widest + 0.6), 140 / len(rows))
    roomy = size >= 6.5
    x, y = ({value: index + 0.5 for index, value in enumerate(values)} for values in (columns, rows))
    failed = [cell for cell, each in cells.items() if not each.correct and each.case.status != "pending"]
    names_failures = roomy and len(columns) <= 5
    if roomy:
        for (row, column), each in cells.items():
            text, ink = str(each.case.status) if names_failures else "✕", MUTED
            if each.correct:
                is_light = sum(colours(norm(each.result.median))[:3]) > 1.35
                text, ink = number(each.result.median), "black" if is_light else "white"
            axes.text(x[column], y[row], text, color=ink, ha="center", va="center", size=size)
    elif failed:
        xs, ys = [x[column] for _, column in failed], [y[row] for row, _ in failed]
        axes.plot(xs, ys, "x", color=MUTED, markersize=3, mew=0.7)
    for axis, positions, room in ((axes.xaxis, x, 44 // (1 + max(map(len, columns)))), (axes.yaxis, y, 10)):
        step = math.ceil(len(positions) / max(1, room))
        axis.set_ticks(list(positions.values())[::step], list(positions)[::step])

    steps = sorted({float(norm.inverse(part / 4)) for part in range(5)}) if high > low else [low]
    legend = [LegendItem("■", quantity(value, metric.unit), to_hex(colours(norm(value)))) for value in steps]
    if failed and not names_failures:
        legend.append(LegendItem("✕", "did not pass"))
    canvas.labelled(axes, across, up)
    return Drawing(*panel.titles(f"{across} and {up}"), axes, legend, data_of(panel.estimates), "brighter")


def _size(value: str) -> float:
    """Sort last a value that is no number, as that of a failed case may be."""
    try:
        return float(value)
    except ValueError:
        return math.inf
