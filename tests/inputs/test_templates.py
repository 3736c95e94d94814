"""Templates keep values as typed, and stay within their limits."""

import json
from pathlib import Path

import pytest

from perfstudy.inputs.templates import Templates
from perfstudy.spec import limits
from perfstudy.spec.errors import NOWHERE, InputError


def filled(text):
    templates = Templates(Path("/decks"), {"deck": text.encode()}.get)
    variables = {"version": "1.10", "n": "007", "w": "no", "off": "false", "on": "True"}
    return templates.deck(Path("/decks/deck"), NOWHERE, variables, {}).portable


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("{{ '{:>6}|{:6}|{:<5}|{:4}|'.format(version, n, n, w) }}", "  1.10|   007|007  |no  |"),
        ("{{ '{}|{:s}|{:*^6}'.format(version, n, version) }}", "1.10|007|*1.10*"),
        (
            "{{ '%6s'|format(version) }}|{{ [version, n, w] }}|{{ n|center(5) }}",
            "  1.10|[1.10, 007, 'no']| 007 ",
        ),
        ("{{ '{:.3f}|{:d}|{:05}'.format(version, n, n) }}|{{ n * 2 }}", "1.100|7|00007|14"),
    ],
)
def test_only_a_number_format_rewrites_a_value(text, result):
    assert filled(text) == result


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("n", '"007"'),
        ("version", "1.10"),
        ("[off, on, 'false', off ~ '', {off: on}]", '[false, true, "false", "false", {"false": true}]'),
        ("[n, version, w, n + 1, 1 / 4, true, none]", '["007", 1.10, "no", 8, 0.25, true, null]'),
        ("{'b': {n: version}, 'a': '<1.10>'}", r'{"a": "\u003c1.10\u003e", "b": {"007": 1.10}}'),
        ("{10: 1, 9: 2}", '{"9": 2, "10": 1}'),
    ],
)
def test_json_is_valid_and_loses_nothing_typed(expression, result):
    text = filled(f"{{{{ {expression} | tojson }}}}")
    assert text == result
    assert json.loads(filled(f"{{{{ {expression} | tojson(indent=2) }}}}")) == json.loads(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{ '0 ' * 10 ** 12 }}", "gives over 1,000 characters"),
        ("{% for i in range(99999) %}{{ i }}{% endfor %}", "gives over 1,000 characters"),
        ("{% set r = range(99999) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}", "takes over"),
        ("{{ n ** (n ** 12) }}", "range"),
        ("{{ '%(x)d' % {} }}", "cannot be filled"),
        ("{% include 'deck' %}", "recursion"),
    ],
)
def test_one_that_cannot_be_filled_is_refused(monkeypatch, text, cause):
    monkeypatch.setattr(limits, "DECK_LENGTH", 1000)
    monkeypatch.setattr(limits, "DECK_SECONDS", 0.2)
    with pytest.raises(InputError, match=cause):
        filled(text)
