"""Write a table so that a spreadsheet shows its text as text."""

import re
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import xlsxwriter

from swarmstudy.errors import UserError
from swarmstudy.files import replacing

SUFFIXES = (".csv", ".xlsx", ".parquet")
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
# Signed numbers and a bare sign are harmless, and must stay as they are.
_FORMULA = r"^(?:[=@\t\r]|[-+].*[^-+\d.,eE%\s])"


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"--out must end in {', '.join(SUFFIXES)}; it is {path.name}.")


def write_table(path: Path, table: pd.DataFrame) -> None:
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and (len(table) > _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS):
        raise UserError("The table is too large for a worksheet. Write .csv or .parquet.")
    with replacing(path) as file:
        if suffix == ".parquet":
            table.to_parquet(file, index=False)
        elif suffix == ".xlsx":
            _write_workbook(file, table)
        else:
            # Without the byte-order mark, Excel on Windows misreads Chinese.
            _defused(table).to_csv(file, index=False, encoding="utf-8-sig")


def _write_workbook(file: BinaryIO, table: pd.DataFrame) -> None:
    # Cell by cell, since the general `write` takes "{=...}" for a formula whatever its options.
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(chain([table.columns], table.itertuples(index=False))):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    sheet.write_string(row, column, cell)
                elif not pd.isna(cell):
                    sheet.write_number(row, column, cell)


def _defused(table: pd.DataFrame) -> pd.DataFrame:
    """CSV has no types, so a leading apostrophe is the only way to mark text."""
    columns = [
        column.mask(column.str.contains(_FORMULA), "'" + column)
        if column.dtype == "str"
        else column
        for _, column in table.items()
    ]
    titles = ["'" * bool(re.search(_FORMULA, title)) + title for title in table.columns]
    return pd.concat(columns, axis=1).set_axis(titles, axis=1)
