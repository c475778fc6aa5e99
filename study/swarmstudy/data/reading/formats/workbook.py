"""Excel workbooks."""

import re
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from swarmstudy import limits
from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.grid import Grid
from swarmstudy.data.reading.layout import find_table
from swarmstudy.data.reading.parts import Contents, Part, View
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError


def read(source: Source) -> Contents:
    if zipfile.is_zipfile(source.path):
        _check_unpacked(source.path)
    with source.path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    parts = []
    for about in book.sheets_metadata:
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
        shown = about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        table = partial(_table, source, sheet, len(book.sheet_names) > 1)
        parts.append(Part(about.name, (sheet.height, sheet.width), table, hidden=not shown))
    return Contents(source.path.name, parts, "sheet")


def _table(source: Source, sheet: CalamineSheet, one_of_several: bool, view: View) -> Table:
    file = f"{source.path.name} [{sheet.name}]" if one_of_several else source.path.name
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        # One label that is merged over several samples belongs to each of them.
        if top == bottom if view.in_columns else left == right:
            for row in rows[top : bottom + 1]:
                for column in range(left, min(right + 1, len(row))):
                    row[column] = rows[top][left]
    grid = Grid.of(file, ([_text(cell) for cell in row] for row in rows))
    grid = grid.turned() if view.in_columns else grid
    table = find_table(file, grid, source.options.header, source.schema, view.rows)
    has_fractions = any(isinstance(c, float) and c % 1 for row in rows[:1000] for c in row)
    return replace(table, decimal="." if has_fractions else None)


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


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
