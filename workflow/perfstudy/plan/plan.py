"""A study on one machine, as steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from perfstudy.formatting import listing
from perfstudy.grouping import grouped
from perfstudy.inputs.resolved import Inputs
from perfstudy.plan import crosscheck
from perfstudy.plan.choices import Choices
from perfstudy.plan.expansion import Expansion
from perfstudy.plan.outline import CaseOutline
from perfstudy.plan.planner import Planner
from perfstudy.plan.steps import Run
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.errors import InputError, shown
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.rules import Rules
from perfstudy.store.hashes import Hashes, digest_of


@dataclass(frozen=True)
class Plan:
    study: Study
    reference: str  # the machine's name or file
    choices: Choices
    expansion: Expansion
    outlines: Sequence[CaseOutline]  # one for each case of the expansion
    inputs: Inputs
    repeats: list[list[Run]]  # the repeats of each case

    @property
    def machine(self) -> Machine:
        return self.expansion.machine

    @property
    def rules(self) -> list[Rules]:
        return self.expansion.rules

    @property
    def is_adaptive(self) -> bool:
        return bool(
            self.choices.matches or self.expansion.searches or any(each.repeats for each in self.rules)
        )

    @cached_property
    def runs(self) -> list[Run]:
        return [run for repeats in self.repeats for run in repeats]

    @property
    def missing(self) -> list[InputError]:
        """The inputs that must exist before it can run."""
        return [*self.inputs.missing.values()]

    @cached_property
    def warnings(self) -> list[str]:
        here, machine = self.expansion.study, self.machine
        attributes = [asked.case.attributes for asked in self.expansion.cases]
        warnings = crosscheck.unmatched_selectors(here, attributes + self.expansion.left_out.examples)
        warnings += crosscheck.plain_text_warnings(here, self.expansion.variables)
        if machine.scheduler and any(experiment.concurrent for experiment in here.experiments):
            warnings.append(f"`concurrent` has no effect on {machine.name}, whose scheduler places the runs.")
        for source in dict.fromkeys(each.listing for each in self.inputs.sources.values()):
            if source and source.leftovers:
                warnings.append(
                    f"the source {shown(source.root)} leaves out {listing(source.leftovers)}: compiled, and "
                    "not tracked by git. If a build needs such a file, `git add` it, "
                    "or name it under `files`."
                )
        return warnings


def repeats_of(expansion: Expansion, outlines: Sequence[CaseOutline], inputs: Inputs) -> list[list[Run]]:
    """Return the runs of each case. This is a pure function of the cases and their inputs."""
    by_key: dict[CaseKey, list[Run]] = {}
    for runs in Planner(expansion, outlines, inputs, Hashes(inputs.passwords)).repeats:
        # Two experiments may share a case. It runs once, as often as the more demanding one asks.
        case = runs[0].case
        earlier = by_key.setdefault(case.key, runs)
        if earlier[0].digest != runs[0].digest:
            problem = f"two experiments define {runs[0].label} differently, and its results would be mixed."
            raise InputError(f"{problem} Give one definition another name.", case.application.name.where)
        by_key[case.key] = max(earlier, runs, key=len)
    repeats = [*by_key.values()]
    return _in_turns(repeats) if any(key.revision for key in by_key) else repeats


def _in_turns(repeats: list[list[Run]]) -> list[list[Run]]:
    """Tie together the runs of a match that are compared. None starts before all are built."""
    rivals = grouped(repeats, lambda runs: replace(runs[0].case.key, revision=""))
    tied = []
    for case, group in rivals.items():
        key = digest_of(case=sorted(case.values.items()))
        needs = tuple(dict.fromkeys(need for runs in group for need in runs[0].needs))
        for runs in group:
            tied.append(
                [replace(run, needs=needs, turn=digest_of(rivals=key, repeat=run.repeat)) for run in runs]
            )
    return tied
