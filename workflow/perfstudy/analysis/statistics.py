"""Medians, ratios and their confidence intervals. docs/report.md gives the method."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from statistics import NormalDist, fmean, median

CONFIDENCE = 0.95
FEWEST = 3  # repeats below which nothing is claimed
MOST_ADVISED = 100  # repeats
_TRIM_FROM = 10  # repeats from which the extremes are trimmed
_POWER = 0.8  # the chance that the advised repeats settle a question


@dataclass(frozen=True)
class Sample:
    """The repeats of one metric, in ascending order."""

    values: tuple[float, ...]
    median: float

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The 95 % confidence interval of the median."""
        return self.interval_at(CONFIDENCE)

    def interval_at(self, confidence: float) -> tuple[float, float] | None:
        return _median_interval(self.values, confidence) if self.n >= FEWEST else None

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def cells(self) -> dict[str, float | None]:
        """Its columns in any table."""
        low, high = self.interval or (None, None)
        return {"n": self.n, "median": self.median, "low": low, "high": high}

    @property
    def scatter(self) -> float:
        """The standard deviation of the logarithms, which is about the relative one; 0 if undefined."""
        if self.n < 2 or self.values[0] <= 0:
            return 0.0
        return math.sqrt(_variance([math.log(value) for value in self.values]))


@dataclass(frozen=True, slots=True)
class Ratio:
    """One median over another."""

    value: float
    interval: tuple[float, float] | None

    @property
    def size(self) -> float:
        """How many times apart the medians are, whichever is larger."""
        return max(self.value, 1 / self.value)

    def inverted(self) -> "Ratio":
        bounds = self.interval
        return Ratio(1 / self.value, (1 / bounds[1], 1 / bounds[0]) if bounds else None)

    def widened(self, factor: float) -> "Ratio":
        bounds = self.interval
        return Ratio(self.value, (bounds[0] / factor, bounds[1] * factor) if bounds else None)

    def scaled(self, factor: float) -> "Ratio":
        bounds = self.interval
        return Ratio(self.value * factor, (bounds[0] * factor, bounds[1] * factor) if bounds else None)


def cells_of(ratio: Ratio | None) -> dict[str, float | None]:
    """Return a ratio's entries in a JSON result."""
    low, high = ratio.interval if ratio and ratio.interval else (None, None)
    return {"ratio": ratio.value if ratio else None, "low": low, "high": high}


@lru_cache(maxsize=4096)
def critical_t(confidence: float, freedom: float) -> float:
    """Return the t for which P(|T| < t) is `confidence`. The degrees of freedom need not be whole."""
    from scipy.special import stdtrit  # it is slow to import, and a command without a report may not need it

    return -float(stdtrit(freedom, (1 - confidence) / 2))


def sample_of(values: Iterable[float]) -> Sample:
    ordered = tuple(sorted(values))
    return Sample(ordered, median(ordered))


def ratio(top: Sample, bottom: Sample, confidence: float = CONFIDENCE) -> Ratio | None:
    """Divide the medians, or return None unless every value is above zero and the ratio is in range."""
    if min(top.values[0], bottom.values[0]) <= 0:
        return None
    value = top.median / bottom.median
    if not 1e-300 < value < 1e300:  # it, or its inverse, would round to zero
        return None
    if min(top.n, bottom.n) < FEWEST:
        return Ratio(value, None)
    low, high = _difference([*map(math.log, top.values)], [*map(math.log, bottom.values)], confidence)
    return Ratio(value, (min(value, _exp(low)), max(value, _exp(high))))


def exceeds(first: Sample, second: Sample, confidence: float = CONFIDENCE) -> bool:
    """Whether the first is larger than the second by more than noise."""
    if min(first.n, second.n) < FEWEST or first.median <= second.median:
        return False
    if (quotient := ratio(first, second, confidence)) and quotient.interval:
        return quotient.interval[0] > 1
    return _difference(first.values, second.values, confidence)[0] > 0


def is_within(first: Sample, second: Sample, fraction: float, confidence: float) -> bool:
    """Whether the two are known to be within this fraction of each other."""
    if abs(first.median - second.median) > fraction * abs(second.median):
        return False
    quotient = ratio(first, second, confidence)
    if quotient is None or quotient.interval is None:
        return first.n >= FEWEST and len({*first.values, *second.values}) == 1
    return quotient.interval[0] >= 1 / (1 + fraction) and quotient.interval[1] <= 1 + fraction


def differ(first: Ratio | None, second: Ratio | None) -> bool:
    """Whether two independent ratios differ by more than noise, at the confidence of their intervals."""
    if not (first and first.interval and second and second.interval):
        return False
    (low_1, high_1), (low_2, high_2) = (map(math.log, each) for each in (first.interval, second.interval))
    return abs(low_1 + high_1 - low_2 - high_2) > math.hypot(high_1 - low_1, high_2 - low_2)


def is_above(value: float, sample: Sample) -> bool:
    """Whether one further value is higher than a repeat could be by chance."""
    if sample.n < FEWEST or value <= sample.values[-1]:
        return False
    reach = critical_t(CONFIDENCE, sample.n - 1) * sample.scatter * math.sqrt(1 + 1 / sample.n)
    return value > sample.median * _exp(reach)


