"""Small maps of ranks on cores, one for each distinct placement."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.grouping import grouped
from perfstudy.store.placement import Rank

_MOST_MAPS, _ALL_ROWS = 250, 4000


@dataclass(frozen=True)
class CoreMap:
    cases: Sequence[CaseResult]  # whose ranks landed alike, on the same hosts
    rows: Sequence[Rank]
    cores: Sequence[int]  # all that any case of its machine used

    @property
    def threads(self) -> int:
        return self.cases[0].key.count("threads")

    @property
    def other_rows(self) -> Sequence[Rank]:
        return self.cases[0].placement[len(self.rows) :]

    @property
    def unrecorded(self) -> int:
        """A record holds only the first ranks of a very large run."""
        return max(0, self.cases[0].key.count("ranks") - len(self.cases[0].placement))

    def stretches(self, cores: Collection[int]) -> list[tuple[int, int]]:
        """Return the first column and the length of each run of these cores."""
        runs = groupby(range(len(self.cores)), lambda column: self.cores[column] in cores)
        columns = ([*own] for is_used, own in runs if is_used)
        return [(own[0], len(own)) for own in columns]


def maps_of(analysis: Analysis) -> tuple[list[CoreMap], int]:
    """Return the maps, and the number of cases that are in none for want of room."""
    placed = [case for case in analysis.cases if case.placement]
    cores = {
        machine: sorted({core for case in own for rank in case.placement for core in rank.cores})
        for machine, own in grouped(placed, lambda case: case.machine).items()
    }
    alike = grouped(placed, lambda c: (c.machine, c.values["ranks"], c.values["threads"], c.placement))
    chosen = list(alike.values())[:_MOST_MAPS]
    lengths = [len(cases[0].placement) for cases in chosen]
    most = max(lengths, default=0)
    while sum(min(most, length) for length in lengths) > _ALL_ROWS:
        most -= 1
    maps = [CoreMap(cases, cases[0].placement[:most], cores[cases[0].machine]) for cases in chosen]
    return maps, len(placed) - sum(map(len, chosen))
