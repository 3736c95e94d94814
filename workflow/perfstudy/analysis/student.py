"""Quantiles of Student's t distribution. Importing scipy.stats for them would take longer than a report."""

import math
from functools import cache

_MOST_FREEDOM = 200  # beyond it a quantile changes by under 1 %, and the series below would overflow


def critical_t(confidence: float, freedom: float) -> float:
    """Return the t for which P(|T| < t) is `confidence`. The degrees of freedom need not be whole."""
    return _critical_t(confidence, math.floor(10 * min(freedom, _MOST_FREEDOM) + 1e-6) / 10)


@cache
def _critical_t(confidence: float, freedom: float) -> float:
    low, high = 0.0, math.pi / 2  # t is sqrt(freedom) times the tangent of this angle
    for _ in range(45):
        angle = (low + high) / 2
        if _incomplete_beta(math.sin(angle) ** 2, 0.5, freedom / 2) < confidence:
            low = angle
        else:
            high = angle
    return math.sqrt(freedom) * math.tan(high)


def _incomplete_beta(x: float, a: float, b: float) -> float:
    """Compute the regularised function from its hypergeometric series."""
    if x > 0.5:
        return 1 - _incomplete_beta(1 - x, b, a)
    term, total, n = 1.0, 1.0, 0
    while term > 1e-15 * total:
        term *= x * (a + b + n) / (a + 1 + n)
        total += term
        n += 1
    beta = math.exp(math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b))
    return total * math.pow(x, a) * math.pow(1 - x, b) / (a * beta)
