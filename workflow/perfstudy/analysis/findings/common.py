"""The shortest description that fits some cases and none of the others."""

from collections.abc import Sequence
from itertools import combinations

from perfstudy.formatting import as_numbers, listing, told_apart, value_text
from perfstudy.results.grouping import Identity, varying

_MOST_CONDITIONS = 3
_MOST_VALUES = 3  # a longer list describes nothing


def in_common(chosen: Sequence[Identity], others: Sequence[Identity]) -> str | None:
    """Describe `chosen` like "size ≥ 128 and variant=hip". Return "" without others, None if nothing fits."""
    conditions: dict[str, tuple[set[str], str]] = {}
    for name, everywhere in varying([*chosen, *others]).items():
        if all(name in case for case in chosen):
            values = {case[name] for case in chosen}
            if len(values) < len(everywhere) and (words := _condition(name, values, everywhere)):
                conditions[name] = values, words
    # The conditions that each of the others meets. Few such sets differ, however many cases there are.
    met = {frozenset(n for n in conditions if case.get(n) in conditions[n][0]) for case in others}
    narrowest_first = sorted(conditions, key=lambda name: len(conditions[name][0]))
    for size in range(_MOST_CONDITIONS + 1):
        for names in combinations(narrowest_first, size):
            if not any(conditions_met.issuperset(names) for conditions_met in met):
                return listing(words for name, (_, words) in conditions.items() if name in names)
    return None


def _condition(name: str, values: set[str], everywhere: list[str]) -> str | None:
    if len(values) > 1 and (numbers := as_numbers(everywhere)):
        everywhere = sorted(everywhere, key=numbers.__getitem__)
        indices = [index for index, value in enumerate(everywhere) if value in values]
        least, greatest = everywhere[indices[0]], everywhere[indices[-1]]
        if indices[-1] - indices[0] + 1 == len(indices):
            if greatest == everywhere[-1]:
                return f"{name} ≥ {least}"
            return f"{name} ≤ {greatest}" if least == everywhere[0] else f"{name} from {least} to {greatest}"
    short = told_apart(everywhere)
    if len(values) <= _MOST_VALUES:
        return f"{name}={listing((value_text(short[v]) for v in everywhere if v in values), joiner='or')}"
    if len(left := [value for value in everywhere if value not in values]) == 1:
        return f"{name} ≠ {value_text(short[left[0]])}"
    return None
