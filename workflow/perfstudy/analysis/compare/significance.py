"""The two tests: of independent repeats, and of runs in pairs. docs/report.md and adaptive.md give them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from perfstudy.analysis import statistics
from perfstudy.analysis.compare.change import Change, Verdict
from perfstudy.analysis.statistics import FEWEST, Ratio, Sample, sample_of

Turn = tuple[float, ...]  # the values of runs that were made back to back, the old one first
_Interval = tuple[float, float, float]  # a mean and its bounds
_LARGEST_LOGARITHM = 700


def independent(change: Change, old: Sample, new: Sample, threshold: float, confidence: float) -> Change:
    has_risen = new.median > old.median
    is_real = statistics.exceeds(*(new, old) if has_risen else (old, new), confidence)
    ratio = statistics.ratio(new, old, confidence)
    loss = replace(change, ratio=ratio).loss
    is_large = (
        ratio.size > 1 + threshold if ratio else abs(new.median - old.median) > threshold * abs(old.median)
    )
    verdict: Verdict
    if min(old.n, new.n) < FEWEST:
        verdict = "untested"
    elif is_real and is_large:
        verdict = "better" if has_risen == change.metric.higher_is_better else "worse"
    elif loss and loss.interval:
        verdict = "same" if loss.interval[1] <= 1 + threshold else "undecided"
    else:
        verdict = "same" if len({*old.values, *new.values}) == 1 else "undecided"
    return replace(
        change,
        verdict=verdict,
        samples=(old, new),
        ratio=ratio,
        looks_worse=is_large and has_risen != change.metric.higher_is_better,
        is_beyond_noise=is_real,
        confidence=confidence,
    )


def paired(
    change: Change, turns: Sequence[Turn], looks: Sequence[int], threshold: float, confidence: float
) -> Change:
    """Test the first pairs of each look in turn. The first verdict stands, whatever was measured later."""
    differences = [new - old for old, new in costs_of(turns, change.metric.higher_is_better)]
    for count in dict.fromkeys(min(look, len(turns)) for look in looks):
        verdict, (mean, low, high) = _look(differences[:count], math.log1p(threshold), confidence)
        if verdict != "undecided":
            break
    ratio = None
    if (_are_positive(turns) or not any(differences)) and abs(mean) < _LARGEST_LOGARITHM:
        is_bounded = max(abs(low), abs(high)) < _LARGEST_LOGARITHM
        loss = Ratio(math.exp(mean), (math.exp(low), math.exp(high)) if is_bounded else None)
        ratio = loss.inverted() if change.metric.higher_is_better else loss
    old, new = map(sample_of, zip(*turns[:count], strict=True))
    return replace(
        change,
        verdict="untested" if count < FEWEST else verdict,
        samples=(old, new),
        ratio=ratio,
        is_beyond_noise=low > 0 or high < 0,
        confidence=confidence,
    )


def costs_of(turns: Sequence[Turn], higher_is_better: bool) -> list[Turn]:
    """Return logarithms, signed so that higher is worse. Values that have none are only scaled."""
    sign = -1 if higher_is_better else 1
    if _are_positive(turns):
        return [tuple(sign * math.log(value) for value in turn) for turn in turns]
    scale = max(abs(value) for turn in turns for value in turn) or 1
    return [tuple(sign * value / scale for value in turn) for turn in turns]


def _are_positive(turns: Sequence[Turn]) -> bool:
    return all(value > 0 for turn in turns for value in turn)


def _look(differences: Sequence[float], limit: float, confidence: float) -> tuple[Verdict, _Interval]:
    """Either of two tests can show a worsening. The plain one uses half of the allowed error, and the
    trimmed one an eighth.

    Only the plain one can exclude it, since trimming would hide a slowdown of every fifth run.
    """
    plain = statistics.paired(differences, confidence)
    if (verdict := _verdict(*plain, limit)) == "undecided":
        trimmed = statistics.trimmed(differences, 1 - (1 - confidence) / 4)
        if _verdict(*trimmed, limit) == "worse":
            return "worse", trimmed
    return verdict, plain


def _verdict(mean: float, low: float, high: float, limit: float) -> Verdict:
    if low > 0 and mean > limit:
        return "worse"
    if high < 0 and mean < -limit:
        return "better"
    return "same" if high <= limit else "undecided"
