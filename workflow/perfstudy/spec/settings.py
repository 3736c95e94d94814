"""`--set` and `--only`."""

from collections.abc import Sequence
from dataclasses import dataclass

from perfstudy.spec import document
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.fields import Selector
from perfstudy.spec.machine import Machine
from perfstudy.spec.study import Experiment
from perfstudy.spec.tree import Node, Table, Text, items, listed, merged, table


def pair(option: str, text: str) -> tuple[Text, Node]:
    where = Where(option=f"{option} {text}")
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise InputError(f"this lacks a name or a value. Write {option} NAME=VALUE.", where)
    # Only what starts like YAML is read as YAML, so that `size=*` and `flags=-a: b` stay as typed.
    structured = value.lstrip().startswith(("[", "{", "'", '"'))
    node = document.parse(value, where) if structured else Text.at(value, where, blank=value in ("", "null"))
    return Text.at(name.strip(), where), node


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
    """The `--set` options, sorted by what they change."""

    study: Table
    machine: Table
    variables: Table

    @classmethod
    def parse(cls, options: Sequence[str]) -> "Settings":
        study, machine, variables = Table(), Table(), Table()
        for option in options:
            name, value = pair("--set", option)
            first, *inner = name.split(".")
            for key in reversed(inner):
                value = table({Text.at(key, name.where): value}, name.where)
            change = table({Text.at(first, name.where): value}, name.where)
            if first == "sweep" and isinstance(value, Table):
                variables = merged(variables, value)
            elif first in Experiment.model_fields and not (inner and first in Machine.model_fields):
                study = merged(study, change)
            elif inner or first in ("launcher", "hostname", "scheduler", "node", "module_init"):
                machine = merged(machine, change)
            else:
                variables = merged(variables, change)
        return cls(study, machine, variables)

    def for_machine(self, tree: Table) -> Table:
        return table(merged(tree, self.machine), tree.where)

    def for_experiment(self, tree: Table) -> Table:
        tree = table(merged(tree, self.study), tree.where)
        sweep = tree.value("sweep") or Table()
        if not self.variables or not isinstance(sweep, Table):
            return tree
        rows = [
            row.without(*self.variables) if isinstance(row, Table) else row
            for row in listed(tree.value("cases"))
        ]
        return tree.replacing(sweep=merged(sweep, self.variables), cases=items(rows, tree.where))
