"""A YAML document as text, lists and mappings, each of which remembers where it was written."""

from pathlib import Path
from typing import Any, Self, TypeAlias

from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from perfstudy.spec.errors import NOWHERE, Where


class Text(str):
    """A value exactly as typed. Models keep these objects, so a later error can still name the line."""

    where: Where = NOWHERE
    blank: bool = False  # nothing, ~ or null, without quotes

    @classmethod
    def at(cls, value: str, where: Where, blank: bool = False) -> Self:
        text = cls(value)
        text.where, text.blank = where, blank
        return text

    def path(self, expanded: str | None = None) -> Path:
        """The path that this names, relative to the file that holds it."""
        return (self.where.folder / Path(expanded or self).expanduser()).resolve()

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
    where: Where = NOWHERE


class Table(dict[Text, Any]):
    where: Where = NOWHERE

    def __getitem__(self, key: str) -> Any:
        return super().__getitem__(Text(key))

    def value(self, key: str) -> Any:
        """What the key holds; None when it is absent or blank."""
        value = self.get(Text(key))
        return None if getattr(value, "blank", False) else value

    def without(self, *keys: str) -> "Table":
        return table({key: value for key, value in self.items() if key not in keys}, self.where)

    def replacing(self, **values: Any) -> "Table":
        return table(
            {**self, **{Text.at(key, self.where): value for key, value in values.items()}}, self.where
        )


Node: TypeAlias = Text | Items | Table


def table(pairs: dict[Text, Any], where: Where) -> Table:
    made = Table(pairs)
    made.where = where
    return made


def items(values: list[Any], where: Where) -> Items:
    made = Items(values)
    made.where = where
    return made


def listed(value: Any) -> list[Any]:
    """A single value stands for a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]  # type: ignore[return-value]


def merged(base: Table, changes: Table) -> Table:
    """Mappings merge; anything else is replaced."""
    result = table(dict(base), changes.where)
    for key, value in changes.items():
        both_tables = isinstance(value, Table) and isinstance(base.get(key), Table)
        result[key] = merged(base[key], value) if both_tables else value
    return result
