"""Resolves all that a study names on one machine, for a parcel."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from perfstudy.inputs.pins import CommitLists
from perfstudy.inputs.resolved import Inputs
from perfstudy.inputs.resolver import Resolver
from perfstudy.plan.choices import Point
from perfstudy.plan.expansion import expand
from perfstudy.plan.outline import Outliner
from perfstudy.plan.planner import fetch_of
from perfstudy.plan.space import LeftOut, Space
from perfstudy.plan.steps import Fetch
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.parcel import FileReference
from perfstudy.spec.request import Request
from perfstudy.spec.tree import Text
from perfstudy.store.digests import Digests
from perfstudy.store.hashes import Hashes
from perfstudy.store.layout import Store

_POINTS = 2000  # of a search. A file that none of them names is reported as missing when its case comes up


@dataclass(frozen=True)
class Survey:
    study: Study
    reference: str  # the machine's name or file
    machine: Machine
    located: list[tuple[FileReference, Path]]
    inputs: Inputs
    resolver: Resolver

    @property
    def fetches(self) -> list[Fetch]:
        """Without the images that are pulled."""
        passwords = self.inputs.passwords
        return [fetch_of(source, passwords, Hashes(passwords)) for source in self.inputs.all_sources]

    def of_the_machine(self) -> set[FileReference]:
        """Return the absolute paths in the machine's own definition, which are paths on that machine."""
        own = {(text.where, text) for text in _texts_in(self.machine)}
        absolute = (each for each, _ in self.located if not is_relative(each))
        return {each for each in absolute if (each.entry.where, each.entry) in own}


def is_relative(reference: FileReference) -> bool:
    return not reference.text.startswith(("/", "~", "$"))


def survey_of(request: Request, machine: str, digests: Digests, commits: CommitLists) -> Survey:
    study = Study(request.study, request.settings)
    here = study.on(machine)
    store = Store(request.results_folder, here.machine.name)
    resolver = Resolver(here, study.finder, store, digests, commits)
    expansion = expand(study, machine, commits_of=resolver.commits_of)
    cases = [asked.case for asked in expansion.cases]
    for space, _ in expansion.searches.values():
        cases += space.cases(LeftOut(), _sample(space))
    outliner = Outliner(expansion.machine)
    for case in cases:
        outliner.of(case)
    inputs = resolver.resolve(outliner.wanted)
    return Survey(study, machine, expansion.machine, study.finder.located, inputs, resolver)


def _sample(space: Space) -> list[Point]:
    points, chance = [*islice(space.points(), _POINTS)], random.Random(0)
    drawn = (tuple(chance.randrange(len(each)) for each in space.values) for _ in range(_POINTS))
    return [*points, *filter(space.case_at, drawn)] if len(points) == _POINTS else points


def _texts_in(value: object) -> Iterator[Text]:
    if isinstance(value, Text):
        yield value
    elif isinstance(value, BaseModel | dict | list):
        for part in value if isinstance(value, list) else dict(value).values():
            yield from _texts_in(part)
