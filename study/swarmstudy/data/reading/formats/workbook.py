"""Excel workbooks."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from swarmstudy import limits
from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.layout import find_table
from swarmstudy.data.reading.table import Table, text_columns
from swarmstudy.errors import UserError, listing, unknown

_LEAST_TABLE_ROWS = 5


def read(source: Source) -> Table:
    file = source.path.name
    if zipfile.is_zipfile(source.path):
        _check_unpacked(source.path)
    with source.path.open("rb") as stream:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(stream), file, source.options.sheet)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        if left == right:  # one label merged down over its rows belongs to each of them
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    grid, _ = text_columns(file, ([_text(cell) for cell in row] for row in rows))
    table = find_table(file, grid, source.options.header, source.expected_names)
    has_fractions = any(isinstance(c, float) and c % 1 for row in rows[:1000] for c in row)
    return replace(table, decimal="." if has_fractions else None)


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _choose_sheet(book: CalamineWorkbook, file: str, wanted: str | int | None) -> CalamineSheet:
    def load(name: str) -> CalamineSheet:
        return book.get_sheet_by_name(name, load_merged_cells=True)

    names = book.sheet_names
    if isinstance(wanted, str) and wanted in names:
        return load(wanted)
    if wanted is not None:
        if not (str(wanted).isdecimal() and 1 <= int(wanted) <= len(names)):
            raise unknown(f"sheet of {file}", str(wanted), names)
        return load(names[int(wanted) - 1])
    sheets = [
        load(about.name)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    tables = [sheet for sheet in sheets if sheet.height >= _LEAST_TABLE_ROWS and sheet.width > 1]
    tables = tables or [sheet for sheet in sheets if sheet.height] or sheets[:1]
    if len(tables) > 1:
        found = listing(f"'{sheet.name}' ({sheet.height} × {sheet.width})" for sheet in tables)
        raise UserError(f"{file} has several tables: {found}. Choose one with --sheet.")
    return tables[0]


def _check_unpacked(path: Path) -> None:
    """The reader holds a sheet as one dense block, so a lone far cell can exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
            raise UserError(
                f"{path.name} unpacks to more than the limit of {limits.UNPACKED_BYTES >> 20} MiB."
                " Save the table as CSV."
            )
        for name in archive.namelist():
            if "worksheets/" not in name or not name.endswith(".xml"):
                continue
            rows = columns = 0
            with archive.open(name) as stream:
                while block := stream.read(1 << 24) + stream.readline(1 << 12):
                    # Cells that close themselves hold a format only, and are not loaded.
                    cells = re.findall(rb'c [^>]*?r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>', block)
                    rows = max([rows, *(int(row) for _, row in cells)])
                    columns = max([columns, *map(_column_number, {cell[0] for cell in cells})])
            if rows * columns > limits.SHEET_CELLS:
                raise UserError(
                    f"A sheet of {path.name} spans {rows:,} rows × {columns:,} columns; the limit"
                    f" is {limits.SHEET_CELLS:,} cells. Delete stray far cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))
