"""Writes out a sweep's ranges, such as {from: 1, to: 64, times: 2}."""

import re
from collections.abc import Mapping
from decimal import Decimal

from perfstudy.spec import expressions, limits
from perfstudy.spec.errors import InputError
from perfstudy.spec.expressions import ExpressionError, Value
from perfstudy.spec.tree import Items, Map, Text, Tree, listed

KEYS = ("from", "to", "step", "times")


class Commits(Text):
    """A range of commits, such as v1.2..main. Planning lists them, since that takes git."""

    last: int | None = None


def written_out(sweep: Map, node: Mapping[str, str]) -> Map:
    """`node` has the values that the ends of a range may name."""

    def values(entry: Tree) -> list[Tree]:
        if not isinstance(entry, Map):
            return [entry]
        return [_commits(entry)] if entry.value("commits") else _values(entry, node)

    return Map(
        {
            name: Items((value for entry in listed(given) for value in values(entry)), given.where)
            for name, given in sweep.items()
        },
        sweep.where,
    )


def _commits(given: Map) -> Commits:
    text, last = given["commits"], given.value("last")
    is_count = last is None or (isinstance(last, Text) and bool(re.fullmatch("0*[1-9][0-9]*", last)))
    if not isinstance(text, Text) or given.without("commits", "last") or not is_count:
        raise InputError("this names no commits. Write it like {commits: v1.2..main, last: 30}.", given.where)
    commits = Commits.at(text, text.where)
    commits.last = int(last) if last else None
    return commits


def _values(given: Map, node: Mapping[str, str]) -> list[Tree]:
    if set(given) - {"step"} != {"from", "to"} and set(given) != {"from", "to", "times"}:
        raise InputError(
            f"a range cannot be {{{', '.join(given)}}}. Write {{from, to}}, with `step` or `times`.",
            given.where,
        )
    numbers = {str(key): _number(key, text, node) for key, text in given.items()}
    value, last, step, factor = (numbers.get(key, Decimal(1)) for key in KEYS)
    step = Decimal(0) if "times" in numbers else step
    direction = value * factor + step - value
    if value != last and (factor <= 0 or direction * (last - value) <= 0):
        raise InputError(f"this range never gets from {value} to {last}. Change its step.", given.where)
    values: list[Tree] = []
    while (last - value) * direction >= 0 and (direction or not values):
        if len(values) == limits.RUNS:
            raise InputError(f"this range has over {limits.RUNS:,} values. Take larger steps.", given.where)
        values.append(Text.at(f"{value.normalize():f}", given.where))
        value = value * factor + step
    return values


def _number(key: str, text: Tree, node: Mapping[str, str]) -> Decimal:
    def value_of(name: str) -> Value:
        if name not in node:
            raise ExpressionError(
                f'"{name}" has no value here. A range may name {" and ".join(node) or "nothing"}'
            )
        return expressions.typed(node[name])

    try:
        value = expressions.parse(text).evaluate(value_of) if isinstance(text, Text) else ""
        if isinstance(value, str | bool) or not abs(value) < 1e100:
            raise ExpressionError("it is not a number. Give one")
    except ExpressionError as error:
        raise InputError(f'{key} cannot be "{text}": {error}.', text.where) from None
    return Decimal(expressions.as_text(value))