def stands_apart(first: Sample, second: Sample, peers: "PooledScatter", confidence: float) -> bool:
    """Whether two medians differ by more than the scatter that their peers share."""
    if min(first.values[0], second.values[0]) <= 0 or not peers.freedom:
        return False
    error = peers.scatter * math.sqrt(1 / first.n + 1 / second.n)
    gap = abs(fmean(map(math.log, first.values)) - fmean(map(math.log, second.values)))
    return gap > critical_t(confidence, peers.freedom) * error


@dataclass(frozen=True)
class PooledScatter:
    scatter: float
    freedom: int

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "PooledScatter":
        freedom = sum(sample.n - 1 for sample in samples)
        squares = sum((each.n - 1) * each.scatter**2 for each in samples)
        return cls(math.sqrt(squares / (freedom or 1)), freedom)


def paired(differences: Sequence[float], confidence: float) -> tuple[float, float, float]:
    """Return the mean of the differences within pairs, and the ends of Student's interval for it."""
    mean, n = fmean(differences), len(differences)
    if n < FEWEST:
        return mean, -math.inf, math.inf
    margin = critical_t(confidence, n - 1) * math.sqrt(_variance(differences) / n)
    return mean, mean - margin, mean + margin


def trimmed(differences: Sequence[float], confidence: float) -> tuple[float, float, float]:
    """Like `paired`, but without the extremes (Tukey and McLaughlin), so that stalls do not widen it."""
    if len(differences) < _TRIM_FROM:
        return paired(differences, confidence)
    mean, error, kept = _centre(sorted(differences))
    margin = critical_t(confidence, kept - 1) * math.sqrt(error)
    return mean, mean - margin, mean + margin


def jointly(claims: int) -> float:
    """Return the confidence that each claim needs for all to hold together (Bonferroni)."""
    return 1 - (1 - CONFIDENCE) / max(1, claims)


def repeats_to_narrow(sample: Sample, within: float) -> int | None:
    """Estimate the repeats that fix the median to ± the fraction `within`. None means too many."""
    spread = sample.scatter * math.sqrt(math.pi / 2)  # a median varies that much more than a mean
    for n in range(max(sample.n + 1, 6), MOST_ADVISED + 1):
        if critical_t(CONFIDENCE, n - 1) * spread / math.sqrt(n) <= math.log1p(within):
            return n
    return None


def repeats_to_separate(first: Sample, second: Sample) -> int | None:
    """Estimate the repeats that tell two cases apart, if their gap is real. None means too many."""
    gap = abs(math.log(quotient.value)) if (quotient := ratio(first, second)) else 0
    spread, margin = math.hypot(first.scatter, second.scatter), NormalDist().inv_cdf(_POWER)
    for n in range(max(min(first.n, second.n) + 1, FEWEST), MOST_ADVISED + 1):
        if (critical_t(CONFIDENCE, 2 * n - 2) + margin) * spread / math.sqrt(n) < gap:
            return n
    return None


def _median_interval(ordered: Sequence[float], confidence: float) -> tuple[float, float]:
    if rank := _order_statistic(len(ordered), confidence):
        return ordered[rank - 1], ordered[-rank]
    if ordered[0] == ordered[-1]:
        return ordered[0], ordered[0]
    # With few repeats even the whole range holds the median too seldom, so it is widened.
    positive = ordered[0] > 0
    values = [math.log(value) for value in ordered] if positive else ordered
    margin = critical_t(confidence, len(values) - 1) * math.sqrt(_variance(values) / len(values))
    low, high = fmean(values) - margin, fmean(values) + margin
    return min(ordered[0], _exp(low) if positive else low), max(ordered[-1], _exp(high) if positive else high)


@cache
def _order_statistic(n: int, confidence: float) -> int:
    """Find the largest k whose k-th smallest and largest values enclose the median often enough."""
    k, ways, missing, outcomes = 0, 1, 1, 2**n
    while 2 * missing / outcomes <= 1 - confidence:
        k += 1
        ways = ways * (n - k + 1) // k
        missing += ways
    return k


def _difference(first: Sequence[float], second: Sequence[float], confidence: float) -> tuple[float, float]:
    """Compute Welch's interval for a difference of means. With trimming it is Yuen's."""
    (mean_1, error_1, kept_1), (mean_2, error_2, kept_2) = _centre(first), _centre(second)
    error, margin = error_1 + error_2, 0.0
    if error:
        freedom = 1 / ((error_1 / error) ** 2 / (kept_1 - 1) + (error_2 / error) ** 2 / (kept_2 - 1))
        margin = critical_t(confidence, freedom) * math.sqrt(error)
    return mean_1 - mean_2 - margin, mean_1 - mean_2 + margin


def _centre(ordered: Sequence[float]) -> tuple[float, float, int]:
    """Return the trimmed mean, its squared standard error, and the number of values kept."""
    n = len(ordered)
    cut = n // 5 if n >= _TRIM_FROM else 0
    kept = ordered[cut : n - cut]
    clipped = [*[kept[0]] * cut, *kept, *[kept[-1]] * cut]
    return fmean(kept), (n - 1) * _variance(clipped) / (len(kept) * (len(kept) - 1)), len(kept)


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)  # statistics.variance is exact, and 30 times slower
    return sum((value - mean) * (value - mean) for value in values) / (len(values) - 1)


def _exp(power: float) -> float:
    """Neither overflow nor round to zero."""
    return math.exp(min(max(power, -700), 700))
