"""Where a run's ranks landed, as its record notes it."""

import re
from dataclasses import dataclass
from pathlib import Path

from perfstudy.store.record import Record

_RANK = re.compile(r"(\d{1,9}) (\S+) (\S+) ((?:\d{1,4}-\d{1,4},?)+) (\S+)")


@dataclass(frozen=True)
class Rank:
    number: int
    host: str
    cpus: str  # as Linux lists them
    cores: frozenset[int]  # physical ones, each by the number of its first hardware thread
    gpus: str  # the visible ones, or "" if nothing narrows them


def ranks_of(record: Record) -> tuple[Rank, ...]:
    found = filter(None, map(_RANK.fullmatch, record["placement"].split(";")))
    ranks = (
        Rank(int(m[1]), m[2].partition("@")[0], m[3], _expanded(m[4]), m[5].removeprefix("-")) for m in found
    )
    return tuple(sorted(ranks, key=lambda rank: rank.number))


def answers_in(machine_folder: Path) -> Path:
    """Return the folder in which the runs of a round share what they find, such as the launcher's answers."""
    return machine_folder / "placements"


def forget_answers(machine_folder: Path) -> None:
    for path in answers_in(machine_folder).glob("*"):
        if re.match(r"[0-9a-f]{16}\.", path.name):
            path.unlink(missing_ok=True)


def _expanded(ranges: str) -> frozenset[int]:
    pairs = re.findall(r"(\d+)-(\d+)", ranges)
    return frozenset(core for first, last in pairs for core in range(int(first), int(last) + 1))
