"""JSON Schemas of the four kinds of file."""

import ast
import inspect
import json
from collections.abc import Iterable, Iterator
from itertools import pairwise

from pydantic.json_schema import models_json_schema

from perfstudy.spec.application import Application
from perfstudy.spec.fields import Model
from perfstudy.spec.machine import Machine
from perfstudy.spec.study import StudyFile
from perfstudy.spec.tool import Tool

MODELS: dict[str, type[Model]] = {
    "study": StudyFile,
    "machine": Machine,
    "application": Application,
    "tool": Tool,
}
_EXTENDS = {
    "type": "string",
    "description": "A name or a path. Mappings merge, and anything else is replaced.",
}


def schema_text(kind: str, schedulers: Iterable[str]) -> str:
    definitions = models_json_schema([(MODELS[kind], "validation")])[1]["$defs"]
    for model in _kinds_of(Model):
        if model.__name__ in definitions:
            for name, text in _descriptions(model).items():
                definitions[model.__name__]["properties"][name]["description"] = text
    for model in MODELS.values():
        if model.__name__ in definitions:
            definitions[model.__name__]["properties"]["extends"] = _EXTENDS
    if "Scheduler" in definitions:
        definitions["Scheduler"]["properties"]["kind"] = {"enum": list(schedulers)}
    # Any key may come from a file that is extended, and a name from the file's own.
    for part in definitions.values():
        part.pop("required", None)
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **definitions[MODELS[kind].__name__],
        "$defs": definitions,
    }
    return json.dumps(schema, indent=1) + "\n"


def _kinds_of(model: type[Model]) -> Iterator[type[Model]]:
    for kind in model.__subclasses__():
        yield kind
        yield from _kinds_of(kind)


def _descriptions(model: type[Model]) -> dict[str, str]:
    """Return the docstring below each field. pydantic would find them anew in every command."""
    found = {}
    for base in reversed(model.__mro__[: model.__mro__.index(Model)]):
        (definition,) = ast.parse(inspect.getsource(base)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return found
