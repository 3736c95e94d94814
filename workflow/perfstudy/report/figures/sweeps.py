"""A figure of merit over a sweep: lines along a number, or points along categories."""

from collections.abc import Mapping, Sequence

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from perfstudy.analysis.cases import CaseResult
from perfstudy.analysis.references import ReferenceCheck
from perfstudy.formatting import assignments, shortened
from perfstudy.report.figures import canvas
from perfstudy.report.figures.canvas import COLOURS, INK, MARKERS, PAPER, SYMBOLS, Drawing, Key
from perfstudy.report.figures.shapes import Panel

_CROWDED = 40  # values along a line, beyond which markers and error bars would hide it
_MOST_SHAPES = 3000  # more points than this are drawn as one picture

References = Mapping[CaseResult, Sequence[ReferenceCheck]]


def draw(panel: Panel, references: References) -> Drawing:
    first = panel.cases[0]
    series = list(dict.fromkeys(map(panel.series, panel.peers)))
    values = list(dict.fromkeys(case.place[panel.axis] for case in panel.peers))
    marks = [value for case in panel.peers for value in (*_repeats(case), *_references(case, references))]
    metric = f"{first.merit} ({shortened(first.unit, 24)})" if first.unit else first.merit
    if panel.kind == "lines":
        axes = canvas.new_axes()
        places = {case: float(case.place[panel.axis]) for case in panel.cases}
    else:
        names = [shortened(" ".join(value.split()), 20) for value in values]
        height = 0.75 + len(values) * max(0.32, 0.13 * (len(series) + 1))
        axes = canvas.new_axes(height, left=0.45 + 0.072 * max(map(len, names)))
        step = 0.8 / (len(series) + 1)
        offsets = {name: step * (index - (len(series) - 1) / 2) for index, name in enumerate(series)}
        places = {c: values.index(c.place[panel.axis]) + offsets[panel.series(c)] for c in panel.cases}

    legend = _plot(axes, panel, places, series, references)
    if panel.kind == "lines":
        canvas.sweep_axis(axes, [float(value) for value in values])
        canvas.value_axis(axes, "y", marks)
        canvas.label(axes, panel.axis, metric)
    else:
        axes.set_yticks(range(len(values)), names)
        axes.set_ylim(len(values) - 0.5, -0.5)
        axes.grid(axis="y", visible=False)
        for row in range(0, len(values), 2):
            axes.axhspan(row - 0.5, row + 0.5, color=canvas.GRID, alpha=0.35, linewidth=0, zorder=0)
        canvas.value_axis(axes, "x", marks)
        canvas.label(axes, metric, panel.axis)
    direction = "higher" if first.higher_is_better else "lower"
    subtitle = ", ".join(filter(None, [assignments(panel.fixed), f"{direction} is better"]))
    return Drawing(
        f"{first.application}: {first.merit} by {panel.axis}", subtitle, canvas.svg_of(axes), legend
    )


def medians(axes: Axes, table: pd.DataFrame, series: Sequence[str], lines: bool = True) -> list[Key]:
    """Draw the columns `median`, `low` and `high` by `place` and `series`. Without lines, places run down."""
    if table.empty:
        return []
    crowded = table["place"].nunique() > _CROWDED and lines
    colours, markers = (dict(zip(series, looks, strict=False)) for looks in (COLOURS, MARKERS))
    for name, rows in table.dropna().sort_values("place").groupby("series"):
        bounds = (rows["place"], rows["low"], rows["high"])
        if crowded:
            axes.fill_between(*bounds, color=colours[str(name)], alpha=0.2, linewidth=0)
        else:
            (axes.vlines if lines else axes.hlines)(
                *bounds, color=colours[str(name)], linewidth=1.2, alpha=0.8
            )
    sns.lineplot(
        table,
        **({"x": "place", "y": "median"} if lines else {"x": "median", "y": "place", "linestyle": ""}),
        hue="series",
        style="series",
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
    drawn = set(table["series"])
    return [Key(SYMBOLS[n], name or "median", COLOURS[n]) for n, name in enumerate(series) if name in drawn]


def _plot(
    axes: Axes, panel: Panel, places: dict[CaseResult, float], series: list[str], references: References
) -> list[Key]:
    def scatter(points: list[tuple[float, float]], **look: object) -> None:
        if points:
            along, values = zip(*points, strict=True)
            pair = (along, values) if panel.kind == "lines" else (values, along)
            axes.plot(*pair, linestyle="", rasterized=len(points) > _MOST_SHAPES, **look)  # type: ignore[arg-type]

    correct = [case for case in panel.cases if case.correct]
    rows = [
        (places[c], panel.series(c), c.result.median, *(c.result.interval or (None, None))) for c in correct
    ]
    table = pd.DataFrame(rows, columns=["place", "series", "median", "low", "high"])
    legend = medians(axes, table, series, lines=panel.kind == "lines")
    for name, colour in zip(series, COLOURS, strict=False):
        own = [case for case in panel.cases if panel.series(case) == name]
        repeats = [(places[c], value) for c in own if c.correct and c.result.n > 1 for value in _repeats(c)]
        scatter(
            repeats, marker="o", color=colour, markersize=2 if len(own) > _CROWDED else 3.5, alpha=0.45, mew=0
        )
        wrong = [(places[case], value) for case in own if not case.correct for value in _repeats(case)]
        scatter(wrong, marker="x", color=colour, markersize=7, markeredgewidth=1.6, zorder=4)
    targets = [(places[case], value) for case in panel.cases for value in _references(case, references)]
    scatter(targets, marker="D", markerfacecolor="none", markeredgecolor=INK, markersize=6, zorder=5)
    return [
        *legend,
        *[Key("✕", "wrong")] * (len(correct) < len(panel.cases)),
        *[Key("◇", "reference")] * bool(targets),
    ]


def _repeats(case: CaseResult) -> tuple[float, ...]:
    sample = case.result if case.correct else case.wrong_result
    return sample.values if sample else ()


def _references(case: CaseResult, references: References) -> list[float]:
    return [entry.reference.value for entry in references.get(case, ()) if entry.metric == case.merit]
