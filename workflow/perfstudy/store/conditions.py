"""Conditions are what surrounds a step, as its record notes them. docs/results.md lists them."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache

from perfstudy.formatting import listing, shortened
from perfstudy.store import variables
from perfstudy.store.record import Record
from perfstudy.store.variables import REPLACED

Conditions = Mapping[str, str]  # by a record's key, which is a kind or KIND.NAME
Differences = dict[str, tuple[str, str]]

NODE = {
    "cpu": "CPU",
    "gpu": "GPU",
    "gpu_driver": "GPU driver",
    "kernel": "kernel",
    "governor": "CPU governor",
    "concurrent": "`concurrent`",
}
SOFTWARE = {
    "mpi": "MPI",
    "modules": "modules",
    "conda": "conda packages",
    "program": "program",
    "container": "image",
}
FILE = "file"  # of the user's, that the step has read and that no hash holds
LARGE_FILE = 16_000_000  # bytes, above which such a file goes by its size and time
_NOUNS = {**NODE, FILE: "file", "compiler": "compiler", **SOFTWARE, "env": "variable"}
_SETS = ("modules", "conda")  # of names between colons


@cache
def kind_of(key: str) -> str:
    return key.partition(".")[0]


def is_known(key: str) -> bool:
    return kind_of(key) in _NOUNS


def of(record: Record) -> Conditions:
    """Return the conditions that a record knows. An empty value is known only for modules and variables."""
    is_of_a_run = "wall_time" in record.notes or "env" in record.notes
    return ({"concurrent": "false"} if is_of_a_run else {}) | {
        key: value
        for key, value in record.notes.items()
        if (kind := kind_of(key)) in _NOUNS and (value or kind in ("modules", "env"))
    }


def public(key: str, value: str) -> str:
    """Return a condition as it may be shown."""
    return variables.public(key.removeprefix("env."), value) if key.startswith("env.") else value


def only(conditions: Conditions, kinds: Collection[str]) -> Conditions:
    return {key: value for key, value in conditions.items() if kind_of(key) in kinds}


def differences(old: Conditions, new: Conditions) -> Differences:
    """Compare what both sides know. A side that noted its variables knows that the others were unset."""
    if old == new:
        return {}
    found = {}
    for key in sorted({*old, *new}):
        unset = "unset" if "env" in old and "env" in new and kind_of(key) == "env" else REPLACED
        pair = old.get(key, unset), new.get(key, unset)
        if REPLACED not in pair and key in _SETS:
            first, second = ({*value.split(":")} - {""} for value in pair)
            pair = listing(sorted(first - second)) or "none", listing(sorted(second - first)) or "none"
        if pair[0] != pair[1] and variables.can_be_compared(*pair):
            found[key] = pair
    return found


def noun(key: str) -> str:
    kind, _, name = key.partition(".")
    return f"{_NOUNS[kind]} {name}".rstrip()


def described(changes: Iterable[tuple[str, tuple[str, str]]], form: str = "{} against {}") -> str:
    """Format differences like "kernel (6.1 against 6.8)"."""
    return listing(f"{noun(key)} ({form.format(*map(_quoted, pair))})" for key, pair in changes)


def _quoted(value: str) -> str:
    return shortened(value, 100) or "empty"
