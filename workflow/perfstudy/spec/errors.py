"""Bad input, and the place that it came from."""

import difflib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Where:
    """A line of a file, or a command-line option."""

    file: Path | None = None
    line: int = 0
    option: str = ""

    def __str__(self) -> str:
        if self.file is None:
            return self.option
        return f"{shown(self.file)}:{self.line}" if self.line else shown(self.file)

    @property
    def folder(self) -> Path:
        """What a relative path written here is relative to."""
        return self.file.parent if self.file else Path.cwd()


NOWHERE = Where()


class InputError(Exception):
    """Something that the user can mend. The message gives the place, the cause and the fix."""

    def __init__(self, message: str, where: Where = NOWHERE) -> None:
        super().__init__(f"{where}: {message}" if str(where) else message)


# Noted on import: Snakemake changes the working folder, and any message may show a path after that.
_START = Path.cwd()


def shown(path: Path) -> str:
    """A path as the user would type it."""
    return os.path.relpath(path, _START) if path.is_relative_to(_START) else str(path)


def start_folder() -> str:
    """The folder from which the paths of `shown` start, without the name of the user's account."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - Path.home() raises for a user without one
    return str("~" / _START.relative_to(home) if _START.is_relative_to(home) and home.name else _START)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[near[0]]}"?'
    if not by_lower_case:
        return "There is none to choose from."
    return f"Choose from: {', '.join(sorted(by_lower_case.values()))}."
