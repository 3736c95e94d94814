"""The report's figures, drawn with seaborn. That is slow to import, so they are chosen first."""

from perfstudy.analysis.study import Analysis
from perfstudy.report.figures import shapes

_MOST = {"series": 8, "sweeps": 8, "scaling": 4, "rooflines": 4}


def figures_of(analysis: Analysis) -> dict[str, object]:
    lines, panels = shapes.series_groups(analysis.cases), shapes.panels_of(analysis.cases)
    curves, points = list(shapes.scaling_groups(analysis)), list(shapes.roofline_groups(analysis))
    counts = {"series": len(lines), "sweeps": len(panels), "scaling": len(curves), "rooflines": len(points)}
    if not any(counts.values()):
        return {kind: [] for kind in _MOST} | {"left_out": 0}

    from perfstudy.report.figures import canvas, heat, roofline, scaling, series, sweeps

    with canvas.style():
        return {
            "series": [series.draw(group) for group in lines[: _MOST["series"]]],
            "sweeps": [(heat if p.kind == "heat" else sweeps).draw(p) for p in panels[: _MOST["sweeps"]]],
            "scaling": [scaling.draw(group) for group in curves[: _MOST["scaling"]]],
            "rooflines": [roofline.draw(group) for group in points[: _MOST["rooflines"]]],
            "left_out": sum(max(0, counts[kind] - most) for kind, most in _MOST.items()),
        }
