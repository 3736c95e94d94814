"""A campaign judges each log once."""

import sys
from collections import Counter

import pytest

pytestmark = pytest.mark.slow

COUNTING = """
    import os
    from perfstudy import cli
    from perfstudy.results import judge

    def noted(function, describe):
        def call(*arguments):
            with open(os.environ["TRACE"], "a") as trace:
                print(describe(*arguments), file=trace)
            return function(*arguments)
        return call

    judge.judge_output = noted(judge.judge_output, lambda rules, attributes, log, *more: log.path)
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
    project.call([sys.executable, "counting.py", "run", "s.yaml"])
    return Counter(project.trace(clear=True))


def test_each_log_is_judged_once_in_a_command(project):
    project.write("s.yaml", ADAPTIVE)
    for _ in ("from nothing", "with nothing to do"):
        judged = counts(project)
        assert [*judged.values()] == [1] * 12
