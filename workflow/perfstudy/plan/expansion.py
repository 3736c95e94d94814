"""The cases of a study on one machine, without their steps. Judging needs no more, so it reads no source."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from perfstudy.grouping import gathered
from perfstudy.inputs import processor
from perfstudy.plan import crosscheck
from perfstudy.plan.cases import Case
from perfstudy.plan.choices import NOTHING_YET, Choices, Match
from perfstudy.plan.space import LeftOut, Space, refuse_too_large, too_many
from perfstudy.plan.values import Values
from perfstudy.spec import limits
from perfstudy.spec.adaptive import Search
from perfstudy.spec.application import Application
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.load import MachineStudy, Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import BIND
from perfstudy.spec.ranges import Commits
from perfstudy.spec.rules import Rules
from perfstudy.spec.study import Experiment
from perfstudy.spec.tree import Text

CommitsOf = Callable[[Application, Commits], dict[str, str]]  # returns each commit with its subject


class Asked(NamedTuple):
    """A case as one experiment asks for it."""

    case: Case
    rules: int
    repeats: int
    time_limit: float


@dataclass(frozen=True)
class Expansion:
    study: MachineStudy
    machine: Machine  # with its CPU filled in
    rules: list[Rules]
    cases: list[Asked]
    left_out: LeftOut
    variables: set[str]
    searches: dict[int, tuple[Space, Search]]  # by the index of their rules
    spaces: list[Space]  # one for each of the rules

    def rules_by_case(self) -> dict[CaseKey, tuple[int, ...]]:
        """Return the rules of every experiment that has each case. One with a baseline comes first."""
        found = gathered((asked.case.key, asked.rules) for asked in self.cases)
        return {
            case: tuple(sorted(indices, key=lambda index: not self.rules[index].baseline))
            for case, indices in found.items()
        }


def expand(
    study: Study,
    machine_name: str,
    choices: Choices = NOTHING_YET,
    commits_of: CommitsOf = lambda *_: {},
    may_adopt: bool = False,
) -> Expansion:
    """With `logs` or `profiles`, it has no cases, since the files give those. The caller must expect that."""
    here = study.on(machine_name)
    if study.adopts and not may_adopt:
        raise InputError(
            f"{study.name} takes its results from files that exist, so it has nothing to run, here or "
            "elsewhere. Use plain `perfstudy run`, then `compare` or `export`.",
            Where(study.files[0]),
        )
    others = [study.on(name) for name in study.machines if name != machine_name]
    variables = crosscheck.variables_of(here, others, named=machine_name in study.machines)
    machine = here.machine
    if not study.adopts:  # files that exist need not be from this host
        machine = machine.model_copy(update={"node": processor.completed(machine.node)})
    expansion = Expansion(here, machine, [], [], LeftOut(), variables, {}, [])
    runs = 0
    for experiment, application in ((each, app) for each in here.experiments for app in each.application):
        refuse_too_large(experiment)
        index, name = len(expansion.rules), experiment.commit_variable
        ranges = (value for value in experiment.sweep.get(Text(name), ()) if isinstance(value, Commits))
        commits = next((commits_of(application, value) for value in ranges), {})
        rules = experiment.rules(application).model_copy(update={"commit_variable": name, "commits": commits})
        space, points = Space(application, experiment, machine, list(commits)), None
        if experiment.search and rules.search:
            expansion.searches[index], points = (space, experiment.search), choices.points.get(index, ())
            notes = rules.search.model_copy(update={"allowed": space.size()})
            rules = rules.model_copy(update={"search": notes})
        expansion.rules.append(rules)
        expansion.spaces.append(space)
        if study.adopts:
            continue
        for case in space.cases(expansion.left_out, points):
            limit = _time_limit(case, experiment, machine)
            for version, repeats in _versions(case, experiment, choices):
                expansion.cases.append(Asked(version, index, repeats, limit))
                runs += repeats if choices.matches or case.use else experiment.most_repeats
            if runs > limits.RUNS:
                raise too_many(experiment)
    return expansion


def _time_limit(case: Case, experiment: Experiment, machine: Machine) -> float:
    limit = case.use.time_limit if case.use and case.use.time_limit else experiment.time_limit
    if not isinstance(limit, Text):
        return limit
    chosen = {name: Text(value) for name, value in case.attributes.items()}
    return Values(machine, chosen, {}, {**machine.node_values, BIND: case.bind}).seconds("time_limit", limit)


def _versions(case: Case, experiment: Experiment, choices: Choices) -> list[tuple[Case, int]]:
    """Return the case, or else the case at each revision of each match, with its number of runs."""
    if choices.matches:
        return _in_matches(case, choices.matches)
    return [(case, 1 if case.use else choices.repeats.get(case.key, experiment.first_repeats))]


def _in_matches(case: Case, matches: Sequence[Match]) -> list[tuple[Case, int]]:
    key, versions = case.key.plain, []
    for match in matches:
        count = int(key in match.profiled) if case.use else match.turns.get(key, match.usual_turns)
        if count:
            for revision in match.revisions:
                versions.append((replace(case, revision=revision, match=match.name, concurrent=False), count))
    return versions
