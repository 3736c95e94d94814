"""Plain tables for the terminal."""

from collections.abc import Sequence


def table(header: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[str] = ()) -> str:
    """The columns named in `right` are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    formats = [f"{'>' if name in right else '<'}{width}" for name, width in zip(header, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in (header, *rows))
