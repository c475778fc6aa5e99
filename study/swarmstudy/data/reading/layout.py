"""Find the table in a grid of text: without titles, notes, totals and empty rows or columns."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from swarmbp.base import Integers
from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import DASHES, is_number, is_word
from swarmstudy.data.reading.header import find_header
from swarmstudy.data.reading.table import Table, places_of
from swarmstudy.errors import UserError, listing

_HEAD_ROWS = 200


def find_table(
    file: str,
    grid: list[pd.Series],
    header: bool | None,
    expected: Collection[str],
    lengths: Integers | None = None,
) -> Table:
    """`lengths` are the rows' field counts, where a short or long row means shifted cells."""
    filled = np.column_stack([(column != "").to_numpy() for column in grid or [pd.Series([""])]])
    rows = np.flatnonzero(filled.any(1))
    if not len(rows):
        raise UserError(f"{file} is empty.")
    head = [list(r) for r in zip(*(c.iloc[rows[:_HEAD_ROWS]].tolist() for c in grid), strict=True)]
    header_at, start = find_header(file, head, header, expected)
    titles = [""] * len(grid) if header_at is None else head[header_at]
    skipped = [row for at, row in enumerate(rows[:start].tolist()) if at != header_at]
    header_row, rows = None if header_at is None else rows[header_at], rows[start:]
    if not len(rows):
        raise UserError(f"{file} has no rows of data.")
    if lengths is not None and header_row is not None:
        titles = _align(titles, lengths[header_row], np.median(filled[rows].sum(1)))
    kept = _table_columns(file, grid, titles, filled, rows)
    columns, titles = [grid[index] for index in kept], [titles[index] for index in kept]
    remarks = _remark_rows(columns, titles, filled[:, kept], rows)
    skipped += rows[remarks].tolist()
    rows = rows[~remarks]
    if lengths is not None:
        needed = max(i for i, t in zip(kept, titles, strict=True) if not names.is_notes(t)) + 1
        if len(short := rows[lengths[rows] < needed]):
            raise UserError(
                f"{file}, row {short[0] + 1}: {lengths[short[0]]} cells, where the table has"
                f" {needed}. Mark a missing cell with ? or NA."
            )
    notes = []
    if skipped:
        lines = listing((row + 1 for row in skipped), 8)
        notes.append(f"{file}: skipped as titles or notes: row {lines}")
    if beside := [i + 1 for i in range(len(grid)) if i not in kept and filled[rows, i].any()]:
        notes.append(f"{file}: skipped as notes: column {listing(beside)}")
    columns = [column.iloc[rows].reset_index(drop=True) for column in columns]
    tidy = None if header_at is None else [" ".join(title.split()) for title in titles]
    return Table(columns, tidy, [file], places_of(rows + 1), notes=notes)


def _align(titles: list[str], length: int, typical: float) -> list[str]:
    """R writes no name above its row names."""
    if length == typical - 1 and titles[0]:
        return ["", *titles[:-1]]
    return titles


def _table_columns(
    file: str, grid: list[pd.Series], titles: list[str], filled: np.ndarray, rows: Integers
) -> list[int]:
    """Columns that are well filled, or that have a name and adjoin the table."""
    counts = filled[rows].sum(0)
    dense = counts > counts.max() / 2
    kept = np.flatnonzero(dense).tolist()
    for step, index in (-1, kept[-1]), (1, kept[0]):
        while 0 <= (index := index + step) < len(grid):
            if titles[index] and index not in kept and index - step in kept:
                kept.append(index)
    kept.sort()
    after = kept[-1] + 1
    if after < len(grid) and len(extra := rows[filled[rows, after] & filled[rows, after - 1]]):
        last_values = set(grid[kept[-1]].iloc[np.setdiff1d(rows, extra)[:1000]])
        for row in extra[:1000]:
            if is_number(cell := grid[after].iloc[row]) or cell in last_values:
                raise UserError(
                    f"{file}, row {row + 1}: '{cell}' lies past the table's {len(kept)} columns."
                    " Does the row have a cell too many?"
                )
    return [int(index) for index in kept]


def _remark_rows(
    columns: list[pd.Series], titles: list[str], filled: np.ndarray, rows: Integers
) -> np.ndarray:
    """A mask over `rows`: empty in the table, a lone remark, the header again, dashes for
    units, or a total."""
    counts = filled[rows].sum(1)
    remarks = counts == 0
    for index, column in enumerate(columns):
        lone = np.flatnonzero((counts == 1) & filled[rows, index])
        if len(lone) and len(columns) > 1:
            values = set(column.iloc[rows[counts > 1][:1000]])
            cells = column.iloc[rows[lone]]
            remarks[lone] = [is_word(cell) and cell not in values for cell in cells]
    if any(titles):
        repeated = np.ones(len(rows), bool)
        for column, title in zip(columns[:8], titles, strict=False):
            repeated &= (column == title).to_numpy()[rows]
        remarks |= repeated
        remarks[0] |= all(column.iloc[rows[0]] in ("", *DASHES) for column in columns)
    for at in range(max(0, len(rows) - 5), len(rows)):
        cell = columns[0].iloc[rows[at]]
        remarks[at] |= names.is_total(cell) and (columns[0] == cell).sum() == 1
    return np.asarray(remarks)
