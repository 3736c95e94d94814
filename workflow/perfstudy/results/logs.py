"""Searching output of any size in bounded memory and time."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import regex

_PIECE = 8_000_000  # characters read at a time
_LONGEST_MATCH = 100_000
_SECONDS_PER_PIECE = 5
_endless: set[str] = set()  # patterns that timed out, and are not tried again on other runs


class EndlessPattern(Exception):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"the pattern '{pattern}' was stopped after {_SECONDS_PER_PIECE} s; "
            "remove nested repeats such as (a+)+"
        )


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._whole: str | None = None  # most logs are small, and are read once for all patterns

    def matches(self, pattern: str) -> Iterator[regex.Match[str]]:
        if pattern in _endless:
            raise EndlessPattern(pattern)
        start = 0
        try:
            for text, end in self._pieces():
                resume = end
                for match in _compiled(pattern).finditer(text, start, timeout=_SECONDS_PER_PIECE):
                    if match.start() >= end:
                        break
                    resume = max(end, match.end())
                    yield match
                start = resume - end + 1  # the next piece repeats one character, so that ^ keeps its meaning
        except TimeoutError:
            _endless.add(pattern)
            raise EndlessPattern(pattern) from None

    def search(self, pattern: str) -> regex.Match[str] | None:
        return next(self.matches(pattern), None)

    def _pieces(self) -> Iterator[tuple[str, int]]:
        """Yield overlapping pieces of the text, each with the offset before which a match must start."""
        if self._whole is not None:
            yield self._whole, len(self._whole) + 1
            return
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_PIECE)
            if len(text) < _PIECE:
                self._whole = text
            while more := file.read(_PIECE):
                end = len(text) - _LONGEST_MATCH
                yield text, end
                text = text[end - 1 :] + more
            yield text, len(text) + 1


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(str(pattern), regex.MULTILINE)
