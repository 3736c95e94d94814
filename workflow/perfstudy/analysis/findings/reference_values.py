"""Which of the figures that a study means to reproduce were reached."""

from collections.abc import Iterator

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.spec.selector import selects


def find(analysis: Analysis) -> Iterator[Finding]:
    checks = [check for case in analysis.cases for check in case.checks]
    untested = sum(
        selects(reference.when, case.attributes)
        for case in analysis.cases
        if case.plain and case.status != "passed" and not case.checks
        for reference in case.rules.references
    )
    for topic, is_met in ((Topic.REFERENCE_MISSED, False), (Topic.REFERENCE_MET, True)):
        if own := sorted((check for check in checks if check.met is is_met), key=lambda c: c.margin or 0):
            facts = {
                "check": own[0],
                "metric": own[0].metric,
                "median": own[0].median,
                "reference": own[0].reference.value,
                "margins": [check.margin for check in own if check.margin is not None],
                "count": len(own),
                "total": len(checks),
                "untested": untested,
            }
            yield Finding(topic, [analysis.by_key[check.run.key] for check in own], facts, evidence=own)
