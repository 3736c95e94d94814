"""Runs that are made in memory, with the noise of a real machine."""

import random
from itertools import cycle, islice
from pathlib import Path

from perfstudy.results.outcomes import Outcome, Results, RunResult
from perfstudy.spec.case_key import MATCH, REVISION, CaseKey
from perfstudy.spec.judging import Rules
from perfstudy.store.layout import Attempt
from perfstudy.store.manifest import CaseEntry, Manifest
from perfstudy.store.record import Record
from support import sample
from support.stores import DEFAULTS

ATTEMPT = Attempt(Path(), Record({"started": "1"}))
METRICS = {"time": {"pattern": "(.)", "unit": "s", "better": "lower"}}


def noise_of(name):
    return [float(line) for line in sample(f"noise/{name}.txt").read_text().split()]


class Machine:
    """Each run takes the next line of the noise, from a place that the seed chooses."""

    def __init__(self, noise, seed, **rules):
        self.chance = random.Random(seed)
        self._noise = islice(cycle(noise), self.chance.randrange(len(noise)), None)
        self._rules = Rules(application="app", metrics=METRICS, **rules)
        head = {"study": "s", "study_file": "", "study_text": "", "machine": "m", "node": {}}
        self._manifest = Manifest(**head, rules=[self._rules], entries=[])
        self.runs = {}

    def run(self, wanted, factor_of):
        """`wanted` has each case's variables and repeats. A factor of None is a wrong answer."""
        for repeat in range(1, max(count for _, count in wanted) + 1):
            for variables, count in self.chance.sample(wanted, len(wanted)):
                if repeat <= count and len(own := self.runs.setdefault((*variables.items(),), [])) < repeat:
                    entry = CaseEntry(
                        application="app",
                        variables=DEFAULTS | variables,
                        tool="none",
                        rules=0,
                        needs=[],
                        runs=[],
                    )
                    factor = factor_of(variables)
                    outcome = (
                        Outcome("passed", "", ATTEMPT) if factor else Outcome("wrong", "it is wrong", ATTEMPT)
                    )
                    measured = {"time": {None: next(self._noise) * (factor or 1)}}
                    own.append(
                        RunResult(
                            self._manifest,
                            entry,
                            self._manifest.key_of(entry),
                            self._rules,
                            repeat,
                            outcome,
                            measured,
                        )
                    )
        return Results("s", Path(), (), (), tuple(run for own in self.runs.values() for run in own))

    def play(self, choices, propose, factor_of):
        """Run matches until the strategy asks for no more. Return its last choices and all results."""
        while True:
            for match in choices.matches:
                count = match.turns.get(CaseKey("m", "app", DEFAULTS), match.usual_turns)
                wanted = [({REVISION: revision, MATCH: match.name}, count) for revision in match.revisions]
                results = self.run(wanted, lambda variables: factor_of(variables[REVISION]))
            if choices == (choices := propose(choices, results)):
                return choices, results
