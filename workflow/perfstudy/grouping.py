"""Groups cases, and finds the variables that tell them apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def varying(cases: Iterable[Mapping[str, str]]) -> dict[str, list[str]]:
    """Return the names that take several values, each with its values in the study's order."""
    seen = dict.fromkeys(item for case in cases for item in case.items())
    by_name = grouped(seen, lambda item: item[0])
    return {name: [value for _, value in items] for name, items in by_name.items() if len(items) > 1}


def determined_by(name: str, others: Sequence[str], cases: Iterable[Mapping[str, str]]) -> bool:
    """Whether cases that agree in `others` always agree in `name`."""
    seen: dict[object, str | None] = {}
    return all(seen.setdefault(tuple(map(one.get, others)), one.get(name)) == one.get(name) for one in cases)
