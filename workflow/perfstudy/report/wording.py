"""Puts findings into words. The sentences are in templates/*.txt."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from jinja2 import Template
from jinja2.nativetypes import NativeCodeGenerator

from perfstudy import formatting
from perfstudy.analysis.findings import Finding, Topic
from perfstudy.analysis.statistics import FEWEST, MOST_ADVISED
from perfstudy.formatting import Phrase, code, joined, key_of, marked, pieces_of, printable, with_key
from perfstudy.grouping import grouped
from perfstudy.report.change_table import verdict_word
from perfstudy.results.numbers import at_text, point_name
from perfstudy.store import conditions
from perfstudy.templating import templates_beside

_MOST_LINES = {"bad": 8}  # of one topic, by its tone
_USUAL_LINES, _MOST_BRIEFS = 4, 3
_OF_A_DIAGNOSIS = (Topic.CAUSE, Topic.NO_CAUSE, Topic.BUILD, Topic.LEFT_OUT)  # which are never folded
_FILES = dict.fromkeys(_OF_A_DIAGNOSIS, "causes.txt")
_FILES |= dict.fromkeys([Topic.PREDICTION, Topic.NO_PREDICTION], "predictions.txt")

FORMATS: dict[str, Any] = {
    name: getattr(formatting, name)
    for name in (
        *("assignments", "code", "counted", "listing", "margin", "number", "percent", "quantity"),
        *("shortened", "measure", "size", "times"),
    )
}
FORMATS["load"] = "{:.1f}".format
FORMATS["span"] = lambda values, form="number", *more: formatting.span(
    values, lambda v: FORMATS[form](v, *more)
)


def text_of(finding: Finding, brief: bool = False) -> Phrase:
    """A `brief` text stands for the finding where there are many like it."""
    context = {"kind": finding.kind or finding.topic.slug, "cases": finding.cases, "brief": brief}
    context |= {
        "labels": finding.labels,
        "function_name": lambda name: code(finding.labels.function(name)),
        "at_text": partial(at_text, labels=finding.labels),
        "point_name": partial(point_name, labels=finding.labels),
    }
    sentences = _sentences(_FILES.get(finding.topic, "findings.txt"))
    return _on_one_line(Phrase(*sentences.generate(**context, **finding.facts)))


def lines_of(findings: Sequence[Finding]) -> Iterator[tuple[Topic, Phrase]]:
    """Yield the lines of a report. A topic with many findings folds the lighter ones into one line."""
    for topic, own in grouped(findings, lambda finding: finding.topic).items():
        most = len(own) if topic in _OF_A_DIAGNOSIS else _MOST_LINES.get(topic.tone, _USUAL_LINES)
        whole, folded = (own, []) if len(own) <= most else (own[: most - 1], own[most - 1 :])
        yield from ((topic, text_of(finding)) for finding in whole)
        if folded:
            yield topic, Phrase(f"{len(folded):,} more like this: ", joined("; ", _briefs(folded)), ".")


def _briefs(findings: Sequence[Finding]) -> list[str]:
    if findings[0].topic.tone == "bad":  # bad news is never left out, however much there is
        return [text_of(finding, brief=True) for finding in findings]
    briefs: list[str] = [text_of(finding, brief=True) for finding in findings[:_MOST_BRIEFS]]
    if rest := findings[_MOST_BRIEFS:]:
        briefs.append(f"and {len(rest):,} more in findings.json")
    return briefs


@cache
def _sentences(file: str) -> Template:
    templates = templates_beside(__file__)
    # Values reach the output as they are, and not as strings, so that a phrase keeps its marks.
    templates.code_generator_class = NativeCodeGenerator
    templates.concat = lambda parts: Phrase(*parts)  # type: ignore[method-assign]
    templates.trim_blocks = templates.lstrip_blocks = False
    templates.filters |= FORMATS | {
        "whole": "{:,}".format,
        "marked": marked,
        "each": lambda items, macro, *first: [macro(*first, item) for item in items],
        "differences": lambda found, *form: conditions.described(found.items(), *form),
    }
    templates.globals |= {"assignment": formatting.assignment, "verdict_word": verdict_word}
    templates.globals |= {"FEWEST": FEWEST, "MOST_ADVISED": MOST_ADVISED}
    return templates.get_template(file)


def _on_one_line(text: Phrase) -> Phrase:
    """Make each run of white space one space, also across pieces, and leave none at the ends."""
    pieces, is_space_due = list[str](), False
    for piece, mark in pieces_of(text):
        spaced = re.sub(r"\s+", " ", printable(piece))
        if words := spaced.strip():
            if pieces and (is_space_due or spaced.startswith(" ")):
                pieces.append(" ")
            pieces.append(marked(words, mark))
        if spaced:
            is_space_due = spaced.endswith(" ")
    return with_key(Phrase(*pieces), key_of(text))
