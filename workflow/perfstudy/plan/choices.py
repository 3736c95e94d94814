"""What a strategy has asked for so far. A plan holds exactly that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from perfstudy.spec.names import PLAIN

Key = frozenset[tuple[str, str]]  # a case's application, tool and variables
Point = tuple[int, ...]  # an index into `cases`, and one into the values of each swept variable

# The variables that tell the runs of a match apart.
REVISION, MATCH = "perfstudy_revision", "perfstudy_match"
NOW = "now"  # the revision that is the working tree


@dataclass(frozen=True)
class Match:
    """Revisions of the source that are measured in turns."""

    name: str  # in the hash of its runs, so that it shares no timing with another
    revisions: tuple[str, ...]  # commits, or NOW
    usual_turns: int
    turns: Mapping[Key, int] = field(default_factory=dict)  # of the cases that differ from the usual
    profiled: frozenset[Key] = frozenset()  # the plain cases that also run under their tools


@dataclass(frozen=True)
class Choices:
    repeats: Mapping[Key, int] = field(default_factory=dict)  # of the cases that have more than at first
    points: Mapping[int, tuple[Point, ...]] = field(default_factory=dict)  # of each search, by its rules
    matches: tuple[Match, ...] = ()


NOTHING_YET = Choices()


def plain_key(application: str, variables: Mapping[str, str]) -> Key:
    """Return the key of a case's plain runs, whichever match they are of."""
    own = {name: value for name, value in variables.items() if name not in (REVISION, MATCH)}
    return frozenset({"application": application, "tool": PLAIN, **own}.items())
