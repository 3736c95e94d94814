"""Cuts bash into simple commands and their words."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise

_REDIRECTION = re.compile(r"&?>[>&|]?")  # of output


@cache
def commands_in(text: str) -> list[tuple[str, ...]]:
    """Return the words of each simple command, without the files that its output is redirected to."""
    commands: list[list[str]] = []
    for line in text.replace("\\\n", "").split("\n"):
        commands.append([])
        previous = ""
        for word in _words(line):
            if word and not word.strip("();&|"):
                commands.append([])
            elif word.strip("<>&|(") and not _REDIRECTION.fullmatch(previous):
                commands[-1].append(word)
            previous = word
    return [tuple(words) for words in commands if words]


@cache
def redirected_to(text: str) -> list[str]:
    pairs = (pair for line in text.replace("\\\n", "").split("\n") for pair in pairwise(_words(line)))
    return [word for previous, word in pairs if _REDIRECTION.fullmatch(previous)]


def _words(line: str) -> Iterator[str]:
    with suppress(ValueError):  # a quotation goes on in the next line
        yield from words_and_operators(re.sub(r"(^|\s)#.*", "", line))


def words_and_operators(line: str) -> Iterator[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    return lexer
