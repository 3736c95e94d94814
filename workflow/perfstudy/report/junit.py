"""JUnit XML: a test for each case under each tool, and one for each reference."""

from collections.abc import Iterator
from itertools import count
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult, RunGroup
from perfstudy.formatting import assignments, printable, quantity
from perfstudy.grouping import grouped
from perfstudy.report.matrix import folder_of
from perfstudy.spec.judging import WALL_TIME

_MOST_LOGS = 200
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def as_xml(analysis: Analysis) -> str:
    root = Element("testsuites", name=analysis.results.study)
    logs = count()  # of the tests that have been given one
    study = analysis.results.study
    suites = grouped(analysis.cases, lambda case: f"{study}.{case.machine}.{case.application}")
    for name, cases in suites.items():
        suite = SubElement(root, "testsuite", name=name)
        for case in cases:
            suite.extend([*(_test(group, logs) for group in case.groups.values()), *_references(case)])
        for test in suite:
            test.set("classname", name)
    return with_totals(root)


def with_totals(root: Element) -> str:
    for suite in (root, *root):
        for total, tag in _TOTALS.items():
            suite.set(total, str(len(suite.findall(f".//{tag}"))))
        suite.set("time", f"{sum(float(test.get('time', 0)) for test in suite.iter('testcase')):.3f}")
    ElementTree.indent(root)
    return printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n')


def _name(case: CaseResult) -> str:
    """Name a test by all of the case's variables, so that it keeps its name when the sweep grows."""
    return assignments(case.runs[0].entry.variables)


def _test(group: RunGroup, logs: Iterator[int]) -> Element:
    run = group.worst
    seconds = sum(one.value(WALL_TIME) or 0 for one in group.runs)
    name = _name(group.case) + ("" if run.plain else f" under {group.tool}")
    test = Element("testcase", name=name, time=f"{seconds:.3f}")
    by_status = grouped([run, *group.failed_runs], lambda each: (each.status, each.expected))
    message = "; ".join(
        f"{first.status}{', as expected' if first.expected else ''}: {first.outcome.reason}"
        for first, *_ in by_status.values()
    )
    if run.expected or run.status in ("skipped", "pending"):
        SubElement(test, "skipped", message=message)
    elif run.status != "passed":
        # JUnit calls a wrong answer a failure, and a test that could not give one an error.
        tag = "failure" if run.status == "wrong" else "error"
        tail = run.outcome.log_tail() if next(logs) < _MOST_LOGS else []
        SubElement(test, tag, message=message, type=run.status).text = "\n".join([*tail, folder_of(run)])
    return test


def _references(case: CaseResult) -> Iterator[Element]:
    for check in case.checks:
        unit, wanted = check.metric.unit, check.reference
        test = Element("testcase", name=f"{_name(case)} reaches {check.name} {quantity(wanted.value, unit)}")
        if not check.met:
            message = f"the median is {quantity(check.median, unit)}; the tolerance is {wanted.tolerance}"
            SubElement(test, "failure", message=message, type="reference")
        yield test
