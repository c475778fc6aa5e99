"""Whether a column is measured, categorical, or no feature at all."""

import re

import numpy as np
import pandas as pd

from swarmbp.base import Floats
from swarmstudy.data.reading import names
from swarmstudy.data.reading.dates import looks_dated
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError

DATES, ID, NOTES, ROW_NUMBERS = "dates or times", "an ID", "notes", "row numbers"

_FEW_VALUES, _HANDFUL, _FIRST_LOOK = 20, 5, 1000
_WITH_UNIT = r"[-+]?\d[\d.,]* ?[^\d\s#号_-][^\d\s]{0,7}\d?"
_BOUND = r"(?:[<>≤≥＜＞]=? ?[-+]?[\d.,]+|[\d.,]+L)"


def is_categorical(table: Table, index: int, values: Floats, words: np.ndarray) -> bool:
    """True for words, also beside a few codes (2, 3, 4, 5more). Among measurements, an error."""
    if not words.any():
        return False
    measured, text = values[~np.isnan(values)], table.columns[index][words]
    if not len(measured):
        return True
    levels, counts = np.unique(measured), text.value_counts()
    share, whole = len(text) / (len(text) + len(measured)), not (levels % 1).any()
    codes = whole and (len(levels) <= _HANDFUL or are_numbered(levels))
    codes &= len(levels) <= min(_FEW_VALUES, len(measured) / 2)
    deliberate = counts.min() > 1 or (len(text) > 1 and share >= 0.1)
    mostly_words = share > 0.8 and (whole or len(counts) >= len(levels))
    # 1, 2, 3, >3 counts on from its codes; <1 among them is a limit of detection.
    below_limit = counts.index.astype(str).str.fullmatch(r"[<≤＜].*").all()
    if ((codes and deliberate) or mostly_words) and not below_limit:
        return True
    raise stray_word(table, index, words)


def is_constant(column: pd.Series) -> bool:
    return bool(column.iloc[0] == column.iloc[-1] and column.nunique() == 1)


def are_numbered(levels: Floats) -> bool:
    """Whether sorted values look like the numbers of classes, with a few left out at most."""
    dense = levels[-1] - levels[0] < 2 * len(levels)
    return bool(dense and -1 <= levels[0] <= 3 and not (levels % 1).any())


def stray_word(table: Table, index: int, words: np.ndarray) -> UserError:
    row = int(words.argmax())
    cell = str(table.columns[index].iloc[row])
    more = f" (and {words.sum() - 1} more such cells)" if words.sum() > 1 else ""
    advice = "Correct or empty it"
    if row >= len(words) - _HANDFUL:
        advice += ", or end the table above it with --rows"
    if re.fullmatch(_BOUND, cell):
        advice = "Put a number for such limits (half a limit of detection is usual)"
    return UserError(
        f"{table.where(row, index)}: '{cell}' is not a number{more}. {advice}; or give"
        " --categorical, --ignore or, for a target, --task."
    )


def reason_to_ignore(table: Table, index: int, values: Floats, words: np.ndarray) -> str | None:
    """Row numbers and IDs leak the label in a sorted file; dates and notes are not features."""
    column, name = table.columns[index], table.name(index)
    present = ~np.isnan(values)
    if not present.any() and not words.any():
        return "empty"
    if names.is_notes(name) and words.any():
        return NOTES
    if words.sum() > present.sum():
        text = column[words]
        distinct = text.nunique()
        many = distinct > _FEW_VALUES or distinct >= max(8, 0.8 * len(text))
        # Many texts that each hold three numbers are stamps, in whatever layout.
        if looks_dated(text) or (many and text.head(_FIRST_LOOK).str.count(r"\d+").min() > 2):
            return DATES
        if many and text.head(_FIRST_LOOK).str.fullmatch(_WITH_UNIT).mean() > 0.9:
            raise UserError(
                f"{table.where(int(words.argmax()), index)}: '{text.iloc[0]}' is a number with a"
                " unit. Remove the units, or give --categorical or --ignore."
            )
        if many and (2 * distinct > len(text) or names.is_identifier(name)):
            return "an ID or free text"
        return None
    whole = values[present]
    if words.any() or len(whole) < 5 or (whole[:_FIRST_LOOK] % 1).any() or (whole % 1).any():
        return None
    distinct, steps = len(pd.unique(whole)), np.diff(whole)
    if names.is_identifier(name) and (distinct > _FEW_VALUES or 2 * distinct > len(whole)):
        return ID
    consecutive = distinct == len(whole) and np.ptp(whole) == distinct - 1
    if consecutive and (distinct > 12 or (steps == 1).all()):
        return ROW_NUMBERS
    # With rows deleted, or counted afresh for each class or file.
    if index == 0 and distinct > 31 and (steps == 1).mean() > 0.5 and (steps != 0).all():
        return ROW_NUMBERS
    return None
