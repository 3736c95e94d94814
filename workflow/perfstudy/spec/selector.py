"""Selectors choose cases by the values of their variables."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any


def selects(selector: Mapping[Any, Sequence[str]], attributes: Mapping[str, str]) -> bool:
    """Return whether each attribute that the selector names matches one of its values."""
    return all(
        name in attributes and any(_fits(attributes[name], wanted) for wanted in values)
        for name, values in selector.items()
    )


def _fits(value: str, wanted: str) -> bool:
    if wanted.lower() in ("true", "false"):
        return value.lower() == wanted.lower()
    return value == wanted or fnmatchcase(value, wanted)


def described(selector: Mapping[Any, Sequence[str]]) -> str:
    return " ".join(f"{name}={','.join(values)}" for name, values in selector.items())
