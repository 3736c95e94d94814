"""Checking cases against the figures that a study means to reproduce."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from perfstudy.results.numbers import Place, at_text, place_of
from perfstudy.results.outcomes import RunResult
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.fields import allowance
from perfstudy.spec.judging import Reference
from perfstudy.spec.selector import selects


@dataclass(frozen=True)
class ReferenceCheck:
    run: RunResult  # the case's first passed run
    reference: Reference
    metric: str
    at: Place | None
    median: float

    @property
    def name(self) -> str:
        return self.metric + at_text(self.run.rules.by(self.metric), self.at)

    @property
    def _lead(self) -> float:
        gap = self.median - self.reference.value
        return gap if self.run.rules.higher_is_better(self.metric) else -gap

    @property
    def met(self) -> bool:
        return -self._lead <= allowance(self.reference.tolerance, self.reference.value)

    @property
    def margin(self) -> float | None:
        """The fraction by which the median is better than the reference."""
        return self._lead / abs(self.reference.value) if self.reference.value else None


def reference_checks(runs: Iterable[RunResult]) -> list[ReferenceCheck]:
    """Check each case against the references that select it, unless `expect` selects it too."""
    cases: dict[CaseKey, list[RunResult]] = {}
    for run in runs:
        if run.pooled and run.rules.references and not run.expectation:
            cases.setdefault(run.key, []).append(run)
    found = []
    for repeats in cases.values():
        first, attributes = repeats[0], repeats[0].attributes
        for reference in first.rules.references:
            metric = reference.metric or first.rules.merit(attributes)
            at = None if reference.at is None else place_of(reference.at)
            values = [value for run in repeats if (value := run.value(metric, at)) is not None]
            if selects(reference.when, attributes) and values:
                found.append(ReferenceCheck(first, reference, metric, at, median(values)))
    return found
