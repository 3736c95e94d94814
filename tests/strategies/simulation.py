"""Runs that are made in memory: a model of a machine's noise, and one of a kernel's search space."""

import math
import random
from dataclasses import replace
from itertools import cycle, islice, product
from pathlib import Path

from perfstudy.results.measurements import Measurement, Measurements
from perfstudy.results.outcomes import Outcome, Results, RunResult
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.rules import MetricNotes, Rules
from perfstudy.store.layout import Attempt
from perfstudy.store.manifest import CaseEntry, Manifest
from perfstudy.store.record import Record
from support import sample
from support.stores import DEFAULTS

ATTEMPT = Attempt(Path(), Record({"started": "1"}))
METRICS = {"time": {"pattern": "(.)", "unit": "s", "better": "lower"}}
# Of a run's logarithm: the size and the memory of the drift, the jitter, and the chance and size of a stall.
MODELS = {"quiet": (0.06, 0.95, 0.04, 0.2, 0.24), "busy": (0.27, 0.8, 0.15, 0.3, 0.45)}
STEADY = [1, 1.002, 0.998, 1.001, 0.999, 1.003, 0.997]


def noise_of(name):
    """Return the times of one unchanged program, in order: of a model, or `recorded` on a real machine."""
    if name.startswith("recorded "):
        return [float(line) for line in sample(f"noise/{name.split()[1]}.txt").read_text().split()]
    size, memory, jitter, often, stall = MODELS[name]
    chance, drift, times = random.Random(name), 0, []
    for _ in range(20_000):
        drift = memory * drift + chance.gauss(0, size * math.sqrt(1 - memory**2))
        held_up = chance.expovariate(1 / stall) if chance.random() < often else 0
        times.append(math.exp(drift + chance.gauss(0, jitter) + held_up))
    return times


def case(**variables):
    return CaseKey("m", "app", DEFAULTS | {name: str(value) for name, value in variables.items()})


class Machine:
    """Each run takes the next time of the noise, from a place that the seed chooses."""

    def __init__(self, noise, seed, **rules):
        self._chance = random.Random(seed)
        self._noise = islice(cycle(noise), self._chance.randrange(len(noise)), None)
        self._rules = Rules(application="app", metrics=METRICS, **rules)
        head = {"study": "s", "study_file": "", "study_text": "", "machine": "m", "node": {}}
        self._manifest = Manifest(**head, rules=[self._rules], entries=[])
        self._runs = {}

    def run(self, repeats, factor_of):
        """Bring each case to its repeats, interleaved. A factor may be a status; None is a wrong answer."""
        for repeat in range(1, max(repeats.values()) + 1):
            for key in self._chance.sample(list(repeats), len(repeats)):
                if len(runs := self._runs.setdefault(key, [])) < repeat <= repeats[key]:
                    runs.append(self._one_run(key, repeat, factor_of(key)))
        return Results("s", Path(), (), (), tuple(run for runs in self._runs.values() for run in runs))

    def play(self, choices, propose, factor_of):
        """Run matches until the strategy asks for no more. Return its last choices and all results."""
        while True:
            for match in choices.matches:
                sides = (replace(case(), revision=each, match=match.name) for each in match.revisions)
                turns = match.turns.get(case(), match.usual_turns)
                results = self.run(dict.fromkeys(sides, turns), lambda key: factor_of(key.revision))
            if choices == (choices := propose(choices, results)):
                return choices, results

    def _one_run(self, key, repeat, factor):
        entry = CaseEntry(application="app", variables=key.variables, tool="none", rules=0, needs=[], runs=[])
        if isinstance(factor, str):
            return RunResult(self._manifest, entry, key, self._rules, repeat, Outcome(factor, "", ATTEMPT))
        outcome = Outcome("passed", "", ATTEMPT) if factor else Outcome("wrong", "it is wrong", ATTEMPT)
        readings = {"time": {None: next(self._noise) * (factor or 1)}}
        return RunResult(self._manifest, entry, key, self._rules, repeat, outcome, readings)


def suite_in_pairs(noise, seed, factors, pairs=50):
    """Return the old and the new table of a suite, whose benchmarks have become slower by these factors."""
    chance, key = random.Random(seed), case()
    times = islice(cycle(noise), chance.randrange(len(noise)), None)
    metric, sides = MetricNotes("time", "s", "name", is_single=False), ([], [])
    for repeat in range(1, pairs + 1):
        for is_new in chance.sample([False, True], 2):
            numbers = [(MetricNotes(WALL_TIME), None, 1)]
            numbers += ((metric, f"b{n}", next(times) * factor**is_new) for n, factor in enumerate(factors))
            sides[is_new].extend(Measurement(key, repeat, *number, "passed", True) for number in numbers)
    return map(Measurements, sides)


def kernel_space(seed):
    """Return the values of each variable of a made-up GPU kernel, and the time at each valid point.

    The seed chooses the best block and tile. Each point has a roughness of its own, and some fail.
    """
    chance = random.Random(seed)
    values = [range(16, 257, 16), [1, 2, 4, 8, 16], range(1, 7), range(1, 7), [0, 1], [0, 1]]
    best_block, best_tile = chance.choice([64, 128, 256]), chance.choice([3, 6, 12])
    times = {}
    for point in product(*(range(len(own)) for own in values)):
        x, y, tile_x, tile_y, shared, padded = (own[index] for own, index in zip(values, point, strict=True))
        if x * y <= 1024:
            time = (
                1
                + 0.2 * math.log2(x * y / best_block) ** 2
                + 0.3 * math.log2(tile_x * tile_y / best_tile) ** 2
            )
            time *= math.ceil(x / 64) * 64 / x  # a wavefront that is not full costs as much as a full one
            time *= 1 + 0.15 * (tile_x - 1)  # neighbours no longer read neighbouring addresses
            if shared:
                time *= 0.7 if padded else 1.2
            is_too_large = shared and x * tile_x * y * tile_y > 6000
            times[point] = None if is_too_large else time * chance.lognormvariate(0, 0.05)
    return [[*map(str, own)] for own in values], times
