"""Searching output of any size in bounded memory and time."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import regex

_PIECE = 8_000_000  # characters read at a time
_LONGEST_MATCH = 100_000
_SECONDS_PER_PIECE = 5
COLOUR = re.compile(r"\x1b(\[[0-9;:?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z])")
_SPELLS_COLOUR = re.compile(r"\x1b|\\(x1b|033|u001b)|\\\[[\d;]*m", re.IGNORECASE)


class EndlessPattern(Exception):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"the pattern '{pattern}' was stopped after {_SECONDS_PER_PIECE} s; "
            "remove nested repeats such as (a+)+"
        )


class Log:
    """Patterns see the text without a terminal's escapes, unless they spell one out."""

    def __init__(self, path: Path, endless: set[str] | None = None) -> None:
        """`endless` gathers the patterns that timed out, so that no other log tries them again."""
        self.path, self.endless = path, set() if endless is None else endless
        self._whole: dict[bool, str] = {}  # most logs are small, and are read once for all patterns

    def matches(self, pattern: str) -> Iterator[regex.Match[str]]:
        if pattern in self.endless:
            raise EndlessPattern(pattern)
        start = 0
        try:
            for text, end in self._pieces(raw=bool(_SPELLS_COLOUR.search(pattern))):
                resume = end
                for match in _compiled(pattern).finditer(text, start, timeout=_SECONDS_PER_PIECE):
                    if match.start() >= end:
                        break
                    resume = max(end, match.end())
                    yield match
                start = resume - end + 1  # the next piece repeats one character, so that ^ keeps its meaning
        except TimeoutError:
            self.endless.add(pattern)
            raise EndlessPattern(pattern) from None

    def search(self, pattern: str) -> regex.Match[str] | None:
        return next(self.matches(pattern), None)

    def _pieces(self, raw: bool) -> Iterator[tuple[str, int]]:
        """Yield overlapping pieces of the text, each with the offset before which a match must start."""
        if raw in self._whole:
            yield self._whole[raw], len(self._whole[raw]) + 1
            return
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:

            def read() -> str:
                piece = file.read(_PIECE)
                if "\x1b" in piece[-100:]:  # so as not to split an escape
                    piece += file.readline(100)
                if raw or "\x1b" not in piece:
                    return piece
                return COLOUR.sub("", piece) or read()  # an empty piece would end the text

            text, more = read(), read()
            if not more:
                self._whole[raw] = text
            while more:
                end = max(1, len(text) - _LONGEST_MATCH)
                yield text, end
                text, more = text[end - 1 :] + more, read()
            yield text, len(text) + 1


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(str(pattern), regex.MULTILINE)
