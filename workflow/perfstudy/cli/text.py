"""Plain tables and questions for the terminal."""

import shlex
from collections.abc import Sequence


def table(header: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[str] = ()) -> str:
    """The columns named in `right` are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    formats = [f"{'>' if name in right else '<'}{width}" for name, width in zip(header, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in (header, *rows))


def confirmed(question: str) -> bool:
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print("\nThere is nobody to ask. Pass --yes.")
        return False


def as_options(settings: Sequence[str]) -> str:
    return shlex.join(word for text in settings for word in ("--set", text))
