"""Tells a time or a rate from other metrics, by its unit."""

import re

_TIME = r"([mnuµμp]|milli|micro|nano)?(s|secs?|seconds?)|min(ute)?s?|h(ours?|rs?)?|d(ays?)?|cycles?|ticks?"
_IS_TIME = re.compile(rf"(\w+[- ])?({_TIME})( ?(/| per ).*)?", re.IGNORECASE)
_IS_RATE = re.compile(
    rf".*(/ ?| per )({_TIME})( ?(/| per ).*)?|.*(flops?|[lg]ups|teps|ops|[bfqt]ps|mips|hz)", re.IGNORECASE
)
_IS_AMOUNT = re.compile(r"(.*/)?[mkKMGT]?i?(J|Wh?|eV|B)|%")


def is_speed(unit: str, higher_is_better: bool) -> bool | None:
    """Whether it is a time that should fall, or a rate that should rise. None if the unit does not tell."""
    unit = unit.strip()
    if (_IS_RATE if higher_is_better else _IS_TIME).fullmatch(unit):
        return True
    is_a_score = higher_is_better and not _IS_AMOUNT.fullmatch(unit)
    return None if not unit or is_a_score else False
