"""CSV as programs print it and as spreadsheets save it again."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO

from perfstudy.formatting import printable

GUARD = "'"  # in front of text that a spreadsheet would run as a formula
_LONGEST_PREAMBLE = 100_000  # lines; ncu logs one for each kernel launch
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMULA = re.compile(rf"(?!{_NUMBER.pattern}\Z)(\s*[-=+@]|['\t])")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    """A row whose columns are looked up in any letter case."""

    line: int
    header: list[str]
    columns: dict[str, int]
    cells: list[str]

    def __contains__(self, column: str) -> bool:
        return column.lower() in self.columns

    def get(self, *columns: str) -> str:
        """Return the cell of the first of these columns that the table has, or else ""."""
        for column in columns:
            if (index := self.columns.get(column.lower())) is not None:
                if index >= len(self.cells):
                    raise ValueError(f"line {self.line} is cut short")
                return self.cells[index].strip()
        return ""

    def text(self, *columns: str) -> str:
        if not any(column in self for column in columns):
            raise ValueError(f'it has no column "{columns[0]}"')
        if not (cell := self.get(*columns)):
            raise ValueError(f'line {self.line} has no "{columns[0]}"')
        return cell

    def number(self, *columns: str) -> float:
        return parse(self.text(*columns), self.line)

    def integer(self, *columns: str) -> int:
        """Parse without a float, which would round a timestamp in nanoseconds."""
        cell = self.text(*columns)
        return int(cell) if cell.isdecimal() else round(parse(cell, self.line))


@lru_cache
def guarded(text: str) -> str:
    """Return text as a cell that stays text."""
    return GUARD + printable(text) if _FORMULA.match(text) else printable(text)


def parse(cell: str, line: int) -> float:
    if _MAYBE_THOUSANDS.fullmatch(cell):
        raise ValueError(
            f'line {line}: "{cell}" may have a decimal comma or a thousands separator; '
            "save it with decimal points and no separators"
        )
    if not is_number(cell):
        raise ValueError(f'line {line}: "{cell[:40]}" is not a plain number')
    return float(cell.replace(",", "."))


def is_number(cell: str) -> bool:
    return len(cell) < 64 and bool(_NUMBER.fullmatch(cell.replace(",", ".")))


def rows(file: Path, *markers: str, ragged: bool = False) -> Iterator[Row]:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        yield from rows_in(lines, *markers, ragged=ragged)


def rows_in(lines: TextIO, *markers: str, ragged: bool = False, narrow: bool = False) -> Iterator[Row]:
    """Yield the rows below the header, which is the first line that has one of `markers` as a cell.

    With `narrow`, a table of one column will do if there is no other.
    """
    if not (found := _header(lines, markers, 2)) and narrow:
        lines.seek(0)
        found = _header(lines, markers, 1)
    if not found:
        raise ValueError(f'it has no table with a column "{markers[0]}"')
    above, delimiter, header = found
    columns = {name.lower(): index for index, name in reversed(list(enumerate(header)))}
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in reader:
        line = above + reader.line_num
        if not any(map(str.strip, cells)):
            continue
        if not ragged and len(cells) < len(header):
            raise ValueError(f"line {line} is cut short: it has {len(cells)} of {len(header)} cells")
        if not ragged and any(cells[len(header) :]):
            raise ValueError(f"line {line} has {len(cells)} cells under {len(header)} headings")
        yield Row(line, header, columns, cells)


def _header(lines: Iterable[str], markers: tuple[str, ...], fewest: int) -> tuple[int, str, list[str]] | None:
    wanted = {marker.lower() for marker in markers}
    for number, line in enumerate(islice(lines, _LONGEST_PREAMBLE), 1):
        if not any(marker in line.lower() for marker in wanted):
            continue
        for delimiter in ",\t;|" if fewest > 1 else ";,":  # one column may have decimal commas
            cells = next(csv.reader([line.removeprefix("# ")], delimiter=delimiter, skipinitialspace=True))
            while cells and not cells[-1].strip():
                cells.pop()
            if len(cells) >= fewest and wanted.intersection(cell.strip().lower() for cell in cells):
                return number, delimiter, [cell.strip() for cell in cells]
    return None
