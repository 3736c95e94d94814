"""Finds the texts of a metric's numbers in a run's output: by a pattern, a key or a column."""

import csv
import glob
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex

from perfstudy import csv_rows
from perfstudy.formatting import in_natural_order
from perfstudy.results.documents import documents_in
from perfstudy.results.logs import COLOUR, Log
from perfstudy.spec.judging import Metric
from perfstudy.spec.shell import expanded

_LAST_KEY = re.compile(r'(\w+|"[^"]*")(\[-?\d+\])*$')


class Found(NamedTuple):
    value: str | float
    place: str | None  # in a series
    unit: str | None  # if the output gives it
    is_mid_word: bool = False  # whether letters follow it in the output, as the s of "2 ms" may


def file_pattern(file: str, attributes: Mapping[str, str]) -> str:
    """Return a `file` as a glob. A variable's value in it stays text."""
    return expanded(file, {name: glob.escape(value) for name, value in attributes.items()})


def files_of(file: str, attributes: Mapping[str, str], work: Path) -> list[Path]:
    """Return the files that a `file` names, out2 before out10. If there is none, return the name itself."""
    literal = work / expanded(file, attributes)
    if literal.exists():
        return [literal]
    names = glob.glob(file_pattern(file, attributes), root_dir=work, recursive=True)  # noqa: PTH207 - it may be absolute
    names.sort(key=in_natural_order)
    return [work / name for name in names if (work / name).is_file()] or [literal]


def found_in(source: Log, metric: Metric) -> Iterator[Found]:
    """Raise ValueError with the cause if the source is not of the metric's format."""
    if metric.pattern is not None:
        return _by_pattern(source, metric)
    if metric.column is not None:
        return _in_column(source, metric)
    return (found for document in documents_in(source) for found in _at_key(document, metric))


def _by_pattern(source: Log, metric: Metric) -> Iterator[Found]:
    """A group inside a repeat captures many times in one match, and each of them counts."""
    value_group, by, unit_from = metric.value_group, str(metric.by or ""), str(metric.unit_from or "")
    for match in source.matches(metric.pattern or ""):
        values, ends = match.captures(value_group) or [""], match.ends(value_group) or [0]
        places, units = _for_each(match, by, len(values)), _for_each(match, unit_from, len(values))
        for index, end in enumerate(ends):
            yield Found(values[index], places[index], units[index], match.string[end : end + 1].isalpha())


def _for_each(match: regex.Match[str], group: str, values: int) -> Sequence[str | None]:
    if not group:
        return [None] * values
    captures = match.captures(group) or [""]
    if len(captures) not in (1, values):
        raise ValueError(f"one match repeats {group} {len(captures)} times, and its value {values} times")
    return captures * values if len(captures) == 1 else captures


def _in_column(source: Log, metric: Metric) -> Iterator[Found]:
    column = metric.column or ""
    try:
        with source.open() as lines:
            for row in csv_rows.rows_in(lines, column, narrow=True):
                place, unit = (
                    COLOUR.sub("", row.text(name)) if name else name for name in (metric.by, metric.unit_from)
                )
                yield Found(COLOUR.sub("", row.text(column)), place, unit)
    except csv.Error as error:
        raise ValueError(f"{source.path.name} is cut short, or is not CSV ({error})") from None


def _at_key(document: Any, metric: Metric) -> Iterator[Found]:
    import jmespath

    key, by = metric.key or "", metric.by
    if (values := jmespath.search(key, document)) is None:
        return
    places: list[Any] = []
    if by and isinstance(values, dict):
        places, values = list(values), list(values.values())
    elif not isinstance(values, list):
        values = [values]
    if by and not places:
        found = _nearest(document, key, by)
        if found is None:
            found = list(range(len(values))) if by == "index" else []
        places = found if isinstance(found, list) else [found]
        if len(places) != len(values):
            raise ValueError(f"{key} has {len(values)} values, and {by} has {len(places)} places for them")
    units = _units(document, metric, len(values))
    for index, value in enumerate(values):
        yield Found(_scalar(value), str(places[index]) if by else None, str(units[index]) if units else None)


def _units(document: Any, metric: Metric, count: int) -> list[Any]:
    if not metric.unit_from:
        return []
    found = _nearest(document, metric.key or "", metric.unit_from)
    if not isinstance(found, list):
        found = [] if found is None else [found] * count
    if len(found) != count:
        raise ValueError(f"{metric.key} has {count} values, and {metric.unit_from} has {len(found)} units")
    return found


def _nearest(document: Any, key: str, name: str) -> Any:
    """Look for a name beside the values of a key, then a level higher each time, and last at the top."""
    import jmespath

    paths = []
    while last := _LAST_KEY.search(key):
        paths.append(key[: last.start()] + json.dumps(name))
        key = key[: last.start()].removesuffix(".")
    for path in (*paths, name):
        if (found := jmespath.search(path, document)) not in (None, []):
            return found
    return None


def _scalar(value: Any) -> str | float:
    if isinstance(value, dict | list) or value is None:
        raise ValueError(
            f"the key leads to {'null' if value is None else 'a list or mapping'}, not to a number"
        )
    if isinstance(value, str):  # YAML has its own words for these
        return re.sub(r"(?i)^([-+]?)\.(?=nan|inf)", r"\1", value)
    return float(min(max(value, -1e308), 1e308) if isinstance(value, int) else value)
