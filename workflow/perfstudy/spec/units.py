"""Tells a time or a rate from other metrics, by its unit or else by its name."""

import re

_TIME = r"([mnuµμp]|milli|micro|nano)?(s|secs?|seconds?)|min(ute)?s?|h(ours?|rs?)?|d(ays?)?|cycles?|ticks?"
_IS_TIME = re.compile(rf"(\w+[- ])?({_TIME})( ?(/| per ).*)?", re.IGNORECASE)
_IS_RATE = re.compile(
    rf".*(/ ?| per )({_TIME})( ?(/| per ).*)?|.*(flops?|[lg]ups|teps|ops|[bfqt]ps|mips|hz)", re.IGNORECASE
)
_SPEED_NAME = re.compile(
    r"time|second|elapsed|duration|latency|rate|flops|bandwidth|throughput|speed|fom|_per_s"
)
_ANSWER_UNIT = re.compile(r"(.*/)?[mkKMGT]?i?(J|Wh?|eV|B)|%")
_ANSWER_NAME = re.compile(r"energy|error|residual|norm$|checksum|iterations|mass|memory|rss|loss|accuracy")


def is_speed(name: str, unit: str, higher_is_better: bool, is_merit: bool) -> bool:
    if (_IS_RATE if higher_is_better else _IS_TIME).fullmatch(unit.strip()):
        return True
    if unit and (not higher_is_better or _ANSWER_UNIT.fullmatch(unit)):
        return False
    # A figure of merit without a telling unit is taken for a time, or for a score that grows with speed.
    return bool(_SPEED_NAME.search(name.lower())) or (is_merit and not _ANSWER_NAME.search(name.lower()))
