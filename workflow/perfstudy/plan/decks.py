"""Fills an application's templates with a case's variables."""

import math
import os
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from perfstudy.spec import lookup
from perfstudy.spec.errors import InputError, Where, shown, suggestion
from perfstudy.spec.expressions import FUNCTIONS, as_text, typed
from perfstudy.spec.shell import expanded
from perfstudy.spec.tree import Text


@dataclass(frozen=True)
class Deck:
    """A template with one case's variables. The paths of its source and builds come with an attempt."""

    template: jinja2.Template
    variables: Mapping[str, str]  # they may have names such as node.cores
    portable: str  # the text with marks in place of paths, which must not change a hash

    def filled(self, paths: Mapping[str, str]) -> str:
        return _filled(self.template, self.variables, paths)


class Decks:
    def __init__(self) -> None:
        self._environments: dict[Path, jinja2.Environment] = {}

    def read_in(self, folder: Path) -> set[Path]:
        """Return the templates of a folder that were filled, with those that they include."""
        environment = self._environments.get(folder)
        loaded = environment.cache.values() if environment and environment.cache else ()
        return {Path(template.filename or "") for template in loaded}

    def of(
        self, entry: Text, variables: Mapping[str, str], files: Mapping[str, Path], made: Iterable[str]
    ) -> Deck:
        """`made` names the paths that lie in the store."""
        file = lookup.path_of("template", entry, expanded(entry, variables))
        if file.parent not in self._environments:
            self._environments[file.parent] = _environment(file.parent)
        with _explained(file, entry.where, ()):
            template = self._environments[file.parent].get_template(file.name)
        paths = {name: f"/store/{name}-0/{name.rpartition('_')[2]}" for name in made}
        paths |= {name: str(path) for name, path in files.items()}
        return Deck(template, variables, _with_marks(_filled(template, variables, paths), paths))


def _filled(template: jinja2.Template, variables: Mapping[str, str], paths: Mapping[str, str]) -> str:
    values: dict[str, object] = {name: typed(value) for name, value in variables.items()}
    node = {name.removeprefix("node."): value for name, value in values.items() if name.startswith("node.")}
    values |= paths
    file = Path(template.filename or "")
    with _explained(file, Where(file), values):
        text = template.render({"node": node, **values})
    if "\x00" in text:
        raise InputError("the template has a NUL character. Remove it.", Where(file))
    return text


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
    except UnicodeDecodeError:
        raise InputError("the template is not UTF-8. Save it as UTF-8.", Where(file)) from None
    except jinja2.TemplateSyntaxError as error:
        message = f"this is not valid Jinja2: {error.message} Put literal braces in {{% raw %}}."
        raise InputError(message, Where(Path(error.filename or file), error.lineno)) from None
    except (
        jinja2.TemplateError,
        ArithmeticError,
        LookupError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        name = re.fullmatch(r"'(\w+)' is undefined", str(error))
        fix = f"{suggestion(name[1], names)} A new one must be declared." if name else "Check this line."
        raise InputError(f"the template cannot be filled: {error}. {fix}", _place(error, file)) from None


def _environment(folder: Path) -> jinja2.Environment:
    environment = SandboxedEnvironment(
        loader=jinja2.FileSystemLoader(folder, encoding="utf-8-sig"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        auto_reload=False,
        cache_size=-1,
        finalize=lambda value: (
            as_text(value) if isinstance(value, bool | float) and math.isfinite(value) else value
        ),
    )
    environment.globals |= FUNCTIONS
    return environment


def _place(error: Exception, file: Path) -> Where:
    """Jinja2 puts the template's lines into the traceback."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.endswith(".py")
    ]
    return Where(Path(frames[-1].filename), frames[-1].lineno or 0) if frames else Where(file)
