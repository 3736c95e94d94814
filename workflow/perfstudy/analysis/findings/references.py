"""Which of the figures that a study means to reproduce were reached."""

from collections.abc import Iterator

from perfstudy.analysis import claims
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.case_results import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.references import ReferenceCheck
from perfstudy.formatting import counted, percent, quantity, span
from perfstudy.spec.selector import selects


def find(analysis: Analysis) -> Iterator[Finding]:
    checks = sorted(analysis.checks, key=lambda pair: pair[1].margin or 0)
    missed, met = ([pair for pair in checks if pair[1].met is wanted] for wanted in (False, True))
    if missed:
        count = f"{len(missed):,} of {len(checks):,} references {'is' if len(missed) == 1 else 'are'} missed"
        opening = (
            f"{count}{', worst by' if missed[1:] else ':'}" if checks[1:] else "The reference is missed:"
        )
        yield Finding(
            Topic.REFERENCE_MISSED,
            f"{opening} {_against(*missed[0])}.",
            claim=claims.checks_end_alike(missed),
        )
    if len(checks) == len(met) == 1:
        yield Finding(
            Topic.REFERENCE_MET,
            f"The reference is met: {_against(*met[0])}.{_untested(analysis)}",
            claim=claims.checks_end_alike(met),
        )
    elif met:
        count = f"{len(met):,} of {len(checks):,}" if missed else f"All {len(checks):,}"
        gaps = [check.margin for _, check in met if check.margin is not None]
        by = f", with margins of {span(gaps, lambda gap: percent(gap, '+'))}" if gaps else ""
        verb = "is" if len(met) == 1 else "are"
        yield Finding(
            Topic.REFERENCE_MET,
            f"{count} references {verb} met{by}.{_untested(analysis)}",
            claim=claims.checks_end_alike(met),
        )


def _against(case: CaseResult, check: ReferenceCheck) -> str:
    unit, reference = case.rules.unit(check.metric), check.reference
    source = f" from {reference.source}" if reference.source else ""
    measured, wanted = quantity(check.median, unit), quantity(reference.value, unit)
    return f"{case.label} has a {check.name} of {measured}, against {wanted}{source}"


def _untested(analysis: Analysis) -> str:
    count = sum(
        selects(reference.when, case.attributes)
        for case in analysis.cases
        if case.plain and case.status != "passed" and not case.checks
        for reference in case.rules.references
    )
    return f" {counted(count, 'more reference')} went untested, for want of a passed run." if count else ""
