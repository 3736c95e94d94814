"""The fewest conditions that fit some cases and none of the others."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from perfstudy.formatting import as_numbers
from perfstudy.grouping import varying

_MOST_CONDITIONS = 3
_MOST_VALUES = 3  # a longer list describes nothing


class Trait(NamedTuple):
    name: str
    relation: Literal["=", "≠", "≥", "≤", "between"]
    values: list[str]


def in_common(chosen: Sequence[Mapping[str, str]], others: Sequence[Mapping[str, str]]) -> list[Trait] | None:
    """Return None if nothing fits."""
    values: dict[str, set[str]] = {}
    conditions: dict[str, Trait] = {}
    for name, everywhere in varying([*chosen, *others]).items():
        if all(name in case for case in chosen):
            own = {case[name] for case in chosen}
            if len(own) < len(everywhere) and (condition := _condition(name, own, everywhere)):
                values[name], conditions[name] = own, condition
    # The conditions that each of the others meets. Few such sets differ, however many cases there are.
    met = {frozenset(name for name in values if case.get(name) in values[name]) for case in others}
    narrowest_first = sorted(values, key=lambda name: len(values[name]))
    for size in range(_MOST_CONDITIONS + 1):
        for names in combinations(narrowest_first, size):
            if not any(conditions_met.issuperset(names) for conditions_met in met):
                return [condition for name, condition in conditions.items() if name in names]
    return None


def _condition(name: str, values: set[str], everywhere: list[str]) -> Trait | None:
    if len(values) > 1 and (numbers := as_numbers(everywhere)):
        everywhere = sorted(everywhere, key=numbers.__getitem__)
        indices = [index for index, value in enumerate(everywhere) if value in values]
        least, greatest = everywhere[indices[0]], everywhere[indices[-1]]
        if indices[-1] - indices[0] + 1 == len(indices):
            if greatest == everywhere[-1]:
                return Trait(name, "≥", [least])
            if least == everywhere[0]:
                return Trait(name, "≤", [greatest])
            return Trait(name, "between", [least, greatest])
    if len(values) <= _MOST_VALUES:
        return Trait(name, "=", [value for value in everywhere if value in values])
    if len(left := [value for value in everywhere if value not in values]) == 1:
        return Trait(name, "≠", left)
    return None
