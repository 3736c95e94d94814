"""Input past a limit is refused before any work, and a cycle is named."""

import pytest

APPLICATION = {"name": "app", "parameters": dict.fromkeys("abcdef", 1), "run": "true"}
BOMB = "".join(f"{chr(98 + n)}: &{chr(98 + n)} [{f'*{chr(97 + n)}, ' * 9}]\n" for n in range(12))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "words"),
    [
        ({"application": APPLICATION, "sweep": {name: [*range(100)] for name in "abcdef"}}, "100,000 runs"),
        ({"application": APPLICATION, "repeats": 10**12}, "100,000 runs"),
        ({"application": APPLICATION, "sweep": {"ranks": "9 ** 9 ** 9"}}, "out of range"),
        ("# padding\n" * 110_000, "limit of 1 MB"),
        (f"a: &a [x]\n{BOMB}", "fewer aliases"),
        ("a: &a [*a]", "never ends"),
        ("a: " + "[" * 5000, "never ends"),
    ],
    ids=["sweep", "repeats", "ranks", "bytes", "aliases", "loop", "depth"],
)
def test_a_study_that_is_too_large(project, command, study, words):
    project.write("s.yaml", study)
    assert words in command("plan", "s.yaml", code=2).err


@pytest.mark.parametrize("key", ["extends", "needs"])
@pytest.mark.parametrize(("links", "words"), [(2, "cycle: a0 -> a1 -> a0"), (40, "deeper than 16")])
def test_a_cycle_or_a_chain_without_end(project, command, key, links, words):
    for number in range(links):
        project.write(f"config/applications/a{number}.yaml", {key: f"a{(number + 1) % links}", "run": "true"})
    project.write("s.yaml", {"application": "a0"})
    assert words in command("plan", "s.yaml", code=2).err


def test_a_store_of_a_newer_format_is_left_alone(project, command):
    project.write("s.yaml", {"application": APPLICATION})
    project.write("results/store/format", "2\n")
    assert "Upgrade perfstudy" in command("run", "s.yaml", code=2).err
