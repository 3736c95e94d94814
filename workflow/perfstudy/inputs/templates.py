"""Fills an application's templates with a case's variables."""

import json
import math
import os
import re
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from jinja2.loaders import split_template_path
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from perfstudy.inputs.named_paths import is_the_users
from perfstudy.spec import limits
from perfstudy.spec.errors import InputError, Where, shown, suggestion
from perfstudy.spec.expressions import FUNCTIONS, as_text, typed
from perfstudy.spec.passwords import Passwords, restored

_JSON_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_ABSOLUTE_PATH = re.compile(r"""(?<=")/[^"\n]+(?=")|(?<=')/[^'\n]+(?=')|(?<![\w./])/[^\s"',;()<>\[\]{}]+""")


class _TooSlow(Exception):
    pass


@dataclass(frozen=True)
class Deck:
    """A template with one case's variables. The paths of its source and builds come with an attempt."""

    template: jinja2.Template
    variables: Mapping[str, str]  # they may have names such as node.cores
    portable: str  # the text with marks in place of paths, which must not change a hash
    files: tuple[Path, ...]  # the user's, which the text names by paths of its own

    def filled(self, paths: Mapping[str, str], passwords: Passwords) -> str:
        variables = {name: restored(value, passwords) for name, value in self.variables.items()}
        return _filled(self.template, variables, paths)


class Templates(SandboxedEnvironment):
    """Those of one folder. `read` takes a name in it, and returns None if there is no such file."""

    intercepted_binops = frozenset(["*", "**"])

    def __init__(self, folder: Path, read: Callable[[str], bytes | None]) -> None:
        def load(name: str) -> tuple[str, str, None] | None:
            name = "/".join(split_template_path(name))
            content = read(name)
            return None if content is None else (content.decode("utf-8-sig"), str(folder / name), None)

        super().__init__(
            loader=jinja2.FunctionLoader(load),
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            auto_reload=False,
            cache_size=-1,
            finalize=_as_written,
        )
        self.globals |= FUNCTIONS
        self.policies |= {"json.dumps_function": _as_json, "json.dumps_kwargs": {}}

    def deck(self, file: Path, where: Where, variables: Mapping[str, str], paths: Mapping[str, str]) -> Deck:
        with _explained(file, where, ()):
            template = self.get_template(file.name)
        text = _filled(template, variables, paths)
        return Deck(template, variables, _with_marks(text, paths), _files_in(text, paths))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Refuse what would fill the memory in one go."""
        if operator == "**" and isinstance(left, int | float) and isinstance(right, int | float):
            math.pow(abs(left), right)
        for repeated, count in ((left, right), (right, left)):
            is_repetition = (
                operator == "*" and isinstance(repeated, str | list | tuple) and isinstance(count, int)
            )
            if is_repetition and len(repeated) * count > limits.DECK_LENGTH:
                raise MemoryError
        return super().call_binop(context, operator, left, right)


def _as_written(value: object) -> object:
    return as_text(value) if isinstance(value, bool | float) and math.isfinite(value) else value


def _as_json(value: object, **options: Any) -> str:
    """For `tojson`. json.dumps writes numbers anew, so they pass through it as texts that start with NUL."""
    return re.sub(rf'"\\u0000({_JSON_NUMBER})"', r"\1", json.dumps(_for_json(value), **options))


def _for_json(value: object) -> object:
    if isinstance(value, dict):
        keys = {key: str(key) if _is_number(key) else key for key in sorted(value)}
        return {text: _for_json(value[key]) for key, text in keys.items()}
    if isinstance(value, list | tuple):
        return [_for_json(each) for each in value]
    if _is_number(value) and re.fullmatch(_JSON_NUMBER, str(value)):
        return f"\x00{value}"
    if _is_number(value) and re.match(r"[-+]?0[0-9]", str(value)):  # no number of JSON has leading zeros
        return str(value)
    if isinstance(value, str) and re.fullmatch("(?i)true|false", getattr(value, "text", "")):
        return bool(value)  # only a variable has `text`, so the template's own 'false' stays a string
    return value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _filled(template: jinja2.Template, variables: Mapping[str, str], paths: Mapping[str, str]) -> str:
    values: dict[str, object] = {name: typed(value) for name, value in variables.items()}
    node = {name.removeprefix("node."): value for name, value in values.items() if name.startswith("node.")}
    values |= paths
    file, pieces, length = Path(template.filename or ""), [], 0
    with _explained(file, Where(file), values), _in_limited_time():
        for piece in template.generate({"node": node, **values}):
            pieces.append(piece)
            length += len(piece)
            if length > limits.DECK_LENGTH:
                raise MemoryError
    text = "".join(pieces)
    if "\x00" in text:
        raise InputError("the template has a NUL character. Remove it.", Where(file))
    return text


@contextmanager
def _in_limited_time() -> Iterator[None]:
    """It counts processor time, so a busy host changes nothing. Other threads only fill a deck again."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise _TooSlow

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, limits.DECK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _files_in(text: str, paths: Mapping[str, str]) -> tuple[Path, ...]:
    named = filter(is_the_users, map(Path, dict.fromkeys(_ABSOLUTE_PATH.findall(text))))
    return tuple(file for file in named if not any(map(file.is_relative_to, paths.values())))


def _with_marks(text: str, paths: Mapping[str, str]) -> str:
    """Mark each path, and its folder, which a filter may have kept."""
    marks = {f"{os.path.dirname(path)}/": f"\x00{name}\x00/../" for name, path in paths.items()}  # noqa: PTH120
    marks |= {path: f"\x00{name}\x00" for name, path in paths.items()}
    marks.pop("//", None)
    longest_first = "|".join(map(re.escape, sorted(marks, key=len, reverse=True)))
    return re.sub(longest_first, lambda match: marks[match[0]], text) if marks else text


@contextmanager
def _explained(file: Path, where: Where, names: Iterable[str]) -> Iterator[None]:
    try:
        yield
    except jinja2.TemplateNotFound as error:
        message = f"there is no template {shown(file.parent / str(error.name))}. Check the path."
        raise InputError(message, where) from None
    except (_TooSlow, MemoryError) as error:
        problem = f"the template gives over {limits.DECK_LENGTH:,} characters."
        if isinstance(error, _TooSlow):
            problem = f"the template takes over {limits.DECK_SECONDS} s to fill."
        fix = "Check its loops, or write so large an input in `prepare`."
        raise InputError(f"{problem} {fix}", _place(error, file)) from None
    except UnicodeDecodeError:
        raise InputError("the template is not UTF-8. Save it as UTF-8.", Where(file)) from None
    except jinja2.TemplateSyntaxError as error:
        message = f"this is not valid Jinja2: {error.message} Put literal braces in {{% raw %}}."
        raise InputError(message, Where(Path(error.filename or file), error.lineno)) from None
    except InputError:
        raise
    except Exception as error:  # a template can call any method of a text, a list or a number
        name = re.fullmatch(r"'(\w+)' is undefined", str(error))
        fix = f"{suggestion(name[1], names)} A new one must be declared." if name else "Check this line."
        raise InputError(f"the template cannot be filled: {error}. {fix}", _place(error, file)) from None


def _place(error: Exception, file: Path) -> Where:
    """Jinja2 puts the template's lines into the traceback."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.endswith(".py")
    ]
    return Where(Path(frames[-1].filename), frames[-1].lineno or 0) if frames else Where(file)
