"""Which case is a case's baseline."""

import pytest

from perfstudy.results.matching import baselines_in
from support.stores import MadeUpStudy


def baseline_of_the_last(made):
    """Return the index of its baseline among the study's cases, or None."""
    (manifest,) = made.results().manifests
    keys = list(manifest.by_key())
    found = baselines_in((manifest, entry) for entry in manifest.entries).get(keys[-1])
    return None if found is None else keys.index(found)


@pytest.mark.parametrize(
    ("names", "cases", "baseline"),
    [
        pytest.param("ranks size", [(1, 1), (1, 2), (2, 2)], 1, id="other variables agree"),
        pytest.param("ranks size", [(1, 1), (2, 1), (2, 2)], None, id="none agrees"),
        pytest.param("ranks size local", [(1, 4, 4), (1, 8, 8), (2, 8, 4)], 1, id="a derived one differs"),
        pytest.param("ranks size", [(1, 10), (2, 20), (4, 40)], 0, id="one that ranks determine differs"),
        pytest.param("ranks nodes", [(1, 1), (2, 1), (2, 2)], 0, id="nodes differ"),
        pytest.param("ranks nodes", [(1, 1), (1, 2), (2, 2)], 1, id="the same nodes come first"),
        pytest.param("ranks nodes", [(1, 1), (1, 2), (4, 4)], None, id="two are as near"),
    ],
)
def test_against_one_rank(tmp_path, names, cases, baseline):
    made = MadeUpStudy(tmp_path, baseline={"ranks": "1"}, derived=["local"])
    for values in cases:
        made.case([1], **dict(zip(names.split(), values, strict=True)))
    assert baseline_of_the_last(made) == baseline


def test_ranks_may_differ_if_the_baseline_names_nodes(tmp_path):
    made = MadeUpStudy(tmp_path, baseline={"nodes": "1"}).case([1], ranks=8)
    assert baseline_of_the_last(made.case([1], nodes=2, ranks=12).case([1], nodes=2, ranks=16)) == 0


def test_one_of_the_own_experiment_comes_first(tmp_path):
    made = MadeUpStudy(tmp_path).case([1], ranks=1, nodes=2).rules(baseline={"ranks": "1"})
    assert baseline_of_the_last(made.case([1], ranks=1).case([1], ranks=2, nodes=2)) == 1


def test_one_of_another_experiment_serves_too(tmp_path):
    made = MadeUpStudy(tmp_path).case([1], ranks=1).rules(baseline={"ranks": "1"})
    assert baseline_of_the_last(made.case([1], ranks=2)) == 0
