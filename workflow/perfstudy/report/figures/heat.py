"""A figure of merit over two numeric variables."""

import math

import pandas as pd
import seaborn as sns
from matplotlib.colors import LogNorm, Normalize, to_hex

from perfstudy.formatting import assignments, number, quantity
from perfstudy.report.figures import canvas
from perfstudy.report.figures.canvas import MUTED, Drawing, Key
from perfstudy.report.figures.shapes import Panel

_MOST_NUMBERS = 64  # cells that have room for their figure
_MOST_SHAPES = 1500


def draw(panel: Panel) -> Drawing:
    first, across, up = panel.cases[0], panel.axis, panel.second[0]
    columns, rows = (sorted({case.place[name] for case in panel.peers}, key=_size) for name in (across, up))
    cells = {(case.place[up], case.place[across]): case for case in panel.cases}
    medians = {cell: case.result.median for cell, case in cells.items() if case.correct}
    table = pd.DataFrame([[medians.get((row, column), math.nan) for column in columns] for row in rows])

    every = [case.result.median for case in panel.peers if case.correct] or [1.0]
    low, high = min(every), max(every)
    norm = (LogNorm if low > 0 and high > 50 * low else Normalize)(low, high if high > low else low + 1)
    colours = sns.color_palette("viridis" if first.higher_is_better else "viridis_r", as_cmap=True)
    axes = canvas.new_axes(left=0.85)
    axes.grid(visible=False)
    axes.pcolormesh(table, cmap=colours, norm=norm, rasterized=table.size > _MOST_SHAPES)

    roomy = table.size <= _MOST_NUMBERS and len(columns) <= 8
    x, y = ({value: index + 0.5 for index, value in enumerate(values)} for values in (columns, rows))
    for (row, column), case in cells.items() if roomy else ():
        light = case.correct and sum(colours(norm(case.result.median))[:3]) > 1.35
        text = number(case.result.median) if case.correct else "✕" if len(columns) > 5 else case.status
        ink = "black" if light else "white" if case.correct else MUTED
        axes.text(x[column], y[row], text, color=ink, ha="center", va="center", size=8.5)
    failed = [cell for cell, case in cells.items() if not case.correct and case.status != "pending"]
    if failed and not roomy:
        axes.plot(
            [x[c] for _, c in failed], [y[r] for r, _ in failed], "x", color=MUTED, markersize=3, mew=0.7
        )
    for axis, places, room in ((axes.xaxis, x, 48 // (2 + max(map(len, columns)))), (axes.yaxis, y, 10)):
        step = math.ceil(len(places) / max(1, room))
        axis.set_ticks(list(places.values())[::step], list(places)[::step])
    canvas.label(axes, across, up)

    steps = sorted({float(norm.inverse(part / 4)) for part in range(5)}) if high > low else [low]
    legend = [Key("■", quantity(value, first.unit), to_hex(colours(norm(value)))) for value in steps]
    legend += [Key("✕", "did not pass")] * bool(failed and (not roomy or len(columns) > 5))
    subtitle = ", ".join(filter(None, [assignments(panel.fixed), "brighter is better"]))
    return Drawing(
        f"{first.application}: {first.merit} by {across} and {up}", subtitle, canvas.svg_of(axes), legend
    )


def _size(value: str) -> float:
    """A case that failed may have a value that is no number."""
    try:
        return float(value)
    except ValueError:
        return math.inf
