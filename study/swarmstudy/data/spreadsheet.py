"""Write a table so that a spreadsheet shows its text as text."""

import codecs
import csv
import io
import re
import tempfile
import zipfile
from itertools import chain
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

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
            file.write(_workbook(table))
        else:
            write_csv(file, table)


def write_csv(file: BinaryIO, table: pd.DataFrame) -> None:
    # Without the byte-order mark, Excel on Windows misreads Chinese.
    _defused(table).to_csv(file, index=False, encoding="utf-8-sig")


def as_numbers(text: pd.Series) -> pd.Series:
    """Text as numbers, if that loses nothing but trailing zeros: 007 stays text."""
    if text.dtype != "str":
        return text
    cells = text[text != ""]
    whole = cells.str.fullmatch(r"0|-?[1-9]\d{0,14}")
    if whole.all():
        return text.replace("", None).astype(np.int64 if len(cells) == len(text) else "Int64")
    if (whole | cells.str.fullmatch(r"-?(?:0|[1-9]\d*)\.\d+(?:[eE][-+]?\d\d?)?")).all():
        return text.replace("", None).astype(np.float64)
    return text


def as_labels(text: pd.Series) -> pd.Series:
    """Text as numbers, if they print the same again: 0.1 and 0.9 do, but not 1.10 and 3."""
    numbers = as_numbers(text)
    return numbers if numbers is text or numbers.astype("str").fillna("").equals(text) else text


def written_titles(path: Path) -> list[str]:
    """The column titles of a file that is as `write_table` leaves one; of any other, none."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        try:
            if suffix == ".parquet":
                columns = pq.read_schema(file)
                return [] if columns.pandas_metadata["index_columns"] else list(columns.names)
            if suffix == ".xlsx":
                return _workbook_titles(file)
            if file.read(3) == codecs.BOM_UTF8:
                return next(csv.reader(codecs.iterdecode(file, "utf-8")))
        except Exception:  # every library has errors of its own for a file of another kind
            pass
    return []


def _workbook_titles(file: BinaryIO) -> list[str]:
    """Ours has one sheet with its text in line; a spreadsheet program saves text apart."""
    with zipfile.ZipFile(file) as book:
        names = book.namelist()
        if "xl/sharedStrings.xml" in names or "xl/worksheets/sheet2.xml" in names:
            return []
        with book.open("xl/worksheets/sheet1.xml") as sheet:
            rows = (node for _, node in ElementTree.iterparse(sheet) if node.tag.endswith("}row"))
            return ["".join(cell.itertext()) for cell in next(rows)]


def _workbook(table: pd.DataFrame) -> bytes:
    """Packed in memory: on a full disk, the library would leave its archive half closed."""
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="swarmstudy-", ignore_cleanup_errors=True) as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch})
        sheet = book.add_worksheet()
        # Cell by cell, since the general `write` takes "{=...}" for a formula whatever its options.
        for row, cells in enumerate(chain([table.columns], table.itertuples(index=False))):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    sheet.write_string(row, column, cell)
                elif not pd.isna(cell):
                    sheet.write_number(row, column, cell)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    return packed.getvalue()


def _defused(table: pd.DataFrame) -> pd.DataFrame:
    """CSV has no types, so a leading apostrophe is the only way to mark text."""
    columns = [
        column.mask(column.str.contains(_FORMULA), "'" + column)
        if column.dtype == "str"
        else column
        for _, column in table.items()
    ]
    titles = [f"'{title}" if re.search(_FORMULA, title) else title for title in table.columns]
    return pd.concat(columns, axis=1).set_axis(titles, axis=1)
