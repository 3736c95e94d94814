"""Expanding sweeps and rows into cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from perfstudy.plan.counts import counts, unfit_reason
from perfstudy.spec import limits
from perfstudy.spec.application import Application, Need, with_needs
from perfstudy.spec.errors import InputError, Where, suggestion
from perfstudy.spec.machine import Machine, Toolchain
from perfstudy.spec.names import COUNTS, OF_EVERY_CASE, OF_SELECTORS, PLAIN
from perfstudy.spec.selector import selects
from perfstudy.spec.settings import pair
from perfstudy.spec.study import Experiment, ToolUse
from perfstudy.spec.tool import Conflict, Tool
from perfstudy.spec.tree import Text


@dataclass(frozen=True, eq=False)
class Case:
    """A case, plain or under one tool."""

    application: Application
    toolchain: Toolchain
    variables: dict[str, str]
    use: ToolUse | None
    tool_variables: dict[str, str]
    attributes: dict[str, str]  # all that a selector may name
    unfit_reason: str  # why the machine cannot hold it

    @property
    def tool(self) -> Tool | None:
        return self.use.tool if self.use else None

    @property
    def conflicts(self) -> list[Conflict]:
        """The tool's conflict rules whose `when` selects this case."""
        return (
            [rule for rule in self.tool.conflicts if selects(rule.when, self.attributes)] if self.tool else []
        )


def options_of(needs: list[Need]) -> dict[str, Text]:
    return {name: value for needed in reversed(with_needs(needs)) for name, value in needed.options.items()}


def defaults(owner: Application | Tool) -> dict[str, Text]:
    """Its own variables, then the options of all that it may need."""
    return {**owner.variables, **options_of(owner.needs), **owner.variables}


def too_many(where: Where) -> InputError:
    return InputError(
        f"the study has more than {limits.RUNS:,} runs. Sweep fewer values, or split it.", where
    )


def cases(
    experiment: Experiment, machine: Machine, excluded: list[dict[str, str]] | None = None
) -> Iterator[Case]:
    """Yield the cases on a machine. The attributes of those that `exclude` drops go into `excluded`."""
    combinations = prod(map(len, experiment.sweep.values())) * max(1, len(experiment.cases))
    if combinations * (1 if experiment.exclude else max(1, experiment.repeats)) > limits.RUNS:
        raise too_many(next(iter(experiment.sweep), experiment.application[0].name).where)
    for application in experiment.application:
        for case in _cases_of(application, experiment, machine):
            if not any(selects(selector, case.attributes) for selector in experiment.exclude if selector):
                yield case
            elif excluded is not None:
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
            continue  # it is one of another machine of the study
        declared = {
            key: chosen.get(key, value) for key, value in {**toolchains[name].variables, **own}.items()
        }
        count = counts({**declared, **{key: chosen[key] for key in COUNTS if key in chosen}}, machine)
        variables = {str(key): str(value) for key, value in {"toolchain": name, **declared, **count}.items()}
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
                yield Case(
                    application,
                    toolchains[name],
                    variables,
                    use,
                    extra,
                    attributes,
                    unfit_reason(machine, count),
                )


def lone_case(application: Application, settings: Sequence[str]) -> dict[str, str]:
    """The attributes of a run that was made elsewhere: the defaults, changed by `--set`."""
    attributes = {
        "application": application.name,
        "tool": PLAIN,
        "ranks": "1",
        "threads": "1",
        "gpus": "0",
        "nodes": "1",
    }
    attributes |= defaults(application)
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
