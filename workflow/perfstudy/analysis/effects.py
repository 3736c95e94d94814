"""Which variables matter to a ranking, by an additive model of the logarithm of its figure of merit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfstudy.analysis.case_results import CaseResult, label_names
from perfstudy.analysis.ranking import Ranking
from perfstudy.analysis.statistics import jointly
from perfstudy.formatting import as_numbers
from perfstudy.grouping import determined_by

_MOST_LEVELS = 12  # a numeric variable with more is taken in that many stretches
_MOST_COLUMNS = 300  # of the model, for all variables together


@dataclass(frozen=True)
class Effect:
    names: tuple[str, ...]  # a variable, with those that only change along with it
    share: float  # of the variation, beyond what the other variables and chance explain
    factor: float  # between its worst and its best value, all else equal

    @property
    def is_notable(self) -> bool:
        return self.share >= 0.05


def effects_in(ranking: Ranking) -> list[Effect]:
    """Return nothing unless several variables vary, and the cases differ by more than noise."""
    ranked, cases = ranking.ranked, [each.case for each in ranking.ranked]
    if not ranked or ranking.is_mixed or min(each.result.median for each in ranked) <= 0:
        return []
    names = [name for name in label_names(cases) if all(name in case.values for case in cases)]
    last = max(ranked, key=lambda each: each.cost)
    is_spread = last.case.rules.search or ranking.first.beats(last, jointly(len(cases) ** 2 // 2))
    levels = _joined({name: _levels(name, cases) for name in names})
    if len(levels) < 2 or not is_spread:
        return []
    columns = {group: pd.get_dummies(pd.Series(own), dtype=float) for group, own in levels.items()}
    costs = np.log([each.result.median for each in ranked]) * ranking.metric.sign
    total = costs.var() * len(costs)
    if not total or sum(table.shape[1] for table in columns.values()) > _MOST_COLUMNS:
        return []

    def fitted(without: tuple[str, ...] = ()) -> tuple[np.ndarray, float, int]:
        kept = [own for group, own in columns.items() if group != without]
        design = np.hstack([np.ones((len(cases), 1)), *kept])
        weights, _, rank, _ = np.linalg.lstsq(design, costs)
        return weights[1:], float(np.sum((costs - design @ weights) ** 2)), int(rank)

    weights, left, rank = fitted()
    effects, chance = [], left / max(1, len(cases) - rank)
    ends = np.cumsum([table.shape[1] for table in columns.values()])
    for group, own in zip(columns, np.split(weights, ends[:-1]), strict=True):
        _, worse, lower_rank = fitted(without=group)
        if rank == len(cases) or rank - lower_rank < len(own) - 1:
            return []  # others hide its effect, which may be the largest
        share = max(0, (worse - left - (rank - lower_rank) * chance) / total)
        effects.append(Effect(group, share, float(np.exp(np.ptp(own)))))
    return sorted(effects, key=lambda effect: -effect.share)


def _joined(levels: Mapping[str, list[str]]) -> dict[tuple[str, ...], list[str]]:
    """Join each variable to one whose value tells its own, as a row's flags tell its compiler."""
    cases = [dict(zip(levels, own, strict=True)) for own in zip(*levels.values(), strict=True)]
    groups: dict[str, list[str]] = {}
    for name in sorted(levels, key=lambda name: -len(set(levels[name]))):
        telling = (first for first in groups if determined_by(name, [first], cases))
        groups.setdefault(next(telling, name), []).append(name)
    return {tuple(names): levels[first] for first, names in groups.items()}


def _levels(name: str, cases: Sequence[CaseResult]) -> list[str]:
    values = [case.values[name] for case in cases]
    numbers, most = as_numbers(values), max(2, min(_MOST_LEVELS, len(cases) // 2))
    if not numbers or len(numbers) <= most:
        return values
    stretches = np.array_split(sorted(numbers, key=numbers.__getitem__), most)
    level = {value: " to ".join(dict.fromkeys([each[0], each[-1]])) for each in stretches for value in each}
    return [level[value] for value in values]
