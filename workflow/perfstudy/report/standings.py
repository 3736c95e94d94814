"""Each ranking as a table, with a strip that shows every repeat of a case."""

import math

from perfstudy.analysis.cases import CaseResult
from perfstudy.analysis.findings.trust import noisy
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.study import Analysis

_MOST_RANKINGS = 24
_MOST_RANKED, _MOST_WRONG, _MOST_DOTS = 20, 5, 100


def standings_of(analysis: Analysis) -> list[dict[str, object]]:
    return [_standing(analysis, ranking) for ranking in analysis.rankings[:_MOST_RANKINGS]]


def _standing(analysis: Analysis, ranking: Ranking) -> dict[str, object]:
    ranks = list(enumerate(ranking.ranked, 1))
    if len(ranks) > 1.5 * _MOST_RANKED:
        ranks = [*ranks[: _MOST_RANKED - 1], ranks[-1]]
    ranks += [(0, case) for case in ranking.wrong[:_MOST_WRONG]]
    values = [0, *(value for _, case in ranks for value in (*case.result.values, *case.targets))]
    low, high = -_round_up(-min(values)), _round_up(max(values)) or 1
    return {
        "ranking": ranking,
        "entries": [_entry(analysis, ranking, case, rank) for rank, case in ranks],
        "left_out": len(ranking.ranked) + len(ranking.wrong) - len(ranks),
        "axis": (low, high),
        "at": lambda value: min(1, max(0, (value - low) / (high - low))),  # a value's position on a strip
    }


def _entry(analysis: Analysis, ranking: Ranking, case: CaseResult, rank: int) -> dict[str, object]:
    """Make one row. A wrong case has rank 0."""
    pair = analysis.baselines.get(case)
    leads = (
        len(ranking.ranked) > 1
        and case in ranking.leaders
        and ranking.enough_repeats
        and not ranking.is_mixed
    )
    tags = {
        "best" if len(ranking.leaders) == 1 else "tied": leads,
        "baseline": pair and pair.baseline is case,
        "noisy": rank and noisy(case),
        "wrong": not rank,
    }
    return {
        "label": case.label_without(ranking.shared),
        "rank": rank,
        "sample": case.result,
        "dots": case.result.values[:: math.ceil(case.result.n / _MOST_DOTS)],
        "tags": [tag for tag, applies in tags.items() if applies],
        "speedup": pair and pair.speedup(),
        "behind": rank > 1 and ranking.first.gain_over(case),
        "references": case.targets,
    }


def _round_up(value: float) -> float:
    """Return a round number above the value, for the end of an axis."""
    if not 1e-300 < value < 1e300:
        return max(0, value)
    power = math.pow(10, math.floor(math.log10(value)))
    return next(n * power for n in (1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12) if n * power > value * 1.02)
