"""history.csv as a file. It cannot be made again and people write in it, so no cell is ever changed."""

import csv
import io
import math
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import get_args

from perfstudy.csv_rows import GUARD, guarded
from perfstudy.formatting import printable
from perfstudy.results.numbers import NumberReader
from perfstudy.results.past import PastResult, Values
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.judging import Status
from perfstudy.store import files, migrate

COLUMNS = PastResult._fields[1:]
VARIABLE = ".variable"  # ends the heading of a variable that does not stand before `metric`
_HEADER = re.compile(r"""(?im)^\ufeff?([^\r\n]*?[,;\t|])?? *"?machine"? *([,;\t|]) *"?application[^\r\n]*""")
_NUMBERS = ("n", "median", "low", "high")
Row = Mapping[str, str | float | None]  # by the name of a column, or by a variable's name and VARIABLE


@dataclass(frozen=True)
class History:
    path: Path
    text: str  # bytes that are not UTF-8 are escaped, and so written back as they were
    header_end: int
    separator: str
    names: list[str]  # of the columns, as a `Row` has them; "" for one of the user's own
    lines: list[tuple[str, ...]]  # below the header, and none shorter than it

    @classmethod
    def read(cls, path: Path) -> "History":
        text = path.read_bytes().decode(errors="surrogateescape")
        fix = "Mend it, or move it away"
        if not (header := _HEADER.search(text)):
            raise InputError(
                f"it lacks the header that perfstudy wrote, or is not UTF-8. {fix}.", Where(path)
            )
        table = io.StringIO(text[header.start() :].removeprefix("\ufeff"), newline="")
        try:
            reader = csv.reader(table, delimiter=header[2], skipinitialspace=True, strict=True)
            headings = next(reader)
            lines = [(*line, *[""] * (len(headings) - len(line))) for line in reader]
        except csv.Error as error:
            raise InputError(f"cannot read the table: {error}. {fix}.", Where(path)) from None
        names = _names_of([heading.strip() for heading in headings])
        if lacking := {*COLUMNS, f"machine{VARIABLE}"}.difference(names, migrate.LATER_COLUMNS["history"]):
            name = min(lacking).removesuffix(VARIABLE)
            raise InputError(f'it lacks the column "{name}". {fix}.', Where(path))
        return cls(path, text, header.end(), header[2], names, lines)

    @property
    def variables(self) -> list[str]:
        return [name.removesuffix(VARIABLE) for name in self.names if name.endswith(VARIABLE)]

    def results(self) -> list[PastResult]:
        """Return the rows that are results. Any other is somebody's note."""
        cells = {name: map(itemgetter(index), self.lines) for index, name in enumerate(self.names)}
        # A long history has few distinct cells in most columns.
        text, status, variables = cache(_text), cache(_status), self.variables

        @cache
        def case(*own: str) -> Values:
            return frozenset((name, text(cell)) for name, cell in zip(variables, own, strict=True) if cell)

        readers: dict[str, Callable[[str], object]] = {**dict.fromkeys(_NUMBERS, _number), "status": status}
        columns = (map(readers.get(name, text), cells.get(name) or repeat("")) for name in COLUMNS)
        cases = map(case, *(cells[name + VARIABLE] for name in variables))
        found = map(PastResult._make, zip(cases, *columns, strict=False))
        return [
            row
            for row in found
            if row.metric and row.measured and (row.median is not None or row.status != "passed")
        ]

    def append(self, rows: Sequence[Row]) -> None:
        """Add rows in the file's own dialect. A new variable adds a heading, after all that the file has."""
        newline = "\r\n" if self.text.startswith("\r\n", self.header_end) else "\n"
        new = [name for name in _names_in(rows) if name not in self.names]
        unheaded = [""] * (max(map(len, self.lines), default=0) - len(self.names))
        names = [*self.names, *unheaded, *new]
        more = _as_csv(names, rows, self.separator, newline, self._has_decimal_commas())
        if not self.text.endswith("\n"):
            more = newline + more
        headings = "".join(self.separator + name for name in (*unheaded, *new)) if new else ""
        # Through a new file, so that a full disk leaves no half of a row.
        with files.replacing(self.path.resolve()) as draft:
            text = self.text[: self.header_end] + headings + self.text[self.header_end :] + more
            draft.write_bytes(text.encode(errors="surrogateescape"))
            shutil.copymode(self.path, draft)

    def _has_decimal_commas(self) -> bool:
        median = self.names.index("median")
        return any(re.fullmatch(r"-?\d+,\d+", line[median]) for line in self.lines)


def create(path: Path, rows: Sequence[Row]) -> None:
    names = [*(name for name in _names_in(rows) if name not in COLUMNS), *COLUMNS]
    plain = ((name, name.removesuffix(VARIABLE)) for name in names)
    headings = [name if short in COLUMNS else short for name, short in plain]
    files.write(path.resolve(), ",".join(headings) + "\n" + _as_csv(names, rows, ",", "\n", False))


def _names_in(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _names_of(headings: list[str]) -> list[str]:
    if "machine" not in headings:  # its letter case has been changed
        headings = [heading.lower() for heading in headings]
    first = headings.index("machine") if "machine" in headings else 0
    last = headings.index("metric") if "metric" in headings else 0
    names: list[str] = []
    for index, heading in enumerate(headings):
        if first <= index < last and heading.isidentifier():
            heading += VARIABLE
        is_ours = heading in COLUMNS or heading.endswith(VARIABLE)
        names.append(heading if is_ours and heading not in names else "")
    return names


def _as_csv(names: Sequence[str], rows: Sequence[Row], separator: str, newline: str, commas: bool) -> str:
    def cell(value: str | float | None) -> str:
        if isinstance(value, str):
            return guarded(value)
        text = "" if value is None else f"{value:.12g}"
        return text.replace(".", ",") if commas else text

    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=newline)
    writer.writerows([cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def _number(cell: str) -> float | None:
    text = cell.removeprefix(GUARD)
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
        if text:
            with suppress(ValueError):  # a spreadsheet may have added thousands separators
                number = NumberReader(None).read(text)
    return number if math.isfinite(number) else None


def _status(cell: str) -> str:
    """A row without one has passed. A column of the user's may have that name, and hold anything."""
    status = cell.strip().lower()
    return status if status in get_args(Status) else "passed"


def _text(cell: str) -> str:
    return printable(cell).removeprefix(GUARD)
