"""The base model and the field types that studies, machines, applications and tools share."""

import re
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

import regex
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    PlainValidator,
    TypeAdapter,
    WrapValidator,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError

from perfstudy.spec import limits
from perfstudy.spec.errors import InputError, Where, suggestion
from perfstudy.spec.tree import Text, listed, without_blanks

T = TypeVar("T")
NAME = r"\w[\w.+-]{0,79}"  # a name becomes a folder name
_NAME_RULE = "cannot be a name. Use up to 80 letters, digits, `_`, `.` and `-`"


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields:
                raise mistake(f'"{key}" is not a known key here. {suggestion(key, cls.model_fields)}', key)
        return without_blanks(data)


def mistake(message: str, culprit: object = None) -> PydanticCustomError:
    """Make a validator's error from a complete message. It is reported at the culprit's line."""
    return PydanticCustomError("mistake", "{message}", {"message": message, "culprit": culprit})


class Also:
    """Adds a short form of a field to its JSON Schema."""

    def __init__(self, form: dict[str, Any] | None = None) -> None:
        self.form = form  # None: one item in place of a list

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        usual = handler(core)
        return {"anyOf": [usual, self.form or usual["items"]]}


def or_word(word: str, usual: Any) -> PlainValidator:
    """Accept one word in place of a number. A mistake is reported as for the number alone."""
    adapter = cache(lambda: TypeAdapter[Any](usual))

    def validate(value: object) -> Any:
        return word if isinstance(value, str) and value.lower() == word else adapter().validate_python(value)

    return PlainValidator(validate, json_schema_input_type=usual | Literal[word])


def or_model(model: type[Model], usual: Any) -> WrapValidator:
    """Accept a mapping in place of a number. A mistake is reported as for the form that was written."""
    adapter = cache(lambda: TypeAdapter[Any](usual))

    def validate(value: object, _handler: object) -> Any:
        return model.model_validate(value) if isinstance(value, dict) else adapter().validate_python(value)

    return WrapValidator(validate)


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.lower().replace(" ", "")
    if match := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d)", text):
        return 3600 * int(match[1]) + 60 * int(match[2]) + int(match[3])
    if text == "0" or re.fullmatch(r"(\d+(\.\d+)?[smhd])+", text):
        unit = {"s": 1, "m": 60, "h": 3600, "d": 86400}
        return sum(float(number) * unit[letter] for number, letter in re.findall(r"([\d.]+)([smhd])", text))
    raise ValueError("is not a duration. Write it like 90s, 10m, 2h or 01:30:00")


def in_range(seconds: float) -> float:
    if not 0.01 <= seconds <= 366 * 86400:
        raise ValueError("is out of range. Give a time above zero and under a year")
    return seconds


def _written_out(pattern: str) -> int:
    """Estimate a pattern's size once compiled, for which each counted repeat is copied."""
    groups, last = [0], 0
    for match in re.finditer(r"\\.|\[\^?\]?(?:\\.|[^]])*\]|\{\s*(\d{1,99})[\d,\s]*\}|\S", pattern, re.DOTALL):
        if match[1]:
            groups[-1] += last * max(0, int(match[1]) - 1)
            last = min(last * max(1, int(match[1])), limits.PATTERN_SIZE + 1)
        elif match[0] == "(":
            groups.append(0)
        else:
            last = groups.pop() if match[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


def _pattern(text: Text) -> Text:
    if _written_out(text) > limits.PATTERN_SIZE:
        raise ValueError(f"repeats more than {limits.PATTERN_SIZE:,} times in all. Use + in place of a count")
    try:
        regex.compile(text)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise ValueError(
            f"is not a valid pattern: {error}. Put a backslash before a literal ( [ or *"
        ) from None
    return text


def _tolerance(text: Text) -> Text:
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? ?%?", text):
        raise ValueError("is not a tolerance. Write it like 0.5, 1e-9 or 10%")
    return text


def allowance(tolerance: str, around: float) -> float:
    """Return how far a value may be from `around`."""
    return abs(around) * float(tolerance[:-1]) / 100 if tolerance.endswith("%") else float(tolerance)


def matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: Text) -> Text:
        if not re.fullmatch(pattern, text):
            raise mistake(f"{text!r} {rule}.", text)
        return text

    return AfterValidator(check)


def refuse_as_name(text: str, option: str) -> None:
    if not re.fullmatch(NAME, text):
        raise InputError(f"{text!r} {_NAME_RULE}.", Where(option=option))


def duration(seconds: float) -> str:
    """Format seconds as a study would write them, such as 10m."""
    for letter, size in (("h", 3600), ("m", 60)):
        if seconds >= size and seconds % size == 0:
            return f"{seconds / size:g}{letter}"
    return f"{seconds:g}s"


AS_TEXT = Also({"type": "string"})
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

Many = Annotated[list[T], BeforeValidator(listed), Also()]
Duration = Annotated[float, BeforeValidator(_seconds), AS_TEXT]
TimeLimit = Annotated[Duration, AfterValidator(in_range)]
Pattern = Annotated[Text, AfterValidator(_pattern)]
Tolerance = Annotated[Text, AfterValidator(_tolerance)]
Bash = Annotated[Text, AfterValidator(lambda text: Text.at(text.strip(), text.where))]
Name = Annotated[Text, matching(NAME, _NAME_RULE)]
Identifier = Annotated[
    Text, matching(r"[A-Za-z][A-Za-z0-9_]*", "cannot be a shell variable. Use ASCII letters, digits and `_`")
]
Word = Annotated[Text, matching(r"[\w.@:+/,=-]+", "cannot be given to a scheduler. Write one plain word")]
Line = Annotated[Text, matching(r"[^\n\r]*", "is more than one line. Give each its own list entry")]
Selector = dict[Text, Many[Text]]
NO_TEXT = Text("")
