"""JUnit XML: a test for each case under each tool, and one for each reference."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from perfstudy.analysis.cases import CaseResult
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import assignments, printable, quantity
from perfstudy.report.matrix import Cell
from perfstudy.spec.judging import WALL_TIME

_MOST_LOGS = 200


def as_xml(analysis: Analysis) -> str:
    root = Element("testsuites", name=analysis.results.study)
    suites: dict[str, Element] = {}
    logs = iter(range(_MOST_LOGS))
    for case in analysis.cases:
        name = f"{analysis.results.study}.{case.machine}.{case.application}"
        if name not in suites:
            suites[name] = SubElement(root, "testsuite", name=name)
        cells = (Cell(case, tool, runs) for tool, runs in analysis.series[case].items())
        for test in (*(_series(cell, logs) for cell in cells), *_references(analysis, case)):
            test.set("classname", name)
            suites[name].append(test)
    for suite in (root, *suites.values()):
        for total, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped",) * 2,
        ):
            suite.set(total, str(sum(1 for _ in suite.iter(tag))))
        suite.set("time", f"{sum(float(test.get('time', 0)) for test in suite.iter('testcase')):.3f}")
    ElementTree.indent(root)
    return printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n')


def _name(case: CaseResult) -> str:
    """All of its variables, so that a test keeps its name when the sweep grows."""
    return assignments(case.runs[0].entry.variables)


def _series(cell: Cell, logs: Iterator[int]) -> Element:
    run = cell.run
    seconds = sum(one.metrics.get(WALL_TIME, 0) for one in cell.runs)
    name = _name(cell.case) + ("" if run.plain else f" under {cell.tool}")
    test = Element("testcase", name=name, time=f"{seconds:.3f}")
    message = f"{run.status}{', as expected' * run.expected}: {run.outcome.reason}"
    if run.expected or run.status in ("skipped", "pending"):
        SubElement(test, "skipped", message=message)
    elif run.status != "passed":
        # JUnit calls a wrong answer a failure, and a test that could not give one an error.
        problem = SubElement(
            test, "failure" if run.status == "wrong" else "error", message=message, type=run.status
        )
        tail = run.outcome.log_tail() if next(logs, None) is not None else []
        problem.text = "\n".join([*tail, cell.folder])
    return test


def _references(analysis: Analysis, case: CaseResult) -> Iterator[Element]:
    for entry in analysis.references.get(case, ()):
        unit = case.rules.unit(entry.metric)
        wanted = quantity(entry.reference.value, unit)
        test = Element("testcase", name=f"{_name(case)} reaches {entry.metric} {wanted}")
        if not entry.met:
            message = (
                f"the median is {quantity(entry.median, unit)}; the tolerance is {entry.reference.tolerance}"
            )
            SubElement(test, "failure", message=message, type="reference")
        yield test
