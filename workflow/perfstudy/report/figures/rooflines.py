"""Kernels and loops under the roofs of the hardware."""

from math import atan2, degrees

import seaborn as sns

from perfstudy.analysis.roofline import Roof, RooflinePoint
from perfstudy.formatting import Phrase, code, counted, number, percent, shortened
from perfstudy.report.figures import canvas
from perfstudy.report.figures.canvas import COLOURS, MARKERS, MUTED, PAPER, SYMBOLS, Drawing, LegendItem

_MOST_ROOFS = 3  # of each kind
_MOST_SHAPES = 500  # more points than this are drawn as one picture


def draw(every: list[RooflinePoint]) -> Drawing:
    """The first points get a colour and a name, and the others are grey."""
    first, points, others = every[0], every[: len(COLOURS)], every[len(COLOURS) :]
    memory, compute = (_chosen(first, memory) for memory in (True, False))
    ridges = [flat.rate / sloped.rate for flat in compute for sloped in memory]
    across = [*ridges, *(point.intensity for point in every)]
    left, right = min(across) / 6, max(across) * 6
    top = max([*(point.gflops for point in every), *(roof.limit(right) for roof in compute or memory)])
    axes = canvas.new_axes(3.2)
    for roof in memory:
        end = max((flat.rate / roof.rate for flat in compute), default=right)
        axes.plot([left, end], [roof.limit(left), roof.limit(end)], color=MUTED, linewidth=1.4)
    for roof in compute:
        start = min((roof.rate / sloped.rate for sloped in memory), default=left)
        axes.plot([start, right], [roof.rate] * 2, color=MUTED, linewidth=1.4)
        axes.text(right, roof.rate * 1.08, _name(roof), color=MUTED, size=8, ha="right", va="bottom")
    xs, ys, hues = zip(*((p.intensity, p.gflops, str(n)) for n, p in enumerate(points)), strict=True)
    looks = {"palette": list(COLOURS[: len(xs)]), "markers": list(MARKERS[: len(xs)]), "edgecolor": PAPER}
    sns.scatterplot(x=xs, y=ys, hue=hues, style=hues, **looks, s=60, legend=False, zorder=3, ax=axes)
    bottom = min(*(point.gflops / 3 for point in every), *(roof.limit(left) for roof in memory), top / 10)
    axes.set(xscale="log", yscale="log", xlim=(left, right), ylim=(bottom, top * 2.2))
    for roof in memory:
        x, y = left * 1.15, roof.limit(left) * 1.35
        (x0, y0), (x1, y1) = axes.transData.transform([(x, y), (x * 2, y * 2)])
        slope = degrees(atan2(y1 - y0, x1 - x0))
        axes.text(x, y, _name(roof), color=MUTED, size=8, rotation=slope, rotation_mode="anchor")
    canvas.tick(axes.xaxis, logarithmic=True)
    canvas.tick(axes.yaxis, logarithmic=True)
    canvas.labelled(axes, "arithmetic intensity (FLOP/byte)", "performance (GFLOP/s)")
    legend = [LegendItem(SYMBOLS[n], _described(point), COLOURS[n]) for n, point in enumerate(points)]
    if others:
        grey = [p.intensity for p in others], [p.gflops for p in others]
        axes.plot(*grey, ".", color=MUTED, zorder=2, rasterized=len(others) > _MOST_SHAPES)
        legend.append(LegendItem("•", counted(len(others), "more point")))
    subtitle = f"by {first.source} on {first.case.machine}"
    if len(drawn := memory + compute) < len(first.roofs):
        subtitle += f", with {len(drawn)} of its {len(first.roofs)} roofs"
    if not first.roofs:
        advice = "; for roofs, run the study ", code("roofs"), " or give the machine "
        subtitle = Phrase(subtitle, *advice, code("peak_gflops"), " and ", code("peak_gbytes_per_s"))
    data = (
        {**p.case.values, "region": p.region, "intensity": p.intensity, "gflops_per_s": p.gflops}
        for p in every
    )
    return Drawing(f"{first.case.application}: roofline", subtitle, axes, legend, data)


def _chosen(point: RooflinePoint, memory: bool) -> list[Roof]:
    """Of many roofs, choose the lowest, the highest, and the one that bounds the point."""
    roofs = sorted((roof for roof in point.roofs if roof.memory is memory), key=lambda roof: roof.rate)
    if len(roofs) <= _MOST_ROOFS:
        return roofs
    return [roof for roof in roofs if roof in (roofs[0], roofs[-1], point.roof)]


def _name(roof: Roof) -> str:
    return f"{shortened(roof.name, 24)} {roof.rate_text}"


def _described(point: RooflinePoint) -> str:
    attained = f", {percent(point.attained)} of its roof" if point.attained else ""
    where = code(point.case.labels.function(point.region)), " in ", point.case.label
    return Phrase(*where, f": {number(point.gflops)} GFLOP/s{attained}")
