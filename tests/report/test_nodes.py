"""No case wins for its node's sake."""

import pytest

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import Topic, findings_of
from perfstudy.report.wording import text_of
from perfstudy.store import record
from support.stores import MadeUpStudy, around

SPEEDS = {"a": 1, "b": 1.3, "c": 1, "d": 1.01, "e": 0.99, "f": 1}


def findings(project, *cases, **rules):
    """A case is its true time and a letter for the node of each repeat. A capital is in another job."""
    made = MadeUpStudy(project.results, **rules)
    for threads, (seconds, nodes) in enumerate(cases, 1):
        times = [
            time * SPEEDS[node.lower()] for time, node in zip(around(seconds, len(nodes)), nodes, strict=True)
        ]
        made.case(times, threads=threads, k=threads)
        for digest, node in zip(made.series[-1]["runs"], nodes, strict=True):
            with (project.results / f"store/here/runs/step-{digest}" / record.RECORD).open("a") as file:
                file.write(f"job_id={1 + node.isupper()}\nnode={node.lower()}\n")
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
        [(10, "aaaaa"), (30, "bbbbb")],  # far more than a node makes
        [(10, "aaaAA"), (11, "AAAAA")],
        [(10, "aaaaa"), (11, "aaaaa")],
        [(10, "aaacc"), (11, "cccaa")],  # both have shown the nodes to be alike
        [(10, "acd"), (11, "def")],  # the scatter has the nodes in it
    ],
)
def test_a_difference_that_the_nodes_cannot_make_is_claimed(project, cases):
    found = topics(findings(project, *cases))
    assert Topic.BEST in found and Topic.NODES not in found


def test_a_difference_that_two_jobs_could_make_is_not_claimed(project):
    found = findings(project, (10, "aaaaa"), (11, "AAAAA"))
    assert Topic.BEST not in topics(found) and "ran in different jobs" in found[Topic.NODES, "other-nodes"]


@pytest.mark.parametrize(("rival", "words"), [((13, "AAAAA"), "different jobs"), ((13, "bbbbb"), "on b")])
def test_a_lead_just_past_the_allowance_comes_with_a_doubt(project, rival, words):
    found = findings(project, (10, "aaaaa"), rival)
    assert Topic.BEST in topics(found) and words in found[Topic.NODES, "apart"]


@pytest.mark.parametrize("nodes", [("ababab", "bababa"), ("aab", "aba")])
def test_a_node_that_is_clearly_slower_is_named(project, nodes):
    found = findings(project, (10, nodes[0]), (20, nodes[1]))
    assert "Runs on b are 1.3" in found[Topic.NODES, "slow-node"]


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
