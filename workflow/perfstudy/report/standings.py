"""Each ranking as a table, with a strip that shows every repeat of a case."""

import math
from dataclasses import dataclass

from perfstudy.analysis.cases import CaseResult
from perfstudy.analysis.findings.references import surplus
from perfstudy.analysis.findings.trust import noisy
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.references import ReferenceCheck
from perfstudy.analysis.statistics import Ratio, Sample
from perfstudy.analysis.study import Analysis

_MOST_CONTESTS = 24
_MOST_RANKED, _MOST_WRONG, _MOST_DOTS = 20, 5, 100


@dataclass(frozen=True)
class Entry:
    case: CaseResult
    label: str
    rank: int | None  # None for a wrong case
    sample: Sample
    tags: list[str]
    speedup: Ratio | None  # over its baseline
    behind: float | None  # how many times better the best is
    references: list[float]

    @property
    def dots(self) -> tuple[float, ...]:
        return self.sample.values[:: math.ceil(self.sample.n / _MOST_DOTS)]


@dataclass(frozen=True)
class Standing:
    ranking: Ranking
    entries: list[Entry]
    left_out: int
    axis: tuple[float, float]

    def at(self, value: float) -> float:
        """Where a value lies on the strips, from 0 to 1."""
        low, high = self.axis
        return min(1, max(0, (value - low) / (high - low)))


def standings_of(analysis: Analysis) -> list[Standing]:
    return [_standing(analysis, ranking) for ranking in analysis.rankings[:_MOST_CONTESTS]]


def references_of(analysis: Analysis) -> list[tuple[CaseResult, ReferenceCheck, float | None]]:
    """Each with its margin, the missed ones first."""
    held = [
        (case, entry, surplus(entry)) for case, entries in analysis.references.items() for entry in entries
    ]
    return sorted(held, key=lambda row: row[1].met)


def _standing(analysis: Analysis, ranking: Ranking) -> Standing:
    ranks = list(enumerate(ranking.ranked, 1))
    if len(ranks) > 1.5 * _MOST_RANKED:
        ranks = [*ranks[: _MOST_RANKED - 1], ranks[-1]]
    entries = [_entry(analysis, ranking, case, rank) for rank, case in ranks]
    entries += [_entry(analysis, ranking, case, None) for case in ranking.wrong[:_MOST_WRONG]]
    values = [0, *(value for entry in entries for value in (*entry.sample.values, *entry.references))]
    axis = (-_round_up(-min(values)), _round_up(max(values)) or 1)
    return Standing(ranking, entries, len(ranking.ranked) + len(ranking.wrong) - len(entries), axis)


def _entry(analysis: Analysis, ranking: Ranking, case: CaseResult, rank: int | None) -> Entry:
    sample = case.result if rank else case.wrong_result
    assert sample is not None
    sibling = analysis.siblings.get(case)
    leads = bool(rank and len(ranking.ranked) > 1 and case in ranking.leaders and ranking.testable)
    tags = {
        "best" if len(ranking.leaders) == 1 else "tied": leads,
        "baseline": sibling and sibling.baseline is case,
        "noisy": rank and noisy(case),
        "wrong": not rank,
    }
    behind = ranking.ranked[0].gain_over(case) if rank and rank > 1 else None
    return Entry(
        case,
        case.label_without(ranking.shared),
        rank,
        sample,
        [tag for tag, applies in tags.items() if applies],
        sibling.speedup() if sibling else None,
        behind.value if behind else None,
        [held.reference.value for held in analysis.references.get(case, ()) if held.metric == case.merit],
    )


def _round_up(value: float) -> float:
    """To a figure that looks well at the end of an axis."""
    if not 1e-300 < value < 1e300:
        return max(0, value)
    power = math.pow(10, math.floor(math.log10(value)))
    return next(
        step * power for step in (1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12) if step * power > value * 1.02
    )
