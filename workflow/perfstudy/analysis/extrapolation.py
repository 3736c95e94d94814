"""Continues a curve of costs beyond its last point. docs/predictions.md gives the method and its errors.

All models pass through the last point, and each counts by how well it foresaw the series' own points.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import fmean

Point = tuple[float, float]  # a variable's value, and the cost there. Both are above 0
Model = Callable[[Sequence[Point], float], float]  # returns the cost at a further value

_FEWEST_FITTED = 3
_BACK_TESTS = 3
_LEAST_ERROR = 0.02  # for each doubling, so that a lucky model does not take all the weight
# No back-test shows the cache or the network that is about to be outgrown. So even a smooth series' interval
# has this room, in logarithms. It grows with the root of the doublings, as such surprises add up by chance.
_ROOM_BELOW, _ROOM_ABOVE = 0.4, 0.6
_WIDEST = 20  # in logarithms, of any factor


@dataclass(frozen=True)
class BackTest:
    """A measured point, predicted from the points before it."""

    at: float
    known_up_to: float
    ratio: float  # predicted over measured


@dataclass(frozen=True)
class Forecast:
    cost: float
    low: float  # of the 90 % interval
    high: float


class Extrapolation:
    def __init__(self, points: Sequence[Point]) -> None:
        """It needs four points with different values."""
        self.points = sorted(points)
        self._error_of = cache(self._model_error)
        self.back_tests = [
            BackTest(self.points[index][0], self.points[known - 1][0], self._ratio(index, known))
            for index, known in self._trials(len(self.points))
        ]
        self._error = _recent_error([(each.known_up_to, each.at, each.ratio) for each in self.back_tests])

    def at(self, value: float) -> Forecast:
        """Between two points, the cost lies on the power law through them."""
        after = bisect_left(self.points, (value, 0))
        if after == len(self.points):
            cost, nearest = self._blend(len(self.points), value), self.points[-1][0]
        else:
            neighbours = self.points[after - 1 : after + 1]
            cost = _power_law(1, neighbours, value)
            nearest = min((x for x, _ in neighbours), key=lambda x: _reach(x, value))
        surprise, error = math.sqrt(abs(math.log2(value / nearest))), _reach(nearest, value) * self._error
        below, above = (_factor(math.hypot(surprise * room, error)) for room in (_ROOM_BELOW, _ROOM_ABOVE))
        return Forecast(cost, cost / below, cost * above)

    def _trials(self, count: int) -> list[tuple[int, int]]:
        """Return the last of the first `count` points, each with how many lie a doubling before it."""
        indices = range(max(_FEWEST_FITTED, count - _BACK_TESTS), count)
        earlier = (sum(x <= self.points[index][0] / 1.99 for x, _ in self.points) for index in indices)
        return [(index, max(_FEWEST_FITTED, known)) for index, known in zip(indices, earlier, strict=True)]

    def _ratio(self, index: int, known: int) -> float:
        value, cost = self.points[index]
        return self._blend(known, value) / cost

    def _blend(self, known: int, value: float) -> float:
        weights = [1 / math.hypot(self._error_of(model, known), _LEAST_ERROR) for model in _MODELS]
        return math.exp(fmean([math.log(model(self.points[:known], value)) for model in _MODELS], weights))

    def _model_error(self, model: Model, count: int) -> float:
        trials = ((self.points[:known], *self.points[index]) for index, known in self._trials(count))
        return _recent_error([(known[-1][0], x, model(known, x) / cost) for known, x, cost in trials])


def _recent_error(trials: Sequence[tuple[float, float, float]]) -> float:
    """Return the error for each doubling. A trial is (from, to, ratio), and counts twice the one before."""
    squares = [(math.log(ratio) / _reach(start, end)) ** 2 for start, end, ratio in trials]
    return math.sqrt(fmean(squares, [2**n for n in range(len(squares))])) if squares else 0.0


def _reach(start: float, end: float) -> float:
    """In doublings. A short step counts for more, since noise does not shrink with it."""
    doublings = abs(math.log2(end / start))
    return max(doublings, math.sqrt(doublings), 0.25)


def _factor(logarithm: float) -> float:
    return math.exp(max(-_WIDEST, min(_WIDEST, logarithm)))


def _power_law(half_life: float, points: Sequence[Point], value: float) -> float:
    """A line in log-log. A point's weight halves every `half_life` doublings back."""
    (last, cost), before = points[-1], points[-2][0]
    steps = [
        (math.log(x / last), math.log(y / cost), (x / before) ** (1 / half_life)) for x, y in points[:-1]
    ]
    slope = sum(w * dx * dy for dx, dy, w in steps) / sum(w * dx * dx for dx, _, w in steps)
    return cost * _factor(slope * math.log(value / last))


def _sum_of_terms(points: Sequence[Point], value: float) -> float:
    """Work that is shared, work that is not, and overheads that grow with the logarithm or in proportion."""
    from scipy.optimize import nnls  # slow to import, and few studies predict

    first, (last, cost) = points[0][0], points[-1]

    # In a curve that still falls, the last term would make a slow-down out of one slow point.
    count = 4 if cost > points[-2][1] else 3

    def terms(x: float) -> list[float]:
        return [last / x, 1, math.log2(1 + x / first), x / last][:count]

    weights = [math.sqrt(x / last) for x, _ in points]
    rows = [[w * term * cost / y for term in terms(x)] for (x, y), w in zip(points, weights, strict=True)]
    shares = nnls(rows, weights, maxiter=1000)[0]
    return cost * float(shares @ terms(value) / (shares @ terms(last)))


_MODELS: tuple[Model, ...] = (partial(_power_law, 0.25), partial(_power_law, 1), _sum_of_terms)
