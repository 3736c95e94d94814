"""The report's figures, drawn with seaborn. That is slow to import, so they are chosen first."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pandas as pd

from perfstudy.analysis.analysis import Analysis
from perfstudy.formatting import joined
from perfstudy.report import paper, sheets
from perfstudy.report.figures import shapes

if TYPE_CHECKING:
    from perfstudy.report.figures.canvas import Drawing

_MOST = {"wanted": 24, "series": 8, "sweeps": 8, "scaling": 8, "rooflines": 4, "trends": 8, "searches": 4}
_MOST["predictions"] = 8
_MOST_FILES = 200

_Later = Callable[[], "Drawing"]


def figures_of(analysis: Analysis) -> dict[str, object]:
    """Draw the first few of each kind for the page."""
    chosen = _chosen(analysis, lone=False)
    drawn: dict[str, list[dict[str, object]]] = {kind: [] for kind in _MOST}
    if any(chosen.values()):
        canvas = _module("canvas")
        with canvas.style():
            for kind, name, each in _drawn({kind: own[: _MOST[kind]] for kind, own in chosen.items()}):
                shown = {"subtitle": each.subtitle, "key": each.key, "svg": canvas.svg_of(each.axes)}
                file = {"name": f"{name}.svg", "file": partial(_as_svg, analysis, each)}
                drawn[kind].append({**vars(each), **shown, **file})
    return {**drawn, "left_out": sum(len(own[_MOST[kind] :]) for kind, own in chosen.items())}


def for_paper(analysis: Analysis, formats: Sequence[str]) -> Iterator[paper.NamedBytes]:
    """Yield each figure in each format, and its data."""
    chosen = _chosen(analysis, lone=True)
    with _module("canvas").style():
        for _, name, drawing in _drawn({kind: own[:_MOST_FILES] for kind, own in chosen.items()}):
            yield from zip(
                (f"{name}.{kind}" for kind in formats), _files(analysis, drawing, formats), strict=True
            )
            yield f"{name}.csv", sheets.as_csv(pd.DataFrame(list(drawing.data))).encode()


def _drawn(chosen: Mapping[str, Sequence[_Later]]) -> Iterator[tuple[str, str, "Drawing"]]:
    """Yield each drawing with its kind and the name of its files."""
    drawings = [(kind, draw()) for kind, own in chosen.items() for draw in own]
    names = paper.file_names(f"{each.title} {each.scope}" for _, each in drawings)
    return ((kind, name, each) for name, (kind, each) in zip(names, drawings, strict=True))


def _files(analysis: Analysis, drawing: "Drawing", formats: Sequence[str]) -> list[bytes]:
    """A file leaves the page behind, so it says itself to which cases that was narrowed."""
    export, only = _module("export"), analysis.narrowed_to and f"only {analysis.narrowed_to}"
    drawing = replace(drawing, scope=joined(", ", filter(None, [drawing.scope, only])))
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
            _later("timelines.draw_trend", each, analysis.labels)
            for each in sorted(trends, key=lambda each: not each.shifts)
        ],
        "searches": [_later("timelines.draw_search", tried) for tried in analysis.searches],
    }


def _later(function: str, *arguments: object) -> _Later:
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
