"""A drawing as a file that stands alone, at the width of one column of a paper."""

import io
import textwrap
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.text import Text

from perfstudy.report.figures.canvas import (
    COLOURS,
    DASHES,
    INK,
    MARKERS,
    MUTED,
    SYMBOLS,
    WIDTH,
    Drawing,
    LegendItem,
)
from perfstudy.report.markup import unquoted

_COLUMN = 3.4  # inches
_LETTERS = 0.8  # of their size on the page
_LINE = 0.135  # inches of a line of text
_MARKERS: dict[str, Any] = {**dict(zip(SYMBOLS, MARKERS, strict=True)), "✕": "x", "✖": "X", "◇": "D", "⌃": 10}
_LINES: dict[str, Any] = {"╌": "--", "┆": "--", "━": "-"}
# So that equal data gives equal files.
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def for_one_column(drawing: Drawing) -> None:
    """Shrink the figure, and give it its title above and its legend below."""
    axes, figure = drawing.axes, drawing.axes.figure.figure
    box, height = axes.get_position(), figure.get_figheight() * _COLUMN / WIDTH
    for text in figure.findobj(Text):
        text.set_fontsize(max(6, _LETTERS * float(text.get_fontsize())))
    for line in axes.lines:
        line.set(
            markersize=0.7 * line.get_markersize(),
            linewidth=0.7 * line.get_linewidth(),
            markeredgewidth=0.6 * line.get_markeredgewidth(),
        )
    axes.tick_params(labelsize=7, pad=2)
    title = textwrap.wrap(drawing.title, 50)
    subtitle = textwrap.wrap(unquoted(drawing.subtitle), 62)
    labels = [textwrap.fill(unquoted(item.label), 54) for item in drawing.legend]
    columns = max(1, min(3, 56 // (7 + max(map(len, labels), default=1))))
    below = 0.08 + _LINE * -(-sum(label.count("\n") + 1 for label in labels) // columns)
    total = below + height + 0.08 + _LINE * (len(title) + len(subtitle))
    figure.set_size_inches(_COLUMN, total)
    axes.set_position(
        (box.x0 + 0.01, (below + box.y0 * height) / total, box.width - 0.01, box.height * height / total)
    )
    axes.xaxis.set_label_coords(0.5, -0.22 / (box.height * height))
    figure.text(0.5, 1 - 0.04 / total, "\n".join(title), ha="center", va="top", size=8, weight="bold")
    figure.text(
        0.5,
        1 - (0.06 + _LINE * len(title)) / total,
        "\n".join(subtitle),
        ha="center",
        va="top",
        size=7,
        color=MUTED,
    )
    if labels:
        has_lines = any(line.get_linestyle() != "None" and line.get_color() != MUTED for line in axes.lines)
        handles = [_handle(item, has_lines) for item in drawing.legend]
        look = {"frameon": False, "fontsize": 7, "labelspacing": 0.3, "borderpad": 0, "columnspacing": 1}
        figure.legend(handles, labels, loc="lower center", ncols=columns, **look)


def content(drawing: Drawing, kind: str) -> bytes:
    file = io.BytesIO()
    drawing.axes.figure.figure.savefig(file, format=kind, dpi=400, facecolor="white", metadata=_NO_DATE[kind])
    return file.getvalue()


def _handle(item: LegendItem, has_lines: bool) -> Line2D:
    handle = Line2D(
        [],
        [],
        color=item.colour or INK,
        marker=_MARKERS.get(item.symbol, ""),
        markersize=4.5,
        linestyle=_LINES.get(item.symbol, "None"),
    )
    if item.symbol == "◇":
        handle.set_markerfacecolor("none")
    if has_lines and (item.symbol, item.colour) in zip(SYMBOLS, COLOURS, strict=True):
        handle.set_dashes(DASHES[COLOURS.index(item.colour)])
    return handle
