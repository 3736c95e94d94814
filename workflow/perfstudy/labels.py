"""One short name for each long value, point or function, made from the words in which it differs."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from perfstudy.formatting import abbreviated, assignments, printable
from perfstudy.grouping import gathered, grouped, in_turns

_WHOLE_VALUE, _WHOLE_NAME = 40, 80  # up to so many letters, nothing is left out
_DIFFERENCES, _OUTLINE = 50, 60  # letters for the words that differ, and for a function's outer words
_SEPARATORS = r"\s/,;:<>()\[\]"
_WORD = re.compile(rf"(?:(?<!\S)-[^{_SEPARATORS}]+ (?!-))?[^{_SEPARATORS}]+")  # an option keeps its argument
_PART = re.compile(r"-{0,2}[^\W_]+(?:-[^\W_]+){0,3}")
_BRACKET = re.compile(r"[<>()\[\]]")
_JOINT = r"(?:::|, |[ /,;:_.=-])?"


class Labels:
    """The short names of one report. Each is a phrase that remembers the whole text.

    The arguments are read when they are first needed. What they do not hold gets a name of its own, too.
    """

    def __init__(
        self,
        cases: Iterable[Mapping[str, str]] = (),
        points: Iterable[str] = (),
        functions: Iterable[str] = (),
    ) -> None:
        self._cases, self._points, self._functions = cases, points, functions
        self._numbers: dict[str, int] = {}

    def value(self, variable: str, value: str) -> str:
        known = self._of_values.get(variable, {})
        if value in known:
            return known[value]
        if len(value) <= _OUTLINE and value == _Text(value).line and value not in known.values():
            return value
        return _unknown(value, lambda text: _fitting(text.words, _WHOLE_VALUE))

    def values(self, values: Mapping[str, str]) -> str:
        """Like "ranks=4 solver=cg"."""
        return assignments({name: self.value(name, value) for name, value in values.items()})

    def point(self, name: str) -> str:
        return _name_among(self._of_points, name)

    def function(self, name: str) -> str:
        return _name_among(self._of_functions, name)

    def numbered(self, function: str) -> str:
        """For where no name fits. A function keeps its number in every figure of the report."""
        return abbreviated(f"[{self._numbers.setdefault(function, len(self._numbers) + 1)}]", function)

    @cached_property
    def _of_values(self) -> dict[str, dict[str, str]]:
        values = gathered({item for case in self._cases for item in case.items()})
        return {variable: _short_values(own) for variable, own in values.items()}

    @cached_property
    def _of_points(self) -> dict[str, str]:
        return _short_names(set(self._points))

    @cached_property
    def _of_functions(self) -> dict[str, str]:
        return _short_names(set(self._functions))


class _Word(NamedTuple):
    text: str
    occurrence: int  # of this text, so that a repeated word is a difference too
    start: int
    end: int


class _Text:
    """A value or a name on one line, in words."""

    def __init__(self, whole: str) -> None:
        self.whole, self.line = whole, " ".join(printable(whole).split())

    @cached_property
    def words(self) -> list[_Word]:
        words, seen = [], Counter[str]()
        for found in self._matches():
            seen[found[0]] += 1
            words.append(_Word(found[0], seen[found[0]], *found.span()))
        return words

    def _matches(self) -> Iterator[re.Match[str]]:
        for found in _WORD.finditer(self.line):
            if len(found[0]) < _DIFFERENCES:
                yield found
            else:  # such as a file's name, whose words are joined by underscores
                yield from _PART.finditer(self.line, *found.span())

    @cached_property
    def outline(self) -> list[_Word]:
        """The outermost brackets and the words outside them, from both ends as far as they fit."""
        brackets = (_Word(found[0], 0, *found.span()) for found in _BRACKET.finditer(self.line))
        outer, depth = [], 0
        for word in sorted([*self.words, *brackets], key=lambda word: word.start):
            if word.text in ">)]" and depth:
                depth -= 1
            if not depth:
                outer.append(word)
            if word.text in "<([":
                depth += 1
        return _fitting(dict.fromkeys(in_turns([outer, reversed(outer)])), _OUTLINE)

    def with_only(self, kept: Iterable[_Word]) -> str:
        """Put an ellipsis for each run of other words, between what joins them to their neighbours."""
        spans = sorted({(word.start, word.end) for word in kept})
        text, end = "", 0
        for start, next_end in [*spans, (len(self.line), len(self.line))]:
            gap, word = self.line[end:start], self.line[start:next_end]
            if _PART.search(gap):
                before = re.findall(_JOINT, gap[:2])[0] if text else ""
                after = re.findall(f"{_JOINT}$", gap[-2:])[0] if word not in ">)]" else ""
                gap = f"{before}…{after}"
            text, end = text + gap + word, next_end
        return text

    def numbered(self, short: str, digits: int = 4) -> str:
        """The number comes from the text alone, so that it is the same in every report."""
        digest = hashlib.sha256(self.whole.encode(errors="backslashreplace")).hexdigest()
        return f"{short} #{digest[:digits]}"


def _short_values(values: Iterable[str]) -> dict[str, str]:
    texts = [*map(_Text, values)]
    names = {text: text.line for text in texts}
    if long := [text for text in texts if len(text.line) > _WHOLE_VALUE]:
        if len(texts) == 1:
            return {}  # it differs from none
        differences = _differences(long if long[1:] else texts)
        for text in long:
            kept = _fitting(differences[text], _DIFFERENCES)
            if not differences[text]:
                names[text] = "… and no more"
            elif len(kept) == len(differences[text]):
                names[text] = text.with_only(kept)
            else:
                names[text] = text.numbered(text.with_only(kept))
    return _distinct(names)


def _short_names(wholes: Iterable[str]) -> dict[str, str]:
    """Leave out what is in brackets, except where it tells a name from another."""
    names = {text: text.line for text in map(_Text, wholes)}
    long = (text for text in names if len(text.line) > _WHOLE_NAME)
    for texts in grouped(long, lambda text: text.with_only(text.outline)).values():
        for text, differences in _differences(texts).items():
            names[text] = text.with_only([*text.outline, *_fitting(differences, _DIFFERENCES)])
    return _distinct(names)


def _unknown(whole: str, outline: Callable[[_Text], list[_Word]]) -> str:
    """Name a text that has no others to differ from."""
    text = _Text(whole)
    return abbreviated(text.numbered(text.with_only(outline(text)), digits=6), whole)


def _name_among(known: Mapping[str, str], name: str) -> str:
    if name in known or len(name) <= _WHOLE_NAME:
        return known.get(name, name)
    return _unknown(name, lambda text: text.outline)


def _differences(texts: Sequence[_Text]) -> dict[_Text, list[_Word]]:
    """Return the words of each text that not all have, the rarest first."""
    counts = Counter(word[:2] for text in texts for word in text.words)
    own = {text: [word for word in text.words if counts[word[:2]] < len(texts)] for text in texts}
    for alike in grouped(texts, lambda text: " ".join(word.text for word in own[text])).values():
        # Texts with the same words differ in their order, between a shared start and a shared end.
        words = [[word.text for word in text.words] for text in alike]
        head, tail = _shared_start(words), _shared_start([each[::-1] for each in words])
        for text in alike:
            rarest_first = sorted(own[text], key=lambda word: counts[word[:2]])
            own[text] = [*dict.fromkeys([*text.words[head : len(text.words) - tail], *rarest_first])]
    return own


def _shared_start(lists: Sequence[Sequence[str]]) -> int:
    return len([*takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))])


def _fitting(words: Iterable[_Word], room: int) -> list[_Word]:
    """Take words in their order, until one does not fit."""
    kept = []
    for word in words:
        if (room := room - len(word.text) - 1) < -1:
            break
        kept.append(word)
    return kept


def _distinct(names: Mapping[_Text, str]) -> dict[str, str]:
    """Number the names that read alike, and tie each to its whole text."""
    distinct, digits = dict(names), 4
    while len(counts := Counter(distinct.values())) < len(distinct):
        distinct |= {
            text: text.numbered(names[text], digits) for text, name in distinct.items() if counts[name] > 1
        }
        digits += 2
    return {
        text.whole: name if name == text.line else abbreviated(name, text.whole)
        for text, name in distinct.items()
    }
