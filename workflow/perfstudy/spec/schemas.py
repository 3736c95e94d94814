"""JSON Schemas of the four kinds of file."""

import json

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


def schema_text(kind: str) -> str:
    schema = MODELS[kind].model_json_schema()
    definitions = schema["$defs"]
    root = definitions[MODELS[kind].__name__] if "$ref" in schema else schema
    for whole in (
        root,
        *(definitions[model.__name__] for model in MODELS.values() if model.__name__ in definitions),
    ):
        whole["properties"]["extends"] = _EXTENDS
    # Any key may come from a file that is extended, and a name from the file's own.
    for part in (schema, *definitions.values()):
        part.pop("required", None)
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1) + "\n"
