"""Finds mistakes that show only when a study's files are read together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from perfstudy.formatting import as_numbers
from perfstudy.plan.space import undeclared
from perfstudy.spec import expressions, limits, name_patterns
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.expressions import OF_THE_NODE, names_in
from perfstudy.spec.fields import Selector
from perfstudy.spec.judging import BASELINE, WALL_TIME
from perfstudy.spec.load import MachineStudy
from perfstudy.spec.names import (
    BIND,
    COUNTS,
    OF_A_NODE,
    OF_EVERY_CASE,
    OF_SELECTORS,
    PER_NODE,
    SETTABLE_COUNTS,
    is_reserved,
)
from perfstudy.spec.ranges import Commits
from perfstudy.spec.selector import described, selects
from perfstudy.spec.shell import mentioned
from perfstudy.spec.study import Experiment
from perfstudy.spec.tree import Text


def variables_of(here: MachineStudy, others: Sequence[MachineStudy], named: bool) -> set[str]:
    """Raise on a name that nothing declares. Return the variables of the study on all of its machines.

    A sweep may list the other machines' toolchains only if this machine is `named` in the study too.
    Otherwise its cases would be dropped silently.
    """
    variables = {*OF_EVERY_CASE, *(name for each in (here, *others) for name in each.declared())}
    for each in (experiment for study in (here, *others) for experiment in study.experiments):
        variables.update(name for application in each.application for name in undeclared(each, application))
        given = (
            *each.spelled,
            *(name for _, name, _ in each.chosen),
            *(n for a in each.application for n in each.formulas(a)),
        )
        variables.update(name for name in given if name in (BIND, PER_NODE))
    machines = [here, *others] if named else [here]
    toolchains = {name for each in machines for name in each.machine.all_toolchains}
    applications = [application for experiment in here.experiments for application in experiment.application]
    metrics = {WALL_TIME, *(name for application in applications for name in application.metrics)}
    for experiment in here.experiments:
        for application in experiment.application:
            used = undeclared(experiment, application)
            for _, name, _ in experiment.chosen:
                if name in used and is_reserved(name):
                    problem = f'"{name}" is reserved, so it cannot be a variable.'
                    raise InputError(f"{problem} Rename it.", name.where)
        lack = " or ".join(application.name for application in experiment.application) + " does not declare"
        for key, name, values in experiment.chosen:
            _require("this" if name.where.option else key, name, {*variables, BIND}, lack)
            for value in values:
                if name == "toolchain" and value not in toolchains and not experiment.patterns:
                    problem = f'{here.machine.name} has no toolchain "{value}".'
                    advice = suggestion(value, here.machine.all_toolchains)
                    raise InputError(f"{problem} {advice} (--set toolchain=NAME)", value.where)
        for key, selector in (*_selectors(experiment), ("rank_within", experiment.rank_within)):
            refuse_unknown(key, selector, variables)
        for metric in filter(None, (reference.metric for reference in experiment.references)):
            _require("a reference", metric, metrics, "is not a metric")
        _check_formulas(experiment, variables)
        _check_directives(here, experiment, variables)
        _check_judging(experiment)
        _check_logs(experiment)
        _check_predict(experiment)
        _check_figures(experiment, variables, metrics)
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


def _check_figures(experiment: Experiment, variables: set[str], metrics: set[str]) -> None:
    all_rules = [experiment.rules(application) for application in experiment.application]
    places = {rules.by(name) for rules in all_rules for name in rules.metrics} - {""}
    for figure in experiment.figures:
        _require("a figure", figure.x, {*variables, "machine", *places}, "is not a variable")
        for name in figure.by:
            _require("a figure", name, {*variables, "machine"}, "is not a variable")
        if metric := figure.y:
            _require("a figure", metric, metrics, "is not a metric")
            along = {rules.by(metric) for rules in all_rules if not rules.is_single(metric)}
            if along - {figure.x}:
                raise InputError(f"{metric} is a series. Draw it with `x: {along.pop()}`.", figure.x.where)


def _check_formulas(experiment: Experiment, variables: set[str]) -> None:
    """Look at every name, also in a branch that no case takes."""

    def require(key: str, text: Text, more: Iterable[str] = ()) -> None:
        known = {*variables, *OF_SELECTORS, *OF_THE_NODE, PER_NODE, BIND, *more} - {"tool"}
        if unknown := sorted(set(names_in(text)) - known):
            error = expressions.unknown(unknown[0], known, "a variable or a metric" if more else "a variable")
            raise InputError(f'{key} cannot be "{text}": {error}.', text.where)

    for condition in experiment.where:
        require("where", condition)
    for limit in (experiment.time_limit, *(use.time_limit for use in experiment.tools)):
        if isinstance(limit, Text):
            require("time_limit", limit)
    for application in experiment.application:
        for name, text in experiment.formulas(application).items():
            require(name, text)
        rules = experiment.rules(application)
        for name, metric in application.metrics.items():
            if metric.expr:
                require(name, metric.expr, [*application.metrics, WALL_TIME, *filter(None, [rules.by(name)])])


def _check_directives(here: MachineStudy, experiment: Experiment, variables: set[str]) -> None:
    """A directive is no shell command, so a variable would reach the scheduler as text."""
    if not (scheduler := here.machine.scheduler):
        return
    options = [
        *scheduler.options,
        *(option for use in experiment.tools for option in use.tool.scheduler_options),
    ]
    counts = {*COUNTS, *OF_A_NODE}
    for text in (scheduler.request, *options):
        named = mentioned(text) & {*variables, *counts, BIND}
        if text is scheduler.request:
            named -= counts
        if named:
            name = min(named)
            fix = "The counts expand in scheduler.request, which replaces the usual size options"
            if name not in counts:
                fix = "Write the value out, or give each value a machine of its own with `extends`"
            problem = f'"{text}" would reach the scheduler as it stands, since ${name} does not expand there.'
            raise InputError(f"{problem} {fix}.", text.where)


def _check_judging(experiment: Experiment) -> None:
    for application in experiment.application:
        rules = experiment.rules(application)
        for check in application.checks:
            if check.metric and check.near == BASELINE and not experiment.baseline:
                problem = "this check is against the baseline, and the study has none."
                raise InputError(f"{problem} Add one, such as `baseline: {{ranks: 1}}`.", check.metric.where)
        for reference in experiment.references:
            metric, at = reference.metric or Text(""), reference.at
            if not metric and rules.metrics and not any(map(rules.is_single, rules.metrics)):
                series = next(iter(rules.metrics))
                fix = f"Give it `metric: {series}` and `at`, or `metric: {WALL_TIME}`"
                raise InputError(
                    f"a reference names no metric, and {series} is a series. {fix}.", series.where
                )
            if at is None and not rules.is_single(metric):
                raise InputError(f"{metric} is a series. Say with `at` which point is meant.", metric.where)
            if (
                at is not None
                and (not metric or metric in (WALL_TIME, *rules.metrics))
                and not rules.by(metric)
            ):
                raise InputError("`at` is a point of a series. Name one with `metric`.", at.where)


def _check_logs(experiment: Experiment) -> None:
    """A log does not say how long its run took, and what was not measured must not pass."""
    if not experiment.patterns:
        return
    fix = "Read the time from the log, with a metric's `pattern`"
    for application in experiment.application:
        if experiment.logs and not application.metrics and not application.checks:
            problem = f"{application.name} has no metric, and logs have no {WALL_TIME}."
            raise InputError(f"{problem} {fix}.", application.name.where)
        texts = [metric.expr for metric in application.metrics.values()]
        texts += [each.metric for each in application.checks]
        texts += [each.metric for each in experiment.references]
        for text in filter(None, texts):
            if WALL_TIME in names_in(text):
                raise InputError(f"logs have no {WALL_TIME}. {fix}.", text.where)
    for _, pattern in experiment.patterns:
        if experiment.application[1:] and "application" not in name_patterns.names_in(pattern):
            problem = "each file would be a run of every application."
            raise InputError(f"{problem} Write {{application}} into the pattern.", pattern.where)


def _check_predict(experiment: Experiment) -> None:
    """Refuse before anything runs what the sweep can never give. The report refuses what the data cannot."""
    for name, targets in experiment.predict.items():
        chosen = [value for _, each, values in experiment.chosen if each == name for value in values]
        swept = {*experiment.spelled, *(each for _, each, _ in experiment.chosen)}
        _require("predict", name, swept, "the study does not sweep")
        for value in (*targets, *chosen):
            is_whole = name not in SETTABLE_COUNTS or (value.isascii() and value.isdigit())
            if not (as_numbers([value]) and is_whole) or (value in targets and float(value) <= 0):
                kind = "whole numbers" if name in SETTABLE_COUNTS else "numbers"
                raise InputError(f'a prediction needs {kind} above 0, and {name} is "{value}".', value.where)
        if experiment.patterns or any(value.where.option for value in chosen):  # --set may try a part
            continue
        values = {float(value) for value in chosen if float(value) > 0}
        if len(values) < limits.FEWEST_TO_PREDICT:
            problem = f"a prediction needs {limits.FEWEST_TO_PREDICT} values of {name}, and the sweep has"
            raise InputError(f"{problem} {len(values)}. Sweep more, or leave out `predict`.", name.where)
        farthest = limits.LONGEST_REACH * max(values)
        if target := next((each for each in targets if float(each) > farthest), None):
            raise InputError(
                f"{name}={target} is over {limits.LONGEST_REACH} times the sweep's largest value, which is "
                f"too far to predict. Ask for at most {farthest:.12g}.",
                target.where,
            )


def plain_text_warnings(study: MachineStudy, variables: set[str]) -> list[str]:
    """Return a warning for each value that looks like a range or a formula, and is passed on as text."""
    given = [
        (name, value) for each in study.experiments for _, name, values in each.chosen for value in values
    ]
    applications = (application for each in study.experiments for application in each.application)
    given += [(Text(name), value) for each in applications for name, value in each.variables.items()]
    warnings = []
    for name, value in given:
        if name in SETTABLE_COUNTS or value.isalnum() or isinstance(value, Commits):
            continue
        if re.fullmatch(r"\{?\d+ ?(\.\.+|…| to ) ?\d+(\.\.\d+)?\}?|range\(.*\)", value):
            fix = "For a range, write it like {from: 4, to: 512, times: 2}"
        elif _is_formula(value, variables):
            fix = "To compute it, move it to `derived`"
        else:
            continue
        warnings.append(f'{value.where}: {name} is the plain text "{value}". {fix}.')
    return list(dict.fromkeys(warnings))


def _is_formula(text: str, variables: set[str]) -> bool:
    has_an_operator = re.search(r"[\w)] *[*/+%^] *[\w($*/]| - |\w\(|node\.|\$", text)
    if not has_an_operator or re.fullmatch(r"[\d.]+e\+\d+", text):
        return False
    try:
        return {*expressions.parse(text.replace("^", "**")).names} <= {*variables, PER_NODE, *OF_THE_NODE}
    except expressions.ExpressionError:
        return False


def unmatched_selectors(study: MachineStudy, attributes: Sequence[dict[str, str]]) -> list[str]:
    """Return a warning for each selector that matches no case, unless it is meant for another machine."""
    here = {"machine": str(study.machine.name), "cpu": attributes[0]["cpu"] if attributes else ""}
    warnings = []
    for key, selector in chain(*(_selectors(each) for each in study.experiments if not each.search)):
        for_here = selects({name: values for name, values in selector.items() if name in here}, here)
        if selector and for_here and not any(selects(selector, case) for case in attributes):
            warnings.append(f"{next(iter(selector)).where}: {key} {described(selector)} matches no case.")
    return list(dict.fromkeys(warnings))


def _selectors(experiment: Experiment) -> Iterator[tuple[str, Selector]]:
    yield "baseline", experiment.baseline
    yield from (("exclude", selector) for selector in experiment.exclude)
    yield from (("expect", entry.when) for entry in experiment.expect)
    yield from (("the reference for", entry.when) for entry in experiment.references)
    yield from ((f"{use.tool.name} when", use.when) for use in experiment.tools)
