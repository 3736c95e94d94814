"""Loads a study, and the machines, applications and tools that it names."""

import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import regex

from perfstudy.spec import document, limits, lookup, privacy, ranges
from perfstudy.spec.application import Application, Need, defaults
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.finder import Definition, Finder
from perfstudy.spec.machine import Machine, Ssh
from perfstudy.spec.passwords import Passwords, by_mask
from perfstudy.spec.settings import Settings, addresses_in
from perfstudy.spec.study import Experiment, StudyFile, ToolUse
from perfstudy.spec.tool import Tool
from perfstudy.spec.tree import Items, Map, Text, Tree, listed, merged
from perfstudy.spec.validation import validated


@dataclass(frozen=True)
class MachineStudy:
    """A study's experiments on one machine, with that machine's additions merged in."""

    machine: Machine
    experiments: tuple[Experiment, ...]
    files: frozenset[Path]  # the YAML files that it was read from
    options: tuple[str, ...] = ()  # of --set

    def passwords(self) -> Passwords:
        texts = (file.read_text(encoding="utf-8-sig") for file in sorted(self.files))
        addresses = [address for text in texts for address in document.addresses_in(text)]
        return by_mask([*addresses, *(each for option in self.options for each in addresses_in(option))])

    def declared(self) -> Iterator[str]:
        """Yield the variables of its toolchains, applications and tools."""
        for toolchain in self.machine.toolchains.values():
            yield from toolchain.variables
        for experiment in self.experiments:
            for application in experiment.application:
                yield from defaults(application, application.needs)
            for use in experiment.tools:
                yield from defaults(use.tool, use.tool.needs)


class Catalog:
    """Loads applications and tools, with what a machine adds to them."""

    def __init__(self, machine: Machine | None = None, finder: Finder | None = None) -> None:
        self.machine, self._finder = machine, finder or Finder()
        self.files: set[Path] = set()
        self._applications: dict[tuple[str, Path], Application] = {}

    def application(self, reference: Tree, chain: tuple[str, ...] = ()) -> Application:
        key = (str(reference), reference.where.folder)
        if key not in self._applications:
            tree = self._tree("application", reference)
            chain = (*chain, str(tree["name"]))
            route = " -> ".join(chain)
            if chain[-1] in chain[:-1]:
                raise InputError(f"needs forms a cycle: {route}. Remove one link.", reference.where)
            if len(chain) > limits.DEPTH:
                raise InputError(
                    f"needs is deeper than {limits.DEPTH}: {route}. Merge some.", reference.where
                )
            self._applications[key] = validated(Application, self._with_needs(tree, chain))
        return self._applications[key]

    def tool(self, reference: Tree) -> Tool:
        return validated(Tool, self._with_needs(self._tree("tool", reference), ()))

    def experiment(self, tree: Map) -> Experiment:
        applications = [self.application(entry) for entry in listed(tree.value("application"))]
        if not applications:
            raise InputError('the study lacks "application". Name the program to run.', tree.where)
        for application in applications:
            if not application.run and not _adopts(tree):
                raise InputError(f'{application.name} lacks "run". Add its command.', application.name.where)
        uses = [_long_form("tool", entry) for entry in listed(tree.value("tools"))]
        tools = [validated(ToolUse, use.replacing(tool=self.tool(use["tool"]))) for use in uses]
        if _adopts(tree):
            tree, tools = self._with_tools_of_profiles(tree, tools)
        tree = tree.without("machines").replacing(application=applications, tools=tools)
        for key in ("sweep", "predict"):
            if isinstance(values := tree.value(key), Map):
                node_values = self.machine.node_values if self.machine else {}
                tree = tree.replacing(**{key: ranges.written_out(values, node_values)})
        return validated(Experiment, tree)

    def _with_tools_of_profiles(self, tree: Map, listed_tools: list[ToolUse]) -> tuple[Map, list[ToolUse]]:
        """A key of `profiles` is an entry of `tools`, or else a tool's name or path. It becomes the name."""
        if not isinstance(profiles := tree.value("profiles"), Map):
            return tree, []
        known = {use.tool.name: use.tool for use in listed_tools}
        tools = {key: known.get(key) or self.tool(key) for key in profiles}
        for key, tool in tools.items():
            if tool.reader == "none":
                raise InputError(f"{key} has no reader. Name one with the tool's key `reader`.", key.where)
        by_name = Map({tools[key].name: patterns for key, patterns in profiles.items()}, profiles.where)
        return tree.replacing(profiles=by_name), [ToolUse(tool=tool) for tool in tools.values()]

    def _tree(self, kind: lookup.Kind, reference: Tree) -> Map:
        found = self._finder.definition(kind, reference)
        self.files.update(found.files)
        if self.machine is None or not isinstance(found.tree["name"], Text):
            return found.tree
        additions = self.machine.tools if kind == "tool" else self.machine.applications
        return merged(found.tree, Map(additions.get(found.tree["name"], {}), found.tree.where))

    def _with_needs(self, tree: Map, chain: tuple[str, ...]) -> Map:
        entries = [_long_form("application", entry) for entry in listed(tree.value("needs"))]
        needs = [
            validated(Need, entry.replacing(application=self.application(entry["application"], chain)))
            for entry in entries
        ]
        return tree.replacing(needs=Items(needs, tree.where))


def _adopts(experiment: Map) -> bool:
    return bool(experiment.value("logs") or experiment.value("profiles"))


def _long_form(key: str, entry: Tree) -> Map:
    """Expand `perf` to `{tool: perf}`, and likewise an inline definition, which has `name` or `extends`."""
    if isinstance(entry, Map) and key in entry:
        return entry
    if isinstance(entry, Map) and not {"name", "extends"} & set(entry):
        raise InputError(f'this entry lacks "{key}", or "name" if it is inline. Add one.', entry.where)
    return Map({Text(key): entry}, entry.where)


