"""Which runs of a match make a pair."""

from dataclasses import replace
from pathlib import Path

from perfstudy.analysis.compare.revisions import rivals_in
from perfstudy.plan.choices import Choices
from perfstudy.store.layout import Attempt
from perfstudy.store.record import Record
from perfstudy.strategies.gating import Gate
from strategies.simulation import STEADY, Machine

GATE = Gate(threshold=0.02, most_pairs=6)


def test_runs_of_one_turn_in_different_jobs_are_no_pair():
    match = GATE.first("m", "old", "new")
    _, results = Machine(STEADY, 1).play(Choices(matches=(match,)), GATE.propose, lambda _: 1)
    first, *others = results.runs
    elsewhere = replace(first.outcome, attempt=Attempt(Path(), Record({"started": "1", "job_id": "2"})))
    split = replace(results, runs=(replace(first, outcome=elsewhere), *others))
    assert [GATE.changes(rivals_in(each, match))[0].pairs for each in (results, split)] == [6, 5]
