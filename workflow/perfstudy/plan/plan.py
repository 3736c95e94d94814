"""A study on one machine, as steps. `plan_of` is a pure function of the cases and their inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from perfstudy.formatting import listing
from perfstudy.inputs.resolved import Inputs
from perfstudy.labels import Labels
from perfstudy.plan import crosscheck
from perfstudy.plan.choices import Choices
from perfstudy.plan.expansion import Expansion
from perfstudy.plan.outline import CaseOutline
from perfstudy.plan.planner import Planner
from perfstudy.plan.space import LeftOut, Space
from perfstudy.plan.steps import Run
from perfstudy.spec.adaptive import Search
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.errors import InputError, shown
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.rules import Rules
from perfstudy.store.hashes import Hashes, digest_of


@dataclass(frozen=True)
class Resolved:
    """A study's cases, each with its outline, and all that these name."""

    study: Study
    reference: str  # the machine's name or file
    choices: Choices
    expansion: Expansion
    outlines: Sequence[CaseOutline]  # one for each case of the expansion
    inputs: Inputs

    def planner(self, hashes: Hashes) -> Planner:
        machine, written = self.expansion.machine, self.expansion.study.machine
        cpu = written.node.cpu or [machine.node.cpu, machine.node.cpu_model]
        identity = digest_of(name=machine.name, cpu=cpu, gpu=machine.node.gpu)
        varying = _varying((each.case.attributes for each in self.outlines), self.expansion.rules)
        labels = Labels(each.case.attributes for each in self.outlines)
        return Planner(machine, identity, self.inputs, varying, labels, hashes)

    def runs(self, planner: Planner) -> list[list[Run]]:
        """Return the repeats of each case of the expansion."""
        rules = self.expansion.rules_by_case()
        return [
            planner.runs(outline, rules[asked.case.key], asked.time_limit, asked.repeats)
            for asked, outline in zip(self.expansion.cases, self.outlines, strict=True)
        ]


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
    choices: Choices
    searches: dict[int, tuple[Space, Search]]  # by the index of their rules
    resolved: Resolved

    @property
    def is_adaptive(self) -> bool:
        return bool(self.choices.matches or self.searches or any(rules.repeats for rules in self.rules))

    @cached_property
    def runs(self) -> list[Run]:
        return [run for repeats in self.repeats for run in repeats]

    @property
    def missing(self) -> list[InputError]:
        """The inputs that must exist before it can run."""
        return [*self.resolved.inputs.missing.values()]


def plan_of(resolved: Resolved) -> Plan:
    expansion, by_key = resolved.expansion, dict[CaseKey, list[Run]]()
    for runs in resolved.runs(resolved.planner(Hashes(resolved.inputs.passwords))):
        # Two experiments may share a case. It runs once, as often as the more demanding one asks.
        case = runs[0].case
        earlier = by_key.setdefault(case.key, runs)
        if earlier[0].digest != runs[0].digest:
            problem = f"two experiments define {runs[0].label} differently, and its results would be mixed."
            raise InputError(f"{problem} Give one definition another name.", case.application.name.where)
        by_key[case.key] = max(earlier, runs, key=len)
    repeats = [*by_key.values()]
    return Plan(
        resolved.study,
        resolved.reference,
        expansion.machine,
        expansion.rules,
        _in_turns(repeats) if resolved.choices.matches else repeats,
        expansion.variables,
        expansion.left_out,
        _warnings(expansion, resolved.inputs),
        resolved.choices,
        expansion.searches,
        resolved,
    )


def _warnings(expansion: Expansion, inputs: Inputs) -> list[str]:
    here, machine = expansion.study, expansion.machine
    attributes = [asked.case.attributes for asked in expansion.cases]
    warnings = crosscheck.unmatched_selectors(here, attributes + expansion.left_out.examples)
    warnings += crosscheck.plain_text_warnings(here, expansion.variables)
    if machine.scheduler and any(experiment.concurrent for experiment in here.experiments):
        warnings.append(f"`concurrent` has no effect on {machine.name}, whose scheduler places the runs.")
    for source in dict.fromkeys(each.listing for each in inputs.sources.values()):
        if source and source.leftovers:
            warnings.append(
                f"the source {shown(source.root)} leaves out {listing(source.leftovers)}: compiled, and not "
                "tracked by git. If a build needs such a file, `git add` it, or name it under `files`."
            )
    return warnings


def _in_turns(repeats: list[list[Run]]) -> list[list[Run]]:
    """Tie together the runs of a match that are compared. None starts before all are built."""
    rivals: dict[str, list[list[Run]]] = {}
    for runs in repeats:
        key = digest_of(case=sorted(replace(runs[0].case.key, revision="").values.items()))
        rivals.setdefault(key, []).append(runs)
    tied = []
    for key, group in rivals.items():
        needs = tuple(dict.fromkeys(need for runs in group for need in runs[0].needs))
        for runs in group:
            tied.append(
                [replace(run, needs=needs, turn=digest_of(rivals=key, repeat=run.repeat)) for run in runs]
            )
    return tied


def _varying(attributes: Iterable[dict[str, str]], rules: Sequence[Rules]) -> list[str]:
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
