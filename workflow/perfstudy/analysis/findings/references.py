"""Which of the figures that a study means to reproduce were reached."""

from collections.abc import Iterator

from perfstudy.analysis.cases import CaseResult
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.analysis.references import ReferenceCheck
from perfstudy.analysis.study import Analysis
from perfstudy.formatting import counted, percent, quantity, span
from perfstudy.spec.selector import selects


def find(analysis: Analysis) -> Iterator[Finding]:
    held = [(case, entry) for case, entries in analysis.references.items() for entry in entries]
    held.sort(key=lambda pair: surplus(pair[1]) or 0)
    missed, met = ([pair for pair in held if pair[1].met is wanted] for wanted in (False, True))
    if missed:
        count = f"{len(missed):,} of {len(held):,} references {'is' if len(missed) == 1 else 'are'} missed"
        opening = (
            "The reference is missed:" if len(held) == 1 else f"{count}{', worst by' if missed[1:] else ':'}"
        )
        yield Finding(Topic.REFERENCE_MISSED, f"{opening} {_against(*missed[0])}.")
    if len(held) == len(met) == 1:
        yield Finding(Topic.REFERENCE_MET, f"The reference is met: {_against(*met[0])}.{_untested(analysis)}")
    elif met:
        count = f"{len(met):,} of {len(held):,}" if missed else f"All {len(held):,}"
        gaps = [gap for _, entry in met if (gap := surplus(entry)) is not None]
        by = f", with margins of {span(gaps, lambda gap: percent(gap, '+'))}" if gaps else ""
        verb = "is" if len(met) == 1 else "are"
        yield Finding(Topic.REFERENCE_MET, f"{count} references {verb} met{by}.{_untested(analysis)}")


def surplus(entry: ReferenceCheck) -> float | None:
    """How much better than the reference, as a fraction of it."""
    if not entry.reference.value:
        return None
    gap = (entry.median - entry.reference.value) / abs(entry.reference.value)
    return gap if entry.run.rules.higher_is_better(entry.metric) else -gap


def _against(case: CaseResult, entry: ReferenceCheck) -> str:
    unit, reference = case.rules.unit(entry.metric), entry.reference
    source = f" from {reference.source}" if reference.source else ""
    measured, wanted = quantity(entry.median, unit), quantity(reference.value, unit)
    return f"{case.label} has a {entry.metric} of {measured}, against {wanted}{source}"


def _untested(analysis: Analysis) -> str:
    count = sum(
        selects(reference.when, case.attributes)
        for case in analysis.cases
        if case.plain and case.status != "passed" and case not in analysis.references
        for reference in case.rules.references
    )
    return f" {counted(count, 'more reference')} went untested, for want of a passed run." if count else ""
