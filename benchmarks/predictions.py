"""How far predictions miss: on a seeded model of programs, or on the series of a CSV file.

The file has the columns source, series, x and value, which is a cost. Each series' last points are held back.
"""

import csv
import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import NamedTuple

from perfstudy.analysis.extrapolation import Extrapolation, Point
from perfstudy.spec.limits import FEWEST_TO_PREDICT, LONGEST_REACH


class Score(NamedTuple):
    series: int
    median_error: float
    tail_error: float  # the 90th percentile
    covered: float  # the share inside the interval
    width: float  # the median ratio of the interval's ends


def modelled(count: int, seed: int = 1) -> Iterator[list[Point]]:
    """Strong, weak and size sweeps with noise. A third cross a cliff somewhere, as out of a cache."""
    chance = random.Random(seed)

    def between(low: float, high: float) -> float:
        return math.exp(chance.uniform(math.log(low), math.log(high)))

    for _ in range(count):
        xs = [2.0**n for n in range(chance.randint(5, 9))]
        last, fixed, halo, traffic = xs[-1], between(0.01, 1), between(0.01, 1), between(0.01, 1)
        power = chance.choice([1, 1, 1.5, 2, 3])
        costs = chance.choice(
            [
                [last / x + fixed + halo * (last / x) ** (2 / 3) + traffic * (x / last) ** 0.5 for x in xs],
                [1 + halo * math.log2(x) / 8 + traffic * (x / last) ** 0.5 for x in xs],
                [fixed + x**power * (1 + halo * math.log2(x)) for x in xs],
            ]
        )
        cliff, factor = chance.choice(xs[1:]), between(0.6, 2.5) if chance.random() < 1 / 3 else 1
        noise = between(0.005, 0.1)
        yield [
            (x, cost * (factor if x >= cliff else 1) * chance.lognormvariate(0, noise))
            for x, cost in zip(xs, costs, strict=True)
        ]


def measured(file: Path) -> Iterator[list[Point]]:
    series: dict[tuple[str, str], dict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    with file.open(newline="") as lines:
        for row in csv.DictReader(lines):
            series[row["source"], row["series"]][float(row["x"])].append(float(row["value"]))
    for repeats in series.values():
        yield sorted((x, median(values)) for x, values in repeats.items())


def score(series: Iterable[Sequence[Point]], ahead: int) -> Score:
    """Predict each last point without the last `ahead`, where perfstudy would not refuse that."""
    trials = [
        (Extrapolation(known).at(points[-1][0]), points[-1][1])
        for points in series
        if len(known := points[:-ahead]) >= FEWEST_TO_PREDICT
        and points[-1][0] <= LONGEST_REACH * known[-1][0]
    ]
    errors = [abs(found.cost / cost - 1) for found, cost in trials]
    return Score(
        len(trials),
        median(errors),
        quantiles(errors, n=10, method="inclusive")[-1],
        fmean(found.low <= cost <= found.high for found, cost in trials),
        median(found.high / found.low for found, _ in trials),
    )


def main() -> None:
    series = list(measured(Path(sys.argv[1])) if sys.argv[1:] else modelled(2000))
    for ahead in (1, 2):
        found = score(series, ahead)
        print(
            f"{ahead} ahead, {found.series} series: median error {found.median_error:.1%}, 90th percentile "
            f"{found.tail_error:.1%}, {found.covered:.0%} inside an interval of {found.width:.2f}x"
        )


if __name__ == "__main__":
    main()
