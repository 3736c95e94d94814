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
    by, hues = first.rules.by(metric), [case.label_without(["application"]) for case in curves.cases]
    places = list(dict.fromkeys(at for case in curves.cases for at in case.series[metric]))
    label, notes = canvas.axis_label(metric, first.rules.unit(metric)), []
    if lines := all(isinstance(at, float) for at in places):
        axes = canvas.new_axes()
        drawn = [_thinned(case.series[metric]) for case in curves.cases]
        rows = [
            (float(at), hue, s.median, s.interval)
            for hue, own in zip(hues, drawn, strict=True)
            for at, s in own.items()
        ]
        notes += [f"the extremes of {len(places):,} points"] * (len(places) > _MOST_DRAWN)
    else:
        notes += [f"the first {_MOST_NAMES} of {len(places):,}"] * (len(places) > _MOST_NAMES)
        axes, offsets = sweeps.category_axes([place_text(at) for at in places[:_MOST_NAMES]], hues)
        rows = [
            (index + offsets[hue], hue, sample.median, sample.interval)
            for hue, case in zip(hues, curves.cases, strict=True)
            for index, at in enumerate(places[:_MOST_NAMES])
            if (sample := case.series[metric].get(at))
        ]
    legend = sweeps.medians(axes, rows, hues, lines)
    checks = [
        check
        for case in curves.cases
        for check in case.checks
        if check.metric == metric and check.at in places
    ]
    if checks:
        positions = [check.at if lines else places.index(check.at or 0.0) for check in checks]
        values = [check.reference.value for check in checks]
        axes.plot(*(positions, values) if lines else (values, positions), "D", mfc="none", mec=INK, zorder=5)
        legend.append(LegendItem("◇", "reference"))
    marks = [*(row[2] for row in rows), *(check.reference.value for check in checks)]
    wanted = next(
        (each for each in first.rules.figures if each.x == by and each.y in (None, metric) and each.log), None
    )
    log_x, log_y = (wanted.is_logarithmic(axis) if wanted else None for axis in "xy")
    canvas.value_axis(axes, "y" if lines else "x", marks, log_y)
    legend += sweeps.margins(axes, rows, hues, lines) if len(places) <= _MOST_DRAWN else []
    if lines:
        canvas.sweep_axis(axes, [row[0] for row in rows], log_x)
    if metric in first.rules.judged:
        notes.append(f"{'higher' if first.rules.higher_is_better(metric) else 'lower'} is better")
    canvas.labelled(axes, *(by, label) if lines else (label, by))
    data = (
        {**case.identity, "metric": metric, "unit": case.rules.unit(metric), "at": place_text(at)}
        | sweeps.figures_of(sample)
        for case in curves.cases
        for at, sample in case.series[metric].items()
    )
    return Drawing(f"{first.application}: {metric} by {by}", ", ".join(notes), axes, legend, data)


def _thinned(points: Mapping[Place, Sample]) -> Mapping[Place, Sample]:
    """Keep the lowest and the highest point of each stretch, so that no spike is lost."""
    if len(points) <= _MOST_DRAWN:
        return points
    places, step = sorted(points, key=float), -(-2 * len(points) // _MOST_DRAWN)
    stretches = (places[start : start + step] for start in range(0, len(places), step))
    kept = (pick(each, key=lambda at: points[at].median) for each in stretches for pick in (min, max))
    return {at: points[at] for at in (places[0], *kept, places[-1])}
