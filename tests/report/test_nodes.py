"""No case wins for its node's sake."""

import pytest

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import Topic, findings_of
from perfstudy.report.wording import text_of
from perfstudy.store import record
from support.stores import MadeUpStudy, around

SPEEDS = {"a": 1, "b": 1.3, "c": 1, "d": 1.01, "e": 0.99, "f": 1}


def findings(project, *cases, **rules):
    """A case is its true time and a letter for the node of each repeat."""
    made = MadeUpStudy(project.results, **rules)
    for threads, (seconds, nodes) in enumerate(cases, 1):
        times = [time * SPEEDS[node] for time, node in zip(around(seconds, len(nodes)), nodes, strict=True)]
        made.case(times, threads=threads, k=threads)
        for digest, node in zip(made.series[-1]["runs"], nodes, strict=True):
            with (project.results / f"store/here/runs/step-{digest}" / record.RECORD).open("a") as file:
                file.write(f"job_id=1\nnode={node}\n")
    return {(each.topic, each.kind): text_of(each) for each in findings_of(Analysis(made.results()))}


def topics(found):
    return {topic for topic, _ in found}


@pytest.mark.parametrize("baseline", [{}, {"k": "1"}, {"k": "2"}, {"threads": "1"}], ids=str)
@pytest.mark.parametrize("nodes", ["bbbbb", "bbbbbbbbba"])
def test_a_difference_that_the_nodes_could_make_is_not_claimed(project, baseline, nodes):
    found = findings(project, (10, "a" * len(nodes)), (10, nodes), baseline=baseline)
    assert topics(found) <= {Topic.NO_WINNER, Topic.NODES, Topic.NOISE, Topic.BASELINE}
    assert "faster" not in " ".join(found.values())
    assert "ran on a and" in found[Topic.NODES, "other-nodes"]


@pytest.mark.parametrize(
    "cases",
    [
        [(10, "aaaaa"), (20, "bbbbb")],  # more than a node makes
        [(10, "aaaaa"), (11, "aaaaa")],
        [(10, "aaacc"), (11, "cccaa")],  # both have shown the nodes to be alike
        [(10, "acd"), (11, "def")],  # the scatter has the nodes in it
    ],
)
def test_a_difference_that_the_nodes_cannot_make_is_claimed(project, cases):
    found = topics(findings(project, *cases))
    assert Topic.BEST in found and Topic.NODES not in found


def test_a_node_that_is_clearly_slower_is_named(project):
    found = findings(project, (10, "ababab"), (20, "bababa"))
    assert "Runs on b are 1.30× slower" in found[Topic.NODES, "slow-node"]


@pytest.mark.parametrize(
    ("cores", "notes", "status"), [(2, {}, "blocked"), (1, {}, "passed"), (2, {"bound": "default"}, "passed")]
)
def test_a_stored_run_that_was_never_checked_and_crowded_a_large_node_is_no_timing(
    project, cores, notes, status
):
    made = MadeUpStudy(project.results).case(
        [1], ranks=2, notes={"placement": "0 a 0 0-0 -;1 a 0 0-0 -", **notes}
    )
    made.head["node_values"] = {"node.cores": str(cores)}
    assert [run.status for run in made.results().runs] == [status]
