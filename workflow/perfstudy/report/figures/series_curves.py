"""A series as a curve, with a line for each case."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice
from math import ceil
from statistics import median

from perfstudy.analysis.statistics import Sample
from perfstudy.grouping import in_turns
from perfstudy.report.figures import canvas, sweeps
from perfstudy.report.figures.canvas import INK, Drawing, LegendItem
from perfstudy.report.figures.shapes import Curves
from perfstudy.results.numbers import Place, place_text

_MOST_DRAWN = 500  # points of a line
_ALL_NAMES, _MOST_NAMES = 40, 24  # up to the first number, all are drawn


def draw(curves: Curves) -> Drawing:
    metric, first = curves.metric, curves.cases[0]
    hues = [case.label_without(["application"]) for case in curves.cases]
    samples = [{at: point.result for at, point in case.series[metric].items()} for case in curves.cases]
    places, note = list(dict.fromkeys(at for own in samples for at in own)), ""
    checks = [c for case in curves.cases for c in case.checks if c.metric == metric and c.at in places]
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
        chosen = _telling(places, samples, {check.at for check in checks})
        names = [first.labels.point(place_text(at)) for at in chosen]
        if more := len(places) - len(chosen):
            names.append(f"{more:,} more")
            note = f"the extremes of {len(places):,}; the last row has the others' median and range"
        places = chosen
        checks = [check for check in checks if check.at in places]
        axes, offsets = sweeps.category_axes(names, hues)
        rows = [
            row
            for hue, own in zip(hues, samples, strict=True)
            for row in _named(places, own, hue, offsets[hue])
        ]
    legend = sweeps.medians(axes, rows, hues, lines)
    targets = [check.reference.value for check in checks]
    if checks:
        positions = [check.at if lines else places.index(check.at or 0.0) for check in checks]
        pair = (positions, targets) if lines else (targets, positions)
        axes.plot(*pair, "D", mfc="none", mec=INK, zorder=5)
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


def _telling(
    places: Sequence[Place], samples: Sequence[Mapping[Place, Sample]], referenced: Container[object]
) -> list[Place]:
    """Of many names, keep those with a reference, the highest, the lowest and where cases differ most."""
    if len(places) <= _ALL_NAMES:
        return list(places)
    medians = {at: [own[at].median for own in samples if at in own] for at in places}

    def spread(at: Place) -> float:
        return (max(medians[at]) - min(medians[at])) / (max(map(abs, medians[at])) or 1)

    orders = [
        sorted(places, key=lambda at: -max(medians[at])),
        sorted(places, key=lambda at: min(medians[at])),
    ]
    if len(samples) > 1:
        orders.append(sorted(places, key=spread, reverse=True))
    by_need = dict.fromkeys([*(at for at in places if at in referenced), *in_turns(orders)])
    kept = set(islice(by_need, _MOST_NAMES))
    return [at for at in places if at in kept]


def _named(
    places: Sequence[Place], points: Mapping[Place, Sample], hue: str, offset: float
) -> Iterator[sweeps.Median]:
    """Yield a row for each of these places, and one for all other points."""
    for index, at in enumerate(places):
        if at in points:
            yield index + offset, hue, points[at].median, points[at].interval
    if others := [points[at].median for at in points.keys() - places]:
        yield len(places) + offset, hue, median(others), (min(others), max(others))


def _thinned(points: Mapping[Place, Sample]) -> Mapping[Place, Sample]:
    """Keep the lowest and the highest point of each stretch, so that no spike is lost."""
    if len(points) <= _MOST_DRAWN:
        return points
    places, step = sorted(points, key=float), ceil(2 * len(points) / _MOST_DRAWN)
    stretches = (places[start : start + step] for start in range(0, len(places), step))
    kept = (pick(each, key=lambda at: points[at].median) for each in stretches for pick in (min, max))
    return {at: points[at] for at in (places[0], *kept, places[-1])}
