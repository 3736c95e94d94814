"""The second process that writes a small study's report."""

import json
import sys

import pytest

pytestmark = pytest.mark.slow

STUDY = """
    application: {name: app, parameters: {size: 1}, prepare: PREPARE, run: "true"}
    sweep: {size: [1, 2, 3]}
    repeats: 1
"""
# The driver is the supervisor's parent, and its one Python child is the reporter.
REPORTER = '$(grep -ls "(python.*) . $PPID " /proc/[0-9]*/stat | cut -d / -f 3)'
DRIVER = """
    import atexit, sys
    from perfstudy import cli

    atexit.register(lambda: print("The driver has drawn:", "seaborn" in sys.modules))
    cli.main()
"""


def run(project, command):
    project.write("s.yaml", STUDY.replace("PREPARE", json.dumps(command)))
    project.write("driver.py", DRIVER)
    return project.call([sys.executable, "driver.py", "run", "s.yaml"]).out


def test_it_spares_the_driver_the_import(project):
    assert "The driver has drawn: False" in run(project, "true")
    assert "<svg" in (project.results / "s/report.html").read_text()


def test_it_takes_no_processor_time_beside_a_run(project):
    run(project, f"cut -d ' ' -f 3,14,15 /proc/{REPORTER}/stat >> $TRACE")
    (state_and_times,) = set(project.trace())
    assert state_and_times.startswith("S ")


def test_if_it_dies_the_driver_writes_the_report(project):
    assert "The driver has drawn: True" in run(project, f"kill -KILL {REPORTER} || true")
    assert project.statuses() == {"passed": 3}
