"""What a strategy has asked for so far. A plan holds exactly that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from perfstudy.spec.case_key import CaseKey

Point = tuple[int, ...]  # an index into `cases`, and one into the values of each swept variable

NOW = "now"  # the revision that is the working tree


@dataclass(frozen=True)
class Match:
    """Revisions of the source that are measured in turns."""

    name: str  # in the hash of its runs, so that it shares no timing with another
    revisions: tuple[str, ...]  # commits, or NOW
    usual_turns: int
    turns: Mapping[CaseKey, int] = field(default_factory=dict)  # of the cases that differ from the usual
    profiled: frozenset[CaseKey] = frozenset()  # the plain cases that also run under their tools


@dataclass(frozen=True)
class Choices:
    repeats: Mapping[CaseKey, int] = field(default_factory=dict)  # of the cases that have more than at first
    points: Mapping[int, tuple[Point, ...]] = field(default_factory=dict)  # of each search, by its rules
    matches: tuple[Match, ...] = ()


NOTHING_YET = Choices()
