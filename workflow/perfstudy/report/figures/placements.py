"""The cores on which each rank of a case may run, as a figure."""

import math

from perfstudy.formatting import counted
from perfstudy.report.core_maps import CoreMap
from perfstudy.report.figures import canvas, lettering
from perfstudy.report.figures.canvas import COLOURS, Drawing
from perfstudy.store.placement import Rank

_MOST_NAMED, _MOST_TICKS = 32, 8  # ranks, and cores


def draw(core_map: CoreMap) -> Drawing:
    case, cores = core_map.cases[0], core_map.cores
    ranks = case.placement
    rows = range(0, len(ranks), math.ceil(len(ranks) / _MOST_NAMED))
    names = [lettering.wrapped(_name(ranks[row]), 2.4, canvas.LETTERS) for row in rows]
    axes = canvas.new_axes(0.62 + len(rows) * (0.04 + 0.18 * max(name.count("\n") + 1 for name in names)))
    boxes = (
        canvas.Box(first - 0.5, row - 0.45, length, 0.9, COLOURS[0])
        for row, rank in enumerate(ranks)
        for first, length in core_map.stretches(rank.cores)
    )
    canvas.fill(axes, boxes, edge=0)
    columns = range(0, len(cores), math.ceil(len(cores) / _MOST_TICKS) or 1)
    axes.set_xticks(columns, [str(cores[column]) for column in columns])
    axes.set_yticks(rows, names)
    axes.set(xlim=(-0.5, max(1, len(cores)) - 0.5), ylim=(len(ranks) - 0.5, -0.5))
    axes.grid(visible=False)
    canvas.labelled(axes, "core", "rank")
    data = ({"rank": each.number, "host": each.host, "cpus": each.cpus, "gpus": each.gpus} for each in ranks)
    note = f"{counted(core_map.threads, 'thread')} in a rank"
    if alike := len(core_map.cases) - 1:
        note += f"; the same in {counted(alike, 'more case')}"
    if core_map.unrecorded:
        note += f"; {counted(core_map.unrecorded, 'more rank')} not recorded"
    return Drawing(f"{case.application}: placement", case.label, axes, [], data, note=note)


def _name(rank: Rank) -> str:
    return f"{rank.number} on {rank.host}" + (f", GPU {rank.gpus}" if rank.gpus else "")
