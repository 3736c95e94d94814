"""A result of an earlier campaign, as the history has it."""

from typing import NamedTuple

Values = frozenset[tuple[str, str]]  # a case's variables, each with its value


class PastResult(NamedTuple):
    case: Values
    metric: str
    unit: str
    n: float | None
    median: float | None  # None if the case had no correct result
    low: float | None
    high: float | None
    better: str  # "" if the metric was not ranked
    campaign: str
    measured: str
    commit: str
    conditions: str  # as JSON
    at: str
    status: str
