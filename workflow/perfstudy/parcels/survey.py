"""Finds all that a study names on one machine, by planning its cases."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pydantic import BaseModel

from perfstudy.plan.choices import Point
from perfstudy.plan.decks import Decks
from perfstudy.plan.inputs import Inputs
from perfstudy.plan.plan import expand, with_dependencies
from perfstudy.plan.planner import Planner
from perfstudy.plan.repository import CommitLists
from perfstudy.plan.space import LeftOut, Space
from perfstudy.plan.steps import Fetch, Step
from perfstudy.spec import parcel
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.parcel import Noted, Reference
from perfstudy.spec.request import Request
from perfstudy.spec.tree import Text
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Store

_POINTS = 2000  # of a search. A file that none of them names is reported as missing when its case comes up


@dataclass(frozen=True)
class Survey:
    study: Study
    reference: str  # the machine's name or file
    machine: Machine
    noted: Noted
    inputs: Inputs
    decks: Decks
    commits: CommitLists
    steps: list[Step]

    @property
    def sources(self) -> list[Fetch]:
        """Without the images that are pulled."""
        return [step for step in self.steps if isinstance(step, Fetch) and step.name]

    def of_the_machine(self) -> set[Reference]:
        """Return the absolute paths in the machine's own definition, which are paths on that machine."""
        own = {*map(id, _texts_in(self.machine))}
        return {each for each, _ in self.noted if id(each.entry) in own and not is_relative(each)}


def is_relative(reference: Reference) -> bool:
    return not reference.text.startswith(("/", "~", "$"))


def survey_of(request: Request, machine: str, digests: Digests, commits: CommitLists) -> Survey:
    with parcel.noting() as noted:
        study = Study(request.study, request.settings)
        expansion = expand(study, machine, commits_of=commits.of)
        store = Store(request.results_folder, expansion.machine.name)
        inputs = Inputs(store, study.files[0], expansion.study, digests)
        planner = Planner(expansion.machine, "", inputs, [])
        cases = [case for case, *_ in expansion.cases]
        for space, _ in expansion.searches.values():
            cases += space.cases(LeftOut(), _sample(space))
        runs = [run for case in cases for run in planner.runs(planner.planned(case, (), 0), 1)]
    distinct = {(id(each.entry), each.role, each.text): (each, path) for each, path in noted}
    steps = with_dependencies(runs)
    return Survey(
        study, machine, expansion.machine, [*distinct.values()], inputs, planner.decks, commits, steps
    )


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
