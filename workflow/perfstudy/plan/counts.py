"""Evaluates ranks, threads, GPUs and nodes, the only variables that may be arithmetic."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import cache, partial
from math import ceil

from perfstudy.spec import limits
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import COUNTS
from perfstudy.spec.tree import Text

DEFAULT_COUNTS = {"ranks": 1, "threads": 1, "gpus": 0}
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,  # as in bash
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, power: int(base ** min(power, 64 + power % 2)),
}


def counts(variables: Mapping[str, Text], machine: Machine) -> dict[str, int]:
    known: dict[str, int] = {}

    def value_of(name: str, chain: tuple[str, ...] = ()) -> int:
        if name in chain:
            route = " -> ".join((*chain, name))
            where = variables[chain[0] if chain[0] in variables else chain[1]].where
            raise InputError(f"the counts form a cycle: {route}. Give one a number.", where)
        if name not in known:
            inner = partial(value_of, chain=(*chain, name))
            if name in variables:
                known[name] = _evaluate(name, variables, inner)
            elif name == "nodes":
                known[name] = _nodes_for(machine, *map(inner, DEFAULT_COUNTS))
            else:
                known[name] = DEFAULT_COUNTS[name]
        return known[name]

    return {name: value_of(name) for name in COUNTS}


def _nodes_for(machine: Machine, ranks: int, threads: int, gpus: int) -> int:
    node = machine.node
    if machine.scheduler is None:
        return 1
    for_ranks = ceil(ranks / max(1, node.cores // threads)) if node.cores else 1
    return max(for_ranks, ceil(gpus / node.gpus) if node.gpus else 1)


def unfit_reason(machine: Machine, count: Mapping[str, int]) -> str:
    """Say why a case does not fit the machine's nodes. Return "" if it fits."""
    node, nodes = machine.node, count["nodes"]
    cores, gpus = ceil(count["ranks"] / nodes) * count["threads"], ceil(count["gpus"] / nodes)
    if node.cores and cores > node.cores:
        return f"too large: it needs {cores} cores on a node, and {machine.name} has {node.cores}"
    if node.gpus is not None and gpus > node.gpus:
        return f"too large: it needs {gpus} GPUs on a node, and {machine.name} has {node.gpus}"
    if nodes > count["ranks"]:
        return f"it has {count['ranks']} ranks for {nodes} nodes, so some would stay empty"
    return ""


@cache
def _parsed(text: str) -> ast.expr:
    if len(text) > 200:
        raise ValueError
    return ast.parse(text.replace("$", "").strip(), mode="eval").body


def _evaluate(name: str, variables: Mapping[str, Text], count_of: Callable[[str], int]) -> int:
    text = variables[name]

    def refuse(problem: str) -> InputError:
        return InputError(f'{name} cannot be "{text}": {problem}', text.where)

    def visit(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)) if not isinstance(number, bool):
                return number
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                if abs(result := _OPERATORS[type(op)](visit(left), visit(right))) > limits.COUNT**2:
                    raise refuse(f"it grows out of range. Give at most {limits.COUNT:,}.")
                return result
            case ast.Name(other) if other in COUNTS:
                return count_of(other)
            case ast.Name(other) if other not in variables:
                raise refuse(f'"{other}" is not a variable. {suggestion(other, [*variables, *COUNTS])}')
            case ast.Name(other):
                return int(variables[other])
        raise ValueError

    try:
        number = int(text) if text.isascii() and text.isdigit() else visit(_parsed(str(text)))
    except (SyntaxError, ValueError, ArithmeticError):
        raise refuse("write a whole number, or arithmetic on whole numbers such as 4 * nodes.") from None
    least = DEFAULT_COUNTS.get(name, 1)
    if not least <= number <= limits.COUNT:
        raise refuse(f"{number} is out of range. Give {least} to {limits.COUNT:,}.")
    return number
