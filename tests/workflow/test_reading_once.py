"""A campaign reads the store once for each round, and judges each log once."""

import sys
from collections import Counter

import pytest

pytestmark = pytest.mark.slow

COUNTING = """
    import os
    from perfstudy import cli
    from perfstudy.results import judge
    from perfstudy.store.layout import Store

    def noted(function, describe):
        def call(*arguments):
            with open(os.environ["TRACE"], "a") as trace:
                print(describe(*arguments), file=trace)
            return function(*arguments)
        return call

    judge.judge_output = noted(judge.judge_output, lambda rules, attributes, log, *more: log.path)
    Store._list = noted(Store._list, lambda store, kind: f"listed {kind}")
    cli.main()
"""
# The values are too far apart for any interval, so each round adds repeats until there are 12.
ADAPTIVE = """
    application:
      name: app
      run: echo t $((RANDOM + 1))
      metrics: {t: {pattern: 't (\\d+)', unit: s}}
    repeats: {until: 0.01%, max: 12}
"""


def counts(project):
    project.write("counting.py", COUNTING)
    said = project.call([sys.executable, "counting.py", "run", "s.yaml"]).out
    seen = Counter(project.trace(clear=True))
    rounds = len({line.partition("]")[0].partition("/")[2] for line in said.splitlines() if line[:1] == "["})
    return rounds, seen.pop("listed runs"), seen


def test_the_runs_are_listed_before_the_lock_under_it_and_after_each_round(project):
    project.write("s.yaml", ADAPTIVE)
    rounds, listings, _ = counts(project)
    assert rounds > 1
    assert listings == 2 + rounds


def test_each_log_is_judged_once_in_a_command(project):
    project.write("s.yaml", ADAPTIVE)
    for _ in ("from nothing", "with nothing to do"):
        _, _, judged = counts(project)
        assert [*judged.values()] == [1] * 12
