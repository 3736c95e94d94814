"""Numbers and their places, as programs print them."""

import re
from collections.abc import Mapping
from contextlib import suppress

from perfstudy.formatting import Phrase
from perfstudy.labels import Labels
from perfstudy.spec import units

Place = float | str  # of a point in its series
Readings = Mapping[str, Mapping[Place | None, float]]  # of one run, by metric; a single number is at None

PREFIXED = re.compile(rf"(.*[\d.])\s*({'|'.join(filter(None, units.PREFIXES))})")
_SECONDS = r"(?P<s>\d+(?:[.,]\d+)?)"
_DURATIONS = (
    re.compile(rf"(?:(?:(?P<d>\d+)-)?(?P<h>\d+):)?(?P<min>\d+):(?=[0-5]\d(?!\d)){_SECONDS}"),
    re.compile(rf"(?:(?P<d>\d+)d ?)?(?:(?P<h>\d+)h ?)?(?:(?P<min>\d+)m(?:in)? ?)?{_SECONDS}s"),
)
_WITH_TIME_UNIT = re.compile(r"([-+\d.,eE]*[\d.]) ?([muµμn]?s|sec|min|h)")
_GROUPED = re.compile(
    r"([-+]?[1-9]\d{0,2}([,.'’ \xa0\u2009\u202f])(?:\d\d,)*\d{3}(?:\2\d{3})*)"  # the whole part
    r"(?:(?!\2)([.,])(\d*))?([eE][-+]?\d+)?"
)
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\d*[.,]\d+)([eE][-+]?\d\d?)?")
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
        if prefixed := PREFIXED.fullmatch(plain):
            plain, factor = prefixed[1], units.PREFIXES[prefixed[2]]
        plain = self._with_point(plain)
        # Fortran writes 1.0D+03, and drops the letter from a three-digit exponent.
        plain = re.sub(r"(?<=[\d.])(?:[dD](?=[-+]?\d+$)|(?=[-+]\d{3}$))", "e", plain)
        try:
            value = float(re.sub(r"(?i)(?<=nan)(\(\w*\)|q|s)$", "", plain))
        except ValueError:
            raise ValueError(f"{text[:40]!r} is not a number") from None
        return units.scaled(value, factor)

    def with_unit(self, text: str) -> tuple[float, str | None]:
        """Read a number, or a time that has its own unit, such as 1m2.5s, 0:01:02 or 12ms."""
        text = text.strip()
        if not (":" in text or text[-1:].isalpha()):
            return self.read(text), None
        if time := _WITH_TIME_UNIT.fullmatch(text):
            return self.read(time[1]), time[2]
        if re.fullmatch(r"\d+:\d\d", text):
            raise ValueError(f"{text!r} may be minutes and seconds, or hours and minutes; read each part")
        if clock := _DURATIONS[0].fullmatch(text) or _DURATIONS[1].fullmatch(text):
            parts = {unit: float(part.replace(",", ".")) for unit, part in clock.groupdict("0").items()}
            return sum(part * (units.factor(unit, "s") or 0) for unit, part in parts.items()), "s"
        return self.read(text), None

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
        if not mark:
            return
        if self._mark not in (None, mark):
            raise ValueError(f"{text[:40]!r} does not have the decimal mark that `decimal` names")
        self._marks_seen.setdefault(mark, text)
        if len(self._marks_seen) > 1:
            examples = " and ".join(repr(each[:40]) for each in self._marks_seen.values())
            raise ValueError(f"{examples} differ in their decimal mark; {_FIX}")


def _is_numeric(text: str) -> bool:
    return bool(text.isdecimal() or _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def place_of(text: str) -> Place:
    """Read the `at` of a check or a reference."""
    with suppress(ValueError):
        return NumberReader("point").place(text)
    return text


def points_in(readings: Readings, metric: str) -> list[Place]:
    return [place for place in readings.get(metric, ()) if place is not None]


def at_text(by: str, place: Place | None, labels: Labels | None = None) -> str:
    """Say where a point is, like " at bytes=8"."""
    return "" if place is None else Phrase(" at ", point_name(by, place, labels))


def point_name(by: str, place: Place, labels: Labels | None = None) -> str:
    """Without a report's labels, a name stays whole."""
    text = labels.point(place_text(place)) if labels else place_text(place)
    return Phrase(f"{by}=", text) if by else text


def place_text(place: Place) -> str:
    return place if isinstance(place, str) else f"{place:.15g}"
