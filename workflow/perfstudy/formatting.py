"""Numbers and names as they read in a sentence."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, Self

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

Emphasis = Literal["", "code", "figure", "quote"]  # a quote stands around code where nothing else can mark it


class Phrase(str):
    """Text that remembers which of its pieces are code or figures, and what its short names stand for."""

    pieces: list[tuple[str, Emphasis]]
    key: dict[str, str]  # the whole text of each piece that is a short name

    def __new__(cls, *parts: object) -> Self:
        phrase = super().__new__(cls, "".join(map(str, parts)))
        phrase.pieces = [piece for part in parts for piece in pieces_of(part)]
        phrase.key = key_of(*parts)
        return phrase


def pieces_of(text: object) -> list[tuple[str, Emphasis]]:
    return text.pieces if isinstance(text, Phrase) else [(str(text), "")]


def marked(text: str, mark: Emphasis) -> Phrase:
    phrase = Phrase(text)
    phrase.pieces = [(str(text), mark)]
    if phrase.key:
        phrase.key = {str(text): whole_of(text)}
    return phrase


def with_key(text: str, key: Mapping[str, str]) -> Phrase:
    phrase = Phrase(text)
    phrase.key |= key
    return phrase


def abbreviated(short: str, whole: str) -> Phrase:
    return with_key(short, {short: whole})


def key_of(*texts: object) -> dict[str, str]:
    """Return the short names in these texts, each with what it stands for."""
    return {short: whole for text in texts if isinstance(text, Phrase) for short, whole in text.key.items()}


def whole_of(text: str) -> str:
    """Return it with the whole text in place of each short name."""
    key = key_of(text)
    return "".join(key.get(piece, piece) for piece, _ in pieces_of(text))


def key_lines(*texts: object) -> list[Phrase]:
    """Say what the short names in these texts stand for."""
    return [
        Phrase(marked(short, "code"), " stands for ", marked(" ".join(printable(whole).split()), "code"))
        for short, whole in key_of(*texts).items()
    ]


def code(name: str) -> Phrase:
    """Mark a name such as a function's. In plain text it has backticks."""
    return Phrase(marked("`", "quote"), marked(name, "code"), marked("`", "quote"))


def joined(separator: str, items: Iterable[str]) -> Phrase:
    return Phrase(*[part for item in items for part in (separator, item)][1:])


def printable(text: str) -> str:
    """Replace the control characters that a terminal would obey and XML forbids."""
    return _UNPRINTABLE.sub("\ufffd", text)


def number(value: float, digits: int = 3) -> str:
    if value == 0 or not 1e-3 <= abs(value) < 1e7:
        return f"{value:.{digits}g}"
    rounded = float(f"{value:.{digits}g}")
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(rounded))))}f}"


def digits_for(values: Sequence[float]) -> int:
    """Return the digits that tell these values apart. The first few count most."""
    spread, size = max(values, default=0) - min(values, default=0), max(map(abs, values), default=0)
    least = min(12, max(3, math.ceil(math.log10(size / spread)) + 1)) if 0 < spread < math.inf else 3
    first = set(values[:4])
    enough = (n for n in range(least, 6) if len({number(each, n) for each in first}) == len(first))
    return next(enough, max(least, 5))


def quantity(value: float, unit: str, digits: int = 3) -> str:
    return f"{number(value, digits)} {unit}".rstrip()


def size(count: float) -> str:
    if count < 1e5:
        return f"{count / 1e3:.1f} kB"
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.2f} MB"


def measure(value: float, unit: str) -> str:
    """Format a tool's number, with a count in full, and bytes in kB, MB or GB."""
    if unit == "B" and value >= 1e3:
        return size(value)
    is_count = unit in ("", "B") and float(value).is_integer() and abs(value) < 1e15
    return f"{value:,.0f} {unit}".rstrip() if is_count else quantity(value, unit)


def period(seconds: float) -> str:
    """Format a time roughly, such as "3 days"."""
    for noun, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return counted(round(seconds / length), noun)
    return counted(math.ceil(seconds), "second")


def clock(seconds: float) -> str:
    """Format a time such as 1:05:09."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def percent(fraction: float, sign: str = "") -> Phrase:
    """Pass "+" as `sign` to mark positive values too."""
    return marked(f"{100 * fraction:{sign},.{1 if abs(fraction) < 0.0995 else 0}f} %", "figure")


def margin(ratio: float) -> Phrase:
    """Format a ratio above 1 as "4.0 %" or, if it is large, as "1.85×"."""
    return percent(ratio - 1) if ratio < 1.2 else times(ratio)


def span(values: Iterable[float], form: Callable[[float], str]) -> Phrase:
    """Format a range as "1 to 5", or as one number if both ends read alike."""
    ordered = sorted(values)
    return joined(" to ", dict.fromkeys([form(ordered[0]), form(ordered[-1])]))


def times(ratio: float) -> Phrase:
    return marked(f"{number(ratio)}×", "figure")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[str], most: int = 3, joiner: str = "and") -> str:
    words = list(items)
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return Phrase(joined(", ", words[:-1]), f" {joiner} ", words[-1]) if len(words) > 1 else Phrase(*words)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[str] = ()) -> str:
    """The columns named in `right` are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    formats = [f"{'>' if name in right else '<'}{width}" for name, width in zip(header, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in (header, *rows))


def in_natural_order(text: str) -> str:
    """Return a key that sorts rank2 before rank10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), text)


def shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def assignment(name: str, value: str, relation: str = "=") -> Phrase:
    """A short name stays tied to its whole value, and both get the variable's name."""
    short = whole = f"{name}{relation}{_quoted(str(value))}"
    if key_of(value):
        whole = f"{name}{relation}{_quoted(whole_of(value))}"
    return marked(short if short == whole else abbreviated(short, whole), "code")


def assignments(values: Mapping[str, str]) -> str:
    return joined(" ", (assignment(name, value) for name, value in values.items()))


def _quoted(value: str) -> str:
    return value if re.fullmatch(r'[^\s"]+', value) else json.dumps(value, ensure_ascii=False)


def as_numbers(values: Iterable[str]) -> dict[str, float] | None:
    """Parse the values, or return None unless all are distinct numbers (1.1 and 1.10 are not)."""
    try:
        numbers = {value: float(value) for value in values}
    except ValueError:
        return None
    distinct = len(set(numbers.values())) == len(numbers)
    return numbers if distinct and all(abs(value) < 1e100 for value in numbers.values()) else None
