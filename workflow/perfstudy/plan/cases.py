"""Expands sweeps and rows into cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, prod

from perfstudy.plan.values import DEFAULT_COUNTS, NotChosenYet, Values
from perfstudy.spec import limits
from perfstudy.spec.application import Application, defaults
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.expressions import names_in
from perfstudy.spec.machine import Machine, Toolchain
from perfstudy.spec.names import (
    BIND,
    BINDINGS,
    COUNTS,
    OF_EVERY_CASE,
    OF_SELECTORS,
    PER_NODE,
    PLAIN,
    SETTABLE_COUNTS,
)
from perfstudy.spec.selector import selects
from perfstudy.spec.settings import pair
from perfstudy.spec.study import Experiment, ToolUse
from perfstudy.spec.tool import Conflict, Tool
from perfstudy.spec.tree import Text


@dataclass(frozen=True, eq=False)
class Case:
    """One combination of values on one machine, without a tool or under one."""

    application: Application
    toolchain: Toolchain
    variables: dict[str, str]
    use: ToolUse | None
    tool_variables: dict[str, str]
    attributes: dict[str, str]  # everything that a selector may name
    unfit_reason: str  # why it does not fit the machine, or ""
    bind: str  # our variable of that name; "" where the study has declared its own
    undeclared: tuple[str, ...]  # the variables that are only derived, or only used to derive others
    warmup: int
    concurrent: bool

    @property
    def tool(self) -> Tool | None:
        return self.use.tool if self.use else None

    @property
    def identity(self) -> frozenset[tuple[str, str]]:
        """The same key as that of the case's entry in a manifest."""
        names = {"application": self.attributes["application"], "tool": self.attributes["tool"]}
        return frozenset({**names, **self.variables, **self.tool_variables}.items())

    @property
    def conflicts(self) -> list[Conflict]:
        """The tool's conflict rules whose `when` selects this case."""
        return (
            [rule for rule in self.tool.conflicts if selects(rule.when, self.attributes)] if self.tool else []
        )


@dataclass
class LeftOut:
    by_where: int = 0
    by_exclude: int = 0
    examples: list[dict[str, str]] = field(default_factory=list)  # attributes of the first excluded cases


def too_many(experiment: Experiment, what: str = f"{limits.RUNS:,} runs") -> InputError:
    where = next(iter(experiment.sweep), experiment.application[0].name).where
    return InputError(f"the study has over {what}. Sweep fewer values, or split it.", where)


def cases(experiment: Experiment, machine: Machine, left_out: LeftOut) -> Iterator[Case]:
    """Yield the cases on a machine, and count in `left_out` those that the study drops."""
    combinations = prod(map(len, experiment.sweep.values())) * max(1, len(experiment.cases))
    if not experiment.exclude and not experiment.where:
        if combinations * max(1, experiment.repeats) > limits.RUNS:
            raise too_many(experiment)
    elif combinations > limits.COMBINATIONS:
        raise too_many(experiment, f"{limits.COMBINATIONS:,} combinations before `where` and `exclude`")
    for application in experiment.application:
        space, seen = Space(application, experiment, machine), set()
        for chosen in space.combinations(left_out):
            for case in space.cases_at(chosen):
                if (identity := tuple(case.attributes.values())) in seen:
                    continue
                if not any(selects(selector, case.attributes) for selector in experiment.exclude if selector):
                    seen.add(identity)
                    yield case
                else:
                    left_out.by_exclude += 1
                    left_out.examples += [case.attributes] * (left_out.by_exclude <= limits.RUNS)


def undeclared(experiment: Experiment, application: Application) -> list[str]:
    """Return the names that are variables by being derived, or by being chosen for use in a formula."""
    formulas = experiment.formulas(application)
    texts = [*formulas.values(), *(metric.expr for metric in application.metrics.values() if metric.expr)]
    texts += [
        text
        for _, name, values in experiment.chosen
        if name in SETTABLE_COUNTS
        for text in values
        if not text.isdigit()
    ]
    used = {name for text in texts for name in names_in(text)}
    names = dict.fromkeys([*(str(name) for _, name, _ in experiment.chosen if name in used), *formulas])
    return [name for name in names if name not in (*OF_EVERY_CASE, PER_NODE, BIND)]


