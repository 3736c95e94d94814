"""The page's stacked bars as figures: shares of a profile, the tools' overhead, and a diagnosis."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from perfstudy.formatting import Phrase, joined, times
from perfstudy.labels import Labels
from perfstudy.report.diagnosis import COLOURS as LOSS_COLOURS
from perfstudy.report.figures import canvas, lettering
from perfstudy.report.figures.canvas import INK, WIDTH, Drawing, LegendItem

# By their classes in charts.css.
_COLOURS = {f"c{n}": colour for n, colour in enumerate(canvas.COLOURS, 1)}
_COLOURS |= {"c7": "#f0e442", "other": "#c6c9cf"}
_LETTERS, _LINE, _BAR, _GAP = 8.5, 0.17, 0.2, 0.07  # points, and inches
_LEAST_WRITTEN = 0.06  # the smallest share that has room for its figure


class _Row(NamedTuple):
    label: str
    parts: Sequence[tuple[float, str]]  # each one's share of the width, and its colour's class


def draw_shares(chart: Mapping[str, Any], labels: Labels) -> Drawing:
    regions, bars = chart["regions"], chart["bars"]
    colours = [*(f"c{n}" for n in range(1, len(regions) + 1)), "other"]
    shares = [[*(bar.shares.get(name, 0) for name in regions), bar.rest(regions)] for bar in bars]
    rows = [
        _Row(Phrase(bar.group, ": ", bar.label), [*zip(own, colours, strict=True)])
        for bar, own in zip(bars, shares, strict=True)
    ]
    data = (
        {"group": bar.group, "bar": bar.label, "region": name, "share": share}
        for bar, own in zip(bars, shares, strict=True)
        for name, share in zip([*regions, "other"], own, strict=True)
    )
    legend = _legend(zip([*map(labels.function, regions), "other"], colours, strict=True))
    names, unit = [row.label for row in rows], joined("; ", filter(None, ["in percent", chart["note"]]))
    return Drawing(chart["title"], "", _stacked(rows), legend, data, names=names, note=unit)


def draw_losses(chart: Mapping[str, Any]) -> Drawing:
    diagnoses = [diagnosis for diagnosis, _ in chart["rows"]]
    rows = [
        _Row(each.case.label_without(["application"]), [(v, LOSS_COLOURS[n]) for n, v in each.parts.items()])
        for each in diagnoses
    ]
    legend = _legend(chart["legend"].items())
    data = ({**each.case.values, **each.parts} for each in diagnoses)
    note = "in percent"
    if chart["more"]:
        note += f"; {len(rows):,} of {len(rows) + chart['more']:,} cases"
    title, names = f"{chart['application']}: where the cores' time goes", [row.label for row in rows]
    return Drawing(title, "", _stacked(rows), legend, data, names=names, note=note)


def draw_overheads(tools: Sequence[Any]) -> Drawing:
    longest = max(each.typical for each in tools) or 1
    rows = [
        _Row(
            Phrase(each.tool, ": ", times(each.typical)),
            [(min(each.typical, 1) / longest, "other"), (max(each.typical - 1, 0) / longest, "c2")],
        )
        for each in tools
    ]
    legend = _legend([("a plain run", "other"), ("the tool's overhead", "c2")])
    data = ({"tool": each.tool, "ratio": each.typical} for each in tools)
    axes = _stacked(rows, with_figures=False)
    return Drawing("Overhead of the tools", "", axes, legend, data, names=[row.label for row in rows])


def _legend(items: Iterable[tuple[str, str]]) -> list[LegendItem]:
    return [LegendItem("■", name, _COLOURS[colour]) for name, colour in items]


def _stacked(rows: Sequence[_Row], with_figures: bool = True) -> Axes:
    """Each label stands above its bar, where a long one has room."""
    labels = [lettering.wrapped(row.label, WIDTH / 1.25, _LETTERS) for row in rows]
    heights = [_LINE * (label.count("\n") + 1) + _BAR + _GAP for label in labels]
    axes, bottom, boxes = canvas.bare_axes(sum(heights)), 0.0, []
    for row, label, height in zip(rows, labels, heights, strict=True):
        bottom, left = bottom + height, 0.0
        top = bottom - _GAP - _BAR
        axes.text(0, top - 0.02, label, size=_LETTERS, va="bottom")
        for share, colour in row.parts:
            boxes.append(canvas.Box(left, top, share, _BAR, _COLOURS[colour]))
            if with_figures and share >= _LEAST_WRITTEN:
                middle, ink = (left + share / 2, top + 0.55 * _BAR), "white" if colour == "c1" else INK
                axes.text(*middle, f"{100 * share:.0f}", size=_LETTERS, color=ink, ha="center", va="center")
            left += share
    canvas.fill(axes, boxes)
    return axes
