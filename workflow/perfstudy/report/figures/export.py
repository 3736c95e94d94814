"""A drawing as a file that stands alone, at the width of one column of a paper."""

import io
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.text import Text

from perfstudy.report.figures import canvas, lettering
from perfstudy.report.figures.canvas import COLOURS, INK, MUTED, SYMBOLS, Drawing, LegendItem
from perfstudy.report.markup import unquoted

_COLUMN = 3.4  # inches
_LETTERS = 0.8  # of their size on the page
_LEADING = 1.3 / 72  # inches of a line, for each point of its letters
_MARGIN, _HANDLE = 0.05, 0.42  # inches: around the text, and for a legend's sign with its gaps
_MOST_PIXELS = 30_000
_MARKERS: dict[str, Any] = dict(zip(SYMBOLS, canvas.MARKERS, strict=True))
_MARKERS |= {"✕": "x", "✖": "X", "◇": "D", "○": "o", "⌃": 10}
_LINES: dict[str, Any] = {"╌": "--", "┆": "--", "━": "-"}
# So that equal data gives equal files.
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def for_one_column(drawing: Drawing) -> None:
    """Shrink the figure, and give it its title above, and its legend and the key to its short names below."""
    axes, figure = drawing.axes, drawing.axes.figure.figure
    box, (width, height) = axes.get_position(), figure.get_size_inches() * _COLUMN / canvas.WIDTH
    for text in figure.findobj(Text):
        text.set_fontsize(max(6, _LETTERS * float(text.get_fontsize())))
    for line in axes.lines:
        line.set(
            markersize=0.7 * line.get_markersize(),
            linewidth=0.7 * line.get_linewidth(),
            markeredgewidth=0.6 * line.get_markeredgewidth(),
        )
    axes.tick_params(labelsize=7, pad=2)
    room = 0.97 * width - 2 * _MARGIN
    title = lettering.wrapped(unquoted(drawing.title), room, 8, bold=True)
    subtitle = lettering.wrapped(unquoted(drawing.subtitle), room, 7)
    labels = [lettering.wrapped(unquoted(item.label), room - _HANDLE, 7) for item in drawing.legend]
    key = "\n".join(
        "• " + lettering.wrapped(line, room - 0.1, 6).replace("\n", "\n   ") for line in drawing.key
    )
    columns = max(1, min(3, int(room / (_HANDLE + lettering.width("\n".join(labels), 7)))))
    under_legend = _MARGIN + _height(key, 6)
    under_axes = under_legend + _MARGIN + _height("\n".join(labels[::columns]), 7) + 0.012 * len(labels)
    under_title = under_axes + height + _MARGIN + _height(subtitle, 7)
    total = under_title + _height(title, 8) + _MARGIN
    figure.set_size_inches(width, total)
    bottom = under_axes + box.y0 * height
    axes.set_position((box.x0, bottom / total, box.width, box.height * height / total))
    look: dict[str, Any] = {"va": "top", "linespacing": 1.2}
    figure.text(0.5, 1 - _MARGIN / total, title, ha="center", size=8, weight="bold", **look)
    figure.text(0.5, under_title / total, subtitle, ha="center", size=7, color=MUTED, **look)
    figure.text(_MARGIN / width, under_legend / total, key, size=6, color=MUTED, **look)
    if labels:
        has_lines = any(line.get_linestyle() != "None" and line.get_color() != MUTED for line in axes.lines)
        handles = [_handle(item, has_lines) for item in drawing.legend]
        look = {"frameon": False, "fontsize": 7, "labelspacing": 0.3, "borderpad": 0, "borderaxespad": 0}
        look |= {"loc": "upper center", "bbox_to_anchor": (0.5, (under_axes - _MARGIN / 2) / total)}
        figure.legend(handles, labels, ncols=columns, columnspacing=1, **look)


def content(drawing: Drawing, kind: str) -> bytes:
    figure, file = drawing.axes.figure.figure, io.BytesIO()
    dpi = min(400, _MOST_PIXELS / figure.get_figheight())
    figure.savefig(file, format=kind, dpi=dpi, facecolor="white", metadata=_NO_DATE[kind])
    return file.getvalue()


def _height(text: str, size: float) -> float:
    return len(text.splitlines()) * size * _LEADING


def _handle(item: LegendItem, has_lines: bool) -> Line2D:
    marker, line = _MARKERS.get(item.symbol, ""), _LINES.get(item.symbol, "None")
    handle = Line2D([], [], color=item.colour or INK, marker=marker, markersize=4.5, linestyle=line)
    if item.symbol in ("◇", "○"):
        handle.set_markerfacecolor("none")
    if has_lines and (item.symbol, item.colour) in zip(SYMBOLS, COLOURS, strict=True):
        handle.set_dashes(canvas.DASHES[COLOURS.index(item.colour)])
    return handle
