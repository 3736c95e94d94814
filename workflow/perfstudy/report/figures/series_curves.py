"""A series as a curve, with a line for each case."""

from collections.abc import Mapping

from perfstudy.analysis.statistics import Sample
from perfstudy.report.figures import canvas, sweeps
from perfstudy.report.figures.canvas import INK, Drawing, LegendItem
from perfstudy.report.figures.shapes import Curves
from perfstudy.results.numbers import Place, place_text

_MOST_DRAWN = 500  # points of a line
_MOST_NAMES = 24


def draw(curves: Curves) -> Drawing:
    metric, first = curves.metric, curves.cases[0]
    hues = [case.label_without(["application"]) for case in curves.cases]
    samples = [{at: point.result for at, point in case.series[metric].items()} for case in curves.cases]
    places, note = list(dict.fromkeys(at for own in samples for at in own)), ""
    names: list[str] = []
    if lines := all(isinstance(at, float) for at in places):
        axes = canvas.new_axes()
        rows = [
            (float(at), hue, sample.median, sample.interval)
            for hue, own in zip(hues, samples, strict=True)
            for at, sample in _thinned(own).items()
        ]
        if len(places) > _MOST_DRAWN:
            note = f"the extremes of {len(places):,} points"
    else:
        names = [first.labels.point(place_text(at)) for at in places[:_MOST_NAMES]]
        axes, offsets = sweeps.category_axes(names, hues)
        rows = [
            (index + offsets[hue], hue, own[at].median, own[at].interval)
            for hue, own in zip(hues, samples, strict=True)
            for index, at in enumerate(places[:_MOST_NAMES])
            if at in own
        ]
        if len(places) > _MOST_NAMES:
            note = f"the first {_MOST_NAMES} of {len(places):,}"
    legend = sweeps.medians(axes, rows, hues, lines)
    checks = [c for case in curves.cases for c in case.checks if c.metric == metric and c.at in places]
    targets = [check.reference.value for check in checks]
    if checks:
        positions = [check.at if lines else places.index(check.at or 0.0) for check in checks]
        axes.plot(
            *(positions, targets) if lines else (targets, positions), "D", mfc="none", mec=INK, zorder=5
        )
        legend.append(LegendItem("◇", "reference"))
    figures = (each for each in first.rules.figures if each.x == metric.by and each.y in (None, metric.name))
    wanted = next((each for each in figures if each.log), None)
    log_x, log_y = (wanted.is_logarithmic(axis) if wanted else None for axis in "xy")
    canvas.value_axis(axes, "y" if lines else "x", [*(row[2] for row in rows), *targets], log_y)
    if len(places) <= _MOST_DRAWN:
        legend += sweeps.margins(axes, rows, hues, lines)
    if lines:
        canvas.sweep_axis(axes, [row[0] for row in rows], log_x)
    label = canvas.axis_label(metric, of_points=True)
    canvas.labelled(axes, *(metric.by, label) if lines else (label, metric.by))
    data = (
        {**case.values, "metric": metric.name, "unit": metric.unit, "at": place_text(at)} | sample.cells
        for case, own in zip(curves.cases, samples, strict=True)
        for at, sample in own.items()
    )
    title = f"{first.application}: {metric.name} by {metric.by}"
    return Drawing(title, note, axes, legend, data, metric.better if metric.states_better else "", names)


def _thinned(points: Mapping[Place, Sample]) -> Mapping[Place, Sample]:
    """Keep the lowest and the highest point of each stretch, so that no spike is lost."""
    if len(points) <= _MOST_DRAWN:
        return points
    places, step = sorted(points, key=float), -(-2 * len(points) // _MOST_DRAWN)
    stretches = (places[start : start + step] for start in range(0, len(places), step))
    kept = (pick(each, key=lambda at: points[at].median) for each in stretches for pick in (min, max))
    return {at: points[at] for at in (places[0], *kept, places[-1])}
