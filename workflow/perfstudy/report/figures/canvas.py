"""Small figures as inline SVG.

Margins are computed and legends are left to the page, since laying out text is most of what a figure costs.
"""

import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import matplotlib as mpl
import seaborn as sns
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from perfstudy.formatting import joined, key_lines
from perfstudy.report.figures import lettering
from perfstudy.spec.rules import MetricNotes

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each colour has its own marker too.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
MARKERS = ("o", "s", "^", "v", "p", "h")
SYMBOLS = ("●", "■", "▲", "▼", "⬟", "⬢")
DASHES = ((1, 0), (4, 1.5), (1, 1), (5, 1.5, 1, 1.5), (2, 2), (7, 2))  # for print in grey
# On the page these give way to its own colours, which follow the reader's choice of light or dark.
INK, MUTED, GRID, PAPER = "#1b2330", "#5b6676", "#e1e5eb", "#fffffe"
_OF_THE_PAGE = {INK: "var(--ink)", MUTED: "var(--muted)", GRID: "var(--line)", PAPER: "var(--card)"}

WIDTH = 4.9  # inches: about a phone's screen, so that text stays legible there
LETTERS = 9.5  # points
_LEFT, _RIGHT, _BOTTOM, _TOP, _LINE = 0.72, 0.2, 0.5, 0.12, 0.19  # the least margins and a line, in inches
_SPARE = 1.1  # an export's letters shrink less than its margins, and a browser's font may be wider
_STYLE = {
    **sns.axes_style("whitegrid"),
    **dict.fromkeys(["text.color", "axes.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], MUTED),
    **dict.fromkeys(["grid.color", "axes.edgecolor"], GRID),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "text.parse_math", "text.usetex"], False),
    **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "none"),
    "font.family": "DejaVu Sans",  # it comes with matplotlib; the page shows its own font instead
    "font.size": LETTERS,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "perfstudy",
}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str


@dataclass(frozen=True)
class LegendItem:
    symbol: str
    label: str
    colour: str = ""


@dataclass(frozen=True)
class Drawing:
    title: str
    scope: str  # what tells it from other drawings of its title
    axes: Axes
    legend: list[LegendItem]
    data: Iterable[Mapping[str, object]]  # a row for each thing drawn; it is read at most once
    better: str = ""  # such as "lower"
    names: Sequence[str] = ()  # those written inside it, such as its rows'
    note: str = ""  # for its subtitle

    @property
    def key(self) -> Sequence[str]:
        return key_lines(self.title, self.scope, *self.names, *(item.label for item in self.legend))

    @property
    def subtitle(self) -> str:
        direction = f"{self.better} is better" if self.better else ""
        return joined(", ", filter(None, [self.scope, self.note, direction]))


@contextmanager
def style() -> Iterator[None]:
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()  # a user's matplotlibrc is for their own figures
        mpl.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has more fonts
        yield


def new_axes(height: float = 3.0) -> Axes:
    """Start a figure, of a height in inches."""
    box = (_LEFT / WIDTH, _BOTTOM / height, 1 - (_LEFT + _RIGHT) / WIDTH, 1 - (_BOTTOM + _TOP) / height)
    return Figure((WIDTH, height)).add_axes(box)


def bare_axes(height: float, width: float = WIDTH) -> Axes:
    """Start a figure without axes. x runs from 0 to 1, and y down in inches."""
    axes = Figure((width, height)).add_axes((0.015, 0, 0.97, 1))
    axes.set(xlim=(0, 1), ylim=(height, 0), xticks=[], yticks=[])
    axes.set_axis_off()
    return axes


def fill(axes: Axes, boxes: Iterable[Box], edge: float = 0.4) -> None:
    """Draw them as one artist, which is much quicker than one for each."""
    shown = [box for box in boxes if box.width > 0]
    corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h, _ in shown]
    look = {"facecolors": [box.colour for box in shown], "edgecolors": "white", "linewidths": edge}
    axes.add_collection(PolyCollection(corners, **look), autolim=False)  # type: ignore[arg-type]


