"""From sweeps, rows and experiments to cases."""

import pytest

from perfstudy.plan.expansion import expand
from perfstudy.spec.errors import InputError
from perfstudy.spec.load import Study

APPLICATION = {"name": "app", "parameters": {"size": 1, "shape": "a"}, "run": "true"}
CLUSTER = {"name": "big", "node": {"cores": 8, "gpus": 2}, "scheduler": {"kind": "slurm"}}


@pytest.fixture
def cases(project):
    def of(names, machine="local", settings=(), **keys):
        study = Study(str(project.write("s.yaml", {"application": APPLICATION, **keys})), settings)
        found = (case.attributes for case, *_ in expand(study, machine).cases)
        return [" ".join(attributes.get(name, "-") for name in names.split()) for attributes in found]

    return of


def test_rows_are_crossed_with_the_sweep_and_exclude_takes_globs_and_lists(cases):
    keys = {
        "cases": [{"ranks": 1, "size": 10}, {"ranks": 2, "size": 14}],
        "sweep": {"shape": ["a", "b1", "b2"]},
    }
    found = cases("ranks size shape", **keys, exclude=[{"shape": "b*", "ranks": [2, 3]}])
    assert found == ["1 10 a", "1 10 b1", "1 10 b2", "2 14 a"]


@pytest.mark.parametrize(
    ("sweep", "counts"),
    [
        ({"ranks": 9}, "9 0 2"),
        ({"ranks": 5, "threads": 3}, "5 0 3"),
        ({"ranks": 5, "gpus": "ranks"}, "5 5 3"),
        ({"nodes": 3, "ranks": "4 * nodes"}, "12 0 3"),
        ({"size": 7, "ranks": "($size + 1) / 2"}, "4 0 1"),
    ],
)
def test_counts_are_arithmetic_and_nodes_are_derived(cases, sweep, counts):
    assert cases("ranks gpus nodes", "big", machines=CLUSTER, sweep=sweep) == [counts]


def test_a_tools_variables_multiply_its_own_runs_only(cases):
    tools = [{"name": "t", "parameters": {"hertz": 1}}, {"tool": {"name": "u"}, "when": {"size": 2}}]
    found = cases("size tool hertz", sweep={"size": [1, 2], "hertz": [10, 20]}, tools=tools)
    assert sorted(found) == ["1 none -", "1 t 10", "1 t 20", "2 none -", "2 t 10", "2 t 20", "2 u -"]


def test_an_experiment_extends_the_top_level_and_may_name_its_machines(cases):
    experiments = [
        {"machines": "local", "sweep": {"size": 2}},
        {"machines": CLUSTER, "sweep": {"size": [3, 4]}},
    ]
    keys = {"sweep": {"shape": "b"}, "experiments": experiments}
    assert cases("shape size", **keys) == ["b 2"]
    assert cases("shape size", "big", **keys) == ["b 3", "b 4"]


def test_set_replaces_a_variable_in_sweep_and_rows(cases):
    keys = {"cases": [{"size": 1, "shape": "a"}, {"size": 2, "shape": "b"}]}
    assert cases("shape size", settings=["size=[5]"], **keys) == ["a 5", "b 5"]


@pytest.mark.parametrize(
    ("values", "found"),
    [
        ({"from": 1, "to": 20, "times": 2}, "1 2 4 8 16"),
        ({"from": 8, "to": 1, "times": 0.5}, "8 4 2 1"),
        ({"from": 0.1, "to": 0.3, "step": 0.1}, "0.1 0.2 0.3"),
        ({"from": 3, "to": 1, "step": -1}, "3 2 1"),
        ([1, {"from": "node.cores - 1", "to": "node.cores"}], "1 7 8"),
        ({"from": 100, "to": 100, "times": 1}, "100"),
    ],
)
def test_a_range_holds_both_ends(cases, values, found):
    assert cases("size", "big", machines=CLUSTER, sweep={"size": values}) == found.split()


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("total / ranks", "16"),
        ("total / 128", "0.5"),
        ("round(cbrt(total)) + floor(log2($total)) + ceil(0.1 * 30)", "13"),
        ("cbrt(27) ** 3", "27"),
        ("'wide' if shape == 'a' and not flag else 'narrow'", "wide"),
        ("flag == false and version == '1.10' and version < 1.2 and ranks in (2, 4)", "true"),
        ("max(version, 1)", "1.10"),
        ("node.cores // ranks * node.gpus", "4"),
    ],
)
def test_a_derived_value(cases, formula, value):
    keys = {"sweep": {"total": 64, "ranks": 4}, "derived": {"size": formula, "twice": "2 * total"}}
    application = APPLICATION | {"options": {"flag": "no", "version": "1.10"}}
    found = cases("size total twice", "big", machines=CLUSTER, application=application, **keys)
    assert found == [f"{value} 64 128"]


