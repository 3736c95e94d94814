"""The report's figures, drawn with seaborn."""

from itertools import islice

from perfstudy.analysis.study import Analysis
from perfstudy.report.figures import canvas, heat, roofline, scaling, series, shapes, sweeps

_MOST_SWEEPS, _MOST_OTHERS = 8, 4


def figures_of(analysis: Analysis) -> dict[str, object]:
    panels, curves = shapes.panels_of(analysis.cases), list(scaling.groups_of(analysis))
    lines = series.groups_of(analysis.cases)
    with canvas.style():
        return {
            "series": [series.draw(group) for group in lines[:_MOST_SWEEPS]],
            "sweeps": [(heat if p.kind == "heat" else sweeps).draw(p) for p in panels[:_MOST_SWEEPS]],
            "scaling": [scaling.draw(group) for group in curves[:_MOST_OTHERS]],
            "rooflines": [
                roofline.draw(group) for group in islice(roofline.groups_of(analysis), _MOST_OTHERS)
            ],
            "left_out": len(panels[_MOST_SWEEPS:]) + len(curves[_MOST_OTHERS:]) + len(lines[_MOST_SWEEPS:]),
        }
