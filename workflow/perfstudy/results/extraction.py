"""Finds the texts of a metric's numbers in a run's output: by a pattern, a key or a column."""

import csv
import glob
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from perfstudy import csv_rows
from perfstudy.results.logs import COLOUR, Log
from perfstudy.spec import limits
from perfstudy.spec.judging import Metric
from perfstudy.spec.shell import expanded

Found = tuple[str | float, str | None]  # a number or its text, and in a series the text of its place


def file_pattern(metric: Metric, attributes: Mapping[str, str]) -> str:
    """Return `file` as a glob. A variable's value in it stays text."""
    return expanded(metric.file or "", {name: glob.escape(value) for name, value in attributes.items()})


def files_of(metric: Metric, attributes: Mapping[str, str], work: Path) -> list[Path]:
    """Return the files that `file` names, out2 before out10. If there is none, return the name itself."""
    literal = work / expanded(metric.file or "", attributes)
    if literal.exists():
        return [literal]
    names = glob.glob(file_pattern(metric, attributes), root_dir=work, recursive=True)  # noqa: PTH207 - it may be absolute
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    return [work / name for name in names if (work / name).is_file()] or [literal]


def found_in(source: Log, metric: Metric) -> Iterator[Found]:
    """Raise ValueError with the cause if the source is not of the metric's format."""
    if metric.pattern is not None:
        group = metric.value_group
        for match in source.matches(metric.pattern):
            yield match[group] or "", metric.by and (match[str(metric.by)] or "")
    elif metric.column is not None:
        try:
            for row in csv_rows.rows(source.path, metric.column, narrow=True):
                place = metric.by and COLOUR.sub("", row.text(metric.by))
                yield COLOUR.sub("", row.text(metric.column)), place
        except csv.Error as error:
            raise ValueError(f"{source.path.name} is cut short, or is not CSV ({error})") from None
    else:
        for document in _documents(source.path):
            yield from _at_key(document, metric)


def _documents(path: Path) -> list[Any]:
    """Read JSON, several JSON values among other output, or YAML."""
    if path.stat().st_size > limits.STRUCTURED_BYTES:
        raise ValueError(
            f"{path.name} is over the limit of {limits.STRUCTURED_BYTES / 1e6:.0f} MB; use `pattern`"
        )
    text = COLOUR.sub("", path.read_text(encoding="utf-8-sig", errors="replace"))
    with suppress(ValueError, RecursionError):
        return [json.loads(text)]
    if path.suffix.lower() not in (".yaml", ".yml") and (documents := _json_among(text, path.name)):
        return documents
    try:
        return list(yaml.load_all(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except (yaml.YAMLError, RecursionError) as error:
        line = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise ValueError(f"{path.name} is cut short, or is neither JSON nor YAML{line}") from None


def _json_among(text: str, name: str) -> list[Any]:
    documents, end, decoder = [], 0, json.JSONDecoder()
    for start in re.finditer(r'(?m)^(\{\s*"|\[\s*[{\[])', text):
        if start.start() >= end:
            try:
                document, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                line = text.count("\n", 0, start.start()) + 1
                raise ValueError(f"the JSON from line {line} of {name} is cut short or damaged") from None
            documents.append(document)
    return documents


def _at_key(document: Any, metric: Metric) -> Iterator[Found]:
    import jmespath

    key, by = metric.key or "", metric.by
    if (values := jmespath.search(key, document)) is None:
        return
    if by and isinstance(values, dict):
        yield from ((_scalar(value), str(place)) for place, value in values.items())
        return
    values = values if isinstance(values, list) else [values]
    if not by:
        yield from ((_scalar(value), None) for value in values)
        return
    # The places are beside the values, as in `key: runs[].time` with `by: size`, or at a path of their own.
    beside = re.sub(r'(\w+|"[^"]*")$', lambda _: json.dumps(by), key)
    places = jmespath.search(beside, document) if beside != key else None
    if places in (None, []):
        places = jmespath.search(by, document)
    if places is None and by == "index":
        places = list(range(len(values)))
    if not isinstance(places, list):
        places = [] if places is None else [places]
    if len(places) != len(values):
        raise ValueError(f"{key} has {len(values)} values, and {by} has {len(places)} places for them")
    yield from ((_scalar(value), str(place)) for value, place in zip(values, places, strict=True))


def _scalar(value: Any) -> str | float:
    if isinstance(value, dict | list) or value is None:
        raise ValueError(
            f"the key leads to {'null' if value is None else 'a list or mapping'}, not to a number"
        )
    if isinstance(value, str):  # YAML has its own words for these
        return re.sub(r"(?i)^([-+]?)\.(?=nan|inf)", r"\1", value)
    return float(min(max(value, -1e308), 1e308) if isinstance(value, int) else value)
