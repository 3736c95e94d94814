"""Bad input to the commands and keys that go on by themselves."""

import pytest

from support import history
from support.history import APPLICATION


@pytest.mark.parametrize(
    ("keys", "arguments", "words"),
    [
        ({"repeats": {"until": "soon"}}, ["plan"], "is no goal"),
        ({"repeats": {"min": 9, "max": 5, "until": "2%"}}, ["plan"], "min is above max"),
        ({"repeats": {"max": 5}}, ["plan"], 'lacks "until"'),
        ({"repeats": {"max": 10**6, "until": "2%"}}, ["plan"], "100,000 runs"),
        ({"search": {"budget": 0}}, ["plan"], "search.budget cannot be"),
        (
            {"search": {}, "sweep": {name: {"from": 1, "to": 300} for name in ("ranks", "gpus", "nodes")}},
            ["plan"],
            "10,000,000 combinations",
        ),
        ({"sweep": {"rev": {"commits": "main..main"}}}, ["plan"], "no commit after main"),
        ({"sweep": {"rev": {"commits": "main", "last": "x"}}}, ["plan"], "names no commits"),
        ({}, ["gate", "--against", "mian"], 'has no commit "mian"'),
        (
            {"application": {"name": "app", "run": "true"}},
            ["gate", "--against", "main"],
            "has no commits to compare",
        ),
        ({}, ["bisect", "--good", "main", "--metric", "tmie"], 'Did you mean "time"?'),
        ({}, ["history"], "no history yet"),
    ],
)
def test_a_mistake(project, command, keys, arguments, words):
    history.commit(project, "old", 1)
    project.write("s.yaml", {"application": APPLICATION, **keys})
    assert words in command(arguments[0], "s.yaml", *arguments[1:], code=2).err
    assert not project.results.exists()
