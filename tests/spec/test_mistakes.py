"""Every mistake gets its file, line, cause and fix, and exit code 2."""

import pytest

STUDY = """\
application:
  name: sum
  options: {opt: -O2}
  parameters: {size: 10}
  run: sum $size
  metrics:
    rate: {pattern: 'rate: (\\S+)', better: higher}
  checks: [{metric: rate, above: 1}]
sweep: {size: [1, 2]}
repeats: 2
tools: [gprof]
"""

MISTAKES = [
    ("sweep: {size", "sweep: {sise", 9, 'which sum does not declare. Did you mean "size"?'),
    ("sweep: {size", "sweep: {rank", 9, 'Did you mean "ranks"?'),
    ("repeats:", "Repeats:", 10, 'Did you mean "repeats"?'),
    ("repeats: 2", "repeats: two", 10, "must be a whole number"),
    ("repeats: 2", "repeats: -1", 10, "greater than or equal to 0"),
    ("repeats: 2", "repeats: 2\nrepeats: 3", 11, "line 10 has it too"),
    ("repeats: 2", "time_limit: 10", 10, "Write it like 90s"),
    ("repeats: 2", "baseline: {sizes: 1}", 10, 'Did you mean "size"?'),
    ("repeats: 2", "references: [{metric: rat, value: 1}]", 10, 'Did you mean "rate"?'),
    ("repeats: 2", "references: [{value: 1, tolerance: lots}]", 10, "not a tolerance"),
    ("repeats: 2", "expect: [{status: broken}]", 10, "'wrong'"),
    ("repeats: 2", "machines: [frontie]", 10, 'Did you mean "frontier"?'),
    ("repeats: 2", "extends: nothing", 10, 'no study named "nothing"'),
    ("repeats: 2", "cases: [{ranks: 0}]", 10, "out of range"),
    ("repeats: 2", "cases: [{ranks: 2 * node}]", 10, 'Did you mean "nodes"?'),
    ("repeats: 2", "cases: [{ranks: gpus, gpus: ranks}]", 10, "ranks -> gpus -> ranks"),
    ("repeats: 2", "cases: [{ranks: \"open('x')\"}]", 10, "arithmetic on whole numbers"),
    ("repeats: 2", "cases: [{toolchain: intel}]", 10, 'local has no toolchain "intel"'),
    ("repeats: 2", "figures: [{x: sise}]", 10, 'Did you mean "size"?'),
    ("repeats: 2", "figures: [{x: size, y: rat}]", 10, 'Did you mean "rate"?'),
    ("repeats: 2", "predict: {size: [8]}", 10, "and the sweep has 2"),
    ("[1, 2]}\nrepeats: 2", "[1, 2, 3, 4, 5]}\npredict: {size: [1e9]}", 10, "too far to predict"),
    ("[gprof]", "[gprf]", 11, 'Did you mean "gprof"?'),
    ("[gprof]", "[{name: t, reader: prf}]", 11, 'Did you mean "perf"?'),
    ("[gprof]", "[{optional: true}]", 11, 'lacks "tool"'),
    ("[1, 2]}", "[1, 2}", 9, "close every bracket"),
    ("[1, 2]", "[]", 9, "Give at least one"),
    ("  name: sum\n", "", 2, 'lacks "name"'),
    ("  name: sum", "  name: ../sum", 2, "cannot be a name"),
    ("  run: sum $size\n", "", 2, 'lacks "run"'),
    ("  run:", "\trun:", 5, "there is a tab"),
    ("name: sum", "name:\xa0sum", 2, "a no-break space"),
    ("sum $size", "cd x && sum", 5, "more than one command"),
    ("sum $size", "sum '$size", 5, "lacks a closing '"),
    ("{size: 10}", "{size: 10, status: x}", 4, "a column of the result tables"),
    ("{size: 10}", "{size: 10, ranks: 2}", 4, "Set it in the study's sweep"),
    ("{size: 10}", "{size: 10, opt: 2}", 4, "declared twice"),
    ("{size: 10}", "{size: 10, my-size: 2}", 4, "cannot be a shell variable"),
    ("  options: {opt: -O2}", "  source: {url: x}", 3, "{url, sha256}"),
    ("  options: {opt: -O2}", "  modules: [swap]", 3, "not a module entry"),
    ("(\\S+)", "\\S+", 7, "Put one ( ) around the number"),
    ("(\\S+)", "(\\S+", 7, "not a valid pattern"),
    ("'rate: (\\S+)'", '"rate: (\\S+)"', 7, "single quotes"),
    ("better: higher", "better: more", 7, "'lower' or 'higher'"),
    ("metric: rate", "metric: rates", 8, 'Did you mean "rate"?'),
    ("above: 1", "near: 1", 8, "{metric, near, tolerance}"),
    ("above: 1", "above: '1,5'", 8, "with a point for decimals"),
]


@pytest.mark.parametrize(("old", "new", "line", "words"), MISTAKES)
def test_a_mistake_in_a_file(project, command, old, new, line, words):
    assert old in STUDY
    (project.folder / "s.yaml").write_text(STUDY.replace(old, new))
    message = command("run", "s.yaml", code=2).err
    assert message.partition(": ")[0].endswith(f"s.yaml:{line}")
    assert words in message
    assert message.count("\n") == 1
    assert not project.results.exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run quickstrat", 'Did you mean "quickstart"?'),
        ("run absent.yaml", "Check the path"),
        ("run s.yaml --set sise=1", '--set sise=1: this names "sise"'),
        ("run s.yaml --set size", "Write --set NAME=VALUE"),
        ("run s.yaml --set scheduler.acount=x", 'Did you mean "account"?'),
        ("run s.yaml --only sise=1", 'Did you mean "size"?'),
        ("run s.yaml --rerun faild", 'Did you mean "failed"?'),
        ("run s.yaml --machine frontier", "--set scheduler.account=NAME"),
        ("run cloudsc-lumi", "meant for lumi, which this host is not"),
        ("report s.yaml", "holds no results of s"),
        ("read s.yaml", "--tool NAME or --application NAME"),
        ("read --tool perf s.yaml", "Give the output of perf"),
        ("compare a b", "Give a study's output folder"),
        ("compare a b --threshold much", "not a percentage"),
        ("import absent.tar.gz", "No such file"),
        ("import s.yaml", "not an export of perfstudy"),
    ],
)
def test_a_mistake_on_the_command_line(project, command, arguments, words):
    project.write("s.yaml", STUDY)
    assert words in command(*arguments.split(), code=2).err
    assert not project.results.exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (STUDY.encode("utf-16"), "not UTF-8 but UTF-16"),
        (f"# größe\n{STUDY}".encode("latin-1"), "Latin-1"),
        (b"", "is empty"),
        (b"- a\n", "not a mapping"),
        (b"description: \x07\n", "control character"),
    ],
)
def test_a_file_that_is_no_study(project, command, content, words):
    (project.folder / "s.yaml").write_bytes(content)
    assert words in command("plan", "s.yaml", code=2).err


def test_a_selector_that_matches_nothing_gets_a_warning(project, command):
    project.write("s.yaml", f"{STUDY}exclude: {{size: 3}}")
    assert "s.yaml:12: exclude size=3 matches no case" in command("plan", "s.yaml").err
