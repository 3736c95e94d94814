"""The environment block, which toolchains, applications and tools share."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from perfstudy.spec.fields import NO_TEXT, Bash, Identifier, Many, Model, matching, mistake
from perfstudy.spec.names import refuse_reserved
from perfstudy.spec.tree import Text

# The minimum and maximum number of arguments of each verb.
_MODULE_VERBS = {
    "load": (1, 99),
    "unload": (1, 99),
    "swap": (1, 2),
    "use": (1, 1),
    "reset": (0, 0),
    "purge": (0, 0),
}
_SYNONYMS = {"add": "load", "rm": "unload", "switch": "swap"}


def module_commands(entry: str) -> list[list[str]]:
    """Split an entry of `modules` into argument lists for `module`, one for each module."""
    words = entry.removeprefix("module ").split() or [""]
    verb = _SYNONYMS.get(words[0], words[0])
    verb, names = (verb, words[1:]) if verb in _MODULE_VERBS else ("load", words)
    fewest, most = _MODULE_VERBS[verb]
    if not fewest <= len(names) <= most or any(not name or name.startswith("-") for name in names):
        raise ValueError(
            "is not a module entry. "
            "Write NAME, `unload NAME`, `swap [OLD] NEW`, `use FOLDER`, `reset` or `purge`"
        )
    return [[verb, name] for name in names] if verb in ("load", "unload") else [[verb, *names]]


def _module_entry(entry: Text) -> Text:
    module_commands(entry)
    return entry


EnvironmentName = Annotated[
    Text,
    matching(r"[A-Za-z_][A-Za-z0-9_]*", "cannot be an environment variable. Use letters, digits and `_`"),
]


class Block(Model):
    description: Text = NO_TEXT
    options: dict[Identifier, Text] = {}
    """Variables that change a build, with their defaults."""
    parameters: dict[Identifier, Text] = {}
    """Variables that change only a run, with their defaults."""
    conda: Text | None = None
    """A conda environment: a name under envs/, or a path."""
    container: Text | None = None
    """An Apptainer image, a sandbox folder or an address. Builds and ranks run inside it."""
    modules: Many[Annotated[Text, AfterValidator(_module_entry)]] = []
    """Modules to load, in order; also unload, swap, use, reset and purge."""
    setup: Bash = NO_TEXT
    """Bash that runs after the modules are loaded."""
    env: dict[EnvironmentName, Text] = {}
    """Environment variables. $names expand."""
    files: dict[Identifier, Text] = {}
    """Input files, each as a variable that holds its path. They are hashed by content."""

    @property
    def variables(self) -> dict[str, Text]:
        return dict([*self.options.items(), *self.parameters.items()])

    @model_validator(mode="after")
    def _distinct_variables(self) -> Self:
        names = [*self.options, *self.parameters, *self.files]
        refuse_reserved(names, "variable")
        for index, name in enumerate(names):
            if name in names[:index]:
                raise mistake(f'"{name}" is declared twice in options, parameters and files. Keep one.', name)
        return self
