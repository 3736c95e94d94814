"""Numbers and their places, as programs print them."""

import re
from collections.abc import Mapping
from contextlib import suppress

Place = float | str  # of a point in its series
Readings = Mapping[str, Mapping[Place | None, float]]  # of one run, by metric; a single number is at None

_PREFIXES = {
    "k": 1e3,
    "K": 1e3,
    "M": 1e6,
    "G": 1e9,
    "T": 1e12,
    "P": 1e15,
    "m": 1e-3,
    "u": 1e-6,
    "µ": 1e-6,
    "μ": 1e-6,
    "n": 1e-9,
    "p": 1e-12,
    "Ki": 2**10,
    "Mi": 2**20,
    "Gi": 2**30,
    "Ti": 2**40,
}
_PREFIXED = re.compile(rf"(.*[\d.])\s*({'|'.join(_PREFIXES)})")
_GROUPED = re.compile(
    r"([-+]?[1-9]\d{0,2}([,.'’ \xa0\u2009\u202f])(?:\d\d,)*\d{3}(?:\2\d{3})*)"  # the whole part
    r"(?:(?!\2)([.,])(\d*))?([eE][-+]?\d+)?"
)
_WITH_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_FIX = "say which with `decimal: point` or `decimal: comma`"


class NumberReader:
    """Reads the numbers of one metric, which must agree in their decimal mark."""

    def __init__(self, decimal: str | None) -> None:
        self._mark = {"point": ".", "comma": ","}.get(decimal or "")
        self._marks_seen: dict[str, str] = {}

    def read(self, text: str) -> float:
        """Raise ValueError with the cause if the text is no number, or could be two."""
        if self._mark != ",":
            try:
                value = float(text)
            except ValueError:
                pass
            else:
                if "." in text and "." not in self._marks_seen:
                    self._saw(".", text)
                return value
        plain, factor = text.strip().replace("−", "-"), 1.0
        if prefixed := _PREFIXED.fullmatch(plain):
            plain, factor = prefixed[1], _PREFIXES[prefixed[2]]
        plain = self._with_point(plain)
        # Fortran writes 1.0D+03, and drops the letter from a three-digit exponent.
        plain = re.sub(r"(?<=[\d.])(?:[dD](?=[-+]?\d+$)|(?=[-+]\d{3}$))", "e", plain)
        try:
            value = float(re.sub(r"(?i)(?<=nan)(\(\w*\)|q|s)$", "", plain))
        except ValueError:
            raise ValueError(f"{text[:40]!r} is not a number") from None
        return float(f"{value * factor:.15g}") if prefixed else value

    def place(self, text: str) -> Place:
        """Read a point's place, which may be a name. 4K stays one, since it may mean 4,096."""
        if not (text := text.strip()):
            raise ValueError("a point has an empty place")
        return self.read(text) if text[-1].isdigit() and _is_numeric(text) else text

    def _with_point(self, text: str) -> str:
        grouped = _GROUPED.fullmatch(text)
        if grouped and grouped[2] != self._mark:
            whole, separator, mark, fraction, exponent = grouped.groups("")
            if self._mark or mark or separator not in ",." or whole.count(separator) > 1:
                self._saw(mark or {",": ".", ".": ","}.get(separator, ""), text)
                return f"{whole.replace(separator, '')}.{fraction}{exponent}"
            if separator == ",":
                raise ValueError(f"{text!r} may have a thousands separator or a decimal comma; {_FIX}")
        if _WITH_COMMA.fullmatch(text):
            self._saw(",", text)
            return text.replace(",", ".")
        if "." in text:
            self._saw(".", text)
        return text

    def _saw(self, mark: str, text: str) -> None:
        if mark and self._mark not in (None, mark):
            raise ValueError(f"{text[:40]!r} does not have the decimal mark that `decimal` names")
        if mark and self._marks_seen.setdefault(mark, text) and len(self._marks_seen) > 1:
            examples = " and ".join(repr(each[:40]) for each in self._marks_seen.values())
            raise ValueError(f"{examples} differ in their decimal mark; {_FIX}")


def _is_numeric(text: str) -> bool:
    return bool(
        re.fullmatch(r"[-+]?(\d+\.?\d*|\d*[.,]\d+)([eE][-+]?\d\d?)?", text) or _GROUPED.fullmatch(text)
    )


def place_of(text: str) -> Place:
    """Read the `at` of a check or a reference."""
    with suppress(ValueError):
        return NumberReader("point").place(text)
    return text


def points_in(readings: Readings, metric: str) -> list[Place]:
    return [place for place in readings.get(metric, ()) if place is not None]


def at_text(by: str, place: Place | None) -> str:
    """Say where a point is, like " at bytes=8"."""
    return "" if place is None else f" at {by}={place_text(place)}"


def place_text(place: Place) -> str:
    return place if isinstance(place, str) else f"{place:.15g}"
