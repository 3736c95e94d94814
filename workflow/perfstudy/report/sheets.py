"""Writing and reading the tables as CSV. Text that a spreadsheet would run as a formula is escaped."""

import re
from itertools import islice
from os import PathLike
from pathlib import Path

import pandas as pd

from perfstudy.analysis.tables import COLUMNS, OPTIONAL_TABLES
from perfstudy.csv_rows import GUARD, guarded
from perfstudy.spec.errors import InputError, Where
from perfstudy.store import migrate

_TEXT = """machine application tool status reason commit compiler folder started host job_id metric unit kind
    name region function file remark log"""


def as_csv(table: pd.DataFrame) -> str:
    if table.empty:
        return table.to_csv(index=False, lineterminator="\n")
    return table.apply(_as_cells).to_csv(index=False, lineterminator="\n")


def _as_cells(column: "pd.Series") -> "pd.Series":
    if not pd.api.types.is_numeric_dtype(column):
        order, distinct = column.factorize(use_na_sentinel=False)  # a long table has few distinct cells
        cells = pd.Series([guarded(cell) if isinstance(cell, str) else cell for cell in distinct.tolist()])
        column = pd.Series(cells.array.take(order), column.index)
    if pd.api.types.is_float_dtype(column):  # `float_format` takes three times as long
        return column.map("{:.12g}".format, na_action="ignore")
    return column


def read_all(path: str | PathLike[str]) -> dict[str, pd.DataFrame]:
    folder = Path(path).expanduser()
    names = (name for name in COLUMNS if name not in OPTIONAL_TABLES or (folder / f"{name}.csv").exists())
    tables = {name: _read(folder / f"{name}.csv") for name in names}
    return {name: table for name, table in tables.items() if name not in OPTIONAL_TABLES or len(table)}


def _read(file: Path) -> pd.DataFrame:
    again = "`perfstudy report` writes it again"
    columns = COLUMNS[file.stem].split()
    demanded = set(columns) - {"{metrics}", *migrate.LATER_COLUMNS.get(file.stem, ())}
    try:
        above, separator = _header_of(file)
        table = pd.read_csv(file, sep=separator, skiprows=above, dtype=str, keep_default_na=False)
    except (FileNotFoundError, NotADirectoryError):
        message = "no such file. Give a study's output folder, such as results/quickstart."
        raise InputError(message, Where(file)) from None
    except ValueError as problem:
        raise InputError(f"cannot read the table: {str(problem).strip()}; {again}.", Where(file)) from None
    table.columns = table.columns.str.strip()
    if "machine" not in table:  # its letter case has been changed
        table.columns = table.columns.str.lower()
    names = [name for name in table.columns if not name.lower().startswith("unnamed: ")]
    if names[:2] != ["machine", "application"] or not demanded <= {*names}:
        raise InputError(f"its first line is not the header that perfstudy wrote; {again}.", Where(file))
    table = table.loc[table["machine"].str.strip() != "", names].reset_index(drop=True)
    variables = names[2 : names.index(columns[0])]
    texts = {*_TEXT.split(), *{"by", "at"}.intersection(columns)}
    for name in names:
        order, distinct = table[name].factorize()  # a long table has few distinct cells in most columns
        cells = pd.Series(distinct).str.removeprefix(GUARD)
        try:
            if name in variables or (name == "at" and name in texts):
                cells = _as_typed(cells)
            elif name not in texts:
                cells = _as_numbers(cells, separator)
        except ValueError as problem:
            message = f"the column {name} is not all numbers: {problem}; {again}."
            raise InputError(message, Where(file)) from None
        table[name] = cells.take(order).array
    return table


def _header_of(file: Path) -> tuple[int, str]:
    """Return the number of lines above the header, and its separator. A spreadsheet may change both."""
    with file.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(islice(lines, 20)):
            if match := re.match(r'(?i)"?machine"? *([,;\t|]) *"?application', line):
                return number, match[1]
    return 0, ","


def _as_numbers(column: "pd.Series[str]", separator: str) -> "pd.Series":
    """A spreadsheet that writes decimal commas separates its cells with something else."""
    if separator != "," and not column.str.contains(".", regex=False).any():
        column = column.str.replace(",", ".")
    numbers = pd.to_numeric(column, errors="coerce")
    if len(others := column[numbers.isna() & (column != "")]):
        raise ValueError(f"it holds {others.iloc[0][:40]!r}")
    return numbers


def _as_typed(column: "pd.Series[str]") -> "pd.Series":
    """Convert a column to integers if nothing is lost by it. 1.10 and 007 stay text."""
    given = column[column != ""]
    if given.empty or not given.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        return column
    return column.astype("int64") if len(given) == len(column) else column.mask(column == "").astype("Int64")
