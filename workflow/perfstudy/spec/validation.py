"""Validates parsed YAML against a model, and reports the first error with its line."""

from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.fields import Model
from perfstudy.spec.tree import Map

M = TypeVar("M", bound=Model)

_WANTED = {
    "string_type": "a single value. Quote it if it starts with `{` or `[`, or contains `: `",
    "dict_type": "a mapping, such as {name: value}",
    "model_type": "a mapping, such as {name: value}",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number, with a point for decimals",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}


def validated(model: type[M], tree: Map) -> M:
    try:
        return model.model_validate(tree)
    except ValidationError as errors:
        raise _explained(errors.errors()[0], tree) from None


def _explained(error: ErrorDetails, tree: Map) -> InputError:
    context = error.get("ctx", {})
    where: Where = getattr(context.get("culprit"), "where", _line_of(tree, error["loc"]))
    keys = [key for key in error["loc"] if isinstance(key, str)]
    subject = ".".join(keys)
    value = f'"{error["input"]}"' if isinstance(error["input"], str) else "this"
    if error["type"] == "mistake":
        message = context["message"]
    elif error["type"] == "missing":
        message = f'{".".join(keys[:-1]) or "this"} lacks "{keys[-1]}". Add it.'
    elif error["type"] == "value_error":
        message = f"{subject}: {value} {context['error']}."
    else:
        wanted = _WANTED.get(error["type"], error["msg"].removeprefix("Input should be "))
        message = f"{subject} cannot be {value}. It must be {wanted}."
    return InputError(message, where)


def _line_of(tree: Map, route: tuple[int | str, ...]) -> Where:
    """Return the line of the deepest node on the route that is in the file."""
    node: Any = tree
    where = tree.where
    for part in route:
        if (isinstance(node, dict) and part in node) or (isinstance(node, list) and isinstance(part, int)):
            node = node[part]  # type: ignore[index]
            where = getattr(node, "where", where)
    return where
