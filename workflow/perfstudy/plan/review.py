"""Finds mistakes that show only when a study's files are read together."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from perfstudy.plan.cases import defaults
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.load import MachineStudy
from perfstudy.spec.names import BIND, OF_EVERY_CASE, OF_SELECTORS
from perfstudy.spec.selector import described, selects
from perfstudy.spec.study import Experiment
from perfstudy.spec.tree import Text


def review(here: MachineStudy, others: Sequence[MachineStudy], named: bool) -> set[str]:
    """Raise on a name that nothing declares. Return the variables of the study on all of its machines.

    A sweep may list the other machines' toolchains only if this machine is `named` in the study too.
    Otherwise its cases would be dropped silently.
    """
    variables = {*OF_EVERY_CASE, *(name for each in (here, *others) for name in _declared(each))}
    variables.update(name for each in here.experiments for _, name, _ in _chosen(each) if name == BIND)
    toolchains = {name for each in (here, *(others if named else ())) for name in each.machine.all_toolchains}
    applications = [application for experiment in here.experiments for application in experiment.application]
    metrics = {WALL_TIME, *(name for application in applications for name in application.metrics)}
    for experiment in here.experiments:
        subject = " or ".join(application.name for application in experiment.application)
        for key, name, values in _chosen(experiment):
            _require(
                "this" if name.where.option else key, name, {*variables, BIND}, f"{subject} does not declare"
            )
            for value in values if name == "toolchain" else ():
                if value not in toolchains:
                    problem = f'{here.machine.name} has no toolchain "{value}".'
                    advice = suggestion(value, here.machine.all_toolchains)
                    raise InputError(f"{problem} {advice} (--set toolchain=NAME)", value.where)
        for key, selector in (*_selectors(experiment), ("rank_within", experiment.rank_within)):
            refuse_unknown(key, selector, variables)
        for metric in filter(None, (reference.metric for reference in experiment.references)):
            _require("a reference", metric, metrics, "is not a metric")
    for application in applications:
        refuse_unknown("when", chain(*application.selectors), variables)
        for name in application.metrics:
            if name in variables:
                raise InputError(f'"{name}" is both a metric and a variable. Rename one.', name.where)
    return variables


def refuse_unknown(key: str, selector: Iterable[Text], variables: set[str]) -> None:
    for name in selector:
        _require(key, name, {*variables, *OF_SELECTORS}, "is not a variable")


def _require(key: str, name: Text, known: set[str], problem: str) -> None:
    if name not in known:
        raise InputError(f'{key} names "{name}", which {problem}. {suggestion(name, known)}', name.where)


def _declared(study: MachineStudy) -> Iterator[str]:
    for toolchain in study.machine.toolchains.values():
        yield from toolchain.variables
    for experiment in study.experiments:
        yield from chain(
            *map(defaults, experiment.application), *(defaults(use.tool) for use in experiment.tools)
        )


def unmatched_selectors(study: MachineStudy, attributes: Sequence[dict[str, str]]) -> list[str]:
    """Return a warning for each selector that matches no case, unless it is meant for another machine."""
    here = {"machine": str(study.machine.name), "cpu": attributes[0]["cpu"] if attributes else ""}
    warnings = []
    for key, selector in chain(*map(_selectors, study.experiments)):
        for_here = selects({name: values for name, values in selector.items() if name in here}, here)
        if selector and for_here and not any(selects(selector, case) for case in attributes):
            warnings.append(f"{next(iter(selector)).where}: {key} {described(selector)} matches no case.")
    return list(dict.fromkeys(warnings))


def _chosen(experiment: Experiment) -> Iterator[tuple[str, Text, list[Text]]]:
    yield from (("sweep", name, values) for name, values in experiment.sweep.items())
    yield from (("cases", name, [value]) for row in experiment.cases for name, value in row.items())


def _selectors(experiment: Experiment) -> Iterator[tuple[str, Selector]]:
    yield "baseline", experiment.baseline
    yield from (("exclude", selector) for selector in experiment.exclude)
    yield from (("expect", entry.when) for entry in experiment.expect)
    yield from (("the reference for", entry.when) for entry in experiment.references)
    yield from ((f"{use.tool.name} when", use.when) for use in experiment.tools)
