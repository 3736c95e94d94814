"""Tells a time or a rate from other metrics, by its unit."""

import re

_TIME = r"([mnuµμp]|milli|micro|nano)?(s|secs?|seconds?)|min(ute)?s?|h(ours?|rs?)?|d(ays?)?|cycles?|ticks?"
_IS_TIME = re.compile(rf"(\w+[- ])?({_TIME})( ?(/| per ).*)?", re.IGNORECASE)
_IS_RATE = re.compile(
    rf".*(/ ?| per )({_TIME})( ?(/| per ).*)?|.*(flops?|[lg]ups|teps|ops|[bfqt]ps|mips|hz)", re.IGNORECASE
)


def is_speed(unit: str, higher_is_better: bool) -> bool:
    """Whether it is a time that should fall, or a rate that should rise."""
    return bool((_IS_RATE if higher_is_better else _IS_TIME).fullmatch(unit.strip()))
