"""What a cell's text means: a number, a missing value or a word."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swarmbp.base import Floats
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError

MISSING = ("", "?", "？", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>")
DASHES = ("-", "--", "—", "–", "/")
# Among words these can be real categories ("None", "-"), but not among numbers.
MISSING_NUMBER = (*MISSING, *DASHES, ".", "None", "none", "na", "NAN", "缺失")

# By decimal mark: what may stand between thousands, and a whole number in that style.
_GROUPING = {".": "[, '\u00a0\u202f]", ",": "[. '\u00a0\u202f]"}
_STYLES = {
    mark: rf"(?:(?:[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][-+]?\d+)?"
    for mark, gap in _GROUPING.items()
}
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_ANY_NUMBER = re.compile(rf"[-+−(]?[$¥￥€£]? ?(?:{_STYLES['.']}|{_STYLES[',']}) ?[%€)]?")
DATE = (
    r"(?:\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}|\d{1,2}:\d{2}"
    r"|\d{4}-?Q[1-4])"
    r"(?:[T :][-+:.\d APMZ]+)?"
)


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell not in MISSING_NUMBER and not is_number(cell)


def is_missing(column: pd.Series) -> np.ndarray:
    return np.asarray(column.isna() if column.dtype.kind in "fiu" else column.isin(MISSING))


def numbers(table: Table, index: int, decimal: str | None) -> tuple[Floats, np.ndarray]:
    """A column's values, NaN where there is none, and a mask of the cells that hold words."""
    column = table.columns[index]
    if column.dtype.kind in "fiu":
        values = column.to_numpy(np.float64)
        return np.where(np.isinf(values), np.nan, values), np.isinf(values)
    missing = column.isin(MISSING_NUMBER).to_numpy()
    readable = column.str.fullmatch(_PLAIN).to_numpy()
    divisors: Floats | float = 1.0
    # A workbook's own numbers have points, whatever its text cells have.
    if not (readable | missing).all() or (decimal or _table_mark(table, column)) == ",":
        plain = column.where(readable, "") if table.decimal else None
        text, divisors = _bare_numbers(column)
        mark = decimal or _mark(table, index, text)
        readable = text.str.fullmatch(rf"[-+]?{_STYLES[mark]}").to_numpy()
        column = text.str.replace(_GROUPING[mark], "", regex=True)
        column = column.str.replace(",", ".", regex=False)
        if plain is not None:
            column, readable = plain.where(plain != "", column), readable | (plain != "").to_numpy()
    digits = pc.if_else(readable, pa.array(column), None)
    values = pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False) / divisors
    words = (~readable & ~missing) | np.isinf(values)
    return np.where(words, np.nan, values), words


def _bare_numbers(column: pd.Series) -> tuple[pd.Series, Floats]:
    """Without full-width forms, currency signs, accountants' brackets and per-cent signs."""
    text = pd.Series(pc.utf8_normalize(pa.array(column), "NFKC"), dtype="str")
    text = text.str.replace("−", "-", regex=False).str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    divisors = np.where(text.str.endswith("%"), 100.0, 1.0)
    return text.str.replace(r"^(-?)[$¥€£] ?| ?[%€]$", r"\1", regex=True), divisors


def _evidence(text: pd.Series) -> tuple[set[str], np.ndarray]:
    """The decimal marks that some cell needs, and the cells such as 1,234 that fit both."""
    fits = {m: text.str.fullmatch(rf"[-+]?{style}").to_numpy() for m, style in _STYLES.items()}
    needed = {mark for mark, other in (".,", ",.") if (fits[mark] & ~fits[other]).any()}
    return needed, fits["."] & fits[","] & text.str.contains(",", regex=False).to_numpy()


def _table_mark(table: Table, column: pd.Series) -> str | None:
    """The mark that the first rows of the table need, asked only if `column` leaves it open."""
    if table.decimal or _evidence(column.head(200))[0]:
        return table.decimal
    heads = [c.head(200) for c in table.columns[:100] if c.dtype.kind not in "fiu"]
    needed = _evidence(pd.concat(heads, ignore_index=True))[0]
    return needed.pop() if len(needed) == 1 else None


def _mark(table: Table, index: int, text: pd.Series) -> str:
    needed, doubtful = _evidence(text)
    if len(needed) == 2:
        if table.decimal:
            return ","
        raise UserError(
            f"{table.files[0]}: '{table.name(index)}' mixes decimal points and decimal commas."
        )
    mark = needed.pop() if needed else _table_mark(table, text)
    if mark is None and doubtful.any():
        row = int(doubtful.argmax())
        raise UserError(
            f"{table.where(row, index)}: the comma in '{text.iloc[row]}' may mark decimals or"
            " thousands. Give --decimal , or --decimal ."
        )
    return mark or "."