class Space:
    """The combinations of one application in one experiment."""

    def __init__(self, application: Application, experiment: Experiment, machine: Machine) -> None:
        self._application, self._experiment, self._machine = application, experiment, machine
        self._formulas = experiment.formulas(application)
        self._shared = {"machine": machine.name, "application": application.name}
        self._shared |= {"cpu": machine.node.cpu, "cpu_model": machine.node.cpu_model}
        self._uses: list[tuple[ToolUse | None, Mapping[str, Text]]] = (
            [(None, {})] if experiment.repeats else []
        )
        self._uses += [(use, defaults(use.tool, use.tool.needs)) for use in experiment.tools]
        of_tools = {name: value for _, variables in self._uses for name, value in variables.items()}
        own = defaults(application, application.needs)
        self._toolchains = machine.all_toolchains
        self._declared = {name: each.variables | own for name, each in self._toolchains.items()}
        self._undeclared = [
            name
            for name in undeclared(experiment, application)
            if name not in of_tools and not any(name in names for names in self._declared.values())
        ]
        self._defaults = {
            name: {
                **self._shared,
                **machine.node_values,
                BIND: "default",
                **of_tools,
                **variables,
                "toolchain": name,
            }
            for name, variables in self._declared.items()
        }
        self._has_own_bind = BIND in of_tools

    def combinations(self, left_out: LeftOut) -> Iterator[dict[str, Text]]:
        """Yield those for which `where` holds. A condition is tried as soon as its variables are chosen."""

        def completed(
            chosen: dict[str, Text | None], conditions: Sequence[Text]
        ) -> Iterator[dict[str, Text]]:
            still_open = [name for name, value in chosen.items() if value is None]
            if conditions and "toolchain" not in still_open:
                if (remaining := self._untested(chosen, conditions)) is None:
                    left_out.by_where += prod(len(sweep[name]) for name in still_open)
                    return
                conditions = remaining
            if not still_open:
                yield {name: value for name, value in chosen.items() if value is not None}
            for value in sweep[still_open[0]] if still_open else ():
                # A sweep may name the toolchains of the study's other machines.
                if still_open[0] != "toolchain" or value in self._toolchains:
                    yield from completed({**chosen, still_open[0]: value}, conditions)

        sweep = {str(name): values for name, values in self._experiment.sweep.items()}
        fixed = {name: values[0] if len(values) == 1 else None for name, values in sweep.items()}
        for row in self._experiment.cases or [{}]:
            chosen = fixed | {str(name): value for name, value in row.items()}
            if chosen.get("toolchain") in (None, *self._toolchains):
                yield from completed(chosen, self._experiment.where)

    def cases_at(self, chosen: Mapping[str, Text]) -> Iterator[Case]:
        """Yield a combination's plain case, and one for each tool that applies."""
        values, experiment = self._values(chosen), self._experiment
        toolchain = Text(values["toolchain"])
        extra = tuple(name for name in self._undeclared if values.is_given(name))
        names = ("toolchain", *self._declared[toolchain], *extra, *COUNTS)
        variables = {str(name): str(values[name]) for name in names}
        if values.is_given(PER_NODE):
            variables[PER_NODE] = str(ceil(values.count("ranks") / values.count("nodes")))
        bind = "" if BIND in variables or self._has_own_bind else self._binding(values, chosen)
        variables |= {BIND: bind} if bind and values.is_given(BIND) else {}
        unfit = values.unfit_reason()
        for use, of_tool in self._uses:
            own = {
                str(name): str(values[name] if values.is_given(name) else value)
                for name, value in of_tool.items()
                if name not in variables
            }
            attributes = {**self._shared, "tool": use.tool.name if use else PLAIN, **variables, **own}
            if use is None or selects(use.when, attributes):
                yield Case(
                    self._application,
                    self._toolchains[toolchain],
                    variables,
                    use,
                    own,
                    attributes,
                    unfit,
                    bind,
                    extra,
                    warmup=0 if use else experiment.warmup,
                    concurrent=experiment.concurrent and not self._machine.scheduler,
                )

    def _values(self, chosen: Mapping[str, Text | None]) -> Values:
        toolchain = chosen.get("toolchain") or next(iter(self._toolchains))
        return Values(self._machine, chosen, self._formulas, self._defaults[toolchain])

    def _untested(
        self, chosen: Mapping[str, Text | None], conditions: Sequence[Text]
    ) -> Sequence[Text] | None:
        """Return the conditions that need more variables, or None if one fails. They are tried in order."""
        values = self._values(chosen)
        for index, condition in enumerate(conditions):
            try:
                if not values.holds(condition):
                    return None
            except NotChosenYet:
                return conditions[index:]
        return ()

    def _binding(self, values: Values, chosen: Mapping[str, Text]) -> str:
        if (value := values[BIND]).lower() not in BINDINGS:
            where = (chosen[BIND] if BIND in chosen else self._formulas[BIND]).where
            raise InputError(f'bind cannot be "{value}". {suggestion(value, BINDINGS)}', where)
        return value.lower()


def lone_case(application: Application, settings: Sequence[str]) -> dict[str, str]:
    """Return the attributes of a run that was made elsewhere: the defaults, changed by `--set`."""
    own = defaults(application, application.needs)
    known = [*own, *application.derived, *OF_EVERY_CASE, PER_NODE, *OF_SELECTORS]
    known += [name for selector in application.selectors for name in selector]
    known += [name for metric in application.metrics.values() for name in names_in(metric.expr or "")]
    chosen: dict[str, Text] = {}
    for name, value in (pair("--set", option) for option in settings):
        if name not in known:
            raise InputError(
                f'{application.name} does not declare "{name}". {suggestion(name, known)}', name.where
            )
        if not isinstance(value, Text):
            raise InputError("one log is one case. Give one value.", name.where)
        chosen[name] = value
    given = {"application": application.name, "tool": PLAIN, **own}
    formulas = {str(name): text for name, text in application.derived.items()}
    values = Values(Machine(name=Text("local")), chosen, formulas, given)
    return {str(name): values[name] for name in (*given, *DEFAULT_COUNTS, "nodes", *formulas, *chosen)}
