"""The report's figures, drawn with seaborn."""

from dataclasses import dataclass
from itertools import islice

from perfstudy.analysis.study import Analysis
from perfstudy.report.figures import canvas, heat, roofline, scaling, shapes, sweeps
from perfstudy.report.figures.canvas import Drawing

_MOST_SWEEPS, _MOST_OTHERS = 8, 4


@dataclass(frozen=True)
class Figures:
    sweeps: list[Drawing]
    scaling: list[Drawing]
    rooflines: list[Drawing]
    left_out: int


def figures_of(analysis: Analysis) -> Figures:
    panels, series = shapes.panels_of(analysis.cases), list(scaling.groups_of(analysis))
    with canvas.style():
        return Figures(
            [
                heat.draw(panel) if panel.kind == "heat" else sweeps.draw(panel, analysis.references)
                for panel in panels[:_MOST_SWEEPS]
            ],
            [scaling.draw(group) for group in series[:_MOST_OTHERS]],
            [roofline.draw(points) for points in islice(roofline.groups_of(analysis), _MOST_OTHERS)],
            len(panels[_MOST_SWEEPS:]) + len(series[_MOST_OTHERS:]),
        )
