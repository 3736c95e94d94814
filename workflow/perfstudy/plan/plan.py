"""A study on one machine, expanded into steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from perfstudy.plan import allocation, host, review
from perfstudy.plan.cases import Variant, too_many, variants
from perfstudy.plan.inputs import Inputs
from perfstudy.plan.planner import Planner
from perfstudy.plan.steps import Run, Step, digest_of
from perfstudy.spec import limits
from perfstudy.spec.errors import InputError
from perfstudy.spec.judging import Rules
from perfstudy.spec.load import Placement, Study
from perfstudy.spec.machine import Machine
from perfstudy.store.digests import Digests


@dataclass(frozen=True)
class Plan:
    study: Study
    machine: Machine  # with its CPU filled in
    rules: list[Rules]
    series: list[list[Run]]  # the repeats of each variant
    variables: set[str]
    excluded: int
    warnings: list[str]
    missing: list[InputError]  # files that must exist before it can run

    @property
    def runs(self) -> list[Run]:
        return [run for repeats in self.series for run in repeats]


def with_supports(steps: Iterable[Step]) -> list[Step]:
    """The steps and all that they rest on, each after what it needs."""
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
    """The cases alone, which is all that judging needs: no source is read and nothing is hashed."""

    placement: Placement
    machine: Machine
    rules: list[Rules]
    variants: list[tuple[Variant, int, int, float]]  # each with its rules, repeats and time limit
    excluded: list[dict[str, str]]
    variables: set[str]


def expand(study: Study, machine_name: str) -> Expansion:
    placement = study.on(machine_name)
    others = [study.on(name) for name in study.machines if name != machine_name]
    review.review(placement, [placement, *others], named=machine_name in study.machines)
    machine = placement.machine.model_copy(update={"node": host.completed(placement.machine.node)})
    expansion = Expansion(placement, machine, [], [], [], review.declared([placement, *others]))
    runs = 0
    for experiment in placement.experiments:
        first = len(expansion.rules)
        expansion.rules.extend(experiment.rules(application) for application in experiment.application)
        index = {id(application): first + n for n, application in enumerate(experiment.application)}
        for variant in variants(experiment, machine, expansion.excluded):
            repeats = 1 if variant.use else experiment.repeats
            limit = (variant.use and variant.use.time_limit) or experiment.time_limit
            expansion.variants.append((variant, index[id(variant.application)], repeats, limit))
            if (runs := runs + repeats) > limits.RUNS:
                raise too_many(next(iter(experiment.sweep), variant.application.name).where)
    return expansion


def make(study: Study, machine_name: str, results: Path, digests: Digests) -> Plan:
    expansion = expand(study, machine_name)
    machine, placement = expansion.machine, expansion.placement
    facts = [variant.facts for variant, *_ in expansion.variants]
    inputs = Inputs(results, machine.name, placement.files, digests)
    node = machine.node
    identity = digest_of(
        name=machine.name, cpu=placement.machine.node.cpu or [node.cpu, node.cpu_model], gpu=node.gpu
    )
    planner = Planner(machine, identity, inputs, _varying(facts))
    series: dict[str, list[Run]] = {}
    for variant, rules, repeats, limit in expansion.variants:
        setting = planner.setting(variant, rules, limit)
        if not setting.misfit and (misfit := allocation.misfit(machine, setting)):
            setting = replace(setting, misfit=misfit)
        runs = planner.runs(setting, repeats)
        # Two experiments may share a case. It runs once, as often as the more demanding one asks.
        if len(runs) > len(series.get(runs[0].digest, ())):
            series[runs[0].digest] = runs
    warnings = review.idle_selectors(placement, facts + expansion.excluded)
    return Plan(
        study,
        machine,
        expansion.rules,
        list(series.values()),
        expansion.variables,
        len(expansion.excluded),
        warnings,
        inputs.missing,
    )


def _varying(facts: Sequence[dict[str, str]]) -> list[str]:
    """The variables that take more than one value within some application."""
    first: dict[tuple[str, str], str] = {}
    varying = {
        name: None
        for case in facts
        for name, value in case.items()
        if first.setdefault((case["application"], name), value) != value and name != "tool"
    }
    order = {name: index for index, (_, name) in enumerate(first)}
    return sorted(varying, key=order.__getitem__)
