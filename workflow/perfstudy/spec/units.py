"""What a unit says: whether it is a time or a rate, and how it converts into another."""

import re
from functools import lru_cache

_PREFIXES = {
    "": 1.0,
    "k": 1e3,
    "K": 1e3,
    "M": 1e6,
    "G": 1e9,
    "T": 1e12,
    "P": 1e15,
    "Ki": 2.0**10,
    "Mi": 2.0**20,
    "Gi": 2.0**30,
    "Ti": 2.0**40,
}
_FRACTIONS = {"m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12}
PREFIXES = {**_PREFIXES, **_FRACTIONS}
_SECONDS = {
    **{
        prefix + second: size
        for prefix, size in {"": 1.0, "milli": 1e-3, "micro": 1e-6, "nano": 1e-9, **_FRACTIONS}.items()
        for second in ("s", "sec", "secs", "second", "seconds")
    },
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
}
# The spellings of what takes a prefix, each with its base and its size in that.
_AMOUNTS = {
    "B|(?i:bytes?)": ("B", 1.0),
    "b|(?i:bits?)": ("B", 1 / 8),
    "(?i:flops?)": ("FLOP", 1.0),
    "(?i:ops?)": ("op", 1.0),
    "Hz": ("Hz", 1.0),
    "J": ("J", 1.0),
    "Wh": ("J", 3600.0),
    "W": ("W", 1.0),
}

_PER = re.compile(r" ?/ ?|[ _-]per[ _-]")
_INVERSE = re.compile(r"[ .·*](\w+?)(\^?-1|⁻¹)")  # as in GB s-1
_TIME = rf"{'|'.join(_SECONDS)}|cycles?|ticks?"
_IS_TIME = re.compile(rf"(\w+[- ])?({_TIME})( ?(/| per ).*)?", re.IGNORECASE)
_HOLDS_RATE = re.compile(
    rf".*(/ ?| per )({_TIME})( ?(/| per ).*)?|.*(flops?|[lg]ups|teps|ops|[bfqt]ps|mips|hz)", re.IGNORECASE
)
_RATE_WORD = re.compile(r"([kMGTPE]i?)?(flops|l?ups|teps|i?ops|[bfpqrt]ps|mips|hz)|s[dy]pd", re.IGNORECASE)
_IS_AMOUNT = re.compile(r"(.*/)?[mkKMGT]?i?(J|Wh?|eV|B)|%")
# Weak scaling multiplies a problem's cells or atoms, and none of these.
_STEP = re.compile(
    rf"{_TIME}|((time[- ]?)?step|it|iter|iteration|call|solve|sweep|epoch|frame|year)s?", re.IGNORECASE
)
_RESOURCE = re.compile(r"rank|task|proc(ess)?|thread|core|cpu|gpu|node", re.IGNORECASE)


@lru_cache
def is_speed(unit: str, higher_is_better: bool) -> bool | None:
    """Whether it is a time that should fall, or a rate that should rise. None if the unit does not tell."""
    unit = unit.strip()
    if (_HOLDS_RATE if higher_is_better else _IS_TIME).fullmatch(unit) or (
        higher_is_better and is_rate(unit)
    ):
        return True
    is_a_score = higher_is_better and not _IS_AMOUNT.fullmatch(unit)
    return None if not unit or is_a_score else False


@lru_cache
def is_rate(unit: str) -> bool:
    """Whether more of it is faster, as with GB/s, GFLOPS and molecular dynamics' ns/day, but not ms/cycle."""
    top, *below = _parts(unit)
    if _IS_TIME.fullmatch(top):
        return top in ("ps", "ns", "us", "µs", "μs") and below[:1] == ["day"]
    is_per_time = any(_IS_TIME.fullmatch(word) for part in below for word in part.split())
    return is_per_time or any(map(_RATE_WORD.fullmatch, top.split()))


def has_prefix(unit: str) -> bool:
    """Whether it starts with a multiple of an amount, as MB and GFLOP/s do."""
    size, base = _term(_parts(unit)[0])
    return base != "s" and size > 1


def _parts(unit: str) -> list[str]:
    """Return what is counted, and each thing that it is divided by."""
    return _PER.split(_INVERSE.sub(r"/\1", unit.strip()))


def improves_with_weak_scaling(unit: str, higher_is_better: bool) -> bool:
    """Whether it ideally gains as the problem grows: atoms/s and us/atom do, s/step and GB/s/node not."""
    top, *below = _parts(unit)
    if any(map(_RESOURCE.fullmatch, below)):
        return False
    if higher_is_better:
        return not _STEP.fullmatch(top)
    return not all(map(_STEP.fullmatch, below))


@lru_cache
def factor(source: str, target: str) -> float | None:
    """Return how many of `target` make one `source`, or None if that is not known."""
    (size, bases), (target_size, target_bases) = _parsed(source), _parsed(target)
    return size / target_size if bases == target_bases else None


def scaled(value: float, by: float) -> float:
    """Multiply, without the last digit's error that would tell 0.9 s from 900 ms."""
    return value if by == 1 else float(f"{value * by:.15g}")


def _parsed(unit: str) -> tuple[float, list[str]]:
    """Return its size and its base units, such as 1e9 and [B, s] for GB/s."""
    unit = re.sub(r"(?i)(?<=flop)s$|(?<=b)ps$", "/s", unit.strip())
    (size, base), *below = map(_term, _parts(unit))
    for divisor, _ in below:
        size /= divisor
    return size, [base, *(other for _, other in below)]


def _term(word: str) -> tuple[float, str]:
    if (seconds := _SECONDS.get(word.lower() if len(word) > 2 else word)) is not None:
        return seconds, "s"
    for spelling, (base, size) in _AMOUNTS.items():
        prefixes = PREFIXES if base in ("J", "W") else _PREFIXES  # "mb" is no thousandth of a bit
        if (match := re.fullmatch(rf"(.{{0,2}}?)(?:{spelling})", word)) and match[1] in prefixes:
            return prefixes[match[1]] * size, base
    return 1.0, word
