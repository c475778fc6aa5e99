"""Whether a column is measured, categorical, or no feature at all."""

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import DATE
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError

_FEW_VALUES = 20
_WITH_UNIT = r"[-+]?\d[\d.,]* ?[^\d\s]{1,8}\d?"


def is_categorical(table: Table, index: int, values: Floats, words: np.ndarray) -> bool:
    """True for words, also mixed with a few numbers (2, 3, 4, 5more). A stray word is an error."""
    if not words.any():
        return False
    measured = values[~np.isnan(values)]
    share = words.sum() / (words.sum() + len(measured))
    few = len(pd.unique(measured)) <= min(_FEW_VALUES, len(measured) / 2)
    if share > 0.8 or (few and words.sum() >= 2 and share >= 0.1):
        return True
    raise stray_word(table, index, words)


def stray_word(table: Table, index: int, words: np.ndarray) -> UserError:
    row = int(words.argmax())
    more = f" (and {words.sum() - 1} more such cells)" if words.sum() > 1 else ""
    return UserError(
        f"{table.where(row, index)}: '{table.columns[index].iloc[row]}' is not a number{more}."
        " Correct or empty it; or give --categorical, --ignore or, for a target, --task."
    )


def reason_to_ignore(table: Table, index: int, values: Floats, words: np.ndarray) -> str | None:
    """Row numbers and IDs leak the label in a sorted file; dates and notes are not features."""
    column, name = table.columns[index], table.name(index)
    present = ~np.isnan(values)
    if not present.any() and not words.any():
        return "empty"
    if names.is_notes(name) and words.any():
        return "notes"
    if words.sum() > present.sum():
        text = column[words]
        distinct = text.nunique()
        if text.head(1000).str.fullmatch(DATE).mean() > 0.9:
            return "dates or times"
        many = distinct > _FEW_VALUES or distinct >= max(8, 0.8 * len(text))
        if many and text.head(1000).str.fullmatch(_WITH_UNIT).mean() > 0.9:
            raise UserError(
                f"{table.where(int(words.argmax()), index)}: '{text.iloc[0]}' is a number with a"
                " unit. Remove the units, or give --categorical or --ignore."
            )
        if many and (2 * distinct > len(text) or names.is_identifier(name)):
            return "an ID or free text"
        return None
    whole = values[present]
    if words.any() or len(whole) < 5 or (whole % 1).any():
        return None
    distinct, steps = len(pd.unique(whole)), np.diff(whole)
    if names.is_identifier(name) and (distinct > _FEW_VALUES or 2 * distinct > len(whole)):
        return "an ID"
    consecutive = distinct == len(whole) and np.ptp(whole) == distinct - 1
    if consecutive and (distinct > 12 or (steps == 1).all()):
        return "row numbers"
    # With rows deleted, or counted afresh for each class or file.
    if index == 0 and distinct > 31 and (steps == 1).mean() > 0.5 and (steps != 0).all():
        return "row numbers"
    return None
