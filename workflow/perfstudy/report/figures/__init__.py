"""The report's figures, drawn with seaborn. That is slow to import, so they are chosen first."""

import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pandas as pd

from perfstudy.analysis.analysis import Analysis
from perfstudy.report import paper, sheets
from perfstudy.report.figures import shapes

if TYPE_CHECKING:
    from perfstudy.report.figures.canvas import Drawing

_MOST = {"wanted": 24, "series": 8, "sweeps": 8, "scaling": 8, "rooflines": 4, "trends": 8, "searches": 4}
_MOST["predictions"] = 8
_MOST_FILES = 200


def figures_of(analysis: Analysis) -> dict[str, object]:
    """Draw the first few of each kind for the page."""
    chosen = _chosen(analysis, lone=False)
    drawn: dict[str, object] = {kind: [] for kind in _MOST}
    if any(chosen.values()):
        canvas = _module("canvas")
        with canvas.style():
            for kind, own in chosen.items():
                drawings = (draw() for draw in own[: _MOST[kind]])
                drawn[kind] = [
                    {**vars(each), "subtitle": each.subtitle, "svg": canvas.svg_of(each.axes)}
                    for each in drawings
                ]
    return drawn | {"left_out": sum(len(own[_MOST[kind] :]) for kind, own in chosen.items())}


def for_paper(analysis: Analysis, formats: Sequence[str]) -> Iterator[paper.NamedBytes]:
    """Yield each figure in each format, and its data."""
    canvas, export = _module("canvas"), _module("export")
    with canvas.style():
        drawings = [draw() for own in _chosen(analysis, lone=True).values() for draw in own[:_MOST_FILES]]
        titles = (f"{each.title} {each.scope}" for each in drawings)
        for name, drawing in zip(paper.file_names(titles), drawings, strict=True):
            export.for_one_column(drawing)
            yield from ((f"{name}.{kind}", export.content(drawing, kind)) for kind in formats)
            yield f"{name}.csv", sheets.as_csv(pd.DataFrame(list(drawing.data))).encode()


def _chosen(analysis: Analysis, lone: bool) -> dict[str, list[Callable[[], "Drawing"]]]:
    trends = (
        each
        for each in analysis.trends
        if each.shifts or each.is_by_commit or (each.medians and len(each.marks) > 2)
    )
    return {
        "wanted": [_later("sweeps.draw", panel) for panel in shapes.wanted_panels(analysis.cases)],
        "series": [_later("series_curves.draw", group) for group in shapes.series_groups(analysis.cases)],
        "sweeps": [
            _later("heat.draw" if each.kind == "heat" else "sweeps.draw", each)
            for each in shapes.panels_of(analysis.estimates, lone)
        ],
        "scaling": [
            _later("scaling_curves.draw", group, analysis.cases, of_efficiency)
            for group in shapes.scaling_groups(analysis)
            for of_efficiency in ([False, True] if group[0][0].case.rules.scaling == "strong" else [True])
        ],
        "predictions": [_later("predictions.draw", group) for group in shapes.prediction_groups(analysis)],
        "rooflines": [_later("roofs.draw", group) for group in shapes.roofline_groups(analysis)],
        "trends": [
            _later("timelines.draw_trend", each) for each in sorted(trends, key=lambda each: not each.shifts)
        ],
        "searches": [_later("timelines.draw_search", tried) for tried in analysis.searches],
    }


def _later(function: str, *arguments: object) -> Callable[[], "Drawing"]:
    module, name = function.split(".")
    return lambda: getattr(_module(module), name)(*arguments)


def _module(name: str) -> Any:
    import_seaborn()
    return import_module(f"{__name__}.{name}")


def import_seaborn() -> None:
    """Import seaborn without SciPy's statistics, which take it from 0.07 s to 0.7 s. No figure needs them."""
    hidden = {name: None for name in ("scipy.stats", "scipy.cluster") if name not in sys.modules}
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        import_module("seaborn")
    finally:
        for name in hidden:
            del sys.modules[name]
