"""JSON or YAML in a run's output, which may hold other text before, after and inside it."""

import json
import re
from contextlib import suppress
from typing import Any

import yaml

from perfstudy.results.logs import Log

_START = re.compile(r'(?m)(?P<sure>^(\{\s*"|\[\s*[{\[]))|\{$')
_WORDS = re.compile(r'\s*(?!["{}\],]|\[\s*["{\[])\S+\s+\S.*(?<![,{\[])')  # as no line of JSON can be
_MOST_NOTICES = 2000


def documents_in(source: Log) -> list[Any]:
    """Raise ValueError with the cause if it is neither JSON nor YAML."""
    text, name = source.text(), source.path.name
    if source.path.suffix.lower() not in (".yaml", ".yml") and (documents := json_in(text, name)):
        return documents
    try:
        return list(yaml.load_all(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except (yaml.YAMLError, RecursionError) as error:
        line = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise ValueError(f"{name} is cut short, or is neither JSON nor YAML{line}") from None


def json_in(text: str, name: str) -> list[Any]:
    """Return each JSON value of a file with this name."""
    with suppress(ValueError, RecursionError):
        return [json.loads(text)]
    documents, end = [], 0
    for start in _START.finditer(text):
        if start.start() < end:
            continue
        try:
            document, end = _decoded(text, start.start())
        except (ValueError, RecursionError):
            if not start["sure"]:
                continue
            line = text.count("\n", 0, start.start()) + 1
            raise ValueError(
                f"the JSON from line {line} of {name} is cut short or damaged; "
                "if the program wrote to stderr meanwhile, add 2>stderr.log to `run`"
            ) from None
        documents.append(document)
    return documents


def _decoded(text: str, start: int) -> tuple[Any, int]:
    """Return the value at `start` and its end. A log holds stderr too, so notices inside it are left out."""
    decoder, length = json.JSONDecoder(), len(text)
    for _ in range(_MOST_NOTICES):
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            text = _without_notice(text, error.pos)
        else:
            return document, end + length - len(text)
    raise ValueError


def _without_notice(text: str, error: int) -> str:
    """Cut out a notice that fills its line or follows a whole value. Any other has no clear start."""
    start, end = text.rfind("\n", 0, error) + 1, text.index("\n", error)
    is_indented = text[start].isspace()  # then it may begin with a piece of a number
    if not is_indented and _WORDS.fullmatch(text[start:end].rstrip()):
        return text[:start] + text[end:]
    follows_whole_value = text[start:error].rstrip()[-1:] in "{}[],"
    if follows_whole_value and _WORDS.fullmatch(text[error:end].rstrip()):
        return text[:error] + text[end:]
    raise ValueError
