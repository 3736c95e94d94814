"""A parsed YAML document: text, lists and mappings that know their file and line."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypeAlias

from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from perfstudy.spec.errors import NOWHERE, Where


class Text(str):
    """A value exactly as typed. Models keep these objects, so that later errors can name the line."""

    where: Where = NOWHERE
    blank: bool = False  # nothing, ~ or null, without quotes

    @classmethod
    def at(cls, value: str, where: Where, blank: bool = False) -> Self:
        text = cls(value)
        text.where, text.blank = where, blank
        return text

    def path(self, expanded: str | None = None) -> Path:
        """Resolve this text as a path, relative to the file that it is written in."""
        return (self.where.folder / os.path.expanduser(expanded or self)).resolve()  # noqa: PTH111

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        def validate(value: object) -> Text:
            if not isinstance(value, str):
                raise PydanticCustomError("string_type", "not text")
            return value if isinstance(value, cls) else cls(value)

        return core_schema.no_info_plain_validator_function(
            validate,
            json_schema_input_schema=core_schema.union_schema(
                [core_schema.str_schema(), core_schema.float_schema(), core_schema.bool_schema()]
            ),
            serialization=core_schema.to_string_ser_schema(),
        )


class Items(list[Any]):
    def __init__(self, values: Iterable[Any], where: Where) -> None:
        super().__init__(values)
        self.where = where


class Map(dict[Text, Any]):
    def __init__(self, pairs: Mapping[Text, Any], where: Where = NOWHERE) -> None:
        super().__init__(pairs)
        self.where = where

    def __getitem__(self, key: str) -> Any:
        return super().__getitem__(Text(key))

    def value(self, key: str) -> Any:
        """Return the key's value, or None if it is absent or blank."""
        value = self.get(Text(key))
        return None if getattr(value, "blank", False) else value

    def only(self, *keys: str) -> "Map":
        return Map({key: value for key, value in self.items() if key in keys}, self.where)

    def without(self, *keys: str) -> "Map":
        return self.only(*self.keys() - keys)

    def replacing(self, **values: Any) -> "Map":
        return Map(self | {Text.at(key, self.where): value for key, value in values.items()}, self.where)


Tree: TypeAlias = Text | Items | Map


def listed(value: Any) -> list[Any]:
    """Wrap a single value in a list."""
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]  # type: ignore[return-value]


def without_blanks(data: Mapping[Any, Any]) -> dict[Any, Any]:
    """A key without a value counts as not given."""
    return {key: value for key, value in data.items() if not getattr(value, "blank", False)}


def merged(base: Map, changes: Map) -> Map:
    """Merge mappings recursively, and replace every other value."""
    result = Map(base, changes.where)
    for key, value in changes.items():
        both_maps = isinstance(value, Map) and isinstance(base.get(key), Map)
        result[key] = merged(base[key], value) if both_maps else value
    return result
