"""`perfstudy list`."""

import shutil
import textwrap
from typing import Annotated, Literal

import typer

_KINDS: dict[str, Literal["study", "machine", "application", "tool"]] = {
    "studies": "study",
    "machines": "machine",
    "applications": "application",
    "tools": "tool",
}


def list_(
    kind: Annotated[Literal["studies", "machines", "applications", "tools"] | None, typer.Argument()] = None,
) -> None:
    """Show the studies, machines, applications and tools that can be named."""
    from perfstudy.spec import lookup
    from perfstudy.spec.errors import InputError, shown
    from perfstudy.spec.finder import Finder
    from perfstudy.spec.tree import Text

    sections = []
    for title in [kind] if kind else _KINDS:
        files = lookup.available(_KINDS[title])
        indent = max(map(len, files), default=0) + 4
        lines = [title.capitalize()]
        for name, file in files.items():
            try:
                text = str(Finder().definition(_KINDS[title], Text(name)).tree.value("description") or "")
            except InputError as error:
                text = str(error)
            own = "" if file.is_relative_to(lookup.bundled() / "config") else f"({shown(file)}) "
            width = max(40, shutil.get_terminal_size((160, 0)).columns - indent)
            lines.append(f"  {name}".ljust(indent) + textwrap.shorten(own + text, width, placeholder=" …"))
        sections.append("\n".join(line.rstrip() for line in lines))
    print("\n\n".join(sections))
