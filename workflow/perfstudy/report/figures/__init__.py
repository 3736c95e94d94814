"""The report's figures, drawn with seaborn. That is slow to import, so they are chosen first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import pandas as pd

from perfstudy import process
from perfstudy.analysis.analysis import Analysis
from perfstudy.formatting import Phrase, joined, whole_of
from perfstudy.report import paper, sheets
from perfstudy.report.figures import shapes
from perfstudy.report.paper import NamedBytes

if TYPE_CHECKING:
    from perfstudy.report.figures.canvas import Drawing

_MOST_DRAWN = 8  # of each kind, on the page
_MOST_OF_KIND = {"wanted": 24, "rooflines": 4, "searches": 4}
MOST_FILES = 200  # of each kind
_MOST_MAPS = 12


class Charts(NamedTuple):
    """What the page draws in HTML. They become figures only for a file."""

    shares: Sequence[Mapping[str, object]] = ()
    overheads: Sequence[object] = ()
    losses: Sequence[Mapping[str, object]] = ()
    details: Sequence[Mapping[str, object]] = ()
    placements: Sequence[object] = ()


class _Later:
    """A drawing that is chosen and not yet made. Its function is named, so that seaborn is not imported."""

    def __init__(self, function: str, subject: object, *more: object) -> None:
        self._function, self.subject, self._more = function, subject, more

    def draw(self) -> "Drawing":
        module, name = self._function.split(".")
        return cast("Drawing", getattr(_module(module), name)(self.subject, *self._more))


def figures_of(analysis: Analysis, charts: Charts = Charts()) -> dict[str, object]:  # noqa: B008 - it is frozen
    """Draw the first few of each kind for the page. Each has the file that `for_paper` would write."""
    chosen = _chosen(analysis, lone=False)
    shown = {kind: own[: _MOST_OF_KIND.get(kind, _MOST_DRAWN)] for kind, own in chosen.items()}
    shown["charts"] = _of_charts(analysis, charts._replace(placements=charts.placements[:_MOST_MAPS]))
    drawn: dict[str, list[dict[str, object]]] = {kind: [] for kind in shown}
    if any(shown.values()):
        canvas = _module("canvas")
        with canvas.style():
            for kind, later, name, each in _drawn(shown):
                file = partial(_as_svg, analysis, each)
                entry = {"subject": later.subject, "name": f"{name}.svg", "file": file}
                if kind != "charts":
                    entry |= {"subtitle": each.subtitle, "key": each.key, "svg": canvas.svg_of(each.axes)}
                drawn[kind].append(vars(each) | entry)
    return {**drawn, "left_out": sum(len(own) - len(shown[kind]) for kind, own in chosen.items())}


def for_paper(analysis: Analysis, charts: Charts, formats: Sequence[str]) -> tuple[Iterator[NamedBytes], int]:
    """Return each figure in each format with its data, and the number of figures that are left out."""
    chosen = _chosen(analysis, lone=True) | {"charts": _of_charts(analysis, charts)}

    def files() -> Iterator[NamedBytes]:
        with _module("canvas").style():
            for _, _, name, drawing in _drawn({kind: own[:MOST_FILES] for kind, own in chosen.items()}):
                names = (f"{name}.{kind}" for kind in formats)
                yield from zip(names, _files(analysis, drawing, formats), strict=True)
                rows = ({column: _whole(cell) for column, cell in row.items()} for row in drawing.data)
                yield f"{name}.csv", sheets.as_csv(pd.DataFrame(rows)).encode()

    return files(), sum(len(own[MOST_FILES:]) for own in chosen.values())


def _whole(cell: object) -> object:
    return whole_of(cell) if isinstance(cell, Phrase) else cell


def _drawn(chosen: Mapping[str, Sequence[_Later]]) -> Iterator[tuple[str, _Later, str, "Drawing"]]:
    """Yield each drawing with its kind, its choice and the name of its files."""
    drawings = [(kind, later, later.draw()) for kind, own in chosen.items() for later in own]
    names = paper.file_names(f"{each.title} {each.scope}" for *_, each in drawings)
    return ((kind, later, name, each) for name, (kind, later, each) in zip(names, drawings, strict=True))


def _files(analysis: Analysis, drawing: "Drawing", formats: Sequence[str]) -> list[bytes]:
    """A file is seen without the page, so its own subtitle says to which cases the report was narrowed."""
    if analysis.narrowed_to:
        scope = joined(", ", filter(None, [drawing.scope, f"only {analysis.narrowed_to}"]))
        drawing = replace(drawing, scope=scope)
    export = _module("export")
    export.for_one_column(drawing)
    return [export.content(drawing, kind) for kind in formats]


def _as_svg(analysis: Analysis, drawing: "Drawing") -> bytes:
    with _module("canvas").style():
        return _files(analysis, drawing, ["svg"])[0]


def _chosen(analysis: Analysis, lone: bool) -> dict[str, list[_Later]]:
    trends = (
        each
        for each in analysis.trends
        if each.shifts or each.is_by_commit or (each.medians and len(each.marks) > 2)
    )
    return {
        "wanted": [_Later("sweeps.draw", panel) for panel in shapes.wanted_panels(analysis.cases)],
        "series": [_Later("series_curves.draw", group) for group in shapes.series_groups(analysis.cases)],
        "sweeps": [
            _Later("heat.draw" if each.kind == "heat" else "sweeps.draw", each)
            for each in shapes.panels_of(analysis.estimates, lone)
        ],
        "scaling": [
            _Later("scaling_curves.draw", group, analysis.cases, of_efficiency)
            for group in shapes.scaling_groups(analysis)
            for of_efficiency in ([False, True] if group[0][0].case.rules.scaling == "strong" else [True])
        ],
        "predictions": [
            _Later("prediction_curves.draw", group) for group in shapes.prediction_groups(analysis)
        ],
        "rooflines": [_Later("rooflines.draw", group) for group in shapes.roofline_groups(analysis)],
        "trends": [
            _Later("timelines.draw_trend", each, analysis.labels)
            for each in sorted(trends, key=lambda each: not each.shifts)
        ],
        "searches": [_Later("timelines.draw_search", tried) for tried in analysis.searches],
    }


def _of_charts(analysis: Analysis, charts: Charts) -> list[_Later]:
    return [
        *(_Later("bars.draw_losses", chart) for chart in charts.losses),
        *(_Later("bars.draw_shares", chart, analysis.labels) for chart in charts.shares),
        *([_Later("bars.draw_overheads", charts.overheads)] if charts.overheads else []),
        *(_Later("flames.draw", detail) for detail in charts.details if detail["flame"]),
        *(_Later("placements.draw", core_map) for core_map in charts.placements),
    ]


def warm_up() -> None:
    """Draw a figure that nobody sees. The first one loads fonts and backends, and takes twice as long."""
    canvas, sweeps = _module("canvas"), _module("sweeps")
    with canvas.style():
        axes = canvas.new_axes()
        sweeps.medians(axes, [(1, "", 1, None)], [""])
        canvas.svg_of(canvas.labelled(axes, "x", "y"))


def _module(name: str) -> Any:
    # No figure needs these, and they would double the time of the import.
    process.import_without("seaborn", "scipy.stats", "scipy.cluster", "mpl_toolkits.mplot3d")
    return import_module(f"{__name__}.{name}")
