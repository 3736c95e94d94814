"""Checking cases against the figures that a study means to reproduce."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from perfstudy.grouping import grouped
from perfstudy.results.numbers import Place, at_text, place_of
from perfstudy.results.outcomes import RunResult
from perfstudy.spec.fields import allowance
from perfstudy.spec.judging import Reference
from perfstudy.spec.rules import MetricNotes
from perfstudy.spec.selector import selects


@dataclass(frozen=True)
class ReferenceCheck:
    run: RunResult  # the case's first passed run
    reference: Reference
    metric: MetricNotes
    at: Place | None
    median: float

    @property
    def name(self) -> str:
        return self.metric.name + at_text(self.metric.by, self.at)

    @property
    def _lead(self) -> float:
        gap = self.median - self.reference.value
        return gap if self.metric.higher_is_better else -gap

    @property
    def met(self) -> bool:
        return -self._lead <= allowance(self.reference.tolerance, self.reference.value)

    @property
    def margin(self) -> float | None:
        """The fraction by which the median is better than the reference."""
        return self._lead / abs(self.reference.value) if self.reference.value else None


def reference_checks(runs: Iterable[RunResult]) -> list[ReferenceCheck]:
    """Check each case against the references that select it, unless `expect` selects it too."""
    held = (run for run in runs if run.pooled and run.rules.references and not run.expectation)
    found = []
    for repeats in grouped(held, lambda run: run.key).values():
        first, attributes = repeats[0], repeats[0].attributes
        usual = next(metric for metric in first.rules.metrics_of(attributes) if metric.is_single)
        for reference in first.rules.references:
            metric = reference.metric or usual.name
            at = None if reference.at is None else place_of(reference.at)
            values = [value for run in repeats if (value := run.value(metric, at)) is not None]
            if selects(reference.when, attributes) and values:
                found.append(ReferenceCheck(first, reference, first.rules.notes(metric), at, median(values)))
    return found
