"""Where a grid's data begins, and which row above it names the columns."""

from collections.abc import Collection
from itertools import pairwise
from statistics import median_high

from swarmstudy.data.reading import names
from swarmstudy.data.reading.cells import MISSING, is_number, is_word, outline
from swarmstudy.data.reading.grid import Row
from swarmstudy.errors import UserError

_MANY_COLUMNS = 10


def find_header(
    file: str, rows: list[Row], header: bool | None, expected: Collection[str]
) -> tuple[int | None, int]:
    """Among a grid's first rows, the index of the header, if any, and of the first data row.

    `header` is the user's word on whether there is one. `expected` are names that a model knows.
    """
    numeric = numeric_columns(rows[len(rows) // 2 :])
    filled = [sum(cell != "" for cell in row) for row in rows]
    typical = median_high(filled[len(rows) // 2 :])
    known = [at for at, row in enumerate(rows) if 2 * len(set(row) & set(expected)) > len(expected)]

    def is_title(at: int) -> bool:
        numbers = any(is_number(rows[at][index]) for index in numeric)
        return filled[at] < 0.6 * typical and (not numbers or is_heading(rows[at], numeric))

    def has_key(at: int) -> bool:
        """A row with a date or ID like those below is a sample, whatever its other cells are."""
        cell, last = rows[at][0], rows[-1][0]
        return at > first and is_word(cell) and cell != outline(cell) == outline(last)

    def merit(at: int) -> tuple[bool, int, bool]:
        return at in known, len(set(rows[at]) - {""}), any(map(names.is_target, rows[at]))

    first = next((at for at in range(len(rows)) if not is_title(at)), 0)
    if header is False:
        return None, first
    # Lines of "key, value" can stand above a header, but they are shorter than it.
    full = (at for at in range(first, len(rows)) if filled[at] >= typical)
    end = next((at for at in full if not is_heading(rows[at], numeric) or has_key(at)), len(rows))
    headings = [
        at for at in range(first, end) if is_heading(rows[at], numeric) and not is_title(at)
    ]
    if headings and any(filled[at] >= filled[headings[-1]] for at in range(first, headings[0])):
        headings = []
    if headings:  # several are a title, a second language or a row of units
        return max(headings, key=merit), headings[-1] + 1
    if known:
        return known[0], known[0] + 1
    if header or _names_columns(file, rows[first], rows[first + 1 :], numeric):
        return first, first + 1
    return None, first


def numeric_columns(rows: list[Row]) -> list[int]:
    return [
        index
        for index, cells in enumerate(zip(*rows, strict=True))
        if (count := sum(map(is_number, cells))) == len(cells) or count > sum(map(is_word, cells))
    ]


def is_heading(row: Row, numeric: list[int]) -> bool:
    cells = [row[index] for index in numeric]
    return sum(map(is_word, cells)) > sum(map(is_number, cells))


def _names_columns(file: str, row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Judge a first row that is not simply words above numbers."""
    if not below:
        return False
    columns = list(zip(*below, strict=True))
    # In a few columns of ratings, 1, 2, 3 may well be values, if each comes again below.
    again = all(cell in cells for cell, cells in zip(row, columns, strict=True))
    may_be_values = again and "0" not in row and len(numeric) < _MANY_COLUMNS // 2
    if _is_scale(row) and not may_be_values and not any(map(_is_scale, below[:3])):
        return True
    few_valued = [
        index
        for index, cells in enumerate(columns)
        if index not in numeric
        and 2 * max(len(set(cells)), cells.count("")) <= len(cells)
        and row[index] not in MISSING
    ]
    novel = [index for index in few_valued if row[index] not in columns[index]]
    strays = [row[index] for index in numeric if is_word(row[index])]
    if any(names.is_target(cell) and cell not in columns[at] for at, cell in enumerate(row)):
        return True
    if not numeric:
        if len(novel) == len(few_valued) > 1 or (few_valued and not novel):
            return bool(novel)
    elif not strays and not novel:
        return False
    else:
        # Wavelengths or years name columns, and run one way.
        values = [float(row[i]) for i in numeric if row[i].replace(".", "", 1).isdecimal()]
        if len(values) > 3 and len({b > a for a, b in pairwise(values)}) == 1:
            return True
        if not strays:
            return False
    doubt = f"its cell '{strays[0]}' is a word above numbers" if strays else "it is all text"
    raise UserError(
        f"{file}: the table's first row may be a header or data, as {doubt}."
        " Give --header or --no-header."
    )


def _is_scale(row: Row) -> bool:
    """Whether the numbers count from 0 or 1, or run one way for too long to be chance."""
    values = [float(cell) for cell in row if cell.replace(".", "", 1).isdecimal()]
    steps = {round(later - earlier, 9) for earlier, later in pairwise(values)}
    if len(values) < 3 or min(steps) <= 0 <= max(steps):
        return False
    counts = steps == {1} and values[0] in (0, 1)
    return counts or len(values) >= (_MANY_COLUMNS // 2 if len(steps) == 1 else _MANY_COLUMNS)
