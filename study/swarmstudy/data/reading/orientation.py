"""Whether the samples are rows or columns."""

import numpy as np
import pandas as pd

from swarmstudy.data.reading.cells import is_word
from swarmstudy.data.reading.parts import Part
from swarmstudy.data.reading.table import Table, as_text
from swarmstudy.errors import UserError

_HOW = "Give --samples rows or --samples columns."
_LEAST_SAMPLES, _FEW_ROWS, _MOST_LABELS = 5, 20, 30


def samples_in_columns(part: Part, targets: Part | None, stated: str | None) -> bool:
    """Sheets and text have samples in rows. For a matrix, the side that it shares with its
    `targets` counts the samples."""
    rows, columns = part.shape
    if part.has_labels is None:
        return stated == "columns"
    if columns == 1 or stated:
        return columns > 1 and stated == "columns"
    if rows != columns and targets and (shared := set(part.shape) & set(targets.shape) - {1}):
        return max(shared) == columns
    in_rows, in_columns = part.has_labels()
    if rows > columns and (in_rows or not in_columns or rows > 5 * columns):
        return False
    if rows != columns and in_rows != in_columns and (in_columns or columns < 50 * rows):
        return in_columns
    raise UserError(f"Is a sample of {part} a row or a column? {_HOW}")


def new_samples_in_columns(
    part: Part, stated: str | None, widths: set[int], as_before: bool
) -> bool:
    """For rows that must have one of some `widths`. Where both ways fit, they lie `as_before`."""
    rows, columns = part.shape
    if part.is_matrix and columns == 1:  # a vector has lost its direction
        return 1 not in widths and rows in widths
    if stated:
        return stated == "columns"
    if part.is_matrix:
        return rows in widths and (as_before or columns not in widths)
    if not as_before or not widths & {rows, rows - 1}:  # a sheet may name its samples
        return False
    if columns in widths:
        raise UserError(f"The model learnt from samples in columns. How do these lie? {_HOW}")
    return True


def targets_in_columns(targets: Part, inputs: Part, inputs_in_columns: bool) -> bool:
    """They lie whichever way gives as many samples, or else as the inputs do."""
    samples = inputs.shape[inputs_in_columns]
    if 1 in targets.shape:
        return targets.shape[1] > 1
    if targets.is_matrix and targets.shape.count(samples) == 1:
        return targets.shape[1] == samples
    return inputs_in_columns


def could_be_labels(line: np.ndarray | pd.Series) -> bool:
    return bool(1 < len(pd.unique(line)) <= min(_MOST_LABELS, len(line) / 3))


def check_samples_in_rows(table: Table) -> None:
    """For a table whose target is not named. Spectra are wide too, so it takes a sign more."""
    rows, columns = len(table), len(table.columns)
    if columns <= max(rows, _LEAST_SAMPLES) or could_be_labels(table.columns[-1]):
        return
    first = as_text(table.columns[0])
    names_rows = not any(table.names) and first.is_unique and all(map(is_word, first))
    last_row = np.array([column.iloc[-1] for column in table.columns[:300]], object)
    if (rows < _FEW_ROWS and columns > 2 * rows) or names_rows or could_be_labels(last_row):
        raise UserError(
            f"{table.file} has {rows:,} rows and {columns:,} columns. Is a sample a row or a"
            f" column? {_HOW}"
        )
