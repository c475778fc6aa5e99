"""What a cell's text means: a number, a missing value or a word."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swarmbp.base import Floats
from swarmstudy.data.reading.table import Table, holds_numbers
from swarmstudy.errors import UserError

MISSING = ("", "?", "？", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>")
DASHES = ("-", "--", "—", "–", "/")
# Among words these can be real categories ("None", "-"), but not among numbers.
MISSING_NUMBER = (*MISSING, *DASHES, ".", "None", "none", "na", "NAN", "缺失")
_NO_NUMBER = pa.array(MISSING_NUMBER, pa.large_string())

# By decimal mark: what may stand between thousands, and a whole number in that style.
_GROUPING = {".": "[, '\u00a0\u202f]", ",": "[. '\u00a0\u202f]"}
_STYLES = {
    mark: rf"(?:(?:[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][-+]?\d+)?"
    for mark, gap in _GROUPING.items()
}
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_ANY_NUMBER = re.compile(rf"[-+−(]?[$¥￥€£]? ?(?:{_STYLES['.']}|{_STYLES[',']}) ?[%€)]?")


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell)) is not None


def outline(cell: str) -> str:
    """The same for all of a column's dates, or all its IDs."""
    return re.sub(r"\d+", "0", cell)


def is_word(cell: str) -> bool:
    return cell not in MISSING_NUMBER and not is_number(cell)


def is_missing(column: pd.Series) -> np.ndarray:
    return np.asarray(column.isna() if holds_numbers(column) else column.isin(MISSING))


def numbers(table: Table, index: int, decimal: str | None) -> tuple[Floats, np.ndarray]:
    """A column's values, NaN where there is none, and a mask of the cells that hold words."""
    column = table.columns[index]
    if holds_numbers(column):
        values = column.to_numpy(np.float64)
        return np.where(np.isinf(values), np.nan, values), np.isinf(values)
    commas = decimal == "," or (
        decimal is None and table.has_commas and _table_mark(table, column) == ","
    )
    if not commas and (plain_values := _all_plain(column)) is not None:
        return plain_values, np.zeros(len(column), bool)
    codes, spellings = pd.factorize(column)
    values, words = _dressed_numbers(table, index, pd.Series(spellings), decimal, commas)
    return values[codes], words[codes]


def _dressed_numbers(
    table: Table, index: int, column: pd.Series, decimal: str | None, commas: bool
) -> tuple[Floats, np.ndarray]:
    """`column` holds each of the spellings in the table's column once."""
    missing = column.isin(MISSING_NUMBER).to_numpy()
    if not column.str.contains(r"\d|[０-９]").any():
        return np.full(len(column), np.nan), ~missing
    readable = column.str.fullmatch(_PLAIN).to_numpy()
    divisors: Floats | float = 1.0
    # A workbook's own numbers have points, whatever its text cells have.
    if commas or not (readable | missing).all():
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


def rough_numbers(cells: pd.Series | pa.Array) -> Floats:
    """NaN for all but plain numbers, with either decimal mark. For judging a table's layout."""
    column = pd.Series(cells, dtype="str") if isinstance(cells, pa.Array) else cells
    if holds_numbers(column):
        return np.asarray(column, np.float64)
    if (values := _all_plain(column)) is not None:
        return values
    column = column.str.replace(",", ".", regex=False)
    digits = pc.if_else(column.str.fullmatch(_PLAIN).to_numpy(), pa.array(column), None)
    return np.asarray(pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False))


def _all_plain(column: pd.Series) -> Floats | None:
    """Most columns hold nothing but plain numbers and gaps, and need no pattern matched."""
    cells = pa.array(column)
    if len(cells) and is_word(cells[0].as_py()):  # every cell that fails to cast is slow
        return None
    if (gaps := pc.is_in(cells, _NO_NUMBER).to_numpy(zero_copy_only=False)).any():
        cells = pc.if_else(gaps, None, cells)
    try:
        values = np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None
    return values if (np.isfinite(values) | gaps).all() else None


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
    needed = _evidence(table.first_text)[0]
    return needed.pop() if len(needed) == 1 else None


def _mark(table: Table, index: int, text: pd.Series) -> str:
    needed, doubtful = _evidence(text)
    if len(needed) == 2:
        if table.decimal:
            return ","
        raise UserError(
            f"{table.file}: '{table.name(index)}' mixes decimal points and decimal commas."
        )
    mark = needed.pop() if needed else _table_mark(table, text)
    if mark is None and doubtful.any():
        at = int(doubtful.argmax())
        row = int((pd.factorize(table.columns[index])[0] == at).argmax())
        raise UserError(
            f"{table.where(row, index)}: the comma in '{text.iloc[at]}' may mark decimals or"
            " thousands. Give --decimal , or --decimal ."
        )
    return mark or "."
