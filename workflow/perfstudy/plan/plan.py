"""A study on one machine, expanded into steps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from perfstudy.plan import allocation, host, review
from perfstudy.plan.cases import Case
from perfstudy.plan.choices import NOTHING_YET, Choices, Match
from perfstudy.plan.inputs import Inputs
from perfstudy.plan.planner import Planner
from perfstudy.plan.repository import CommitLists
from perfstudy.plan.space import LeftOut, Space, refuse_too_large, too_many
from perfstudy.plan.steps import Run, Step, digest_of
from perfstudy.spec import limits
from perfstudy.spec.adaptive import Search
from perfstudy.spec.application import Application
from perfstudy.spec.case_key import MATCH, REVISION, CaseKey
from perfstudy.spec.errors import InputError
from perfstudy.spec.judging import Rules
from perfstudy.spec.load import MachineStudy, Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.passwords import Passwords
from perfstudy.spec.ranges import Commits
from perfstudy.spec.tree import Text
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Attempt, Store

CommitsOf = Callable[
    [Application, Commits, Passwords], dict[str, str]
]  # returns each commit with its subject


@dataclass(frozen=True)
class Plan:
    study: Study
    reference: str  # the machine's name or file
    machine: Machine  # with its CPU filled in
    rules: list[Rules]
    repeats: list[list[Run]]  # the repeats of each case
    variables: set[str]
    left_out: LeftOut
    warnings: list[str]
    missing: list[InputError]  # inputs that must exist before it can run
    unnoted: dict[Attempt, str]  # see `naming`
    choices: Choices
    searches: dict[int, tuple[Space, Search]]  # by the index of their rules
    commits: CommitLists

    @property
    def is_adaptive(self) -> bool:
        return bool(self.choices.matches or self.searches or any(rules.repeats for rules in self.rules))

    @property
    def runs(self) -> list[Run]:
        return [run for repeats in self.repeats for run in repeats]


def with_dependencies(steps: Iterable[Step]) -> list[Step]:
    """Return the steps and everything that they need, in dependency order."""
    found: dict[str, Step] = {}

    def add(step: Step) -> None:
        if step.digest not in found:
            for need in step.needs:
                add(need)
            found[step.digest] = step

    for step in steps:
        add(step)
    return list(found.values())


@dataclass(frozen=True)
class Expansion:
    """The cases of a study without their steps. Judging needs no more, so it reads and hashes no source."""

    study: MachineStudy
    machine: Machine
    rules: list[Rules]
    cases: list[tuple[Case, int, int, float]]  # each with its rules, repeats and time limit
    left_out: LeftOut
    variables: set[str]
    searches: dict[int, tuple[Space, Search]]

    def rules_by_case(self) -> dict[CaseKey, tuple[int, ...]]:
        """Return the rules of every experiment that has each case. One with a baseline comes first."""
        found: dict[CaseKey, list[int]] = {}
        for case, rules, *_ in self.cases:
            found.setdefault(case.key, []).append(rules)
        return {
            case: tuple(sorted(indices, key=lambda index: not self.rules[index].baseline))
            for case, indices in found.items()
        }


def expand(
    study: Study,
    machine_name: str,
    choices: Choices = NOTHING_YET,
    commits_of: CommitsOf = lambda *_: {},
) -> Expansion:
    here = study.on(machine_name)
    others = [study.on(name) for name in study.machines if name != machine_name]
    variables = review.review(here, others, named=machine_name in study.machines)
    machine = here.machine.model_copy(update={"node": host.completed(here.machine.node)})
    expansion = Expansion(here, machine, [], [], LeftOut(), variables, {})
    runs = 0
    for experiment, application in ((each, app) for each in here.experiments for app in each.application):
        refuse_too_large(experiment)
        index, name = len(expansion.rules), experiment.commit_variable
        ranges = (value for value in experiment.sweep.get(Text(name), ()) if isinstance(value, Commits))
        commits = next((commits_of(application, value, here.passwords()) for value in ranges), {})
        expansion.rules.append(
            experiment.rules(application).model_copy(update={"commit_variable": name, "commits": commits})
        )
        space, points = Space(application, experiment, machine, list(commits)), None
        if experiment.search:
            expansion.searches[index], points = (space, experiment.search), choices.points.get(index, ())
        for case in space.cases(expansion.left_out, points):
            limit = (case.use and case.use.time_limit) or experiment.time_limit
            repeats = (
                1
                if case.use
                else choices.repeats.get(case.key, experiment.first_repeats)
                if choices.repeats
                else experiment.first_repeats
            )
            versions = _in_matches(case, choices.matches) if choices.matches else [(case, repeats)]
            expansion.cases.extend((version, index, count, limit) for version, count in versions)
            runs += (
                sum(count for _, count in versions)
                if choices.matches or case.use
                else experiment.most_repeats
            )
            if runs > limits.RUNS:
                raise too_many(experiment)
    return expansion


def _in_matches(case: Case, matches: Sequence[Match]) -> list[tuple[Case, int]]:
    """Return the case at each revision of each match, with its number of runs."""
    key, versions = case.key.plain, []
    for match in matches:
        count = int(key in match.profiled) if case.use else match.turns.get(key, match.usual_turns)
        for revision in match.revisions if count else ():
            own = {REVISION: revision, MATCH: match.name}
            values = {"variables": case.variables | own, "attributes": case.attributes | own}
            versions.append((replace(case, **values, commit_variable=REVISION, concurrent=False), count))  # type: ignore[arg-type]
    return versions


def _in_turns(repeats: list[list[Run]]) -> list[list[Run]]:
    """Tie together the runs of a match that are compared. None starts before all are built."""
    rivals: dict[str, list[list[Run]]] = {}
    for runs in repeats:
        rivals.setdefault(
            digest_of(case=sorted(replace(runs[0].case.key, revision="").values.items())), []
        ).append(runs)
    return [
        [
            replace(
                run,
                needs=tuple(dict.fromkeys(need for each in group for need in each[0].needs)),
                turn=digest_of(rivals=key, repeat=run.repeat),
            )
            for run in runs
        ]
        for key, group in rivals.items()
        for runs in group
    ]


def make(
    study: Study,
    machine_name: str,
    results: Path,
    digests: Digests,
    choices: Choices = NOTHING_YET,
    commits: CommitLists | None = None,
) -> Plan:
    commits = commits or CommitLists(results)
    expansion = expand(study, machine_name, choices, commits.of)
    machine, here = expansion.machine, expansion.study
    attributes = [case.attributes for case, *_ in expansion.cases]
    inputs = Inputs(Store(results, machine.name), study.files[0], here, digests)
    cpu = here.machine.node.cpu or [machine.node.cpu, machine.node.cpu_model]
    identity = digest_of(name=machine.name, cpu=cpu, gpu=machine.node.gpu)
    planner = Planner(machine, identity, inputs, _varying(attributes, expansion.rules))
    by_key: dict[object, list[Run]] = {}
    rules = expansion.rules_by_case()
    for case, _, repeats, limit in expansion.cases:
        planned = planner.planned(case, rules[case.key], limit)
        if not case.unfit_reason and (reason := allocation.unfit_reason(machine, planned)):
            planned = replace(planned, unfit_reason=reason)
        runs = planner.runs(planned, repeats)
        # Two experiments may share a case. It runs once, as often as the more demanding one asks.
        earlier = by_key.setdefault(case.key, runs)
        if earlier[0].digest != runs[0].digest:
            problem = f"two experiments define {runs[0].label} differently, and its results would be mixed."
            raise InputError(f"{problem} Give one definition another name.", case.application.name.where)
        by_key[case.key] = max(earlier, runs, key=len)
    warnings = review.unmatched_selectors(here, attributes + expansion.left_out.examples)
    warnings += review.plain_text_warnings(here, expansion.variables)
    if machine.scheduler and any(experiment.concurrent for experiment in here.experiments):
        warnings.append(f"`concurrent` has no effect on {machine.name}, whose scheduler places the runs.")
    return Plan(
        study,
        machine_name,
        machine,
        expansion.rules,
        _in_turns(list(by_key.values())) if choices.matches else list(by_key.values()),
        expansion.variables,
        expansion.left_out,
        warnings,
        [*inputs.missing.values()],
        inputs.names.unnoted,
        choices,
        expansion.searches,
        commits,
    )


def _varying(attributes: Sequence[dict[str, str]], rules: Sequence[Rules]) -> list[str]:
    """Return the variables that take more than one value within some application. Derived ones come last."""
    first: dict[tuple[str, str], str] = {}
    varying = {
        name: None
        for case in attributes
        for name, value in case.items()
        if first.setdefault((case["application"], name), value) != value and name != "tool"
    }
    order = {name: index for index, (_, name) in enumerate(first)}
    derived = {name for each in rules for name in each.derived}
    return sorted(varying, key=lambda name: (name in derived, order[name]))
