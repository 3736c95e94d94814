"""From a study's name to models, with every reference followed."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import regex

from perfstudy.spec import limits, lookup
from perfstudy.spec.application import Application, Need
from perfstudy.spec.errors import InputError, Where, suggestion
from perfstudy.spec.machine import Machine
from perfstudy.spec.settings import Settings
from perfstudy.spec.study import Experiment, StudyFile, ToolUse
from perfstudy.spec.tool import Tool
from perfstudy.spec.tree import Node, Table, Text, items, listed, merged, table
from perfstudy.spec.validation import validated


@dataclass(frozen=True)
class Placement:
    """A study as it is on one machine."""

    machine: Machine
    experiments: tuple[Experiment, ...]
    files: frozenset[Path]  # the YAML files that it was read from


class Catalog:
    """Loads applications and tools, with what a machine adds to them."""

    def __init__(self, machine: Machine | None = None) -> None:
        self.machine = machine
        self.files: set[Path] = set()
        self._applications: dict[tuple[str, Path], Application] = {}

    def application(self, reference: Node, chain: tuple[str, ...] = ()) -> Application:
        key = (str(reference), reference.where.folder)
        if key not in self._applications:
            tree = self._tree("application", reference)
            chain = (*chain, str(tree["name"]))
            route = " -> ".join(chain)
            if chain[-1] in chain[:-1]:
                raise InputError(f"needs goes round in a cycle: {route}. Remove one link.", reference.where)
            if len(chain) > limits.DEPTH:
                raise InputError(f"needs is deeper than {limits.DEPTH}: {route}. Join some.", reference.where)
            self._applications[key] = validated(Application, self._with_needs(tree, chain))
        return self._applications[key]

    def tool(self, reference: Node) -> Tool:
        return validated(Tool, self._with_needs(self._tree("tool", reference), ()))

    def experiment(self, tree: Table) -> Experiment:
        applications = [self.application(entry) for entry in listed(tree.value("application"))]
        if not applications:
            raise InputError('the study lacks "application". Name the program to run.', tree.where)
        for application in applications:
            if not application.run:
                raise InputError(f'{application.name} lacks "run". Add its command.', application.name.where)
        uses = [_long_form("tool", entry) for entry in listed(tree.value("tools"))]
        tools = [validated(ToolUse, use.replacing(tool=self.tool(use["tool"]))) for use in uses]
        return validated(
            Experiment, tree.without("machines").replacing(application=applications, tools=tools)
        )

    def _tree(self, kind: lookup.Kind, reference: Node) -> Table:
        found = lookup.definition(kind, reference)
        self.files.update(found.files)
        if self.machine is None or not isinstance(found.tree["name"], Text):
            return found.tree
        additions = self.machine.tools if kind == "tool" else self.machine.applications
        return merged(found.tree, table(additions.get(found.tree["name"], {}), found.tree.where))

    def _with_needs(self, tree: Table, chain: tuple[str, ...]) -> Table:
        entries = [_long_form("application", entry) for entry in listed(tree.value("needs"))]
        needs = [
            validated(Need, entry.replacing(application=self.application(entry["application"], chain)))
            for entry in entries
        ]
        return tree.replacing(needs=items(needs, tree.where))


def _long_form(key: str, entry: Node) -> Table:
    """`perf` as `{tool: perf}`. An inline definition is told apart by its name."""
    if isinstance(entry, Table) and key in entry:
        return entry
    if isinstance(entry, Table) and not {"name", "extends"} & set(entry):
        raise InputError(f'this entry lacks "{key}", or "name" if it is inline. Add one.', entry.where)
    return table({Text(key): entry}, entry.where)


class Study:
    """A study file with the command line's settings applied."""

    def __init__(self, reference: str, settings: Sequence[str] = ()) -> None:
        found = lookup.definition("study", Text(reference))
        self.files = found.files
        self.options = tuple(settings)
        self._settings = Settings.parse(settings)
        top = found.tree.without("experiments")
        blocks = listed(found.tree.value("experiments"))
        for block in (found.tree, *blocks):
            if not isinstance(block, Table):
                raise InputError("an experiment must be a mapping, such as {sweep: …}.", block.where)
            _refuse_unknown_keys(block, [*(StudyFile if block is found.tree else Experiment).model_fields])
        self._blocks = [self._settings.for_experiment(merged(top, block)) for block in blocks or [top]]
        heading = merged(top, self._settings.study)
        title = table(
            {key: value for key, value in heading.items() if key in ("name", "description")}, top.where
        )
        titled = validated(Experiment, title.replacing(application=[]))
        self.name, self.description = str(titled.name), str(titled.description)
        if self.name == "store":
            raise InputError(
                'a study cannot be named "store", like the results\' store. Rename it.', top.where
            )

    @cached_property
    def machines(self) -> dict[str, lookup.Definition]:
        """The machines that the study names."""
        return {found.names[0]: found for block in self._blocks for found in self._machines_of(block)}

    def on(self, machine: str) -> Placement:
        found = self.machines.get(machine) or lookup.definition("machine", Text.at(machine, _MACHINE_OPTION))
        model = validated(Machine, self._settings.for_machine(found.tree))
        meant = [[named.names[0] for named in self._machines_of(block)] for block in self._blocks]
        # A machine that the study does not name takes the experiments of the nearest that it extends, or all.
        name = next((name for name in found.names if any(name in names for names in meant)), None)
        blocks = [
            block
            for block, names in zip(self._blocks, meant, strict=True)
            if not name or name in (names or [name])
        ]
        catalog = Catalog(model)
        experiments = tuple(catalog.experiment(block) for block in blocks)
        return Placement(model, experiments, frozenset({*self.files, *found.files, *catalog.files}))

    def here(self) -> list[str]:
        """The machines that this host is, among those of the study. Empty if it is none of them."""
        if self.machines:
            trees = {name: self._settings.for_machine(found.tree) for name, found in self.machines.items()}
            matching = [name for name, tree in trees.items() if _is_this_host(tree)]
            return matching or [name for name, tree in trees.items() if not tree.value("hostname")]
        known = {name: lookup.definition("machine", Text(name)).tree for name in lookup.available("machine")}
        matching = [name for name, tree in known.items() if _is_this_host(tree)]
        if len(matching) > 1:
            raise InputError(f"this host is {' and '.join(matching)}. Choose one with --machine.")
        return matching or ["local"]

    def _machines_of(self, block: Table) -> list[lookup.Definition]:
        found = [lookup.definition("machine", entry) for entry in listed(block.value("machines"))]
        for machine in found:
            validated(Machine, machine.tree)
        return found


_MACHINE_OPTION = Where(option="--machine")


def _refuse_unknown_keys(block: Table, known: list[str]) -> None:
    for key in block:
        if key not in known:
            raise InputError(f'"{key}" is not a known key here. {suggestion(key, known)}', key.where)


def _is_this_host(machine: Table) -> bool:
    if not machine.value("hostname"):
        return False
    pattern = validated(
        Machine, table({key: machine[key] for key in map(Text, ("name", "hostname"))}, machine.where)
    ).hostname
    return any(regex.fullmatch(pattern or "", name, timeout=1) for name in _host_names())


@cache
def _host_names() -> set[str]:
    name = socket.gethostname()
    return {name, name.partition(".")[0], socket.getfqdn(name)}
