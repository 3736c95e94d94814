"""Parses `--set` and `--only`."""

from collections.abc import Sequence
from dataclasses import dataclass

from perfstudy.spec import document, passwords, privacy
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.fields import Selector
from perfstudy.spec.machine import Machine
from perfstudy.spec.study import Experiment
from perfstudy.spec.tree import Items, Map, Text, Tree, listed, merged

_OF_A_MACHINE = ("launcher", "hostname", "scheduler", "node", "module_init")


def pair(option: str, text: str) -> tuple[Text, Tree]:
    text = passwords.hidden(text)
    shown = text if privacy.public_settings([text]) == [text] else f"{text.partition('=')[0]}=…"
    where = Where(option=f"{option} {shown}")
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise InputError(f"this lacks a name or a value. Write {option} NAME=VALUE.", where)
    key = Text.at(name.strip(), where)
    if document.looks_like_yaml(value):
        return key, document.parse(value, where)
    return key, Text.at(value, where, blank=value in ("", "null"))


def addresses_in(option: str) -> list[str]:
    """Return the addresses whose passwords `pair` masks, as they are written."""
    value = option.partition("=")[2]
    if document.looks_like_yaml(value):
        return document.addresses_in(value)
    return list(passwords.addresses_in(value))


def only(options: Sequence[str]) -> Selector:
    selector: Selector = {}
    for option in options:
        name, value = pair("--only", option)
        if not all(isinstance(entry, Text) for entry in listed(value)):
            raise InputError("this cannot select a case. Give a value, a glob or a list.", name.where)
        selector.setdefault(name, []).extend(listed(value))
    return selector


@dataclass(frozen=True)
class Settings:
    """The `--set` options, grouped by what they change."""

    study: Map
    machine: Map
    variables: Map

    @classmethod
    def parse(cls, options: Sequence[str]) -> "Settings":
        study, machine, variables = Map({}), Map({}), Map({})
        for option in options:
            name, value = pair("--set", option)
            first, *inner = name.split(".")
            for key in reversed(inner):
                value = Map({Text.at(key, name.where): value}, name.where)
            change = Map({Text.at(first, name.where): value}, name.where)
            if first == "sweep" and isinstance(value, Map):
                variables = Map(variables | value)
            elif first in Experiment.model_fields and not (inner and first in Machine.model_fields):
                study = merged(study, change)
            elif inner or first in _OF_A_MACHINE or (first == "ssh" and isinstance(value, Map)):
                machine = merged(machine, change)
            else:
                variables = Map(variables | change)
        return cls(study, machine, variables)

    def for_machine(self, tree: Map, others: Sequence[Map]) -> Map:
        """A setting under `scheduler` or `ssh` skips a machine without it, if one of `others` has it."""
        changes = self.machine
        for key, essential in (("scheduler", ["kind"]), ("ssh", ["host", "folder"])):
            block = changes.value(key)
            is_partial = (
                isinstance(block, Map) and not all(map(block.value, essential)) and not tree.value(key)
            )
            if is_partial and any(other.value(key) for other in others):
                changes = changes.without(key)
        return Map(merged(tree, changes), tree.where)

    def for_experiment(self, tree: Map) -> Map:
        tree = Map(merged(tree, self.study), tree.where)
        sweep = tree.value("sweep") or Map({})
        if not self.variables or not isinstance(sweep, Map):
            return tree
        rows = [
            row.without(*self.variables) if isinstance(row, Map) else row
            for row in listed(tree.value("cases"))
        ]
        if isinstance(derived := tree.value("derived"), Map):
            tree = tree.replacing(derived=derived.without(*self.variables))
        return tree.replacing(sweep=Map(sweep | self.variables, sweep.where), cases=Items(rows, tree.where))
