"""Sentences as HTML and as Markdown. Whatever they hold stays text."""

import re

from markupsafe import Markup, escape

_PIECES = re.compile(
    r"`(?P<name>[^`]+)`"
    r"|(?P<value>(?<!\S)\w+=(?:\"(?:[^\"\\]|\\.)*\"|\S*[^\s.,:;)]))"
    r"|(?P<figure>(?<![\w.=])[-+]?\d[\d,]*(?:\.\d+)?(?: %|×))"
)
_HARMLESS = re.compile(r"[\w.,:=+/ -]+")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def html(sentence: str) -> Markup:
    """Names and values as code, percentages and factors in bold."""
    parts = []
    for text, kind in _pieces(sentence):
        form = {"name": "<code>{}</code>", "value": "<code>{}</code>", "figure": "<b>{}</b>"}.get(kind, "{}")
        parts.append(form.format(escape(text)))
    return Markup("".join(parts))


def markdown(sentence: str) -> str:
    """One line, which may stand in a table's cell."""
    return "".join(
        f"`{text}`" if kind in ("name", "value") and _HARMLESS.fullmatch(text) else _escaped(text)
        for text, kind in _pieces(" ".join(sentence.split()))
    ).replace("` `", " ")


def _pieces(sentence: str) -> list[tuple[str, str]]:
    pieces, start = [], 0
    for match in _PIECES.finditer(sentence):
        kind = match.lastgroup or ""
        pieces += [(sentence[start : match.start()], ""), (match[kind], kind)]
        start = match.end()
    return [*pieces, (sentence[start:], "")]


def _escaped(text: str) -> str:
    active = r"[&<>\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word means nothing
    return re.sub(active, lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), text)