def sweep_axis(axes: Axes, values: Sequence[float], log: bool | None = None) -> None:
    """Make the x axis logarithmic if the values grow by factors, and tick it at them if they are few."""
    ordered = sorted(set(values))
    rising = ordered[1:] if ordered[0] == 0 and len(ordered) > 4 else ordered  # message sizes start at 0
    low, middle, high = rising[0], rising[len(rising) // 2], rising[-1]
    logarithmic = low > 0 and high >= 4 * low and middle**2 <= 4 * low * high and middle < 0.45 * (low + high)
    if log is not None:
        logarithmic = log and low > 0
    if logarithmic and ordered[0] == 0:
        axes.set_xscale("symlog", linthresh=low, linscale=0.4)
        axes.set_xlim(-low / 2, high * 1.5)
    elif logarithmic:
        axes.set_xscale("log")
    tick(axes.xaxis, logarithmic)
    positions = [math.log(max(value, low / 2)) if logarithmic else value for value in ordered]
    gaps = (right - left for left, right in pairwise(positions))
    if all(gap >= (positions[-1] - positions[0]) / 9 for gap in gaps):
        axes.xaxis.set_major_locator(FixedLocator(ordered))
    elif logarithmic and len(ordered) <= 64 and all(math.log2(value).is_integer() for value in rising):
        axes.xaxis.set_major_locator(FixedLocator(ordered[:: -math.ceil(len(ordered) / 6)]))
    elif logarithmic and ordered[0] == 0:
        decades = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
        axes.xaxis.set_major_locator(FixedLocator([0, *(10.0**n for n in decades[:: 1 + len(decades) // 7])]))


def axis_label(metric: MetricNotes, of_points: bool = False) -> str:
    name = metric.name if of_points else metric.title
    return f"{name} ({metric.unit})" if metric.unit else name


def value_axis(axes: Axes, name: str, values: Sequence[float], log: bool | None = None) -> None:
    """Start the axis at zero, so as not to exaggerate differences, unless the values span decades."""
    low, high = min(values), max(values)
    logarithmic = low > 0 and (high > 50 * low if log is None else log)
    room = 0.08 * (max(0, high) - min(0, low)) or 1
    limits = (low / 1.6, high * 1.6) if logarithmic else (low - room if low < 0 else 0, max(0, high) + room)
    axes.set(**{f"{name}scale": "log" if logarithmic else "linear", f"{name}lim": limits})
    tick(getattr(axes, f"{name}axis"), logarithmic)


def tick(axis: Axis, logarithmic: bool) -> None:
    locator = LogLocator(numticks=7) if logarithmic else MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])
    low, high = sorted(axis.get_view_interval())
    if logarithmic and low > 0 and high < 30 * low:  # too narrow for the powers of ten alone
        locator = LogLocator(subs=(1, 2, 5) if high > 4 * low else (1, 1.5, 2, 3, 4, 5, 7))
    axis.set_major_locator(locator)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_label(value)))


def _tick_label(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 1e4 <= abs(value) < 1e12 and abs(value) >= size and len(text := f"{value / size:g}") <= 4:
            return text + suffix
    for size, suffix in ((2**30, "Gi"), (2**20, "Mi"), (2**10, "Ki")):
        if 1e4 <= value < 2**40 and value % size == 0 and value < 1024 * size:
            return f"{value / size:g}{suffix}"
    if value and not 1e-3 <= abs(value) < 1e7:
        return re.sub(r"(\.?0*)e\+?(-?)0?", r"e\2", f"{value:.2e}")
    return f"{value:.7g}"


def labelled(axes: Axes, x_label: str, y_label: str) -> Axes:
    """Name the axes, once their ticks are set, and widen the margins until names and ticks fit."""
    figure = axes.figure.figure
    width, height = figure.get_size_inches()
    low, high = sorted(axes.get_ylim())
    visible = [at for at in axes.get_yticks() if low <= at <= high]
    ticks = axes.yaxis.get_major_formatter().format_ticks(visible)
    up = lettering.wrapped(y_label, max(1, height - _BOTTOM) / 1.2, LETTERS)
    for_name = _LINE * (up.count("\n") + 1) if up else 0
    left = max(_LEFT, for_name + 0.2 + _SPARE * lettering.width("\n".join(ticks), LETTERS))
    left = min(left, 0.7 * width)
    across = lettering.wrapped(x_label, (width - left) / 1.2, LETTERS)
    bottom, inner = _BOTTOM + _LINE * across.count("\n"), height - _BOTTOM - _TOP
    inner = max(inner, 1.2 * lettering.width(up, LETTERS) - 2 * _TOP)
    height, length = bottom + inner + _TOP, width - left - _RIGHT
    figure.set_size_inches(width, height)
    axes.set_position((left / width, bottom / height, length / width, inner / height))
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_label_coords(0.5, -0.3 / inner)
    axes.yaxis.set_label_coords(-(left - for_name) / length, 0.5)
    axes.set_title("", y=1)  # a fixed position spares matplotlib the search for one
    return axes


def svg_of(axes: Axes) -> Markup:
    figure, file = axes.figure.figure, io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    FigureCanvasSVG(figure).print_svg(file, metadata=no_metadata)  # type: ignore[no-untyped-call]
    text = file.getvalue()
    text = re.sub(r"<style.*?</style>", "", text[text.index("<svg") :], count=1)
    # Text is escaped by now, so each < starts a tag.
    return Markup(re.sub(r"\s*<[^>]+>", _tidied, text))


def _tidied(match: re.Match[str]) -> str:
    tag = " ".join(match[0].split())
    tag = re.sub(r'(?<=<g) id="[^"]*"| xmlns\S*="[^"]*"|font-family: [^;"]*;?', "", tag)
    if "transform" not in tag:
        tag = re.sub(r"(?<=\d\.\d\d)\d+", "", tag)
    return re.sub(r"#[0-9a-f]{6}", lambda colour: _OF_THE_PAGE.get(colour[0], colour[0]), tag)
