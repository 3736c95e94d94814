"""Sentences as HTML and as Markdown. Any markup in them is escaped."""

import re
from collections.abc import Iterator
from itertools import cycle

from markupsafe import Markup, escape

_PIECES = re.compile(
    r"`(?P<name>[^`]+)`"
    r"|(?P<value>(?<!\S)\w+=(?:\"(?:[^\"\\]|\\.)*\"|\S*[^\s.,:;)]))"
    r"|(?P<figure>(?<![\w.=])[-+]?\d[\d,]*(?:\.\d+)?(?: %|×))"
)
_HTML = {"name": "<code>{}</code>", "value": "<code>{}</code>", "figure": "<b>{}</b>"}
_HARMLESS = re.compile(r"[\w.,:=+/ -]+")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def html(sentence: str) -> Markup:
    """Set names and values as code, and percentages and factors in bold."""
    return Markup("".join(_HTML.get(kind, "{}").format(escape(text)) for text, kind in _pieces(sentence)))


def markdown(sentence: str) -> str:
    """Return one line, which is safe in a table's cell."""
    return "".join(
        f"`{text}`" if kind in ("name", "value") and _HARMLESS.fullmatch(text) else _escaped(text)
        for text, kind in _pieces(" ".join(sentence.split()))
    ).replace("` `", " ")


def _pieces(sentence: str) -> Iterator[tuple[str, str]]:
    return (piece for piece in zip(_PIECES.split(sentence), cycle(["", *_PIECES.groupindex])) if piece[0])


def _escaped(text: str) -> str:
    active = r"[&<>\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word means nothing
    return re.sub(active, lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), text)
