"""Writing and reading the tables as CSV. Text that a spreadsheet would run as a formula is escaped."""

import re
from os import PathLike
from pathlib import Path

import pandas as pd

from perfstudy.analysis.tables import COLUMNS
from perfstudy.formatting import printable
from perfstudy.spec.errors import InputError, Where

_GUARD = "'"
_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)(\s*[-=+@]|['\t])")
_TEXT = """machine application tool status reason commit compiler folder started host job_id metric unit kind
    name region"""


def as_csv(table: pd.DataFrame) -> str:
    text = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    guarded = {n: table[n].map({cell: _guarded(cell) for cell in table[n].unique()}) for n in text}
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n", float_format="%.12g")  # type: ignore[arg-type]


def read_all(path: str | PathLike[str]) -> dict[str, pd.DataFrame]:
    folder = Path(path).expanduser()
    return {name: _read(folder / f"{name}.csv", columns.split()[0]) for name, columns in COLUMNS.items()}


def _guarded(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return _GUARD + printable(cell) if _FORMULA.match(cell) else printable(cell)


def _read(file: Path, first_after_variables: str) -> pd.DataFrame:
    again = "`perfstudy report` writes it again"
    try:
        table = pd.read_csv(file, dtype=str, keep_default_na=False)
    except (FileNotFoundError, NotADirectoryError):
        message = "no such file. Give a study's output folder, such as results/quickstart."
        raise InputError(message, Where(file)) from None
    except ValueError as problem:
        raise InputError(f"cannot read the table: {str(problem).strip()}; {again}.", Where(file)) from None
    names = list(table.columns)
    if names[:2] != ["machine", "application"] or first_after_variables not in names:
        raise InputError(f"its first line is not the header that perfstudy wrote; {again}.", Where(file))
    table = table[table["machine"] != ""].reset_index(drop=True)
    variables = names[2 : names.index(first_after_variables)]
    for name in names:
        column = table[name].str.removeprefix(_GUARD)
        try:
            if name in variables:
                table[name] = _as_typed(column)
            else:
                table[name] = column if name in _TEXT.split() else pd.to_numeric(column.mask(column == ""))
        except ValueError as problem:
            message = f"the column {name} is not all numbers: {problem}; {again}."
            raise InputError(message, Where(file)) from None
    return table


def _as_typed(column: "pd.Series[str]") -> "pd.Series":
    """Convert a column to integers if nothing is lost by it. 1.10 and 007 stay text."""
    given = column[column != ""]
    if given.empty or not given.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        return column
    return column.astype("int64") if len(given) == len(column) else column.mask(column == "").astype("Int64")
