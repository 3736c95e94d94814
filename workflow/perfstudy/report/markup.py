"""Text as HTML and as Markdown. A phrase's code and figures are marked up, and all else stays text."""

import base64
import re
import zlib

from markupsafe import Markup

from perfstudy.formatting import key_of, pieces_of

_HTML = {"": "{}", "code": "<code>{}</code>", "figure": "<b>{}</b>", "quote": ""}
_SHORT_NAME = '<abbr title="{}" tabindex="0">{}</abbr>'
_HARMLESS = re.compile(r"[\w.,:=+/ -]+")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# An underscore inside a word means nothing.
_ACTIVE = re.compile(r"[&<>\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")


def unquoted(text: str) -> str:
    """Return it as plain text without the backticks around its code."""
    return "".join(piece for piece, mark in pieces_of(text) if mark != "quote")


def packed(content: bytes) -> str:
    """For an attribute that a script of the page unpacks."""
    return base64.b64encode(zlib.compress(content)).decode()


def html(text: str) -> Markup:
    """A short name gives its whole text to the pointer, and through page.js to touch and keyboard."""
    key, parts = key_of(text), []
    for piece, mark in pieces_of(text):
        shown = Markup(_SHORT_NAME).format(key[piece], piece) if piece in key else piece
        parts.append(Markup(_HTML[mark]).format(shown))
    return Markup().join(parts)


def markdown(text: str) -> str:
    """Return one line, which is safe in a table's cell."""
    parts = []
    for piece, mark in pieces_of(text):
        if mark == "code" and _HARMLESS.fullmatch(piece):
            parts.append(f"`{piece}`")
        elif mark != "quote":
            parts.append(_ACTIVE.sub(lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), piece))
    return " ".join("".join(parts).split()).replace("` `", " ")
