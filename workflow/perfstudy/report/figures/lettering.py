"""The width of text, and lines that fit a width. Asking a renderer would cost more than the figure."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from unicodedata import east_asian_width

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

_BREAKS = (r"(?<=[ /,;<(\[])|(?<=::)", r"(?<=[_=.-])", "")  # the best first


def width(text: str, size: float, bold: bool = False) -> float:
    """Return that of the longest line in inches, for a size in points."""
    return max(sum(_advance(letter, bold) for letter in line) for line in text.split("\n")) * size / 72


def wrapped(text: str, inches: float, size: float, bold: bool = False) -> str:
    """Break lines after separators. Only a word that is wider than a line is broken itself."""

    def parts(text: str, breaks: Sequence[str]) -> Iterator[str]:
        if not breaks or width(text.rstrip(), size, bold) <= inches:
            yield text
        else:
            yield from (part for each in re.split(breaks[0], text) for part in parts(each, breaks[1:]))

    lines = [""]
    for part in parts(" ".join(text.split()), _BREAKS):
        if lines[-1] and width((lines[-1] + part).rstrip(), size, bold) > inches:
            lines.append("")
        lines[-1] += part
    return "\n".join(line.strip() for line in lines)


@cache
def _advance(letter: str, bold: bool) -> float:
    """As a share of the size."""
    if east_asian_width(letter) in "WF":
        return 1.2
    font = FontProperties(family=["DejaVu Sans"], size=100, weight="bold" if bold else "normal")
    # Between bars, a space has a width too.
    with_it, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{letter}|", "||")
    )
    return (with_it - without) / 100
