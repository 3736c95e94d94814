"""From sweeps, rows and experiments to cases."""

import pytest

from perfstudy.plan.plan import expand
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
