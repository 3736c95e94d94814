"""Searching output of any size in bounded memory and time."""

import io
import re
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TextIO

import regex

from perfstudy.spec import limits

_PIECE = 8_000_000  # characters read at a time
_LONGEST_MATCH = 100_000
_SECONDS_PER_PIECE = 5  # of processor time, so that a busy host judges like an idle one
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

    def open(self) -> TextIO:
        return self.path.open(encoding="utf-8-sig", errors="replace")

    def text(self) -> str:
        """Return all of it, without a terminal's escapes. Raise ValueError if that is too much."""
        with self.open() as file:
            text = file.read(limits.STRUCTURED_BYTES + 1)
        if len(text) > limits.STRUCTURED_BYTES:
            most = f"{limits.STRUCTURED_BYTES / 1e6:.0f} MB"
            raise ValueError(f"{self.path.name} is over the limit of {most}; use `pattern` alone")
        return COLOUR.sub("", text)

    def between(self, first: str, second: str) -> Iterator["Log"]:
        """Yield each part that follows a match of `first`, up to the next of `second` or else the end."""
        text, end = self.text(), 0
        for heading in self._matches_in(text, first, 0):
            if heading.start() >= end:
                following = next(self._matches_in(text, second, heading.end()), None)
                end = following.start() if following else len(text)
                yield Excerpt(self.path, text[heading.end() : end], self.endless)

    def matches(self, pattern: str) -> Iterator[regex.Match[str]]:
        start = 0
        for text, end in self._pieces(raw=bool(_SPELLS_COLOUR.search(pattern))):
            resume = end
            for match in self._matches_in(text, pattern, start):
                if match.start() >= end:
                    break
                resume = max(end, match.end())
                yield match
            start = resume - end + 1  # the next piece repeats one character, so that ^ keeps its meaning

    def search(self, pattern: str) -> regex.Match[str] | None:
        return next(self.matches(pattern), None)

    def _matches_in(self, text: str, pattern: str, start: int) -> Iterator[regex.Match[str]]:
        """regex times out by the clock. So a search that only had to wait starts again, with more time."""
        compiled, spent, patience = _compiled(pattern), 0.0, _SECONDS_PER_PIECE
        while start <= len(text):
            if spent >= _SECONDS_PER_PIECE or pattern in self.endless:
                self.endless.add(pattern)
                raise EndlessPattern(pattern)
            began = time.thread_time()
            try:
                match = compiled.search(text, start, timeout=patience)
            except TimeoutError:
                if (used := time.thread_time() - began) + spent >= _SECONDS_PER_PIECE:
                    spent += used
                patience *= 2
                continue
            if match is None:
                return
            spent += time.thread_time() - began
            yield match
            start = max(match.end(), match.start() + 1)

    def _pieces(self, raw: bool) -> Iterator[tuple[str, int]]:
        """Yield overlapping pieces of the text, each with the offset before which a match must start."""
        if raw in self._whole:
            yield self._whole[raw], len(self._whole[raw]) + 1
            return
        with self.open() as file:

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


class Excerpt(Log):
    """Text that is searched like the file that it is from."""

    def __init__(self, path: Path, text: str, endless: set[str] | None = None) -> None:
        super().__init__(path, endless)
        self._text = text

    def open(self) -> TextIO:
        return io.StringIO(self._text)


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(str(pattern), regex.MULTILINE)
