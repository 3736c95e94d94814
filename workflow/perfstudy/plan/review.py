"""Mistakes that show only when a study's files are seen together."""

from collections.abc import Iterable, Iterator, Sequence

from perfstudy.plan.cases import defaults
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.load import Placement
from perfstudy.spec.names import OF_EVERY_CASE, OF_SELECTORS
from perfstudy.spec.selector import described, selects
from perfstudy.spec.study import Experiment
from perfstudy.spec.tree import Text


def declared(placements: Sequence[Placement]) -> set[str]:
    """Every variable that some case of the study has."""
    names = set(OF_EVERY_CASE)
    for placement in placements:
        for toolchain in placement.machine.toolchains.values():
            names.update(toolchain.variables)
        for experiment in placement.experiments:
            names.update(*map(defaults, experiment.application))
            names.update(*(defaults(use.tool) for use in experiment.tools))
    return names


def review(placement: Placement, everywhere: Sequence[Placement], named: bool) -> None:
    """`everywhere` adds the study's other machines, whose variables a sweep may name too.

    So it may their toolchains, if the study names this machine. On any other, that would silently drop cases.
    """
    variables = declared(everywhere)
    toolchains = {
        name for other in (everywhere if named else [placement]) for name in other.machine.all_toolchains
    }
    for experiment in placement.experiments:
        subject = " or ".join(application.name for application in experiment.application)
        for key, name, values in _chosen(experiment):
            if name not in variables:
                place = "this" if name.where.option else key
                problem = f'{place} names "{name}", which {subject} does not declare.'
                raise InputError(f"{problem} {suggestion(name, variables)}", name.where)
            for value in values if name == "toolchain" else ():
                if value not in toolchains:
                    problem = f'{placement.machine.name} has no toolchain "{value}".'
                    advice = suggestion(value, placement.machine.all_toolchains)
                    raise InputError(f"{problem} {advice} (--set toolchain=NAME)", value.where)
        for key, selector in _selectors(experiment):
            refuse_unknown(key, selector, variables)
        refuse_unknown("rank_within", experiment.rank_within, variables)
        for application in experiment.application:
            for selector in application.selectors:
                refuse_unknown("when", selector, variables)
            for name in application.metrics:
                if name in variables:
                    raise InputError(f'"{name}" is both a metric and a variable. Rename one.', name.where)
    metrics = {
        WALL_TIME,
        *(
            name
            for experiment in placement.experiments
            for app in experiment.application
            for name in app.metrics
        ),
    }
    for experiment in placement.experiments:
        for reference in experiment.references:
            if reference.metric and reference.metric not in metrics:
                problem = f'a reference names "{reference.metric}", which is not a metric.'
                raise InputError(f"{problem} {suggestion(reference.metric, metrics)}", reference.metric.where)


def refuse_unknown(key: str, selector: Iterable[Text], variables: set[str]) -> None:
    known = {*variables, *OF_SELECTORS}
    for name in selector:
        if name not in known:
            raise InputError(
                f'{key} names "{name}", which is not a variable. {suggestion(name, known)}', name.where
            )


def idle_selectors(placement: Placement, attributes: Sequence[dict[str, str]]) -> list[str]:
    """A warning for each selector that matches no case, unless it is meant for another machine."""
    here = {"machine": str(placement.machine.name), "cpu": attributes[0]["cpu"] if attributes else ""}
    warnings = []
    for key, selector in (pair for experiment in placement.experiments for pair in _selectors(experiment)):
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
