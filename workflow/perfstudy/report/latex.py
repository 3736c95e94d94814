"""Rows of text as a LaTeX table that needs no package and keeps within the line."""

import re
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from perfstudy.formatting import key_lines

_NARROWEST_LINE = 24  # em: a column of a paper that has two. A table that is narrower is not wrapped
_GAP, _WIDEST = 0.6, 14  # em: between two columns, and the most that one asks for
_MOST_LINES = 25  # of one tabular, which no page can break
_OF_A_CODE = 4.7  # em, of a letter that stands as its code
_SPECIAL = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*"},  # after \\ they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "×": r"$\times$",
    "µ": r"$\mu$",
    "μ": r"$\mu$",
    "…": r"\dots{}",
}


class Tabular(NamedTuple):
    title: str
    alignments: str  # such as "lrr"
    rows: list[list[str]]  # the first is the header
    note: str = ""


class _Row(NamedTuple):
    source: str
    lines: float  # that it takes in the narrowest line


def source(table: Tabular, note: str = "") -> str:
    """The notes, and the key to the table's short names, stand under it."""
    key = key_lines(table.title, *(cell for row in table.rows for cell in row))
    notes = [*filter(None, [table.note, note]), *key]
    columns = list(zip(*table.rows, strict=True))
    natural = sum(max(map(_width, column)) + 2 * _GAP for column in columns)
    if notes or natural > _NARROWEST_LINE or len(table.rows) > _MOST_LINES:
        narrower, shared = _without_shared(table)
        lines = _wrapped(narrower, [*shared, *notes])
    else:
        lines = _plain(table)
    return "\n".join([f"% {_escaped(table.title)}. Written by perfstudy; it needs no package.", *lines, ""])


def _without_shared(table: Tabular) -> tuple[Tabular, list[str]]:
    """Turn each inner column of text that says the same in every row into a note."""
    columns = list(zip(table.alignments, zip(*table.rows, strict=True), strict=True))
    shared = [(side, cells) for side, cells in columns[1:-1] if side == "l" and len(set(cells[1:])) == 1]
    sides, kept = zip(*(column for column in columns if column not in shared), strict=True)
    narrower = Tabular(table.title, "".join(sides), [[*row] for row in zip(*kept, strict=True)])
    return narrower, [f"{cells[0]}: {cells[1]}" for _, cells in shared]


def _plain(table: Tabular) -> list[str]:
    header, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in table.rows)
    begin = rf"\begin{{tabular}}{{{table.alignments}}}"
    return [begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]


def _wrapped(table: Tabular, notes: Sequence[str]) -> list[str]:
    sides = [r"\raggedright " if side == "l" else r"\raggedleft " for side in table.alignments]
    room = max(_OF_A_CODE, _NARROWEST_LINE / len(sides))  # for a word, before it may be broken
    header, *rows = (
        _Row(
            " & ".join(side + _breakable(cell, room) for side, cell in zip(sides, row, strict=True))
            + r" \tabularnewline",
            max(map(_width, row)) / room,
        )
        for row in table.rows
    )
    across = rf"\multicolumn{{{len(sides)}}}{{@{{}}p{{\linewidth}}@{{}}}}"
    under = (
        _Row(
            rf"{across}{{\footnotesize\raggedright {_breakable(note, _NARROWEST_LINE)}}} \\",
            _width(note) / _NARROWEST_LINE,
        )
        for note in notes
    )
    columns = f"@{{\\hspace{{{_GAP}em}}}}%\n".join(_columns(table, room))
    rule = _Row(r"\hline", 0)
    lines = [r"{\hyphenpenalty=10000 \exhyphenpenalty=10000"]  # a hyphen would change a flag
    for part in _pieces([rule, header, rule, *rows, rule, *under]):
        if lines[1:]:
            lines.append(r"\par\nointerlineskip")
        lines += [r"\noindent\begin{tabular}{@{}%", columns + "@{}}", *part, r"\end{tabular}%"]
    return [*lines, "}%"]


def _pieces(rows: Sequence[_Row]) -> Iterator[list[str]]:
    """Split a long table into tabulars that look like one, and between which a page can end."""
    piece, height = list[str](), 0
    for row in rows:
        if height and row.lines and height + row.lines > _MOST_LINES:
            yield piece
            piece, height = [], 0
        piece.append(row.source)
        height += ceil(row.lines)
    yield piece


def _columns(table: Tabular, room: float) -> Iterator[str]:
    """Give each column its longest word, and share the rest of the line by what their cells lack."""
    columns = list(zip(*table.rows, strict=True))
    least = [
        max(_width(part) for cell in column for word in cell.split() for _, part in _parts(word, room))
        for column in columns
    ]
    lacking = [
        max(0.5, min(_WIDEST, max(map(_width, column[1:]), default=0)) - own)
        for column, own in zip(columns, least, strict=True)
    ]
    taken = sum(least) + _GAP * (len(columns) - 1) + 0.1
    for own, lack in zip(least, lacking, strict=True):
        share = int(100 * lack / sum(lacking))
        yield rf"p{{\dimexpr {own:.2f}em + (\linewidth - {taken:.2f}em) * {share} / 100\relax}}"


def _width(text: str) -> float:
    """Estimate it in em, rather too wide, for the fonts that papers use."""

    def of_letter(letter: str) -> float:
        if not _is_known(letter):
            return _OF_A_CODE
        if letter in "…MW":
            return 1.2
        if letter.isupper() or letter in "mw%#&@=+×<>":
            return 0.85
        return 0.34 if letter in " .,:;-'ijl" else 0.55

    return sum(map(of_letter, text))


def _parts(word: str, room: float) -> Iterator[tuple[int, str]]:
    """Split a long word after separators, and else where it must. Each part has the cost of its break."""
    if _width(word) <= room or re.fullmatch(r"[-+\d.,e]+×?", word):
        yield 0, word
        return
    for piece in filter(None, re.split(r"(?<=[=/,_<(\[])|(?<=::)|(?<=\w-)", word)):
        penalty, part = 50, ""
        for letter in piece:
            if _width(part + letter) > room:
                yield penalty, part
                penalty, part = 900, ""
            part += letter
        yield penalty, part


def _breakable(text: str, room: float) -> str:
    words = []
    for word in text.split():
        (_, first), *rest = _parts(word, room)
        words.append(_escaped(first) + "".join(rf"\penalty{cost}{{}}{_escaped(part)}" for cost, part in rest))
    return " ".join(words)


def _is_known(letter: str) -> bool:
    return letter in _SPECIAL or " " <= letter <= "~" or ("\xc0" <= letter <= "\xff" and letter not in "ÐÞðþ")


def _escaped(text: str) -> str:
    """Plain LaTeX knows Latin letters only, so any other stands as its code."""
    letters = (
        _SPECIAL.get(each, each) if _is_known(each) else f"{{[U+{ord(each):04X}]}}"
        for each in " ".join(text.split())
    )
    return re.sub(r"(?<=[-`'!?])(?=[-`'])", "{}", "".join(letters))  # no ligatures
