"""Matching a tool's conflict rules against what is really loaded."""

import re
from collections.abc import Iterable, Iterator, Mapping

from perfstudy.spec.selector import selects
from perfstudy.spec.tool import Conflict, module_rule


def version_key(version: str) -> list[tuple[int, str]]:
    return [
        (int(part), "") if part.isdigit() else (-1, part) for part in re.findall(r"[0-9]+|[A-Za-z]+", version)
    ]


def _order(version: str, bound: str) -> str:
    """7.1.0-GCCcore-13.2.0 equals 7.1.0 and 7.1; 7.1 equals 7.1.0."""
    wanted = version_key(bound)
    own = version_key(version if "-" in bound else version.partition("-")[0])
    own = (own + [(0, "")] * len(wanted))[: len(wanted)]
    return "=" if own == wanted else "<" if own < wanted else ">"


def matching_module(rule: str, loaded: Iterable[str]) -> str | None:
    name, bounds = module_rule(rule)
    for module in loaded:
        if f"{module}/".lower().startswith(f"{name}/".lower()):
            version = module[len(name) + 1 :]
            comparable = not bounds or version[:1].isdigit()
            if comparable and all(
                _order(version, bound) in operator.replace("!=", "<>") for operator, bound in bounds
            ):
                return module
    return None


def broken(
    conflicts: Iterable[Conflict], attributes: Mapping[str, str], loaded: list[str]
) -> Iterator[tuple[Conflict, str]]:
    """Each rule that applies, with the module that it matched, if it names one."""
    for rule in conflicts:
        if selects(rule.when, attributes):
            if rule.module is None:
                yield rule, ""
            elif module := matching_module(rule.module, loaded):
                yield rule, module


def forbidding(conflicts: Iterable[Conflict], attributes: Mapping[str, str]) -> Iterator[str]:
    """The module rules that would block this case."""
    return (
        rule.module
        for rule in conflicts
        if rule.module and rule.severity == "error" and selects(rule.when, attributes)
    )


def explained(rule: Conflict, module: str) -> str:
    subject = f"{module}: " if module else ""
    source = f" ({rule.source})" if rule.source else ""
    return f"{subject}{' '.join(rule.why.split())}{source}"
