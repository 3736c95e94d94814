"""Each ranking as a table, with a strip that shows every repeat of a case."""

import math
from collections.abc import Callable, Sequence

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.baselines import BaselinePair
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.duels import Duel
from perfstudy.analysis.findings.trust import noisy
from perfstudy.analysis.ranking import Ranking
from perfstudy.results.grouping import grouped

_MOST_RANKINGS = 24
_MOST_RANKED, _MOST_WRONG, _MOST_DOTS = 20, 5, 100


def standings_of(analysis: Analysis, rankings: Sequence[Ranking]) -> list[dict[str, object]]:
    """Rankings that differ only in their machine share an axis, so that their bars can be compared."""

    def problem(ranking: Ranking) -> object:
        first, shared = ranking.first, (pair for pair in ranking.shared.items() if pair[0] != "machine")
        return first.application, first.merit, first.unit, *shared

    shown = rankings[:_MOST_RANKINGS]
    values = {
        key: [
            0,
            *(
                value
                for ranking in own
                for _, case in _rows(ranking)
                for value in (*case.result.values, *case.targets)
            ),
        ]
        for key, own in grouped(shown, problem).items()
    }
    return [_standing(analysis, ranking, values[problem(ranking)]) for ranking in shown]


def noisy_cases(analysis: Analysis) -> list[CaseResult]:
    return sorted(
        (case for case in analysis.cases if case.correct and noisy(case)),
        key=lambda case: -case.result.scatter,
    )


def log_scale(duels: Sequence[Duel]) -> tuple[float, Callable[[float], float]]:
    """Return the largest ratio on an axis that has 1 in its middle, and a ratio's position on it."""
    reach = _round_up(max(1.1, *(duel.size for duel in duels)))
    return reach, lambda ratio: min(1, max(0, 0.5 + math.log(max(ratio, 1e-300)) / math.log(reach) / 2))


def _rows(ranking: Ranking) -> list[tuple[int, CaseResult]]:
    """Number the cases that are shown. One that is not ranked has 0."""
    ranks = list(enumerate(ranking.ranked, 1))
    if len(ranks) > 1.5 * _MOST_RANKED:
        first_behind = max(_MOST_RANKED, len(ranking.leaders) + 1)  # a finding names it
        ranks = [
            (n, case)
            for n, case in ranks
            if n < _MOST_RANKED or n in (first_behind, len(ranking.leaders), len(ranks))
        ]
    return ranks + [(0, case) for case in ranking.wrong[:_MOST_WRONG]]


def _standing(analysis: Analysis, ranking: Ranking, values: list[float]) -> dict[str, object]:
    ranks, pairs = (
        _rows(ranking),
        analysis.baselines if ranking.first.is_primary else analysis.other_baselines,
    )
    low, high = -_round_up(-min(values)), _round_up(max(values)) or 1
    return {
        "ranking": ranking,
        "entries": [_entry(ranking, case, rank, pairs.get(case)) for rank, case in ranks],
        "baselines": [
            *dict.fromkeys(_baseline_name(ranking, pairs[case]) for _, case in ranks if case in pairs)
        ],
        "left_out": len(ranking.ranked) + len(ranking.wrong) - len(ranks),
        "axis": (low, high),
        "at": lambda value: min(1, max(0, (value - low) / (high - low))),  # a value's position on a strip
    }


def _baseline_name(ranking: Ranking, pair: BaselinePair) -> str:
    own = pair.baseline.label_values
    return pair.baseline.label_without(
        [name for name, value in ranking.shared.items() if own.get(name) == value]
    )


def _entry(ranking: Ranking, case: CaseResult, rank: int, pair: BaselinePair | None) -> dict[str, object]:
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
        "unreliable" if case.correct else "wrong": not rank,
    }
    return {
        "case": case,
        "label": ranking.name_of(case),
        "rank": rank,
        "sample": case.result,
        "dots": case.result.values[:: math.ceil(case.result.n / _MOST_DOTS)],
        "tags": [tag for tag, applies in tags.items() if applies],
        "speedup": rank and pair and pair.speedup(),
        "baseline": pair and _baseline_name(ranking, pair),
        "behind": rank > 1 and ranking.first.gain_over(case),
        "references": case.targets,
    }


def _round_up(value: float) -> float:
    """Return a round number above the value, for the end of an axis."""
    if not 1e-300 < value < 1e300:
        return max(0, value)
    power = math.pow(10, math.floor(math.log10(value)))
    return next(n * power for n in (1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12) if n * power > value * 1.02)
