"""Which of the figures that a study means to reproduce were reached."""

from collections.abc import Iterator

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import claims
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.spec.selector import selects


def find(analysis: Analysis) -> Iterator[Finding]:
    checks = [(case, check) for case in analysis.cases for check in case.checks]
    untested = sum(
        selects(reference.when, case.attributes)
        for case in analysis.cases
        if case.plain and case.status != "passed" and not case.checks
        for reference in case.rules.references
    )
    worst_first = sorted(checks, key=lambda pair: pair[1].margin or 0)
    for topic, kind, is_met in (
        (Topic.REFERENCE_MISSED, "missed", False),
        (Topic.REFERENCE_MET, "met", True),
    ):
        if own := [pair for pair in worst_first if pair[1].met is is_met]:
            case, worst = own[0]
            facts = {
                "check": worst,
                "metric": case.rules.notes(worst.metric),
                "median": worst.median,
                "reference": worst.reference.value,
                "margins": [check.margin for _, check in own if check.margin is not None],
                "count": len(own),
                "total": len(checks),
                "untested": untested,
            }
            yield Finding(topic, kind, [case for case, _ in own], facts, claim=claims.checks_end_alike(own))
