"""The report's figures, drawn with seaborn. That is slow to import, so they are chosen first."""

import sys
from importlib import import_module

from perfstudy.analysis.study import Analysis
from perfstudy.report.figures import shapes

_MOST = {"series": 8, "sweeps": 8, "scaling": 4, "rooflines": 4, "trends": 8, "searches": 4}


def figures_of(analysis: Analysis) -> dict[str, object]:
    lines, panels = shapes.series_groups(analysis.cases), shapes.panels_of(analysis.cases)
    curves, points = list(shapes.scaling_groups(analysis)), list(shapes.roofline_groups(analysis))
    counts = {"series": len(lines), "sweeps": len(panels), "scaling": len(curves), "rooflines": len(points)}
    trends = sorted(analysis.trends, key=lambda trend: not trend.shifts)
    trends = [trend for trend in trends if trend.shifts or trend.is_by_commit or len(trend.marks) > 2]
    counts |= {"trends": len(trends), "searches": len(analysis.searches)}
    if not any(counts.values()):
        return {kind: [] for kind in _MOST} | {"left_out": 0}

    _import_seaborn()
    from perfstudy.report.figures import canvas, heat, progress, roofline, scaling, series, sweeps

    with canvas.style():
        return {
            "series": [series.draw(group) for group in lines[: _MOST["series"]]],
            "sweeps": [(heat if p.kind == "heat" else sweeps).draw(p) for p in panels[: _MOST["sweeps"]]],
            "scaling": [scaling.draw(group) for group in curves[: _MOST["scaling"]]],
            "rooflines": [roofline.draw(group) for group in points[: _MOST["rooflines"]]],
            "trends": [progress.draw_trend(trend) for trend in trends[: _MOST["trends"]]],
            "searches": [progress.draw_search(tried) for tried in analysis.searches[: _MOST["searches"]]],
            "left_out": sum(max(0, counts[kind] - most) for kind, most in _MOST.items()),
        }


def _import_seaborn() -> None:
    """Hide SciPy from it, which would triple the time for estimates that no figure uses."""
    hidden = {name: None for name in ("scipy.stats", "scipy.cluster") if name not in sys.modules}
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        import_module("seaborn")
    finally:
        for name in hidden:
            del sys.modules[name]
