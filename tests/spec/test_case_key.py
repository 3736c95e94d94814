"""What makes two cases the same."""

from dataclasses import replace

import pytest

from perfstudy.spec.case_key import CaseKey

KEY = CaseKey("here", "app", {"size": "1", "ranks": "2"})


def test_the_order_of_variables_does_not_count():
    assert {KEY: "found"}[CaseKey("here", "app", {"ranks": "2", "size": "1"})] == "found"


@pytest.mark.parametrize(
    "change",
    [
        {"machine": "there"},
        {"application": "other"},
        {"variables": {"size": "1"}},
        {"tool": "perf"},
        {"revision": "abc"},
        {"match": "first"},
    ],
)
def test_each_part_tells_cases_apart(change):
    assert replace(KEY, **change) != KEY


def test_a_variable_named_revision_is_not_the_sources():
    own = replace(KEY, variables={"revision": "1"}, revision="abc")
    assert own != replace(own, variables={"revision": "2"})


def test_a_profiled_case_of_a_match_leads_back_to_the_studys_own():
    key = replace(KEY, tool="perf", tool_variables={"event": "cycles"}, revision="abc", match="first")
    assert key.plain.unmatched == KEY