class Study:
    """A study file with the command line's settings applied."""

    def __init__(self, reference: str, settings: Sequence[str] = ()) -> None:
        file = lookup.find("study", Text(reference))
        self.finder = Finder(file)
        found = self.finder.definition_in("study", file)
        self.files = found.files
        self.options = tuple(settings)
        self._settings = Settings.parse(settings)
        top = found.tree.without("experiments")
        blocks = listed(found.tree.value("experiments"))
        for block in (found.tree, *blocks):
            if not isinstance(block, Map):
                raise InputError("an experiment must be a mapping, such as {sweep: …}.", block.where)
            model = StudyFile if block is found.tree else Experiment
            if unknown := block.without(*model.model_fields):
                validated(model, unknown)  # raises, and suggests a key
        self._blocks = [self._settings.for_experiment(merged(top, block)) for block in blocks or [top]]
        self.adopts = any(map(_adopts, self._blocks))  # then its results are files that exist already
        for block in self._blocks:
            if self.adopts and not _adopts(block):
                problem = "this experiment would run, and another has `logs` or `profiles`."
                raise InputError(f"{problem} Make two studies, and `compare` them.", block.where)
        title = Map(merged(top, self._settings.study), top.where).only("name", "description")
        titled = validated(Experiment, title.replacing(application=[]))
        self.name, self.description = str(titled.name), str(titled.description)
        if self.name == "store":
            raise InputError('the name "store" is reserved for the results. Rename the study.', top.where)

    @cached_property
    def public_text(self) -> str:
        """Its file, without what is private."""
        return privacy.public_text(self.files[0].read_text(encoding="utf-8-sig"))

    @cached_property
    def _machines_by_block(self) -> list[dict[str, Definition]]:
        found = [
            [self.finder.definition("machine", entry) for entry in listed(block.value("machines"))]
            for block in self._blocks
        ]
        return [{validated(Machine, each.tree).name: each for each in named} for named in found]

    @property
    def machines(self) -> dict[str, Definition]:
        """The machines that the study names."""
        return {name: found for named in self._machines_by_block for name, found in named.items()}

    def machine(self, machine: str) -> tuple[Definition, Map]:
        """Return the definition for a machine's name or file, and its tree with the settings applied."""
        reference = Text.at(machine, Where(option="--machine"))
        found = self.machines.get(machine) or self.finder.definition("machine", reference)
        return found, self._settings.for_machine(found.tree, [each.tree for each in self.machines.values()])

    def on(self, machine: str) -> MachineStudy:
        found, tree = self.machine(machine)
        model = validated(Machine, tree)
        # A machine that the study does not name gets its nearest named ancestor's experiments, or all.
        name = next((name for name in found.names if name in self.machines), None)
        pairs = zip(self._blocks, self._machines_by_block, strict=True)
        blocks = [block for block, named in pairs if not name or not named or name in named]
        catalog = Catalog(model, self.finder)
        experiments = tuple(catalog.experiment(block) for block in blocks)
        files = frozenset({*self.files, *found.files, *catalog.files})
        return MachineStudy(model, experiments, files, self.options)

    def here(self) -> list[str]:
        """Return the study's machines that match this host. If it names none, search all machines."""
        if self.machines:
            trees = {name: self.machine(name)[1] for name in self.machines}
            anywhere = [name for name, tree in trees.items() if not any(map(tree.value, ("hostname", "ssh")))]
            return [name for name, tree in trees.items() if is_this_host(tree)] or anywhere
        return [self._this_host]

    @cached_property
    def _this_host(self) -> str:
        known = (name for name, file in lookup.available("machine").items() if _may_be_this_host(file))
        matching = [name for name in known if is_this_host(Finder().definition("machine", Text(name)).tree)]
        if len(matching) > 1:
            raise InputError(f"this host is {' and '.join(matching)}. Choose one with --machine.")
        return matching[0] if matching else "local"

    def reachable(self) -> list[str]:
        """Return the study's machines that ssh leads to. There are none if this host is one of them."""
        names = [name for name in self.machines if self.machine(name)[1].value("ssh")]
        return names if all(map(self.ssh_to, names)) else []

    def ssh_to(self, machine: str) -> Ssh | None:
        """Return the way to a machine, or None if its steps start on this host."""
        _, tree = self.machine(machine)
        if self.adopts or not tree.value("ssh") or self.finder.index.is_sent or is_this_host(tree):
            return None
        return validated(Machine, tree).ssh


def _may_be_this_host(file: Path) -> bool:
    """Rule out a bundled machine by its `hostname` line, since parsing all of them is slow."""
    if not file.is_relative_to(lookup.bundled()):
        return True
    text = file.read_text()
    if line := regex.search(r"(?m)^hostname: '(.*)'$", text):
        return any(regex.fullmatch(line[1], name) for name in _host_names())
    return any(f"{key}:" in text for key in ("hostname", "ssh", "extends"))


def is_this_host(machine: Map) -> bool:
    if not machine.value("hostname") and not machine.value("ssh"):
        return False
    found = validated(Machine, machine.only("name", "hostname", "ssh"))
    host = found.ssh.host.rpartition("@")[2] if found.ssh else ""
    if found.hostname:
        return any(regex.fullmatch(found.hostname, name, timeout=1) for name in _host_names())
    return host in _host_names() and not host.startswith("localhost")  # that is often a tunnel


@cache
def _host_names() -> set[str]:
    name = socket.gethostname()
    return {name, name.partition(".")[0], socket.getfqdn(name)}
