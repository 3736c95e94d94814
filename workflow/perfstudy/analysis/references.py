"""Holding cases to the figures that a study means to reproduce."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from perfstudy.results.outcomes import CaseKey, RunResult
from perfstudy.spec.fields import allowance
from perfstudy.spec.judging import Reference
from perfstudy.spec.selector import selects


@dataclass(frozen=True)
class ReferenceCheck:
    run: RunResult  # the case's first passed run
    reference: Reference
    metric: str
    median: float

    @property
    def met(self) -> bool:
        shortfall = self.reference.value - self.median
        if not self.run.rules.higher_is_better(self.metric):
            shortfall = -shortfall
        return shortfall <= allowance(self.reference.tolerance, self.reference.value)


def reference_checks(runs: Iterable[RunResult]) -> list[ReferenceCheck]:
    """One for each reference and case. A case under `expect` is held to none."""
    cases: dict[CaseKey, list[RunResult]] = {}
    for run in runs:
        if run.plain and run.status == "passed" and run.rules.references and not run.expectation:
            cases.setdefault(run.case, []).append(run)
    found = []
    for repeats in cases.values():
        first, attributes = repeats[0], repeats[0].attributes
        for reference in first.rules.references:
            metric = reference.metric or first.rules.merit(attributes)
            if selects(reference.when, attributes) and metric in first.metrics:
                found.append(
                    ReferenceCheck(first, reference, metric, median(run.metrics[metric] for run in repeats))
                )
    return found
