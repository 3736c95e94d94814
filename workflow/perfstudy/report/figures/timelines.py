"""A metric along commits or campaigns, and a search's best result against its tries."""

import math
from itertools import accumulate

import seaborn as sns

from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.trends import Trend
from perfstudy.formatting import Phrase
from perfstudy.labels import Labels
from perfstudy.report.figures import canvas, sweeps
from perfstudy.report.figures.canvas import COLOURS, MUTED, Drawing, LegendItem
from perfstudy.results.numbers import at_text


def draw_trend(trend: Trend, labels: Labels) -> Drawing:
    axes, marks = canvas.new_axes(), trend.marks
    rows = [
        (index, "", trend.medians.get(index, math.nan), each.interval) for index, each in enumerate(marks)
    ]
    legend = sweeps.medians(axes, rows, [""])
    for shift in trend.shifts:
        axes.axvline((shift.previous_index + shift.index) / 2, color=MUTED, linestyle="--", linewidth=1.2)
    for index in set(range(len(marks))) - trend.medians.keys():
        axes.axvspan(index - 0.5, index + 0.5, color=MUTED, alpha=0.15, linewidth=0)
    ticks = range(0, len(marks), math.ceil(len(marks) / 5))
    part = slice(7)  # of a commit's hash
    if not trend.is_by_commit:
        is_one_day = marks[0].name[:10] == marks[-1].name[:10]
        part = slice(11, 19) if is_one_day else slice(2, 10)  # the time of day, or the date
    axes.set_xticks(ticks, [marks[index].name[part] for index in ticks])
    canvas.value_axis(axes, "y", list(trend.medians.values()))
    legend += sweeps.margins(axes, rows, [""])
    data = (
        {"at": each.name, "n": each.n, "median": each.median, "note": each.note, "status": each.status}
        for each in marks
    )
    along = "commit" if trend.is_by_commit else "campaign"
    canvas.labelled(axes, f"{along}, the oldest first", canvas.axis_label(trend.metric, of_points=True))
    title = Phrase(trend.metric.name, at_text(trend.metric.by, trend.place, labels), f" by {along}")
    if trend.shifts:
        legend.append(LegendItem("┆", "step"))
    return Drawing(title, trend.label, axes, legend, data, trend.metric.better)


def draw_search(tried: list[CaseResult]) -> Drawing:
    search, metric, axes = tried[0].rules.search, tried[0].merit.metric, canvas.new_axes()
    assert search
    # As first measured, so that all tries are alike.
    values = {
        n: sample.median
        for n, case in enumerate(tried, 1)
        if case.merit.correct and (sample := case.merit.up_to(search.repeats))
    }
    best = list(accumulate(values.values(), max if metric.higher_is_better else min))
    sns.scatterplot(x=list(values), y=list(values.values()), color=COLOURS[1], s=16, linewidth=0, ax=axes)
    sns.lineplot(x=list(values), y=best, color=COLOURS[0], drawstyle="steps-post", estimator=None, ax=axes)
    canvas.tick(axes.xaxis, logarithmic=False)
    canvas.value_axis(axes, "y", list(values.values()) or [1])
    canvas.labelled(axes, "try", canvas.axis_label(metric))
    legend = [LegendItem("━", "best so far", COLOURS[0]), LegendItem("●", "a correct case", COLOURS[1])]
    data = ({"try": n, **tried[n - 1].values, metric.name: value} for n, value in values.items())
    return Drawing(f"{tried[0].application}: the search", "", axes, legend, data, metric.better)
