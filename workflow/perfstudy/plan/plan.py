"""A study on one machine, expanded into steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from perfstudy.plan import allocation, host, review
from perfstudy.plan.cases import Case, LeftOut, cases, too_many
from perfstudy.plan.inputs import Inputs
from perfstudy.plan.planner import Planner
from perfstudy.plan.steps import Run, Step, digest_of
from perfstudy.spec import limits
from perfstudy.spec.errors import InputError
from perfstudy.spec.judging import Rules
from perfstudy.spec.load import MachineStudy, Study
from perfstudy.spec.machine import Machine
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Attempt, Store


@dataclass(frozen=True)
class Plan:
    study: Study
    machine: Machine  # with its CPU filled in
    rules: list[Rules]
    repeats: list[list[Run]]  # the repeats of each case
    variables: set[str]
    left_out: LeftOut
    warnings: list[str]
    missing: list[InputError]  # inputs that must exist before it can run
    unnoted: dict[Attempt, str]  # see `naming`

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

    def rules_by_case(self) -> dict[frozenset[tuple[str, str]], tuple[int, ...]]:
        """Return the rules of every experiment that has each case. One with a baseline comes first."""
        found: dict[frozenset[tuple[str, str]], list[int]] = {}
        for case, rules, *_ in self.cases:
            found.setdefault(case.identity, []).append(rules)
        return {
            case: tuple(sorted(indices, key=lambda index: not self.rules[index].baseline))
            for case, indices in found.items()
        }


def expand(study: Study, machine_name: str) -> Expansion:
    here = study.on(machine_name)
    others = [study.on(name) for name in study.machines if name != machine_name]
    variables = review.review(here, others, named=machine_name in study.machines)
    machine = here.machine.model_copy(update={"node": host.completed(here.machine.node)})
    expansion = Expansion(here, machine, [], [], LeftOut(), variables)
    runs = 0
    for experiment in here.experiments:
        first = len(expansion.rules)
        expansion.rules.extend(experiment.rules(application) for application in experiment.application)
        index = {id(application): first + n for n, application in enumerate(experiment.application)}
        for case in cases(experiment, machine, expansion.left_out):
            repeats = 1 if case.use else experiment.repeats
            limit = (case.use and case.use.time_limit) or experiment.time_limit
            expansion.cases.append((case, index[id(case.application)], repeats, limit))
            if (runs := runs + repeats) > limits.RUNS:
                raise too_many(experiment)
    return expansion


def make(study: Study, machine_name: str, results: Path, digests: Digests) -> Plan:
    expansion = expand(study, machine_name)
    machine, here = expansion.machine, expansion.study
    attributes = [case.attributes for case, *_ in expansion.cases]
    inputs = Inputs(Store(results, machine.name), here.files, digests)
    cpu = here.machine.node.cpu or [machine.node.cpu, machine.node.cpu_model]
    identity = digest_of(name=machine.name, cpu=cpu, gpu=machine.node.gpu)
    planner = Planner(machine, identity, inputs, _varying(attributes, expansion.rules))
    by_identity: dict[object, list[Run]] = {}
    rules = expansion.rules_by_case()
    for case, _, repeats, limit in expansion.cases:
        planned = planner.planned(case, rules[case.identity], limit)
        if not case.unfit_reason and (reason := allocation.unfit_reason(machine, planned)):
            planned = replace(planned, unfit_reason=reason)
        runs = planner.runs(planned, repeats)
        # Two experiments may share a case. It runs once, as often as the more demanding one asks.
        earlier = by_identity.setdefault(case.identity, runs)
        if earlier[0].digest != runs[0].digest:
            problem = f"two experiments define {runs[0].label} differently, and its results would be mixed."
            raise InputError(f"{problem} Give one definition another name.", case.application.name.where)
        by_identity[case.identity] = max(earlier, runs, key=len)
    warnings = review.unmatched_selectors(here, attributes + expansion.left_out.examples)
    warnings += review.plain_text_warnings(here, expansion.variables)
    if machine.scheduler and any(experiment.concurrent for experiment in here.experiments):
        warnings.append(f"`concurrent` has no effect on {machine.name}, whose scheduler places the runs.")
    return Plan(
        study,
        machine,
        expansion.rules,
        list(by_identity.values()),
        expansion.variables,
        expansion.left_out,
        warnings,
        inputs.missing,
        inputs.names.unnoted,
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
