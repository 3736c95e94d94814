"""Chooses the next cases of a space that is too large to run. docs/adaptive.md gives the method."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from perfstudy.formatting import as_numbers
from perfstudy.plan.choices import Point

Array = NDArray[np.float64]

_AT_RANDOM = 0.2  # the share of the budget that is spent before there is a model
_OPTIMISM = 2  # standard deviations
_CANDIDATES = 6000
_MOST_LEARNT = 300  # tries that the model is fitted to; its cost grows with their cube
_FITS = 250  # settings of the model that are tried


def next_points(
    values: Sequence[Sequence[str]],
    costs: Mapping[Point, float | None],
    count: int,
    budget: int,
    seed: int,
    take: Callable[[Point], bool],
    valid: Callable[[], Iterable[Point]],
) -> list[Point]:
    """Return up to `count` new points. A cost of None is a case that failed or was wrong.

    `take` says whether a point is a case, and a new one. `valid` lists the space, which is slow.
    """
    chance = np.random.default_rng([seed, len(costs)])
    sizes = [*map(len, values)]
    best = sorted((point for point in costs if costs[point] is not None), key=lambda point: costs[point] or 0)
    drawn = chance.integers(sizes, size=(_CANDIDATES, len(sizes)))
    is_informed = len(best) > 2 and len(costs) >= min(20, _AT_RANDOM * budget)
    pools: list[Callable[[], NDArray[np.int64]]] = [
        lambda: np.vstack([drawn, *(_near(point, sizes, chance) for point in best[:5] if is_informed)]),
        lambda: chance.permutation(np.array(list(valid()), dtype=int).reshape(-1, len(sizes))),
    ]
    chosen: list[Point] = []
    for pool in pools:  # the second is for a `where` that few combinations pass
        distinct = dict.fromkeys(map(tuple, pool().tolist()))
        points = [point for point in distinct if point not in costs][: 2 * _CANDIDATES]
        if is_informed and points:
            chosen += islice(_most_promising(values, costs, points, take, chance), count - len(chosen))
        else:
            chosen += islice(filter(take, points), count - len(chosen))
        if len(chosen) == count:
            break
    return chosen


def _near(point: Point, sizes: Sequence[int], chance: np.random.Generator) -> NDArray[np.int64]:
    """Draw points that differ from this one in a variable or two: by a small step, or by any."""
    shape = (_CANDIDATES // 10, len(sizes))
    stepped = np.clip(np.add(point, chance.integers(-2, 3, shape)), 0, np.subtract(sizes, 1))
    moved = np.where(chance.random(shape) < 0.5, stepped, chance.integers(sizes, size=shape))
    return np.where(chance.random(shape) < 2 / max(2, len(sizes)), moved, point)


def _features(values: Sequence[Sequence[str]], points: Sequence[Point]) -> list[tuple[Array, bool]]:
    """Describe each point by what may matter of each value, and say whether that feature has an order."""
    features, indices = [], np.array(points)
    for column, own in enumerate(values):
        if len(own) > 1:
            features.append((indices[:, column].astype(float), False))
        if len(own) > 2 and (numbers := as_numbers(own)):
            ranks = np.argsort(np.argsort([numbers[value] for value in own])) / (len(own) - 1)
            features.append((ranks[indices[:, column]], True))
            # Hardware favours powers of two and their multiples.
            if all(each.is_integer() and each > 0 for each in numbers.values()):
                twos = np.array([math.log2(int(numbers[value]) & -int(numbers[value])) for value in own])
                if np.ptp(twos) and len({*twos}) < len(own):
                    features.append(((twos / np.ptp(twos))[indices[:, column]], True))
    return features


def _distances(features: Sequence[tuple[Array, bool]], rows: slice, columns: slice) -> Iterator[Array]:
    for feature, is_ordered in features:
        gaps = np.abs(feature[rows, None] - feature[None, columns])
        yield gaps if is_ordered else np.minimum(gaps, 1)


def _fitted(distances: Array, scores: Array, chance: np.random.Generator) -> tuple[Array, float]:
    """Return the weight of each feature and the noise that explain the scores best, by a random walk."""
    usual = np.log([*[0.15] * len(distances), 0.03])

    def misfit(logs: Array) -> float:
        weights, noise = np.exp(logs[:-1]), np.exp(logs[-1])
        covariance = np.exp(-np.tensordot(weights, distances, 1)) + noise * np.eye(len(scores))
        unlikely = (
            len(scores) * np.log(scores @ np.linalg.solve(covariance, scores))
            + np.linalg.slogdet(covariance)[1]
        )
        return float(unlikely + np.sum((logs - usual) ** 2) / 2)

    best, least = usual, misfit(usual)
    for _ in range(_FITS):
        trial = best + chance.normal(size=len(best)) * (chance.random(len(best)) < 2 / len(best))
        if (found := misfit(trial)) < least:
            best, least = trial, found
    return np.exp(best[:-1]), float(np.exp(best[-1]))


def _most_promising(
    values: Sequence[Sequence[str]],
    costs: Mapping[Point, float | None],
    points: Sequence[Point],
    take: Callable[[Point], bool],
    chance: np.random.Generator,
) -> Iterator[Point]:
    """Yield points by the upper bound of a Gaussian process. Each choice makes its like less uncertain."""
    tried = sorted(costs, key=lambda point: (costs[point] is None, costs[point]))
    # Of many tries, the best are kept, and a sample of the others.
    stride = max(1, math.ceil(2 * len(tried) / _MOST_LEARNT) - 1)
    tried = tried[: _MOST_LEARNT // 2] + tried[_MOST_LEARNT // 2 :: stride]
    # Only the order of the costs counts, so that their unit and their outliers do not. The best stand out.
    ordered = [math.inf if (cost := costs[point]) is None else cost for point in tried]
    places = (np.searchsorted(ordered, ordered) + np.searchsorted(ordered, ordered, "right")) / 2
    scores = -np.sqrt(places)
    if not scores.std():
        yield from filter(take, points)
        return
    scores = (scores - scores.mean()) / scores.std()
    features, known, new = _features(values, [*tried, *points]), slice(len(tried)), slice(len(tried), None)
    weights, noise = _fitted(np.array([*_distances(features, known, known)]), scores, chance)

    def covariance(rows: slice, columns: slice) -> Array:
        weighted = (
            weight * each for weight, each in zip(weights, _distances(features, rows, columns), strict=True)
        )
        return np.exp(-sum(weighted, np.zeros(1)))

    whitening = np.linalg.inv(np.linalg.cholesky(covariance(known, known) + noise * np.eye(len(tried))))
    explained, residuals = whitening @ covariance(known, new), whitening @ scores
    mean, scale = explained.T @ residuals, residuals.std()
    variance = 1 - np.sum(explained**2, axis=0)
    while True:
        upper_bounds = mean + _OPTIMISM * scale * np.sqrt(np.maximum(variance, 0))
        for index in np.argsort(-upper_bounds, kind="stable"):
            if mean[index] == -np.inf:
                return
            mean[index] = -np.inf
            if take(points[index]):
                break
        else:
            return
        yield points[index]
        own = slice(len(tried) + index, len(tried) + index + 1)
        unexplained = covariance(own, new)[0] - explained[:, index] @ explained
        shared = unexplained / math.sqrt(variance[index] + noise)
        explained, variance = np.vstack([explained, shared]), variance - shared**2
