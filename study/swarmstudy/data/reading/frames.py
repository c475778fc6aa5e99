"""A DataFrame, or any table whose columns are declared."""

from dataclasses import replace

import numpy as np
import pandas as pd

from swarmstudy.data.reading.formats import check_options
from swarmstudy.data.reading.grid import Grid, check_size
from swarmstudy.data.reading.layout import find_table
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.parts import Part, View
from swarmstudy.data.reading.ranges import within
from swarmstudy.data.reading.table import INDEX, Table, as_text, holds_numbers
from swarmstudy.errors import UserError


def from_frame(name: str, frame: pd.DataFrame) -> Table:
    """An index that does more than count the rows comes last, as Parquet stores it."""
    columns = [column.reset_index(drop=True) for _, column in frame.items()]
    titles = [str(title).strip() for title in frame.columns]
    for level, title in enumerate(frame.index.names):
        values = pd.Series(frame.index.get_level_values(level))
        if title is not None or values.dtype.kind not in "iu":
            columns.append(values)
            titles.append("index" if title is None else str(title).strip())
    table = Table.of(name, list(map(_plain, columns)), titles, np.arange(1, len(frame) + 1))
    return replace(
        table,
        categorical=frozenset(i for i, c in enumerate(columns) if c.dtype == "category"),
        set_aside=dict.fromkeys(range(frame.shape[1], len(columns)), INDEX),
        decimal=".",
    )


def given_table(options: DataOptions) -> Table:
    """Of the `frame` among a study's data."""
    frame = options.frame
    if not isinstance(frame, pd.DataFrame | pd.Series | np.ndarray) or frame.ndim not in (1, 2):
        raise UserError(f"'frame' must be a DataFrame or an array; it is a {type(frame).__name__}.")
    check_options(options, [])
    frame = pd.DataFrame(frame)
    check_size(options.title, *frame.shape)
    if frame.empty:
        raise UserError(f"{options.title} is empty.")
    table = from_frame(options.title, frame)
    if isinstance(frame.columns, pd.RangeIndex):  # pandas' own numbers are no names
        table = replace(table, names=[""] * frame.shape[1] + table.names[frame.shape[1] :])
    return table


def declared_part(table: Table) -> Part:
    def read(view: View) -> Table:
        if not view.in_columns:
            check_size(table.file, len(table), len(table.columns))
            return chosen_rows(table, view)
        order = sorted(range(len(table.columns)), key=lambda index: index not in table.set_aside)
        grid = Grid.of(table.file, (as_text(table.columns[index]).tolist() for index in order))
        return replace(find_table(table.file, grid, None, None, view.rows), decimal=".")

    return Part("", (len(table), len(table.columns)), read)


def chosen_rows(table: Table, view: View) -> Table:
    return table.rows(np.flatnonzero(within(table.lines, view.rows))) if view.rows else table


def _plain(column: pd.Series) -> pd.Series:
    if not holds_numbers(column):
        return column.astype("str").fillna("").str.strip()
    return column if isinstance(column.dtype, np.dtype) else column.astype(np.float64)
