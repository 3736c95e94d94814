"""Expands sweeps and rows into cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from perfstudy.plan.counts import DEFAULT_COUNTS, counts, unfit_reason
from perfstudy.spec import limits
from perfstudy.spec.application import Application, with_needs
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.machine import Machine, Toolchain
from perfstudy.spec.names import BIND, BINDINGS, COUNTS, OF_EVERY_CASE, OF_SELECTORS, PLAIN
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


def defaults(owner: Application | Tool) -> dict[str, Text]:
    """Return the owner's variables, then the options of the applications that it may need."""
    needed = {
        name: value for each in reversed(with_needs(owner.needs)) for name, value in each.options.items()
    }
    return dict([*owner.variables.items(), *needed.items(), *owner.variables.items()])


def too_many(experiment: Experiment) -> InputError:
    where = next(iter(experiment.sweep), experiment.application[0].name).where
    return InputError(f"the study has over {limits.RUNS:,} runs. Sweep fewer values, or split it.", where)


def cases(experiment: Experiment, machine: Machine, excluded: list[dict[str, str]]) -> Iterator[Case]:
    """Yield the cases on a machine. The attributes of those that `exclude` drops go into `excluded`."""
    combinations = prod(map(len, experiment.sweep.values())) * max(1, len(experiment.cases))
    if combinations * (1 if experiment.exclude else max(1, experiment.repeats)) > limits.RUNS:
        raise too_many(experiment)
    for application in experiment.application:
        for case in _cases_of(application, experiment, machine):
            if not any(selects(selector, case.attributes) for selector in experiment.exclude if selector):
                yield case
            else:
                excluded.append(case.attributes)


def _cases_of(application: Application, experiment: Experiment, machine: Machine) -> Iterator[Case]:
    toolchains = machine.all_toolchains
    shared = {"machine": machine.name, "application": application.name}
    shared |= {"cpu": machine.node.cpu, "cpu_model": machine.node.cpu_model}
    own = defaults(application)
    uses: list[tuple[ToolUse | None, Mapping[str, Text]]] = [(None, {})] if experiment.repeats else []
    uses += [(use, defaults(use.tool)) for use in experiment.tools]
    seen = set()
    for row, values in product(experiment.cases or [{}], product(*experiment.sweep.values())):
        chosen: dict[str, Text] = dict([*zip(experiment.sweep, values, strict=True), *row.items()])
        name = chosen.get("toolchain", next(iter(toolchains)))
        if name not in toolchains:
            continue  # the toolchain belongs to another of the study's machines
        toolchain = toolchains[name]
        declared = {key: chosen.get(key, value) for key, value in (toolchain.variables | own).items()}
        count = counts({**declared, **{key: chosen[key] for key in COUNTS if key in chosen}}, machine)
        variables = {str(key): str(value) for key, value in {"toolchain": name, **declared, **count}.items()}
        is_declared = BIND in declared or any(BIND in tool_defaults for _, tool_defaults in uses)
        bind = "" if is_declared else _binding(chosen.get(BIND))
        variables |= {BIND: bind} if bind and BIND in chosen else {}
        unfit = unfit_reason(machine, count)
        for use, tool_defaults in uses:
            extra = {
                str(key): str(chosen.get(key, value))
                for key, value in tool_defaults.items()
                if key not in variables
            }
            tool = use.tool.name if use else PLAIN
            attributes = {**shared, "tool": tool, **variables, **extra}
            identity = (tool, *variables.values(), *extra.values())
            if identity not in seen and (use is None or selects(use.when, attributes)):
                seen.add(identity)
                yield Case(application, toolchain, variables, use, extra, attributes, unfit, bind)


def _binding(value: Text | None) -> str:
    if value is not None and value.lower() not in BINDINGS:
        raise InputError(f'bind cannot be "{value}". {suggestion(value, BINDINGS)}', value.where)
    return value.lower() if value else "default"


def lone_case(application: Application, settings: Sequence[str]) -> dict[str, str]:
    """Return the attributes of a run that was made elsewhere: the defaults, changed by `--set`."""
    attributes = {"application": application.name, "tool": PLAIN, "nodes": "1"}
    attributes |= {name: str(value) for name, value in (DEFAULT_COUNTS | defaults(application)).items()}
    known = [*attributes, *OF_EVERY_CASE, *OF_SELECTORS]
    known += [name for selector in application.selectors for name in selector]
    for name, value in (pair("--set", option) for option in settings):
        if name not in known:
            raise InputError(
                f'{application.name} does not declare "{name}". {suggestion(name, known)}', name.where
            )
        if not isinstance(value, Text):
            raise InputError("one log is one case. Give one value.", name.where)
        attributes[name] = value
    return attributes
