"""Fills an application's templates with a case's variables."""

import math
import re
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from perfstudy.spec import lookup
from perfstudy.spec.errors import InputError, Where, shown, suggestion
from perfstudy.spec.expressions import FUNCTIONS, as_text, typed
from perfstudy.spec.shell import expanded
from perfstudy.spec.tree import Text

# A path is known only once the step has a folder, and must not change its hash. It stands as this mark.
PATH_MARK = re.compile(r"\x00(\w+)\x00")


class Decks:
    def __init__(self) -> None:
        self._environments: dict[Path, jinja2.Environment] = {}

    def read_in(self, folder: Path) -> set[Path]:
        """Return the templates of a folder that were filled, with those that they include."""
        environment = self._environments.get(folder)
        loaded = environment.cache.values() if environment and environment.cache else ()
        return {Path(template.filename or "") for template in loaded}

    def filled(self, entry: Text, variables: Mapping[str, str], paths: Iterable[str]) -> str:
        """`variables` may have names such as node.cores."""
        file = lookup.path_of("template", entry, expanded(entry, variables))
        values: dict[str, object] = {name: typed(value) for name, value in variables.items()}
        values |= {name: f"\x00{name}\x00" for name in paths}
        node = {
            name.removeprefix("node."): value for name, value in values.items() if name.startswith("node.")
        }
        if file.parent not in self._environments:
            self._environments[file.parent] = _environment(file.parent)
        try:
            text = self._environments[file.parent].get_template(file.name).render({"node": node, **values})
        except jinja2.TemplateNotFound as error:
            message = f"there is no template {shown(file.parent / str(error.name))}. Check the path."
            raise InputError(message, entry.where) from None
        except UnicodeDecodeError:
            raise InputError("the template is not UTF-8. Save it as UTF-8.", Where(file)) from None
        except jinja2.TemplateSyntaxError as error:
            message = f"this is not valid Jinja2: {error.message} Put literal braces in {{% raw %}}."
            raise InputError(message, Where(Path(error.filename or file), error.lineno)) from None
        except (jinja2.TemplateError, ArithmeticError, TypeError, ValueError, RecursionError) as error:
            name = re.fullmatch(r"'(\w+)' is undefined", str(error))
            fix = f"{suggestion(name[1], values)} A new one must be declared." if name else "Check this line."
            raise InputError(f"the template cannot be filled: {error}. {fix}", _place(error, file)) from None
        if "\x00" in PATH_MARK.sub("", text):
            raise InputError("the template has a NUL character, or cuts a path. Remove that.", Where(file))
        return text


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
