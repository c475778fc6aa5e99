"""Write a table so that a spreadsheet shows its text as text."""

import codecs
import csv
import io
import os
import tempfile
import zipfile
from itertools import chain
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from swarmstudy.errors import UserError
from swarmstudy.files import replacing

SUFFIXES = (".csv", ".xlsx", ".parquet")
_CSV_ROWS = 100_000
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
    """Through Arrow's string functions, several times faster than `to_csv`."""
    file.write(codecs.BOM_UTF8)  # without it, Excel on Windows misreads Chinese
    titles = _csv_cells(pd.Series(table.columns, dtype="str")).to_pylist()
    file.write((",".join(titles) + os.linesep).encode())
    for start in range(0, len(table), _CSV_ROWS):
        columns = (_csv_cells(column) for _, column in table[start : start + _CSV_ROWS].items())
        lines = pc.binary_join_element_wise(*columns, ",").to_pylist()
        file.write(os.linesep.join([*lines, ""]).encode())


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


def _csv_cells(column: pd.Series) -> pa.Array:
    """CSV has no types, so a leading apostrophe is the only way to mark text."""
    if column.dtype == np.float64:
        cells = pa.array(column).cast(pa.string()).fill_null("")
        return pc.replace_substring_regex(cells, r"^-?\d+$", r"\0.0")
    cells = pa.array(column.astype("str"), pa.string()).fill_null("")
    if column.dtype == "str":
        cells = _enclosed(cells, _FORMULA, "'", cells, "")
    return _enclosed(cells, '[",\r\n]', '"', pc.replace_substring(cells, '"', '""'), '"')


def _enclosed(cells: pa.Array, pattern: str, before: str, text: pa.Array, after: str) -> pa.Array:
    """Where the cells match the pattern, their `text` between these two."""
    matches = pc.match_substring_regex(cells, pattern)
    if not pc.any(matches).as_py():
        return cells
    return pc.if_else(matches, pc.binary_join_element_wise(before, text, after, ""), cells)
