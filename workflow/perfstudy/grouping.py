"""Groups cases, and finds the variables that tell them apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def gathered(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    """Group the second of each pair by the first."""
    groups = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return dict(groups)


def summed(pairs: Iterable[tuple[K, float]]) -> dict[K, float]:
    totals = defaultdict[K, float](float)
    for key, number in pairs:
        totals[key] += number
    return dict(totals)


def in_turns(lists: Iterable[Iterable[T]]) -> list[T]:
    """Take the first of each list, then the second of each, and so on."""
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]


def varying(cases: Iterable[Mapping[str, str]]) -> dict[str, list[str]]:
    """Return the names that take several values, each with its values in the study's order."""
    seen = dict.fromkeys(item for case in cases for item in case.items())
    return {name: values for name, values in gathered(seen).items() if len(values) > 1}


def determined_by(name: str, others: Sequence[str], cases: Iterable[Mapping[str, str]]) -> bool:
    """Whether cases that agree in `others` always agree in `name`."""
    seen: dict[object, str | None] = {}
    return all(seen.setdefault(tuple(map(one.get, others)), one.get(name)) == one.get(name) for one in cases)
