"""findings.json: the findings for programs. docs/results.md gives its form."""

import json
import math
from collections.abc import Iterable

from perfstudy.analysis.findings import Finding
from perfstudy.report.wording import text_of
from perfstudy.spec.rules import MetricNotes

FILE = "findings.json"
_NAMES = ("tool", "region", "status", "at", "points")  # the facts in words that a program may want


def as_json(findings: Iterable[Finding]) -> str:
    lines = (json.dumps(_entry(finding), allow_nan=False) for finding in findings)
    return "[" + ",".join(f"\n{line}" for line in lines) + "\n]\n"


def _entry(finding: Finding) -> dict[str, object]:
    entry: dict[str, object] = {
        "topic": finding.topic.slug,
        "cases": [case.values for case in finding.cases],
        "cause": finding.cause,
        "text": text_of(finding),
    }
    for name, fact in finding.facts.items():
        if isinstance(fact, MetricNotes):
            entry |= {"metric": fact.name, "unit": fact.unit}
        elif _is_numeric(fact) or (fact and name in _NAMES):
            entry[name] = fact
    return entry


def _is_numeric(fact: object) -> bool:
    if isinstance(fact, list | tuple):
        return bool(fact) and all(map(_is_numeric, fact))
    return isinstance(fact, int | float) and not isinstance(fact, bool) and math.isfinite(fact)