def test_the_study_and_set_overrule_what_is_derived(cases):
    application = APPLICATION | {"derived": {"size": "10 * ranks", "threads": "size // 5"}}
    assert cases("size threads", application=application) == ["10 2"]
    assert cases("size threads", application=application, sweep={"size": 20}) == ["20 4"]
    assert cases("size", settings=["size=7"], derived={"size": "ranks"}) == ["7"]
    assert cases(
        "size", settings=["size={from: 1, to: 2}"], sweep={"size": {"from": 4, "to": 8, "times": 2}}
    ) == ["1", "2"]


@pytest.mark.parametrize("name", ["bind", "derived", "where", "warmup", "concurrent", "search", "figures"])
def test_no_variable_is_named_like_a_key_that_set_would_change(cases, name):
    with pytest.raises(InputError, match=f'Rename it, say to "my_{name}"'):
        cases("size", application=APPLICATION | {"parameters": {name: 1}})


def test_a_count_that_is_a_fraction_is_refused_with_the_fix(cases):
    assert cases("threads", sweep={"size": 8, "threads": "size / 2"}) == ["4"]
    assert cases("threads", sweep={"size": 7, "threads": "size // 2"}) == ["3"]
    with pytest.raises(InputError, match=r"3\.5 is not a whole number\. To round down, write //"):
        cases("threads", sweep={"size": 7, "threads": "size / 2"})


def test_a_needed_application_derives_what_its_build_uses(cases):
    derived = {"tile": "2 * half", "half": "block // 2", "ranks": "4", "unused": "1"}
    library = {"name": "lib", "options": {"block": 8}, "derived": derived, "build": "make TILE=$tile"}
    found = cases(
        "tile ranks unused", application=APPLICATION | {"needs": [library]}, sweep={"block": [4, 7]}
    )
    assert found == ["4 1 -", "6 1 -"]


@pytest.mark.parametrize(
    ("sweep", "counts"),
    [
        ({"nodes": 3, "threads": 2, "ranks_per_node": "node.cores // threads"}, "12 3 4"),
        ({"ranks": 6, "ranks_per_node": 2}, "6 3 2"),
        ({"ranks": 10, "ranks_per_node": 8}, "10 2 5"),
        ({"ranks_per_node": 2, "gpus": "ranks"}, "2 1 2"),
    ],
)
def test_ranks_per_node_gives_the_ranks_or_the_nodes(cases, sweep, counts):
    assert cases("ranks nodes ranks_per_node", "big", machines=CLUSTER, sweep=sweep) == [counts]


def test_where_keeps_cases_before_the_limit_on_runs_and_guards_later_conditions(cases):
    sweep = {"size": {"from": 0, "to": 999}, "shape": {"from": 1, "to": 1000}}
    where = ["0 < size < 3", "area % size == 0 and area < 3"]
    found = cases("size shape", sweep=sweep, derived={"area": "size * shape"}, where=where)
    assert found == ["1 1", "1 2", "2 1"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("derived: {size: 2 * rnaks}", 'Did you mean "ranks"? The names are'),
        ("derived: {size: 1 if ranks else nonsense}", '"nonsense" is not a variable'),
        ("derived: {size: shape * 2}", '"a" is not a number'),
        ("derived: {size: 1 / gpus}", "with gpus=0: it divides by zero"),
        ("derived: {size: x, x: size}", "size -> x -> size"),
        ("derived: {size: 2 ^ 3}", "For a power, write **"),
        ("derived: {size: shape.upper()}", "not in the language"),
        ("derived: {size: 9 ** 9 ** 9}", "out of range"),
        ("derived: {size: node.gpus}", "local does not state node.gpus"),
        ("derived: {status: 1}", "cannot be named"),
        ("where: size = 1", "cannot be parsed"),
        ("where: shape", "it is text"),
        ("sweep: {ranks: sqrt(2)}", "is not a whole number"),
        ("sweep: {size: {from: 1, to: 9, step: 0}}", "never gets from 1 to 9"),
        ("sweep: {size: {from: 1, to: 1e9}}", "over 100,000 values"),
        ("sweep: {size: {from: 1, upto: 9}}", "a range cannot be"),
    ],
)
def test_a_mistake_in_an_expression_has_its_line(project, command, line, words):
    project.write("s.yaml", f"application: {APPLICATION}\n{line}\n")
    error = command("plan", "s.yaml", code=2).err
    assert "s.yaml:2: " in error and words in error


def test_text_that_looks_like_a_range_or_a_formula_gets_a_warning(project, command):
    odd, plain = (
        ["4..512", "2 * ranks", "sqrt(ranks)"],
        ["gcc/12", "-O2 -g", "1e+5", "a-b", "$HOME/x", "2024-01"],
    )
    project.write("s.yaml", {"application": APPLICATION, "sweep": {"size": odd + plain}})
    warnings = command("plan", "s.yaml").err.splitlines()
    assert [line.split('"')[1] for line in warnings] == odd
