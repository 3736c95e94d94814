"""The result of comparing one number of one case, or of finding that the case has none to compare."""

from dataclasses import dataclass
from typing import Literal

from perfstudy.analysis.statistics import CONFIDENCE, Ratio, Sample
from perfstudy.formatting import Phrase
from perfstudy.labels import Labels
from perfstudy.results.numbers import Place, at_text
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import Status
from perfstudy.spec.rules import MetricNotes

Verdict = Literal[
    "broken",  # the case has stopped passing
    "failing",  # it passes on neither side
    "timeout",  # it passed, and now exceeds its time limit
    "lost",  # only the old side has the metric, or the point
    "new",
    "incomparable",  # the units of the two sides do not convert
    "worse",  # beyond noise, and by more than the threshold
    "better",
    "mended",  # the case passes only on the new side
    "unfinished",  # one side has not measured it
    "undecided",  # a change above the threshold is neither shown nor excluded
    "same",  # a worsening above the threshold is excluded
    "untested",  # there are too few repeats
]


@dataclass(frozen=True, slots=True)
class Change:
    old: CaseKey
    new: CaseKey
    label: str
    statuses: tuple[Status, Status]  # the worst of each side
    verdict: Verdict
    reason: str = ""  # why the side that did not pass did not; the new one, if both. Or the units
    metric: MetricNotes = MetricNotes("")  # noqa: RUF009 - it is frozen. A change of status has none
    place: Place | None = None
    averaged: tuple[Place, ...] = ()  # the points, if it is of a series' geometric mean
    is_gated: bool = True  # whether it can be a regression
    samples: tuple[Sample, Sample] | None = None  # of a paired test, the pairs that it used
    ratio: Ratio | None = None  # the new value over the old
    looks_worse: bool = False  # by more than the threshold, though perhaps only by chance
    is_beyond_noise: bool = False  # however small it is
    confidence: float = CONFIDENCE  # of the verdict and the ratio's interval

    @property
    def name(self) -> str:
        """Like "latency at bytes=8"."""
        return self.name_by(None)

    def name_by(self, labels: Labels | None) -> str:
        if self.averaged:
            return f"geometric mean {self.metric.name}"
        return Phrase(self.metric.name, at_text(self.metric.by, self.place, labels))

    @property
    def is_whole(self) -> bool:
        """Whether it is of the one number by which its metric is ranked."""
        return self.place is None and bool(self.averaged) != self.metric.is_single

    @property
    def is_worse(self) -> bool:
        return self.verdict in ("worse", "timeout", "broken", "lost", "incomparable")

    @property
    def is_regression(self) -> bool:
        return self.is_worse and self.is_gated

    @property
    def is_level(self) -> bool:
        """Whether it was tested, and no change was shown."""
        return self.verdict in ("same", "undecided")

    @property
    def is_open(self) -> bool:
        """Whether more repeats could decide it."""
        return self.verdict in ("undecided", "untested")

    @property
    def is_exact(self) -> bool:
        """Whether every repeat on both sides has the same value."""
        return len({value for sample in self.samples or () for value in sample.values}) == 1

    @property
    def loss(self) -> Ratio | None:
        """How many times worse the new side is."""
        return self.ratio.inverted() if self.ratio and self.metric.higher_is_better else self.ratio

    @property
    def gain(self) -> Ratio | None:
        return self.ratio.inverted() if self.ratio and not self.metric.higher_is_better else self.ratio

    @property
    def size(self) -> float:
        """How many times apart the sides are, whichever is better."""
        return self.ratio.size if self.ratio else 1

    @property
    def pairs(self) -> int:
        return min(sample.n for sample in self.samples) if self.samples else 0
