"""A flame graph as a figure, two columns wide."""

from collections.abc import Mapping
from typing import Any

from perfstudy.formatting import Phrase, quantity
from perfstudy.report.figures import canvas, lettering
from perfstudy.report.figures.canvas import WIDTH, Drawing

# By a frame's shade, as in charts.css.
_COLOURS = {"0": "#f7c873", "1": "#f4b165", "2": "#f9d894", "3": "#f0a078", "m": "#97cff0", "r": "#d5d9df"}
_ACROSS, _ROW, _LETTERS = 7 / 3.4 * WIDTH, 0.2, 7.5  # inches, and points
_MOST_NUMBERED, _LEAST_NUMBERED = 20, 0.025


def draw(detail: Mapping[str, Any]) -> Drawing:
    """Where a name does not fit its frame, the widest frames get a number, which the key explains."""
    profile, flame = detail["profile"], detail["flame"]
    axes, names, numbered = canvas.bare_axes(_ROW * flame.height, _ACROSS), [], dict[str, str]()
    for frame in sorted(flame.frames, key=lambda frame: -frame.width):
        if frame.width < _LEAST_NUMBERED:
            break
        name = profile.case.labels.function(frame.name)
        if 1.2 * lettering.width(name, _LETTERS) > frame.width * _ACROSS - 0.1:
            if frame.name not in numbered and len(numbered) < _MOST_NUMBERED:
                numbered[frame.name] = profile.case.labels.numbered(frame.name)
            name = numbered.get(frame.name, "")
        names.append(name)
        axes.text(frame.start + 0.002, (frame.depth + 0.7) * _ROW, name, size=_LETTERS)
    boxes = (
        canvas.Box(each.start, each.depth * _ROW, each.width, _ROW, _COLOURS[each.shade])
        for each in flame.frames
    )
    canvas.fill(axes, boxes)
    data = (
        {
            "function": each.name,
            "depth": each.depth,
            "start": each.start,
            "seconds": each.width * flame.seconds,
        }
        for each in flame.frames
    )
    title = Phrase(profile.case.application, ": flame graph by ", profile.tool)
    note = f"{quantity(flame.seconds, 's')} in all"
    return Drawing(title, profile.case.label, axes, [], data, names=names, note=note)
